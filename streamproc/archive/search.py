"""Finds a term's posts in the index, a page at a time."""

import random
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, islice, product, starmap
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple, Self

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from streamproc.archive import index
from streamproc.archive.rows import Stored, join_matches, present_labels, stored_in
from streamproc.archive.terms import ABSENT, Term
from streamproc.errors import StreamprocError
from streamproc.posts.times import parse_time
from streamproc.senses.counts.periods import Period, iso_time
from streamproc.senses.labelling.label import Label
from streamproc.text.query import parse

if TYPE_CHECKING:
    from streamproc.archive.checking import Checker

MOST_COUNTED = 10_000
_IN_RANGE = "FROM words(?) WHERE rowid >= ? AND rowid < ?"

Order = Literal["newest", "oldest", "least-sure"]
_Share = Annotated[float, Meta(ge=0, le=1)]


class Query(Struct, frozen=True, forbid_unknown_fields=True):
    """Which of a term's posts are wanted. A post must pass every filter that is given.

    `senses` and `without_senses` are ids, names or `unsure`. `search` is in the language of
    `text.query`. `since` is inclusive and `until` is not; either leaves undated posts out.
    `confidence_from` is inclusive and `confidence_below` is not, both to two decimals.
    `with_absent` also finds the posts that had the term only by a spelling that is now removed.
    """

    term: str
    senses: tuple[str, ...] = ()
    search: str = ""
    author: str | None = None
    since: str | None = None
    until: str | None = None
    only_undated: bool = False
    confidence_from: _Share = 0
    confidence_below: _Share | None = None
    order: Order = "newest"
    without_senses: tuple[str, ...] = ()
    with_absent: bool = False

    def during(self, period: Period) -> Self:
        """A span must have been given its end."""
        since, until = (None if at is None else iso_time(at) for at in (period.since, period.until))
        return replace(self, since=since, until=until, only_undated=period.undated)


class Page(Struct):
    """`next` fetches the page after this one, and is None at the end.

    `total` counts the matches of all pages up to MOST_COUNTED, and is None on later pages.
    `sent` has, by post id, the sense that subscribers were sent, where that is another.
    """

    labels: list[Label]
    sent: dict[str, str]
    next: str | None
    total: int | None


class Draw(NamedTuple):
    total: int
    labels: list[Label]


