import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamproc.posts.record import Post
from streamproc.senses.labelling.features import features_of
from streamproc.senses.labelling.matches import TermMatcher
from streamproc.senses.labelling.phrases import phrases_of, written
from streamproc.senses.model import Model


def match(*texts, term="fox"):
    return TermMatcher([Model(term)]).match([Post(str(at), text) for at, text in enumerate(texts)])


def spelt(*texts, term="fox"):
    matches = match(*texts, term=term)
    phrases = phrases_of(matches)
    return {written(matches, phrases, at) for at in range(len(phrases.rows))}


@pytest.mark.parametrize(
    ("text", "phrases"),
    [
        ("watch Megan Fox today", {"Megan Fox", "Fox today"}),
        ("Fox & Friends", {"Fox & Friends"}),
        ("#FoxNews", {"FoxNews"}),
        ("fox and hound tales", {"fox and", "fox and hound"}),
        ("Sorry. Fox, again", set()),
        ("🦊 fox 🦊", set()),
        ("fox https://example.com/a news", set()),
    ],
)
def test_a_phrase_runs_to_the_next_word_unless_something_breaks_it(text, phrases):
    assert spelt(text) == phrases


def test_a_phrase_needs_no_spaces():
    assert "苹果手机" in spelt("我的苹果手机坏了", term="苹果")


def test_spellings_share_a_key_and_sides_do_not():
    phrases = phrases_of(match("fox & hound", "Fox and Hound", "hound fox"))
    keys = [set(phrases.keys[phrases.rows == row].tolist()) for row in range(3)]
    assert keys[0] < keys[1]
    assert not keys[0] & keys[2]


pieces = st.lists(st.sampled_from(["red ", "of ", "hound ", "theatre ", ". ", ", "]), max_size=3)


@settings(max_examples=50, derandomize=True)
@given(st.lists(st.tuples(pieces, pieces), min_size=1, max_size=4))
def test_each_post_has_the_phrases_of_a_plain_reading_and_a_feature_for_each(sides):
    texts = ["".join([*before, "fox ", *after]) for before, after in sides]
    patterns = r"\w+ fox", r"\w+ \w{1,3} fox", r"fox \w+", r"fox \w{1,3} \w+"
    assert spelt(*texts) == {
        each for text in texts for pattern in patterns for each in re.findall(pattern, text)
    }
    matches = match(*texts)
    phrases = phrases_of(matches)
    beside = {
        pair
        for kind in features_of(matches)
        if kind.prefix.startswith(("left", "right"))
        for pair in zip(kind.rows.tolist(), kind.values.tolist(), strict=True)
    }
    assert set(zip(phrases.rows.tolist(), phrases.words.tolist(), strict=True)) <= beside
