from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from streamproc.pipeline.kafka.ingest.sent import DIGEST, SentRecords

FILE = st.lists(st.integers(0, 5), max_size=12)


def send(files, topic, size, most=None):
    """Appends to the topic, and stops as if killed after `most` transactions."""
    known = SentRecords([np.array(topic, DIGEST)])
    for file in files:
        known.begin_file()
        for start in range(0, len(file), size):
            if most is not None and (most := most - 1) < 0:
                return topic
            part = np.array(file[start : start + size], DIGEST)
            topic += part[known.take_new(part)].tolist()
    return topic


@given(
    st.lists(FILE, min_size=1, max_size=3),
    st.lists(st.tuples(st.integers(1, 5), st.integers(0, 5))),
)
def test_any_number_of_kills_gives_the_messages_of_one_whole_run(files, kills):
    whole, topic = send(files, [], 100), []
    assert whole[: len(files[0])] == files[0]
    assert Counter(whole) == {x: max(file.count(x) for file in files) for x in set().union(*files)}
    for size, most in kills:
        send(files, topic, size, most)
    assert send(files, topic, 3) == whole
    assert send(files, topic, 4) == whole
