from collections import Counter
from datetime import datetime, timedelta

from hypothesis import given
from hypothesis import strategies as st

from streamproc.senses.labelling.counts import DAY, HOUR, MINUTE
from streamproc.web.timeline import MOST_COLUMNS, in_steps

NOON = datetime(2026, 5, 1, 12)
moments = st.builds(
    lambda time, length: time.isoformat()[:length],
    st.datetimes() | st.datetimes(NOON, NOON + timedelta(2)),
    st.sampled_from([MINUTE, HOUR, DAY]),
)
counts = st.dictionaries(st.sampled_from("abc"), st.integers(1, 5000), min_size=1)


def minutes(count):
    return {(NOON + timedelta(minutes=at)).isoformat()[:MINUTE]: {"a": 50} for at in range(count)}


@given(st.dictionaries(moments, counts, max_size=200))
def test_every_label_is_in_exactly_one_of_a_few_steps(found):
    timeline = in_steps(found, "all", str)
    assert {sense: sum(row) for sense, row in timeline.labels.items()} == sum(
        map(Counter, found.values()), Counter()
    )
    assert timeline.starts == sorted(set(timeline.starts))
    assert len(timeline.starts) <= MOST_COLUMNS
    assert all(len(row) == len(timeline.starts) for row in timeline.labels.values())


def test_a_backdated_post_does_not_squeeze_the_others_together():
    timeline = in_steps(minutes(30) | {"2009-03-01": {"a": 1}}, "all", str)
    assert (timeline.step, timeline.labels) == (60, {"a": [1] + [50] * 30})


def test_a_span_ends_at_the_newest_post():
    assert sum(in_steps(minutes(300), "hour", str).labels["a"]) == 60 * 50


def test_steps_are_no_shorter_than_what_was_counted():
    assert (
        in_steps({"2026-05-01": {"a": 500}, "2026-05-02T10:00": {"a": 9}}, "all", str).step == 86400
    )


def test_merged_senses_are_added_up():
    assert in_steps({"2026-05-01": {"a": 1, "b": 2}}, "all", lambda _: "a").labels == {"a": [3]}
