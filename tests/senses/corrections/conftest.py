import uuid

import pytest

from streamproc import Senses
from streamproc.store.database import Database
from streamproc.store.models.repository import RedisRepository
from tests.senses.corrections.systems import copy, learnt


@pytest.fixture(params=["saved", "live"])
def senses(request):
    """Jaguar's three senses, in memory and in Redis."""
    if request.param == "saved":
        return copy(learnt())
    database = Database(request.getfixturevalue("redis"), f"c{uuid.uuid4().hex[:12]}")
    live = Senses(RedisRepository(database))
    live.adopt(learnt())
    return live
