import time

from msgspec.structs import replace

from streamproc.senses.corrections.record import Corrections
from streamproc.senses.model import Model
from streamproc.store import locks
from streamproc.store.locks import hold
from streamproc.store.recovery.preparation import verify
from streamproc.store.recovery.snapshots import Snapshots, TermSnapshot


def test_a_lock_lasts_while_its_holder_works_and_a_lost_one_publishes_nothing(
    repository, monkeypatch
):
    database, key = repository.database, repository.database.key_of("lease", "jaguar")
    monkeypatch.setattr(locks, "LAPSE_SECONDS", 1000)
    with hold(database, key, wait=False) as lease:
        database.redis.expire(key, 500)
        while database.redis.ttl(key) <= 500:
            time.sleep(0.05)
        with hold(database, key, wait=False) as second:
            assert second is None
        assert repository.publish(Model("jaguar", 1), [], lease=lease)
        verify(repository, list)  # as after a restart of Redis
        assert not repository.publish(Model("jaguar", 2), [], lease=lease)


def test_a_model_that_is_put_back_never_lowers_the_id_counters(repository):
    held = Model("jaguar", 1, senses_made=2, topics_made=9, corrections=Corrections(frozen=True))
    repository.publish(Model("jaguar", 1, senses_made=5, topics_made=5), [])
    Snapshots(repository).put_back(TermSnapshot(True, False, held, []))
    stored = repository.model("jaguar")
    assert (stored.version, stored.senses_made, stored.topics_made) == (2, 5, 9)
    assert stored.corrections.frozen
    older = replace(held, corrections=Corrections())
    Snapshots(repository).put_back(TermSnapshot(True, False, older, []))
    assert repository.model("jaguar").corrections.frozen
