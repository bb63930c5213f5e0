import re
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamproc import StreamprocError
from streamproc.text.query import MOST_NESTED, parse
from streamproc.text.searching import Searcher
from tests.text.queries import AUTHORS, QUERIES, TEXTS, holds, written


def found(query, *texts):
    finds = Searcher(parse(query)).finds(texts, [None] * len(texts))
    return [text for text, is_found in zip(texts, finds, strict=True) if is_found]


@given(QUERIES)
def test_a_written_query_is_read_back(query):
    assert parse(written(query)) == query


@given(QUERIES, st.lists(st.tuples(TEXTS, AUTHORS), min_size=1))
def test_a_batch_is_searched_as_each_post_would_be(query, posts):
    finds = Searcher(query).finds(*zip(*posts, strict=True))
    assert finds.tolist() == [holds(query, text, author) for text, author in posts]


@given(st.lists(st.sampled_from([*'()"*-@ é', " OR ", " AND ", " NOT ", " NEAR/2 "]) | st.text()))
def test_any_text_is_searched_for_or_refused(parts):
    with suppress(StreamprocError):
        if query := parse("".join(parts)):
            assert len(Searcher(query).finds(["é a"], [None])) == 1


@pytest.mark.parametrize(
    ("query", "meaning"),
    [
        ("a b OR c", "(a AND b) OR c"),
        ("a OR b NOT c", "a OR (b AND (NOT c))"),
        ("a -b -(c OR d)", "a AND NOT b AND NOT (c OR d)"),
        ("NOT a NEAR/2 b c", "(NOT (a NEAR/2 b)) AND c"),
        ("“big cat” „red ca*“", '"big cat" "red ca"*'),
        ("this or that", '"this" AND "or" AND "that"'),
    ],
)
def test_operators_bind_as_analysts_expect(query, meaning):
    assert parse(query) == parse(meaning)


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("recall OR", "OR needs a word after it"),
        ("AND recall", "AND needs a word before it"),
        ("a OR OR b", "OR needs a word after it"),
        ("(a OR b", "a ( is never closed"),
        ("a) b", "a ) has no ("),
        ("a ()", "( needs a word after it"),
        ('"big cat', "quotation mark is never closed"),
        ("*call", "a * can only end"),
        ("a *", "a * can only end"),
        ("a NEAR b", "as in NEAR/3"),
        ("a NEAR/x b", "as in NEAR/3"),
        ("a NEAR/3 (b c)", "NEAR takes words"),
        ("a | b", "write OR"),
        ('"a b"~3', "write NEAR/3"),
        ("a OR ?!", "'?!' has no word"),
        ("a https://example.com/b", "links are not searched"),
        ("(" * (MOST_NESTED + 1) + "a", "nested more than"),
        ("a NEAR/1 " * 1000 + "a", "nested more than"),
        (" ".join(map(str, range(1001))), "more than 1,000 words"),
        ("a" * 10_001, "longer than"),
    ],
)
def test_a_broken_query_is_refused_with_its_cause(query, cause):
    with pytest.raises(StreamprocError, match=re.escape(cause)):
        Searcher(parse(query))


@pytest.mark.parametrize(
    ("query", "text", "other"),
    [
        ("애플", "애플이 좋다", "애플파이"),
        ('"애플 주가"', "애플의 주가가 올랐다", "주가 애플"),
        ("iphone", "iPhone을 샀다", "iPhone케이스"),
        ("CAFE*", "Cafés", "decaf"),
        ("e-mail", "an E-Mail", "mail e"),
        ("Tom & Jerry", "Jerry and Tom", "Tom"),
        ('"@bob"', "hello @Bob", "bobby"),
        ("#AppleWatch", "my apple watch", "watch the apple"),
    ],
)
def test_words_are_those_that_labelling_sees(query, text, other):
    assert found(query, text, other) == [text]


def test_only_the_wanted_words_are_marked():
    searcher = Searcher(parse('"big cat" OR rec* -dog'))
    assert list(map(sorted, searcher.marks(["a dog", "Recalls: big  cat"]))) == [
        [],
        [(0, 7), (9, 17)],
    ]
