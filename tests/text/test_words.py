import re
import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamproc.text.arrays import next_marked
from streamproc.text.folding import clean, clean_all, fold
from streamproc.text.keys import keys_of, prefixed
from streamproc.text.words import Words


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Crème BRÛLÉE", "creme brulee"),
        (unicodedata.normalize("NFD", "Crème brûlée"), "creme brulee"),
        ("Ben &amp; Jerry&#39;s &amp;amp; caf&eacute;", "ben jerry s cafe"),
        ("cut&copy", "cut copy"),
        ("Apple’s Apple™ 𝐀𝐩𝐩𝐥𝐞 ＡＰＰＬＥ", "apple s apple apple apple"),
        ("pie🍎🥧yum ❤️", "pie 🍎 🥧 yum ❤"),
        ("#AppleWatch @apple_support $AAPL", "apple watch apple support aapl"),
        ("#BBCNews #iPhone #apple2026", "bbc news iphone apple 2026"),
        ("go🇬🇧🇷🇺🇧 🇧🇷!", "go 🇬🇧 🇷🇺 🇧 🇧🇷"),
        ("AppleCare", "applecare"),
        ("see https://example.com/pie?x=1, now", "see now"),
        ("see:HTTP://EXAMPLE.COM now", "see now"),
        ("at www.example.com or pic.example.com/abc", "at or"),
        ("awww.so nice amazon.com and/or", "awww so nice amazon com and or"),
        ("Straße İSTANBUL ıslak ЁЛКА", "strasse istanbul islak елка"),
        ("苹果发布了新手机", "苹果 发布 了 新 手机"),
        ("𠮷田さんと𠀀𠀀𠀀", "𠮷 田 さん と 𠀀 𠀀 𠀀"),
        ("看https://example.com/a这个", "看 这个"),
        ("हिन्दी भाषा", "हिन्दी भाषा"),
    ],
)
def test_a_post_falls_into_these_words(text, words):
    assert Words([text]).by_post() == [words.split()]


PIECES = [
    "http://",
    "www.",
    ".co/",
    "#",
    "@",
    "_",
    " ",
    "\0",
    "&amp;",
    "A",
    "b",
    "1",
    "é",
    "ß",
    "苹果",
]
posts = st.text() | st.lists(st.sampled_from(PIECES)).map("".join)


@given(st.lists(posts, max_size=5))
def test_a_posts_words_do_not_depend_on_its_batch(texts):
    assert Words(texts).by_post() == [Words([text]).by_post()[0] for text in texts]


@given(st.text("abXY01 ,!'-_\n"))
def test_plain_text_splits_as_a_regular_expression_would(text):
    assert Words([text]).by_post() == [re.findall("[a-z0-9]+", text.lower())]


@given(posts)
def test_a_words_key_is_the_key_of_its_spelling(text):
    words = Words([text])
    assert words.key.tolist() == keys_of(words.by_post()[0]).tolist()


@given(st.lists(st.text("abcé", max_size=6)))
def test_a_prefixed_key_is_the_key_of_the_joined_string(words):
    joined = keys_of([f"left:{word}" for word in words])
    assert prefixed("left:", keys_of(words)).tolist() == joined.tolist()


def test_every_character_can_be_folded():
    assert fold("".join(map(chr, range(0x20000)))).count("z") > 20


def test_keys_stay_as_they_are_because_stored_models_hold_them():
    assert keys_of(["Crème", "left:at", "森林"]).tolist() == [
        5908519353084331544,
        15142003579618193802,
        13863811046209109669,
    ]


@given(st.lists(st.text() | st.text("ae&;mp#3ß\u0301\u1100\u1161\u11a8\u212b\u3099かｶﾞ\ufe0f")))
def test_cleaning_a_batch_is_cleaning_each_text(texts):
    assert clean_all(texts) == [clean(text) for text in texts]


@given(st.lists(st.integers(0, 300)), st.lists(st.integers(0, 300)))
def test_the_next_marked_place_is_found_as_by_a_search(marked, starts):
    marks = np.isin(np.arange(301), [*marked, 300])
    expected = [min(at for at in [*marked, 300] if at >= start) for start in starts]
    assert next_marked(marks, np.array(starts, np.int64)).tolist() == expected
