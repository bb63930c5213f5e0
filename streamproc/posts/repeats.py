"""Notices when different texts come under one id."""

import logging
from collections.abc import Sequence
from operator import attrgetter

import numpy as np

from streamproc.posts.record import Post

_SLOTS = 2**21  # The id in each slot is remembered until another id takes that slot.

log = logging.getLogger(__name__)


class SharedIds:
    """Warns once. Such a post counts as an edit, which is wrong if the ids are, say, a thread's."""

    def __init__(self) -> None:
        # In each slot, the high half of an id's hash and the low half of its text's.
        self._seen = np.zeros(_SLOTS, np.int64)
        self._has_warned = False

    def watch(self, posts: Sequence[Post], name: str) -> None:
        if self._has_warned:
            return
        ids, texts = (
            np.fromiter(map(hash, map(attrgetter(part), posts)), np.int64, len(posts))
            for part in ("id", "text")
        )
        slots, entries = ids % _SLOTS, (ids >> 32 << 32) | (texts & 0xFFFF_FFFF)
        before = self._seen[slots]
        self._seen[slots] = entries
        differences = np.stack([before, self._seen[slots]]) ^ entries
        if len(shared := np.flatnonzero(((differences >> 32 == 0) & (differences != 0)).any(0))):
            self._has_warned = True
            log.warning(
                "%s: different texts share the id %r, so the later counts as an edit. If they "
                "are different posts, name another column with --id-column, or '' for none.",
                name,
                posts[shared[0]].id[:100],
            )
