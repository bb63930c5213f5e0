import pickle

import pytest

from streamproc import Senses
from tests.audit.jaguars import POSTS


@pytest.fixture(scope="session")
def _learnt():
    return pickle.dumps(Senses.learn(POSTS, meanings={"jaguar": {"car": "the car maker"}}))


@pytest.fixture
def senses(_learnt):
    return pickle.loads(_learnt)
