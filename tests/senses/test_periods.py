from collections import Counter
from datetime import datetime, timedelta

from hypothesis import given
from hypothesis import strategies as st

from streamproc.senses.counts.periods import (
    DAY,
    HOUR,
    MINUTE,
    MONTH,
    MOST_COLUMNS,
    UNDATED,
    Period,
    in_steps,
    start_of,
)

NOON = datetime(2026, 5, 1, 12)
moments = st.builds(
    lambda time, length: time.isoformat()[:length],
    st.datetimes() | st.datetimes(NOON, NOON + timedelta(2)),
    st.sampled_from([MINUTE, HOUR, DAY, MONTH]),
)
counts = st.dictionaries(st.sampled_from("abc"), st.integers(1, 5000), min_size=1)


def minutes(count):
    return {(NOON + timedelta(minutes=at)).isoformat()[:MINUTE]: {"a": 50} for at in range(count)}


@given(st.dictionaries(moments, counts, max_size=200))
def test_every_label_is_in_exactly_one_of_a_few_steps(found):
    timeline = in_steps(found, str)
    assert {sense: sum(row) for sense, row in timeline.labels.items()} == sum(
        map(Counter, found.values()), Counter()
    )
    edges = [edge for step in zip(timeline.starts, timeline.ends, strict=True) for edge in step]
    assert edges == sorted(edges)
    for at, (start, end) in enumerate(zip(timeline.starts, timeline.ends, strict=True)):
        inside = Period(since=start, until=end).within(found)
        assert sum(row[at] for row in timeline.labels.values()) == sum(
            sum(counts.values()) for counts in inside.values()
        )
    assert len(timeline.starts) <= MOST_COLUMNS
    assert all(len(row) == len(timeline.starts) for row in timeline.labels.values())


def test_a_backdated_post_does_not_squeeze_the_others_together():
    timeline = in_steps(minutes(30) | {"2009-03-01": {"a": 1}}, str)
    assert (timeline.step, timeline.labels) == (60, {"a": [1] + [50] * 30})


def test_a_span_ends_at_the_newest_post():
    hour = Period("hour").ending_at(start_of(max(minutes(300))) + 59)
    assert sum(in_steps(hour.within(minutes(300)), str).labels["a"]) == 60 * 50


def test_steps_are_no_shorter_than_what_was_counted():
    assert in_steps({"2026-05-01": {"a": 500}, "2026-05-02T10:00": {"a": 9}}, str).step == 86400


def test_merged_senses_are_added_up():
    assert in_steps({"2026-05-01": {"a": 1, "b": 2}}, lambda _: "a").labels == {"a": [3]}


def test_long_steps_follow_the_calendar():
    timeline = in_steps({f"2024-{month:02}-15": {"a": 500} for month in range(1, 13)}, str)
    assert timeline.starts == [start_of(f"2024-{month:02}") for month in range(1, 13)]
    assert timeline.ends[-1] == start_of("2025-01")


def test_undated_labels_are_counted_apart_and_belong_to_no_stretch_of_time():
    found = minutes(3) | {UNDATED: {"a": 2, "b": 5}}
    timeline = in_steps(found, str)
    assert (timeline.undated, timeline.labels) == (7, {"a": [50] * 3})
    assert Period(since=0).within(found) == minutes(3)
    assert Period(undated=True).within(found) == {UNDATED: found[UNDATED]}
