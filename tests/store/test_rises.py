import time

import msgspec
import pytest

from streamproc import Post
from streamproc.senses.counts.periods import iso_time
from streamproc.store.monitoring.rises import RiseWatcher, rising_now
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
        return [(x.sense, x.posts, x.usual) for x in repository.history("jaguar")]

    return check


def test_a_rise_is_published_once_however_many_workers_see_it(repository, rises, monkeypatch):
    database = repository.database
    post(database, "jaguar-1", 9, range(200))
    post(database, "jaguar-2", 2, range(200))
    assert rises() == []
    post(database, "jaguar-2", 30, range(4))
    assert rises() == rises() == [("jaguar-2", 150, 30)]
    for minutes, rising in [(14, {"jaguar-2"}), (16, set())]:
        monkeypatch.setattr(time, "time", lambda minutes=minutes: NOW + 60 * minutes)
        assert rising_now(database) == rising


def test_a_rise_carries_the_words_of_its_posts(repository, rises):
    database = repository.database
    post(database, "jaguar-1", 2, range(200))
    post(database, "jaguar-1", 30, range(4))
    sampled = [Post(f"a{n}", "jaguar engine", time=iso_time(NOW - 9000)) for n in range(40)]
    sampled += [Post(f"b{n}", "jaguar engine, airbag recall") for n in range(20)]
    sampled += [Post(f"c{n}", "jaguar prey, poachers") for n in range(20)]
    encoded = {each.id: msgspec.json.encode(each) for each in sampled}
    database.redis.hset(database.key_of("sample", "jaguar"), mapping=encoded)
    database.redis.rpush(database.key_of("admitted", "jaguar"), *encoded)
    rises()
    assert [event.words for event in repository.history("jaguar")] == [["airbag recall"]]


def test_posts_that_only_change_sense_are_no_rise(repository, rises):
    post(repository.database, "jaguar-1", 9, range(15, 200))
    post(repository.database, "jaguar-2", 9, range(15))
    assert rises() == []


def test_a_new_term_has_no_rise(repository, rises):
    post(repository.database, "jaguar-1", 1, range(30))
    post(repository.database, "jaguar-1", 50, range(5))
    assert rises() == []
