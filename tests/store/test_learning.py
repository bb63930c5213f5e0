import time

import pytest
from msgspec.structs import replace

from streamproc.pipeline.learner import Learner
from streamproc.pipeline.options import WorkerOptions
from streamproc.pipeline.schedule import must_wait
from streamproc.posts.record import Post
from streamproc.senses.corrections.record import Corrections
from streamproc.senses.labelling.matches import TermMatcher
from streamproc.senses.model import Model
from streamproc.senses.settings import Settings
from streamproc.store import locks
from streamproc.store.backlog import Backlog
from streamproc.store.candidates import Candidates
from streamproc.store.locks import hold
from streamproc.store.preparation import restore_models, verify
from tests.faults.traffic import Traffic


def offer(candidates, posts):
    return candidates.offer(TermMatcher([Model("jaguar")]).match(posts))["jaguar"]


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
    restore_models(repository, {"jaguar": held})
    stored = repository.model("jaguar")
    assert (stored.version, stored.senses_made, stored.topics_made) == (2, 5, 9)
    assert stored.corrections.frozen
    restore_models(repository, {"jaguar": replace(held, corrections=Corrections())})
    assert repository.model("jaguar").corrections.frozen


def test_a_few_posts_do_not_replace_a_model_whose_sample_was_lost(repository):
    def learn_from(traffic, how_many):
        offer(
            candidates,
            [Post(**x) for x in traffic.posts(how_many) if "jaguar" in x["text"].lower()],
        )
        assert Learner(repository.database, WorkerOptions(learning=Settings("paper"))).learn_next()
        return repository.model("jaguar").version

    candidates, traffic = Candidates(repository, 2000), Traffic()
    verify(repository, list)
    assert learn_from(traffic, 600) == 1
    repository.untrack("jaguar")
    repository.track("jaguar")
    assert learn_from(traffic, 200) == 1
    assert learn_from(traffic, 200) == 2


@pytest.mark.parametrize(
    ("progress", "own_posts", "all_posts", "waits"),
    [
        (Backlog(29, 0, False), 29, 29, False),
        (Backlog(1, 29, False), 1, 1, True),
        (Backlog(5, 1000, False), 5, 4000, False),  # a flood of copies gave no model
        (Backlog(500, 30, True), 500, 500, True),
        (Backlog(500, 400, True), 20, 4000, True),
        (Backlog(500, 400, True), 2, 100, False),  # a live stream
        (Backlog(4000, 50_000, True), 4000, 4000, False),
    ],
)
def test_only_backlogs_and_first_models_are_waited_for(progress, own_posts, all_posts, waits):
    assert must_wait(progress, own_posts, all_posts) is waits
