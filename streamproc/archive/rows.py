"""A post's row: its label as it first came, and what the label is now."""

import sqlite3
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import msgspec
from msgspec import Struct

from streamproc.archive import index
from streamproc.archive.database import LISTED, as_list
from streamproc.archive.terms import Term
from streamproc.posts.record import Attachment, Post
from streamproc.senses.labelling.label import UNSURE, Label

decode_label = msgspec.json.Decoder(Label).decode


class Row(NamedTuple):
    """The table `present`. `term`, `sense` and `sent` are numbers, and `sent` is the sense that
    subscribers were last sent. `model` is the version that the label is known to be right for.
    `details` are those of a later label than the record's, and `is_streamed` is false if it came
    from a file."""

    arrival: int
    term: int
    second: int
    is_streamed: int
    sent: int
    sense: int
    confidence: float
    model: int
    details: bytes | None

    def place(self) -> int:
        return index.place_of(self.second, self.arrival)


class Stored(NamedTuple):
    row: Row
    label: Label


class _Details(Struct, array_like=True, gc=False):
    """Words of the post are given by their start and length, since this table is not wiped."""

    evidence: list[tuple[int, int] | str]
    model: int | None
    muted: bool
    found_in: Attachment | None


_pack, _unpack = msgspec.msgpack.Encoder().encode, msgspec.msgpack.Decoder(_Details).decode


def details_of(label: Label) -> bytes:
    find = label.whole_text.lower().find
    evidence = [word if (at := find(word)) < 0 else (at, len(word)) for word in label.evidence]
    return _pack(_Details(evidence, label.model, label.muted, label.found_in))


def present_labels(term: Term, stored: Iterable[Stored]) -> list[Label]:
    """Changes the stored labels in place, to today's senses and names."""
    heirs, labels = term.heirs(), []
    for row, label in stored:
        if row.details:
            details, text = _unpack(row.details), label.whole_text.lower()
            label.evidence = [
                each if isinstance(each, str) else text[each[0] : each[0] + each[1]]
                for each in details.evidence
            ]
            label.model, label.muted, label.found_in = (
                details.model,
                details.muted,
                details.found_in,
            )
            label.confidence = row.confidence
        if (sense := heirs[row.sense]) == UNSURE:
            label.status, label.sense, label.name = "unsure", None, None
        else:
            label.status, label.sense, label.name = "labelled", sense, term.senses[sense].name
        labels.append(label)
    return labels


def posts_of(labels: Sequence[Label]) -> list[Post]:
    return [
        Post(x.id, x.text, x.author, x.time, x.lang, x.url, None, x.fields, x.author_id, x.attached)
        for x in labels
    ]


def stored_at(database: sqlite3.Connection, arrivals: Iterable[int]) -> list[Stored]:
    """In the order of arrival, without those that have been erased."""
    found = database.execute(
        "SELECT present.*, record FROM present JOIN labels USING (arrival)"
        f" WHERE arrival IN {LISTED}",
        as_list(arrivals),
    )
    return [Stored(Row._make(each[:-1]), decode_label(each[-1])) for each in found]


def stored_in(database: sqlite3.Connection, places: Sequence[int]) -> list[Stored]:
    """In the order of these places of the index."""
    newest = newest_arrival(database)
    arrivals = [index.arrival_at(place, newest) for place in places]
    found = {each.row.arrival: each for each in stored_at(database, arrivals)}
    return [found[arrival] for arrival in arrivals if arrival in found]


def join_matches(
    database: sqlite3.Connection, statement: str, expression: str, low: int, high: int
) -> sqlite3.Cursor:
    """Runs a statement in which `{}` is a table: `present` with each row's `place`, for the rows
    between these places that the index finds."""
    # The arrival is reckoned as in `index.arrival_at`. CROSS keeps the index in the outer loop.
    matches = f"""(
        SELECT words.rowid AS place, present.* FROM words(?1)
        CROSS JOIN present ON arrival = ?4 - (?4 - words.rowid & {index.MOST_ROWS - 1})
        WHERE words.rowid >= ?2 AND words.rowid < ?3)"""
    given = expression, low, high, newest_arrival(database)
    return database.execute(statement.format(matches), given)


def stored_of(database: sqlite3.Connection, posts: Collection[str]) -> list[Stored]:
    """Of every term."""
    found = database.execute(f"SELECT arrival FROM current WHERE post IN {LISTED}", as_list(posts))
    return stored_at(database, [arrival for (arrival,) in found])


def newest_arrival(database: sqlite3.Connection) -> int:
    return int(database.execute("SELECT max(arrival) FROM labels").fetchone()[0] or 0)
