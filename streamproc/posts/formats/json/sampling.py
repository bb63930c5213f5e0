"""Settle from the beginning of a JSON file or topic what no single post in it can show."""

import io
import logging
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

from streamproc.posts.checks import BATCH_BYTES
from streamproc.posts.formats.columns import evidence
from streamproc.posts.formats.columns.choice import choose
from streamproc.posts.formats.columns.names import Fit, fit
from streamproc.posts.formats.json.documents import Scanner
from streamproc.posts.formats.json.objects import Collector
from streamproc.posts.formats.json.shapes import columns_of
from streamproc.posts.formats.source import Source
from streamproc.posts.platforms.twitter import Json
from streamproc.posts.record import Batch, ReadOptions, UnreadableError
from streamproc.posts.times import shows_day_first

log = logging.getLogger(__name__)

_OBJECTS, _BYTES = 300, 2**20
_DATE = re.compile(rb'": ?"(\d\d?[/-]\d\d?[/-]\d\d(?:\d\d)?)(?:"|,? \d)')


def settled(options: ReadOptions, head: bytes) -> ReadOptions:
    """The options, with the order of day and month, and the id's field, if the user left them."""
    if options.day_first is None:
        dates = (shows_day_first(date[1].decode()) for date in _DATE.finditer(head, 0, BATCH_BYTES))
        options = replace(
            options, day_first=next((each for each in dates if each is not None), None)
        )
    return (
        options
        if options.id_column is not None
        else replace(options, id_column=_id_field(options, head))
    )


class SharedId(NamedTuple):
    """`better` is another field, or "" for none. Unless `is_certain`, edits may explain it."""

    name: str
    better: str
    is_certain: bool


class IdSample:
    """Judges by the first objects whether the field that its name suggests is each post's own."""

    def __init__(self, options: ReadOptions) -> None:
        self._collector = Collector(replace(options, keep=(), day_first=True), Batch())
        self._objects = self._collector.unknown = list[Json]()
        self.room = _OBJECTS

    def add(self, values: Iterable[Any]) -> None:
        for value in islice(values, self.room):
            self.room -= 1
            with suppress(UnreadableError):
                self._collector.add(value)
        self._collector.batch = Batch()

    def shared(self) -> SharedId | None:
        """None unless different texts come under one value of that field."""
        names = tuple(self._objects[0]) if self._objects else ()
        by_name = columns_of(names).places
        if "id" not in by_name:
            return None
        sample = [[each.get(name) for name in names] for each in self._objects]
        ids, texts, authors = (
            [row[by_name[role]] if role in by_name else None for row in sample]
            for role in ("id", "text", "author")
        )
        if not evidence.clashes(ids, texts, authors).other_text:
            return None
        chosen = {role: by_name.get(role) for role in ("text", "author")}
        if (better := choose(names, sample, chosen).places.get("id")) == by_name["id"]:
            return None
        name = names[by_name["id"]]
        is_certain = (
            evidence.for_id(ids, texts, authors, (), fit("id", name) or Fit(0, True)) is None
        )
        return SharedId(name, "" if better is None else names[better], is_certain)


def _id_field(options: ReadOptions, head: bytes) -> str | None:
    sample = IdSample(options)
    values = filter(None, Scanner(Source(io.BytesIO(head[:_BYTES]))).values())
    sample.add(value for _, _, value, _ in values)
    if not (found := sample.shared()):
        return None
    taken = repr(found.better) if found.better else "their content"
    log.info("Different posts share %r, so ids come from %s.", found.name, taken)
    return found.better
