import pytest

from streamproc import Senses, edits
from tests.senses.corrections.systems import POSTS, copy, sense_of


@pytest.fixture(scope="session")
def named():
    senses = Senses.learn(POSTS, ["jaguar", "puma"])
    senses.correct("jaguar", *(edits.Name(sense_of(senses, x), x) for x in ("car", "cat", "team")))
    senses.correct("puma", edits.Pin("shoes", "trainers"))
    return senses


@pytest.fixture
def senses(named):
    """Jaguar with its three senses named, and puma with only a pin."""
    return copy(named)
