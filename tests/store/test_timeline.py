import uuid
from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from streamproc import Label
from streamproc.senses.counts.periods import iso_time
from streamproc.senses.counts.timeline import TimelineCounter
from streamproc.store.database import Database
from streamproc.store.ledger.timeline import read_timeline, tidy_timeline

NOW, HOUR, DAY = 1_800_000_000, 3600, 86_400


def labels(*ages):
    times = [None if age is None else iso_time(NOW - age) for age in ages]
    return [Label("1", "jaguar", "unsure", None, None, 0, [], None, "", time=at) for at in times]


def counted(*ages, now=NOW):
    entries = TimelineCounter().count(labels(*ages), now)["jaguar"]
    return {entry.removesuffix(" unsure"): count for entry, count in entries.items()}


def test_an_old_export_keeps_the_minutes_before_its_newest_post():
    old = 1000 * DAY
    assert counted(old, old + HOUR // 2, old + DAY, old + 20 * DAY, old + 500 * DAY) == {
        "2024-04-20T08:00": 1,
        "2024-04-20T07:30": 1,
        "2024-04-19T08": 1,
        "2024-03-31": 1,
        "2022-12": 1,
    }


def test_a_post_with_no_time_counts_at_its_arrival_only_in_a_live_stream():
    assert counted(None, 0, -DAY) == {"2027-01-15T08:00": 3}
    assert counted(None) == {"2027-01-15T08:00": 1}
    assert counted(None, 9 * DAY) == {"undated": 1, "2027-01-06T08:00": 1}
    assert counted(None, now=None) == {"undated": 1}
    assert counted(-1500 * DAY, 9 * DAY) == {"undated": 1, "2027-01-06T08:00": 1}


@settings(max_examples=30)
@given(
    st.lists(
        st.sampled_from([HOUR, DAY, 30 * DAY, 4000 * DAY]).flatmap(
            lambda most: st.integers(0, most)
        ),
        min_size=1,
    )
)
def test_tidying_gives_what_counting_at_once_does_and_drops_nothing(redis, ages):
    database = Database(redis, uuid.uuid4().hex)
    key = database.key_of("timeline", "jaguar")
    database.redis.hset(key, mapping=Counter(f"{iso_time(NOW - x)[:16]} unsure" for x in ages))
    tidy_timeline(database, "jaguar")
    tidied = {at: each["unsure"] for at, each in read_timeline(database, "jaguar").items()}
    assert tidied == counted(*ages)
    for moment, count in tidied.items():
        assert count == sum(iso_time(NOW - age).startswith(moment) for age in ages)
