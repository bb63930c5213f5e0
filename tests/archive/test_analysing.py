"""Comparisons of feeds, and why one rose."""

import random

from hypothesis import given, settings
from hypothesis import strategies as st

from streamproc import Post
from streamproc.archive.comparing import compare, table_rows
from streamproc.archive.search import Query
from streamproc.archive.why import why
from streamproc.learning.topics.contrast import contrast
from streamproc.senses.counts.periods import Period, start_of
from streamproc.senses.model import Model
from streamproc.text.query import parse
from streamproc.text.searching import Searcher
from tests.archive.records import ALL, add, ids, label

WORDS = [
    "engine",
    "wheels",
    "diesel",
    "dealer",
    "lease",
    "price",
    "drive",
    "motor",
    "garage",
    "sedan",
    "highway",
    "leather",
]


def day(number):
    return start_of(f"2026-03-{number:02}")


def test_feeds_are_compared_with_each_other_and_with_the_period_before(archive):
    posts = {("jaguar", 1): "11233334", ("jaguar", 2): "3333", ("puma", 1): "1134"}
    add(
        archive,
        *(
            label(f"{sense}-{at}", "", f"{term}-{sense}", term, time=f"2026-03-0{on}T01:00:00Z")
            for (term, sense), days in posts.items()
            for at, on in enumerate(days)
        ),
    )
    feeds = [Query("jaguar", ("jaguar-1",)), Query("puma")]
    found = compare(archive, feeds, Period(since=day(3), until=day(5)), "day")
    assert (found.before, found.starts) == ((day(1), day(3)), [day(3), day(4)])
    assert [(x.posts, x.share, x.before, x.share_before, x.change) for x in found.feeds] == [
        (5, 0.7143, 3, 0.6, 0.6667),
        (2, 0.2857, 2, 0.4, 0.0),
    ]
    assert [(x.row, x.since[8:10], x.term, x.posts, x.share) for x in table_rows(found)][2:] == [
        ("step", "03", "jaguar", 4, 0.8),
        ("step", "03", "puma", 1, 0.2),
        ("step", "04", "jaguar", 1, 0.5),
        ("step", "04", "puma", 1, 0.5),
    ]
    assert [(x.posts, x.before) for x in compare(archive, feeds, Period()).feeds] == [
        (8, None),
        (4, None),
    ]
    add(archive, label("undated"), label("other", term="apple", time="2020-01-01T00:00:00Z"))
    early = compare(archive, feeds, Period(since=day(3), until=day(6)))
    assert (early.before, [(x.before, x.change) for x in early.feeds]) == (None, [(None, None)] * 2)


def usual(chance, start, count, on, more=""):
    texts = (f"jaguar {' '.join(chance.sample(WORDS, 4))} {more}" for _ in range(count))
    return [label(at, x, time=f"2026-03-0{on}T10:00:00Z") for at, x in enumerate(texts, start)]


def test_a_rise_is_explained_by_its_own_words_and_by_posts_that_are_not_copies(archive):
    chance = random.Random(0)
    add(
        archive, *usual(chance, 0, 300, 1), *usual(chance, 300, 300, 2), *usual(chance, 600, 300, 3)
    )
    add(archive, *usual(chance, 900, 90, 3, "and the battery recall"))
    add(archive, *usual(chance, 990, 20, 3, "lawsuit"))
    copy = "Win tickets! Retweet for a jaguar giveaway, sponsored prize draw"
    add(archive, *(label(f"c{n}", f"{copy} {n}", time="2026-03-03T11:00:00Z") for n in range(150)))

    found = why(archive, Model("jaguar"), ALL, Period(since=day(3), until=day(4)))
    words = {each.text: each for each in found.words}
    assert (found.posts, found.before) == (560, 300)
    assert {"battery recall", "lawsuit"} <= words.keys()
    assert not set(WORDS) & {word for text in words for word in text.split()}
    recall = words["battery recall"]
    assert (recall.share, recall.share_before) == (round(90 / 560, 3), 0)
    assert len(ids(archive, Query("jaguar", search=recall.search))) == 90
    assert sum(each.text.startswith(copy) for each in found.typical) == 1
    assert any("lawsuit" in each.text for each in found.typical)

    ordinary = why(archive, Model("jaguar"), ALL, Period(since=day(2), until=day(3)))
    assert (ordinary.words, ordinary.typical) == ([], [])


PIECES = [
    "jaguar",
    "recall",
    "#BigCat",
    "@ann",
    "🐆",
    "배터리가",
    "手机",
    "İz",
    "don't",
    "the " * 90,
]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=6).map(" ".join)


@settings(max_examples=50)
@given(st.lists(TEXTS, max_size=4), st.lists(TEXTS, max_size=3))
def test_every_phrase_can_be_searched_for_whatever_the_posts(texts, earlier):
    posts = [Post(str(at), text) for at, text in enumerate(texts * 20)]
    for phrase in contrast(Model("jaguar"), posts, [Post("0", x) for x in earlier]).phrases:
        assert Searcher(parse(phrase.search)).finds(texts, ()).any()
