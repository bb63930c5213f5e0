# ruff: noqa: E501
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamproc.senses.corrections.negation import ruled_out_phrases, split_negation


@pytest.mark.parametrize(
    ("text", "wanted", "negated"),
    [
        ("the car company not Harrison Ford", "the car company", ["Harrison Ford"]),
        ("cars, NOT Rob Ford, Tom Ford, or Betty Ford.", "cars", ["Rob Ford", "Tom Ford", "Betty Ford"]),
        ("the maker (not the actor) of trucks", "the maker, of trucks", ["the actor"]),
        ("The car maker. Not Gerald R. Ford. Its dealers too", "The car maker, Its dealers too", ["Gerald R. Ford"]),
        ("not the actor but the car maker", "the car maker", ["the actor"]),
        ("cars, except for racing and not toys", "cars", ["racing", "toys"]),
        ('the computer, not "mac and cheese"', "the computer", ["mac and cheese"]),
        ("die Automarke, nicht das Tier", "die Automarke", ["das Tier"]),
        ("la marca de coches, no el actor ni el alcalde", "la marca de coches", ["el actor", "el alcalde"]),
    ],
)  # fmt: skip
def test_what_follows_a_negation_is_set_apart(text, wanted, negated):
    assert split_negation(text) == (wanted, negated)


@pytest.mark.parametrize(
    "text",
    [
        "a not-for-profit charity",
        "a not for profit charity",
        "cars, not only new ones",
        "the singer of the band, No Doubt",
        'the song "I am not okay"',
        "a knot in a rope",
        "o banco no Brasil",
    ],
)
def test_other_uses_of_those_words_negate_nothing(text):
    assert split_negation(text) == (text, [])


def test_neither_the_term_nor_the_wanted_meanings_own_words_are_ruled_out():
    text = "the maker of toy cars, not a ford, Ford, cars, ??? or the river"
    assert ruled_out_phrases("ford", text) == ["river"]


@settings(max_examples=200, derandomize=True)
@given(st.lists(st.sampled_from([*'(),.;"', "not", "or", "but", "the", "ford", "Rob", "no"])))
def test_a_ruled_out_phrase_is_always_a_part_of_the_description(words):
    text = " ".join(words)
    for phrase in ruled_out_phrases("ford", text):
        assert phrase in text
        assert phrase != "ford"
