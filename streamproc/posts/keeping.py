"""The fields of a JSON record that the user wants to keep beside its post."""

import difflib
import logging
from functools import lru_cache
from typing import Any

from streamproc.posts.checks import MAX_KEPT_BYTES
from streamproc.posts.formats.columns.names import listed, place_of
from streamproc.posts.record import Post

EVERY_FIELD = "*"
ABSENT: Any = object()

log = logging.getLogger(__name__)


class Keeper:
    """Picks the named fields, and says once of each name if no record has had it."""

    def __init__(self, names: tuple[str, ...]) -> None:
        self._names = [name for name in names if name != EVERY_FIELD]
        self._keeps_all = EVERY_FIELD in names
        self._unseen = set(self._names)
        self._latest: dict[str, Any] | None = None

    def pick(
        self, record: dict[str, Any], earlier: dict[str, Any] | None, envelope: Any = None
    ) -> dict[str, Any]:
        """`earlier` is the record's own `fields`, if it is a post that streamproc wrote."""
        if earlier:
            record = {name: value for name, value in record.items() if name != "fields"} | earlier
        kept = dict(record) if self._keeps_all else {}
        for name in self._names:
            if (value := lookup(record, name, envelope)) is ABSENT:
                value = None
                self._latest = record if name in self._unseen else self._latest
            else:
                self._unseen.discard(name)
            kept[name] = value
        return kept

    def warn_of_missing(self) -> None:
        """Call it after each batch."""
        record, self._latest = self._latest, None
        while record is not None and self._unseen:
            name = self._unseen.pop()
            close = difflib.get_close_matches(name, record, n=1)
            advice = f"Is it {close[0]!r}?" if close else f"The fields are {listed(record)}."
            log.warning("No post so far has a field %r to keep, so it is null. %s", name, advice)


keeper_of = lru_cache(16)(Keeper)


def lookup(value: Any, name: str, envelope: Any = None) -> Any:
    """The field that the user named, where dots lead into nested objects, or else ABSENT.

    One that the record lacks is looked for in its `envelope`.
    """
    if not isinstance(value, dict):
        return ABSENT
    if name in value:
        return value[name]
    outer, _, inner = name.partition(".")
    if inner and outer in value:
        found = lookup(value[outer], inner)
    else:
        key = _loosely(name, tuple(value))
        found = ABSENT if key is None else value[key]
    return lookup(envelope, name) if found is ABSENT else found


def within_limit(fields: dict[str, Any], post: Post) -> dict[str, Any]:
    """Without the copy of a long text, which the post has anyway, if that is too much to keep."""
    is_long = isinstance(post.text, str) and 8 * len(post.text) > MAX_KEPT_BYTES
    return {name: each for name, each in fields.items() if each != post.text} if is_long else fields


@lru_cache(32)
def _loosely(name: str, keys: tuple[str, ...]) -> str | None:
    place = place_of(name, keys)
    return None if place is None else keys[place]
