import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from streamproc.text.window import Window, hashes

KEYS = hashes(map(str, range(81)))
BATCHES = st.lists(st.lists(st.tuples(st.integers(0, 80), st.integers(0, 9)), max_size=30))


@given(st.integers(1, 60), BATCHES)
def test_the_last_keys_have_their_latest_values_and_far_older_ones_go(size, batches):
    window, added = Window(size), []
    for batch in batches:
        keys, values = np.array(batch, int).reshape(-1, 2).T
        window.add(KEYS[keys], values.astype(np.uint32))
        added += batch
        found = window.get(KEYS).tolist()
        recent, possible = dict(added[-size:]), dict(added[-3 * size :])
        assert {key: found[key] for key in recent} == recent
        assert all(value in (0, possible.get(key)) for key, value in enumerate(found))


def test_stored_hashes_keep_their_rule():
    assert hashes(["17", "é"]).tolist() == [11694473104765870811, 17839895020865391795]
