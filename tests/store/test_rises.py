import time

import pytest

from streamproc.senses.counts.periods import iso_time
from streamproc.store.ledger.rises import RiseWatcher, rising_now
from tests.small import jaguar

NOW = time.time()


def post(database, sense, each_minute, minutes_ago):
    for back in minutes_ago:
        entry = f"{iso_time(NOW - 60 * back)[:16]} {sense}"
        database.redis.hincrby(database.key_of("timeline", "jaguar"), entry, each_minute)
    database.redis.hincrby(database.key_of("senses", "jaguar"), sense, 1)
    database.redis.hincrby(database.key("posts"), "jaguar", 1)


@pytest.fixture
def rises(repository):
    repository.track("jaguar")
    repository.publish(jaguar(), [])

    def check():
        RiseWatcher(repository.database).check(NOW)
        return [(x.sense, x.posts, x.usual) for x in repository.unannounced() if x.event == "rise"]

    return check


def test_a_rise_is_published_once_however_many_workers_see_it(repository, rises):
    database = repository.database
    post(database, "jaguar-1", 9, range(200))
    post(database, "jaguar-2", 2, range(200))
    assert rises() == []
    post(database, "jaguar-2", 30, range(4))
    assert rises() == rises() == [("jaguar-2", 150, 30)]
    assert rising_now(database) == {"jaguar-2"}


def test_posts_that_only_change_sense_are_no_rise(repository, rises):
    post(repository.database, "jaguar-1", 9, range(15, 200))
    post(repository.database, "jaguar-2", 9, range(15))
    assert rises() == []


def test_a_new_term_has_no_rise(repository, rises):
    post(repository.database, "jaguar-1", 1, range(30))
    post(repository.database, "jaguar-1", 50, range(5))
    assert rises() == []