class Search:
    """Good for one transaction."""

    def __init__(self, database: sqlite3.Connection, query: Query) -> None:
        self._database, self._query = database, query
        self.term = Term(database, query.term)
        left_out = self.term.numbers(query.without_senses) if query.without_senses else {}
        self.numbers = {
            k: v for k, v in self.term.numbers(query.senses).items() if k not in left_out
        }
        dated = bool(query.since or query.until)
        self.since = index.second_of(parse_time(query.since)) if query.since else int(dated)
        self.until = index.second_of(parse_time(query.until)) if query.until else index.LAST_SECOND
        if query.only_undated:
            self.until = index.UNDATED + 1
        below = query.confidence_below
        self._confidences = index.CONFIDENCES[
            index.in_hundredths(query.confidence_from) : (
                None if below is None else index.in_hundredths(below)
            )
        ]
        author = [index.author_token(query.author)] if query.author else []
        # What the index must find for a post to be a possible match, and to be a certain one.
        self._possible, self._certain = author, author
        self._checker: Checker | None = None
        if words := parse(query.search):
            from streamproc.archive import checking
            from streamproc.archive.word_tokens import Expression
            from streamproc.text.searching import Searcher

            searcher = Searcher(words)
            expression = Expression(searcher.query, index.term_token(self.term.number))
            self._possible = [*author, expression.possible]
            self._certain = [*author, expression.certain]
            if self._certain != self._possible:
                self._checker = checking.Checker(database, searcher)

    def is_by_sense_and_time(self) -> bool:
        return not self._possible and self._confidences == index.CONFIDENCES

    def page(self, after: str | None, limit: int, counts: bool = True) -> Page:
        found = list(islice(self._in_order(after, limit + 1), limit + 1))
        following = "{}.{}".format(*found[limit - 1]) if len(found) > limit else None
        page = page_of(self.term, stored_in(self._database, [at for _, at in found[:limit]]))
        total = None if after or not counts else self._total() if following else len(found)
        return replace(page, next=following, total=total)

    def draw(self, most: int, seed: int) -> Draw:
        query = f"SELECT json_group_array(rowid) {_IN_RANGE}"
        certain = self._expression(self._certain, self._confidences)
        (listed,) = self._database.execute(query, (certain, *self._range())).fetchone()
        places = list(chain(msgspec.json.decode(listed), *self._checked.values()))
        drawn = random.Random(seed).sample(places, min(most, len(places)))
        return Draw(len(places), present_labels(self.term, stored_in(self._database, drawn)))

    def first_second(self) -> int:
        """The second of the first match in the query's order, which is UNDATED if it has none."""
        places = self._places(self._confidences, *self._range(), 1)
        return places[0] >> index.ARRIVAL_BITS if places else index.UNDATED

    def count_by(self, seconds: int, since: int, until: int) -> Counter[tuple[int, int]]:
        """The matches of each sense's number and step of time, by the step's number since 1970."""
        low, high, width = map(index.place_of, (since, until, seconds))
        if not self._has_posts(self._confidences, low, high):
            return Counter()
        query = f"SELECT place / {width}, sense, count(*) FROM {{}} GROUP BY 1, 2"
        certain = self._expression(self._certain, self._confidences)
        found = join_matches(self._database, query, certain, low, high)
        counts = Counter({(sense, step): posts for step, sense, posts in found})
        for sense, places in self._checked.items():
            counts.update((sense, at // width) for at in places if low <= at < high)
        return Counter({cell: posts for cell, posts in counts.items() if cell[0] in self.numbers})

    @cached_property
    def _checked(self) -> dict[int, list[int]]:
        """By sense, the places of the matches that are not certain from the index alone."""
        places = defaultdict[int, list[int]](list)
        if self._checker:
            possible = self._expression(self._possible, self._confidences)
            doubtful = f"({possible}) NOT {self._certain[-1]}"
            for place, sense in self._checker.matches(doubtful, *self._range(), "ASC"):
                places[sense].append(place)
        return places

    def _in_order(self, after: str | None, wanted: int) -> Iterator[tuple[int, int]]:
        """Each match's run and place. Least sure first, there is a run for each confidence."""
        order, runs = self._query.order, [self._confidences]
        if order == "least-sure":
            runs = [range(each, each + 1) for each in self._confidences]
        first_run, last_place = _cursor(after) if after else (0, None)
        for run in range(first_run, len(runs)):
            low, high = self._range()
            if last_place is not None and run == first_run:
                low, high = (last_place + 1, high) if order == "oldest" else (low, last_place)
            yield from ((run, place) for place in self._places(runs[run], low, high, wanted))

    def _places(self, confidences: range, low: int, high: int, wanted: int) -> list[int]:
        """The first matches in the query's order of time: as many as are wanted, if there are."""
        if not self._has_posts(confidences, low, high):
            return []
        given = self._expression(self._possible, confidences), low, high
        direction = "ASC" if self._query.order == "oldest" else "DESC"
        found = (
            self._checker.matches(*given, direction, wanted)
            if self._checker
            else self._database.execute(f"SELECT rowid {_IN_RANGE} ORDER BY 1 {direction}", given)
        )
        return [row[0] for row in islice(found, wanted)]

    def _has_posts(self, confidences: range, low: int, high: int) -> bool:
        """Whatever their words. Worth asking first, since FTS5 reads all of a prefix's rows."""
        given = self._expression([], confidences), low, high
        return bool(self._database.execute(f"SELECT 1 {_IN_RANGE} LIMIT 1", given).fetchone())

    def _total(self) -> int:
        return len(self._places(self._confidences, *self._range(), MOST_COUNTED))

    def _range(self) -> tuple[int, int]:
        return index.place_of(self.since), index.place_of(self.until)

    def _expression(self, required: list[str], confidences: range) -> str:
        query, scopes = self._query, [index.term_token(self.term.number)]
        if query.senses or query.without_senses:
            scopes = list(map(index.sense_token, self.numbers))
        if confidences != index.CONFIDENCES:
            scopes = list(starmap(index.confidence_token, product(scopes, confidences)))
        wanted = " AND ".join([f"({' OR '.join(scopes) or index.NOTHING})", *required])
        absent = None if query.with_absent else self.term.senses.get(ABSENT)
        return f"({wanted}) NOT {index.sense_token(absent.number)}" if absent else wanted


def page_of(term: Term, stored: Sequence[Stored]) -> Page:
    heirs, ids = term.heirs(), term.ids()
    sent = {label.id: ids[row.sent] for row, label in stored if heirs[row.sense] != ids[row.sent]}
    return Page(present_labels(term, stored), sent, None, len(stored))


def _cursor(text: str) -> tuple[int, int]:
    run, _, place = text.partition(".")
    if not (run.isdecimal() and place.isdecimal() and len(text) < 24 and int(place) < 2**63 - 1):
        raise StreamprocError("That is not a page's `next`.")
    return int(run), int(place)
