"""Finds a term's posts in the index, a page at a time."""

import sqlite3
from collections.abc import Iterator
from itertools import islice, product, starmap
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from streamproc.archive import index
from streamproc.archive.senses import TermSenses
from streamproc.archive.writing import newest_arrival, stored_rows
from streamproc.errors import StreamprocError
from streamproc.posts.times import parse_time
from streamproc.senses.labelling.labeller import Label
from streamproc.senses.summary import UNSURE

MOST_COUNTED = 10_000
MOST_SEARCH_WORDS = 32

Order = Literal["newest", "oldest", "least-sure"]
_Share = Annotated[float, Meta(ge=0, le=1)]
_decode_label = msgspec.json.Decoder(Label).decode


class Query(Struct, frozen=True, forbid_unknown_fields=True):
    """Which of a term's posts are wanted. A post must pass every filter that is given.

    `senses` are ids, names or `unsure`. A post must hold each word of `search`, and none that has
    a minus before it. `since` is inclusive and `until` is not; either leaves undated posts out.
    `confidence_from` is inclusive and `confidence_below` is not, both to two decimals.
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


class Page(Struct):
    """`next` fetches the page after this one, and is None at the end.

    `total` counts the matches of all pages up to MOST_COUNTED, and is None on later pages.
    `answered` has the ids of the posts here whose sense is an answer.
    """

    labels: list[Label]
    answered: list[str]
    next: str | None
    total: int | None


class Search:
    """Good for one transaction."""

    def __init__(self, database: sqlite3.Connection, query: Query) -> None:
        self._database, self._query = database, query
        self.senses = TermSenses(database, query.term)
        self.numbers = self.senses.numbers(query.senses)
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
        self._required, self._barred = _words(query.search)
        if query.author:
            self._required.append(index.author_token(query.author))

    def is_by_sense_and_time(self) -> bool:
        return not (self._required or self._barred) and self._confidences == index.CONFIDENCES

    def page(self, after: str | None, limit: int) -> Page:
        found = list(islice(self._in_order(after, limit + 1), limit + 1))
        newest = newest_arrival(self._database)
        arrivals = [index.arrival_at(place, newest) for _, place in found[:limit]]
        records = {at: record for at, _, record in stored_rows(self._database, arrivals)}
        labels = [_decode_label(records[at]) for at in arrivals if at in records]
        answered = [label.id for label in labels if self._bring_up_to_date(label)]
        following = "{}.{}".format(*found[limit - 1]) if len(found) > limit else None
        total = None if after else self._total() if following else len(labels)
        return Page(labels, answered, following, total)

    def count_by(self, seconds: int, sense: int, since: int, until: int) -> list[tuple[int, int]]:
        """For each step of time with posts of this sense, its number since 1970 and its count."""
        return self._database.execute(
            f"SELECT (rowid >> {index.ARRIVAL_BITS}) / ?, count(*) FROM words(?)"
            " WHERE rowid >= ? AND rowid < ? GROUP BY 1",
            (
                seconds,
                self._expression(self._confidences, [sense]),
                *map(index.place_of, (since, until)),
            ),
        ).fetchall()

    def _in_order(self, after: str | None, limit: int) -> Iterator[tuple[int, int]]:
        """Each match's run and place. Least sure first, there is a run for each confidence."""
        order, runs = self._query.order, [self._confidences]
        if order == "least-sure":
            runs = [range(each, each + 1) for each in self._confidences]
        first_run, last_place = _cursor(after) if after else (0, None)
        for run in range(first_run, len(runs)):
            low, high = map(index.place_of, (self.since, self.until))
            if last_place is not None and run == first_run:
                low, high = (last_place + 1, high) if order == "oldest" else (low, last_place)
            found = self._database.execute(
                "SELECT rowid FROM words(?) WHERE rowid >= ? AND rowid < ?"
                f" ORDER BY rowid {'' if order == 'oldest' else 'DESC'} LIMIT ?",
                (self._expression(runs[run]), low, high, limit),
            )
            yield from ((run, place) for (place,) in found.fetchall())

    def _total(self) -> int:
        (total,) = self._database.execute(
            "SELECT count(*) FROM (SELECT 1 FROM words(?) WHERE rowid >= ? AND rowid < ? LIMIT ?)",
            (
                self._expression(self._confidences),
                *map(index.place_of, (self.since, self.until)),
                MOST_COUNTED,
            ),
        ).fetchone()
        return int(total)

    def _expression(self, confidences: range, senses: list[int] | None = None) -> str:
        """Made of our own tokens alone, so nothing that a user types is ever query syntax."""
        scopes = [index.term_token(self._query.term)]
        if senses or self._query.senses:
            scopes = list(map(index.sense_token, senses or self.numbers))
        if confidences != index.CONFIDENCES:
            scopes = list(starmap(index.confidence_token, product(scopes, confidences)))
        choices = [scopes, *([word] for word in self._required)]
        wanted = " AND ".join(f"({' OR '.join(tokens) or 'nothing'})" for tokens in choices)
        return " NOT ".join([f"({wanted})", *(f"({words})" for words in self._barred)])

    def _bring_up_to_date(self, label: Label) -> bool:
        """Gives the label today's sense and name. Returns whether its post has been answered."""
        answer = self.senses.answer(label.id, label.text)
        if answer:
            label.status, label.confidence, label.evidence = "labelled", 1.0, []
        sense = self.senses.counted_as(answer or label.sense or UNSURE)
        if sense == UNSURE:
            label.status, label.sense, label.name = "unsure", None, None
        else:
            label.sense, label.name = sense, self.senses.known[sense].name
        return bool(answer)


def _words(search: str) -> tuple[list[str], list[str]]:
    """The tokens that a post must have, and each set of tokens that it must not."""
    typed = search.split()
    tokens = dict(zip(typed, map(str.strip, index.word_tokens(typed)), strict=True))
    if typed and not any(tokens.values()):
        raise StreamprocError("The search has no word or emoji to look for.")
    if sum(len(each.split()) for each in tokens.values()) > MOST_SEARCH_WORDS:
        raise StreamprocError(f"A search can have at most {MOST_SEARCH_WORDS} words.")
    barred = [each for word, each in tokens.items() if each and word.startswith("-")]
    return [each for word, each in tokens.items() if each and not word.startswith("-")], barred


def _cursor(text: str) -> tuple[int, int]:
    run, _, place = text.partition(".")
    if not (run.isdecimal() and place.isdecimal() and len(text) < 24 and int(place) < 2**63 - 1):
        raise StreamprocError("That is not a page's `next`.")
    return int(run), int(place)
