"""Our array idioms, against numpy's slower ones or a plain loop."""

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from streamproc.text.arrays import distinct, grouped, largest_rows
from streamproc.text.folding import URL_SAFE, fold_codes
from streamproc.text.keys import SpanKeys
from streamproc.text.lookup import are_among, find
from streamproc.text.words import Words

# Numbers this large and this close are equal as floats.
KEYS = st.lists(st.integers(0, 9) | st.integers(2**64 - 9, 2**64 - 1)).map(
    lambda keys: np.array(keys, np.uint64)
)


@given(KEYS)
def test_groups_are_those_of_numpy(keys):
    theirs = np.unique(keys, return_index=True, return_inverse=True)
    assert [each.tolist() for each in grouped(keys)] == [each.tolist() for each in theirs]
    assert distinct(keys).tolist() == theirs[0].tolist()


@given(KEYS, KEYS, st.sampled_from([1, 600]), st.booleans())
def test_keys_are_found_however_many_there_are_and_in_any_order(held, keys, times, is_sorted):
    keys = np.sort(np.tile(keys, times)) if is_sorted else np.tile(keys, times)
    assert are_among(keys, held).tolist() == np.isin(keys, held).tolist()
    found, places = find(ordered := np.unique(held), keys)
    assert found.tolist() == np.flatnonzero(np.isin(keys, held)).tolist()
    assert ordered[places].tolist() == keys[found].tolist()


@pytest.mark.parametrize("size", [0, 2**14 - 1, 2**14, 2**14 + 1, 2**15, 70_000])
def test_a_span_s_key_is_its_polynomial_wherever_it_lies(size):
    chance = np.random.default_rng(size)
    codes = chance.integers(0, 0x110000, size, np.uint32)
    spans = [(0, size), (size, size), *np.sort(chance.integers(0, size + 1, (6, 2))).tolist()]
    expected = []
    for start, end in spans:
        key = 0
        for code in codes[start:end][::-1].tolist():
            key = (key + code) * 0x9E3779B97F4A7C15 % 2**64
        expected.append(key)
    assert SpanKeys(codes).of(*np.array(spans).T).tolist() == expected


@given(st.lists(st.text("AZaz@[`{ÉéΣσİЖ森🍎 ")))
@example(["ΟΔΟΣ AΣ Σ", "İSTANBUL"])
def test_words_are_lowered_as_python_lowers_each(texts):
    words = Words(texts)
    written = [words.characters.written[a:b] for a, b in zip(words.start, words.end, strict=True)]
    assert words.lower(np.arange(len(written))) == [word.lower() for word in written]


@given(
    arrays(np.float32, st.tuples(st.integers(1, 32), st.integers(0, 5)), elements=st.integers(0, 3))
)
def test_the_largest_row_of_each_column_is_the_first_of_equals(matrix):
    assert largest_rows(matrix).tolist() == matrix.argmax(axis=0).tolist()


def test_the_signs_of_tags_and_links_are_ascii_punctuation_however_they_are_written():
    codes, kinds = fold_codes(np.arange(0x20000, dtype=np.uint32))
    assert set(kinds[np.isin(codes, [*map(ord, "/.#@_")])].tolist()) == {URL_SAFE}
