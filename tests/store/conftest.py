import uuid

import pytest

from streamproc.store.database import Database
from streamproc.store.models.repository import RedisRepository


@pytest.fixture
def database(redis):
    return Database(redis, f"s{uuid.uuid4().hex[:12]}")


@pytest.fixture
def repository(database):
    repository = RedisRepository(database)
    repository.track("jaguar")
    return repository
