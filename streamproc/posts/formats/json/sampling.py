"""Settle from the beginning of a JSON file what no single post in it can show."""

import io
import logging
import re
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from streamproc.posts.checks import BATCH_BYTES
from streamproc.posts.formats.columns.choice import choose
from streamproc.posts.formats.json.documents import Scanner
from streamproc.posts.formats.json.objects import Collector
from streamproc.posts.formats.json.shapes import columns_of
from streamproc.posts.formats.source import Source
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


def _id_field(options: ReadOptions, head: bytes) -> str | None:
    """Another field, or "" for none, if different posts share the one that its name suggests."""
    collector = Collector(replace(options, keep=(), day_first=True), Batch())
    objects = collector.unknown = []
    values = filter(None, Scanner(Source(io.BytesIO(head[:_BYTES]))).values())
    for _, _, value, _ in islice(values, _OBJECTS):
        with suppress(UnreadableError):
            collector.add(value)
    if not objects:
        return None
    names = tuple(objects[0])
    by_name = columns_of(names).places
    sample = [[each.get(name) for name in names] for each in objects]
    id = choose(names, sample, {role: by_name.get(role) for role in ("text", "author")}).places.get(
        "id"
    )
    if "id" not in by_name or id == by_name["id"]:
        return None
    taken = "their content" if id is None else repr(names[id])
    log.info("Different posts share %r, so ids come from %s.", names[by_name["id"]], taken)
    return "" if id is None else names[id]
