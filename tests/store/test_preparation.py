import uuid

from streamproc.senses.settings import Settings
from streamproc.store.database import Database
from streamproc.store.models.repository import RedisRepository
from streamproc.store.recovery.preparation import configure


def test_starting_a_worker_only_ever_adds_terms_and_reserved_topics(redis, caplog):
    repository = RedisRepository(Database(redis, uuid.uuid4().hex))

    def start(*terms, reads="posts"):
        configure(repository, terms, Settings(), [reads])
        return list(repository.tracked())

    assert start("jaguar", "apple", "Apple") == ["apple", "jaguar"]
    assert start("APPLE", reads="other") == ["apple", "jaguar"]
    assert start("Jaguar", "coca-cola") == ["apple", "coca-cola", "jaguar"]
    assert repository.reserved_routes() == {"posts", "other"}

    # No restart undoes a removal, whichever workers came in between.
    repository.untrack("jaguar")
    assert start("Coca Cola") == start("apple", "Jaguar") == ["apple", "coca-cola"]
    assert "Removed earlier, and so not tracked: jaguar" in caplog.text
