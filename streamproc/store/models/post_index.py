"""Which terms' samples hold a post, or posts of an account.

A deletion or an edit must reach every sample, and asking Redis about each post or each term would
cost more than labelling. So each stored post has two small records, which workers keep a copy of.
They are appended both to the term's list and to one log, which a worker follows. A checksum that
matches by chance, or a record of a post that has gone, only costs a needless look.
"""

import os
import zlib
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamproc.posts.record import Post
from streamproc.store.database import Database
from streamproc.text.arrays import Ints, spread

# Rows of three checksums: of a post's id or account, of the term, and of the post's whole text.
Records = NDArray[np.uint32]
_NAME, _TERM, _TEXT = range(3)
_RECORD_BYTES = 12
_LONGEST_LOG = 1_000_000 * _RECORD_BYTES
_MOST_RECENT = 20_000


def records(terms: Sequence[str], posts: Sequence[Post]) -> bytes:
    """For each post and the term beside it, the record of its id and that of its account."""
    found = np.zeros((len(posts), 2, 3), "<u4")
    found[:, 0, _NAME] = _checksums([post.id for post in posts])
    found[:, 1, _NAME] = _checksums([post.account or post.id for post in posts])
    found[:, :, _TERM] = _checksums(terms)[:, None]
    found[:, :, _TEXT] = _checksums([post.whole_text for post in posts])[:, None]
    return found.tobytes()


def index_posts(writes: Any, database: Database, term: str, posts: Sequence[Post]) -> None:
    """Adds to a pipeline what must go with storing these posts."""
    if packed := records([term] * len(posts), posts):
        writes.append(database.key_of("index", term), packed)
        writes.append(database.key("index-log"), packed)


def only_for(packed: bytes, ids: Sequence[str]) -> bytes:
    """The records of these posts alone, each once."""
    pairs = np.frombuffer(packed, "<u4").reshape(-1, 2, 3)
    kept = pairs[np.isin(pairs[:, 0, _NAME], _checksums(ids))]
    return np.unique(kept.reshape(-1, 6).view("V24")).tobytes()


class PostIndex:
    """A process's copy. Each call first catches up with Redis, and raises what that raises."""

    def __init__(self, database: Database) -> None:
        self._database, self._log = database, database.key("index-log")
        # Both are sorted by name. The second is small, so that adding to it is quick.
        self._settled = self._recent = _sorted(b"")
        self._read, self._tail = 0, b""

    def holders(self, names: Sequence[str]) -> dict[str, set[int]]:
        """For each term that may hold some of these ids or accounts, their places."""
        places, found = self._find(names)
        return self._by_term(places, found)

    def edited(self, posts: Sequence[Post]) -> dict[str, set[int]]:
        """For each term that may hold some of these posts with another text, their places.

        Of several posts with one id, only the last counts.
        """
        places, found = self._find([post.id for post in posts])
        differs = found[:, _TEXT] != _checksums([posts[at].whole_text for at in places.tolist()])
        if differs.any():
            last = {posts[at].id: at for at in np.sort(places).tolist()}
            differs &= np.isin(places, list(last.values()))
        return self._by_term(places[differs], found[differs])

    def _find(self, names: Sequence[str]) -> tuple[Ints, Records]:
        self._catch_up()
        wanted = _checksums(names)
        order = np.argsort(wanted)  # a search in order stays in the processor's cache
        wanted, places, found = wanted[order], [], []
        for keys, rows in (self._settled, self._recent):
            start = np.searchsorted(keys, wanted)
            held = np.flatnonzero(keys.take(start, mode="clip") == wanted if len(keys) else [])
            start, end = start[held], np.searchsorted(keys, wanted[held], "right")
            places.append(np.repeat(order[held], end - start))
            found.append(rows[spread(start, end)])
        return np.concatenate(places), np.concatenate(found)

    def _by_term(self, places: Ints, found: Records) -> dict[str, set[int]]:
        by_checksum = defaultdict(set)
        for place, checksum in zip(places.tolist(), found[:, _TERM].tolist(), strict=True):
            by_checksum[checksum].add(place)
        terms = self._terms() if by_checksum else []
        checksums = zip(terms, _checksums(terms).tolist(), strict=True)
        return {term: by_checksum[each] for term, each in checksums if each in by_checksum}

    def _catch_up(self) -> None:
        """A log that no longer holds the last record read was begun again, or went back."""
        start = self._read - len(self._tail)
        new = self._database.redis.getrange(self._log, start, -1) if self._tail else b""
        if not (new and new.startswith(self._tail)) or self._read > _LONGEST_LOG:
            self._load()
        elif added := new[len(self._tail) :]:
            self._read, self._tail = start + len(new), new[-2 * _RECORD_BYTES :]
            self._recent = _sorted(self._recent[1].tobytes() + added)
            if len(self._recent[0]) > _MOST_RECENT:
                self._settled = _sorted(self._settled[1].tobytes() + self._recent[1].tobytes())
                self._recent = _sorted(b"")

    def _load(self) -> None:
        """The log's end is noted first, so what is stored meanwhile is read twice at worst."""
        redis = self._database.redis
        if redis.strlen(self._log) > _LONGEST_LOG:
            redis.delete(self._log)
        # Chance makes the mark unlike anything that another log has in its place.
        mark = os.urandom(2 * _RECORD_BYTES)
        end = redis.append(self._log, mark)
        reads = redis.pipeline(transaction=False)
        for term in self._terms():
            reads.get(self._database.key_of("index", term))
        self._settled = _sorted(b"".join(filter(None, reads.execute())))
        self._recent, self._read, self._tail = _sorted(b""), end, mark

    def _terms(self) -> list[str]:
        """Removed terms too, as they keep their answered posts."""
        key = self._database.key
        reads = self._database.redis.pipeline().smembers(key("terms")).hkeys(key("versions"))
        return [term.decode() for term in set().union(*reads.execute())]


def _sorted(packed: bytes) -> tuple[Records, Records]:
    """The records' names, and the records."""
    rows = np.frombuffer(packed, "<u4").reshape(-1, 3)
    rows = rows.take(np.argsort(rows[:, _NAME], kind="stable"), axis=0)
    return np.ascontiguousarray(rows[:, _NAME]), rows


def _checksums(texts: Sequence[str]) -> Records:
    return np.fromiter(map(zlib.crc32, map(str.encode, texts)), np.uint32, len(texts))
