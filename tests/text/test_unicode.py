"""The matcher against a plain reference, for every character there is."""

import sys
import unicodedata
from itertools import islice

import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

from streamproc.posts.record import Post
from streamproc.senses.labelling.matches import TermMatcher
from streamproc.senses.model import Model
from streamproc.text.folding import clean, fold
from streamproc.text.offsets import CleanedText
from streamproc.text.spellings import accents_agree
from streamproc.text.terms import PhraseFinder
from streamproc.text.words import Characters, Words

# Unassigned and private characters are all alike, so those with a risky low byte stand for them.
CHARACTERS = [
    chr(code)
    for code in range(sys.maxunicode + 1)
    if unicodedata.category(chr(code)) not in ("Cn", "Co", "Cs") or code % 0x400 in (0, 0x20)
]


def found(terms, texts):
    posts = [Post(str(at), text) for at, text in enumerate(texts)]
    matches = TermMatcher([Model(term) for term in terms]).match(posts)
    return set(zip(matches.post.tolist(), matches.term.tolist(), strict=True))


def test_each_character_as_a_term_is_found_in_the_posts_that_are_that_character():
    remaining = iter(CHARACTERS)
    while terms := list(islice(remaining, 256)):
        alike = {}
        for at, term in enumerate(terms):
            if (plain := fold(term).strip()) and plain != "\0":
                alike.setdefault(plain, []).append(at)
        expected = {
            (post, term)
            for group in alike.values()
            for post in group
            for term in group
            if post == term or accents_agree(clean(terms[post]), clean(terms[term]))
        }
        # A ligature may stand for several words, each of which can be another term.
        several = {at for plain, group in alike.items() if len(plain) > 1 for at in group}
        extra = found(terms, terms) ^ expected
        assert not [(terms[a], terms[b]) for a, b in extra if a == b or a not in several]


def test_a_character_inside_a_name_hides_it_only_if_a_reader_sees_that_character():
    hits = PhraseFinder(["zq"]).find(Characters([f"z{each}q" for each in CHARACTERS]))
    passed = {CHARACTERS[at] for at in hits.post.tolist()}
    invisible = set(regex.findall(r"(?V1)[\p{DI}--\p{L}]", "".join(CHARACTERS)))
    assert invisible <= passed
    assert {unicodedata.category(each) for each in passed - invisible} <= {
        "Mn",
        "Me",
        "Lm",
        "Lo",
        "Cn",
    }
    assert not [
        each
        for each in passed - invisible
        if each.isalpha() and "ARABIC" not in unicodedata.name(each)
    ]


@pytest.mark.parametrize("term", ["张", "☀️", "😠", "一", "Ā", "☠", "张张张", "𠀀"])
def test_a_term_whose_bytes_look_like_the_space_between_posts_is_found_as_any_other(term):
    assert found([term], ["", f"a {term} b", "other", " " * 20, term]) == {(1, 0), (4, 0)}


@pytest.mark.parametrize("bad", ["", " ", "\ufe0f", "\u200b", "\0", "a\0b", "\u0301", "\u3164"])
def test_a_term_that_cannot_be_found_does_not_stop_the_others(bad):
    assert found([bad, "apple"], ["a", "b apple", bad]) == {(1, 1)}


AWKWARD = st.text(
    [*"ab #@_-.'/&;\0张𠀀☀😠🇧🇷🅰🅱ßﷺ애ב\u0301\u200b\u200d\ufe0f\u3164\ud800"], max_size=8
)
ANY = AWKWARD | st.text(max_size=8)


@settings(max_examples=300, derandomize=True)
@given(st.lists(ANY, max_size=4), st.lists(ANY, max_size=4))
def test_what_is_found_in_a_post_does_not_depend_on_other_posts_or_terms(terms, texts):
    texts = [*texts, *terms]
    assert found(terms, texts) == {
        (post, at)
        for post, text in enumerate(texts)
        for at, term in enumerate(terms)
        if found([term], [text])
    }
    Words(texts).by_post()


@pytest.mark.parametrize(
    "text", ["a\u200bb &amp; c", "x🅹🅰️🅶y z", "❤️‍🔥 ❤️ j\u200da", "🅰️Salah 🅽🅴🆆", "\ufeffé ß"]
)
def test_a_text_is_cleaned_alike_whole_and_in_pieces(text):
    assert CleanedText(text).text == clean(text)
