"""Settle from the beginning of a JSON file or topic what no single post in it can show."""

import io
import logging
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

from streamproc.posts.checks import BATCH_BYTES
from streamproc.posts.formats.columns.choice import choose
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

    def shared(self) -> tuple[str, str] | None:
        """That field if different posts share it, with a better one or else ""."""
        if not self._objects:
            return None
        names = tuple(self._objects[0])
        by_name = columns_of(names).places
        sample = [[each.get(name) for name in names] for each in self._objects]
        chosen = {role: by_name.get(role) for role in ("text", "author")}
        columns = choose(names, sample, chosen)
        id = columns.places.get("id")
        if "id" not in by_name or id == by_name["id"]:
            return None
        if all(row[by_name["id"]] in (None, "") for row in sample) and id is None:
            return None
        return names[by_name["id"]], "" if id is None else names[id]


def _id_field(options: ReadOptions, head: bytes) -> str | None:
    sample = IdSample(options)
    values = filter(None, Scanner(Source(io.BytesIO(head[:_BYTES]))).values())
    sample.add(value for _, _, value, _ in values)
    if not (found := sample.shared()):
        return None
    shared, better = found
    log.info(
        "Different posts share %r, so ids come from %s.",
        shared,
        repr(better) if better else "their content",
    )
    return better
