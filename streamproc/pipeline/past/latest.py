"""The past posts that hold some terms, each in its latest version. They may not fit in memory."""

import sqlite3
from collections.abc import Iterator, Sequence
from itertools import compress

import msgspec
import numpy as np
from msgspec import Struct

from streamproc.pipeline.past.source import Chunk, Place
from streamproc.posts.record import Post
from streamproc.senses.labelling.matches import TermMatcher
from streamproc.senses.recent_deletions import RecentDeletions
from streamproc.store.past.work import Spans
from streamproc.text.window import Window, hashes

_ALL = 2**62
_TABLE = """
PRAGMA journal_mode = OFF;
PRAGMA cache_size = -32000;
CREATE TABLE posts (id UNIQUE, stream, position, time, content);
CREATE INDEX in_order ON posts (stream, position) WHERE content IS NOT NULL;
"""
# Only a producer that does not key by id spreads a post's versions over several partitions.
_NOTE = """
INSERT INTO posts VALUES (?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE
SET (stream, position, time, content) = (?2, ?3, ?4, ?5)
WHERE CASE WHEN stream = ?2 THEN position <= ?3 ELSE time <= ?4 END
"""
_FROM = "FROM posts WHERE content IS NOT NULL AND stream = ? AND position >= ?"


class PastPost(Struct, array_like=True, gc=False):
    post: Post
    place: Place
    headers: list[tuple[str, bytes | None]]


_encode, _decode = msgspec.msgpack.Encoder().encode, msgspec.msgpack.Decoder(PastPost).decode


class LatestPosts:
    """Keeps the posts in `spans` that the matcher finds or passes over, from `since` on."""

    def __init__(self, matcher: TermMatcher, spans: Spans, since: str | None) -> None:
        self._matcher, self._spans, self._since = matcher, spans, since or ""
        self._numbers = {stream: number for number, stream in enumerate(spans)}
        self._ids, self._deletions = Window(_ALL), RecentDeletions(_ALL)
        # With no name, it is a temporary file that not even `kill -9` leaves behind.
        self._table = sqlite3.connect("", check_same_thread=False)
        self._table.executescript(_TABLE)

    def add(self, chunk: Chunk) -> None:
        posts = chunk.batch.posts
        self._deletions.note(chunk.batch.deletions)
        ids, is_found = hashes([post.id for post in posts]), np.zeros(len(posts), bool)
        matches = self._matcher.match(posts)
        is_found[matches.post] = True
        if matches.misses:
            is_found[matches.misses.post] = True
        self._ids.add(ids[is_found], np.ones(is_found.sum(), np.uint32))
        rows = []
        for at in np.flatnonzero((self._ids.get(ids) > 0) | chunk.may_be_early).tolist():
            post, place, content = posts[at], chunk.place_of(at), None
            start, end = self._spans.get(place.stream, (0, 0))
            is_wanted = start <= place.position < end and (post.time or self._since) >= self._since
            if is_wanted and is_found[at]:
                content = _encode(PastPost(post, place, chunk.headers.get(post.id, [])))
            rows.append((post.id, self._number(place.stream), *place[1:], content))
        self._table.executemany(_NOTE, rows)

    def page(self, stream: str, start: int, most: int) -> tuple[list[PastPost], int]:
        """About so many posts from this position on, and the position to go on from."""
        where = self._number(stream), start
        last = self._table.execute(
            f"SELECT position {_FROM} ORDER BY position LIMIT 1 OFFSET ?", (*where, most - 1)
        ).fetchone()
        end = last[0] + 1 if last else self._spans[stream][1]
        found = self._table.execute(
            f"SELECT content {_FROM} AND position < ? ORDER BY position", (*where, end)
        )
        return self._undeleted([_decode(content) for (content,) in found]), end

    def pages(self, most: int) -> Iterator[list[PastPost]]:
        for stream, (start, end) in self._spans.items():
            while start < end:
                posts, start = self.page(stream, start, most)
                yield posts

    def find(self, ids: Sequence[str]) -> list[PastPost]:
        query = "SELECT content FROM posts WHERE id = ? AND content IS NOT NULL"
        return [_decode(content) for id in ids for (content,) in self._table.execute(query, (id,))]

    def deleted(self, posts: Sequence[Post]) -> list[Post]:
        return list(compress(posts, self._deletions.covered(posts)))

    def standing(self, posts: Sequence[PastPost]) -> list[PastPost]:
        """Those that have been neither edited nor deleted since they were handed out."""
        query, ask = "SELECT stream, position FROM posts WHERE id = ?", self._table.execute
        return self._undeleted(
            [
                each
                for each in posts
                if ask(query, (each.post.id,)).fetchone()
                == (self._number(each.place.stream), each.place.position)
            ]
        )

    def close(self) -> None:
        self._table.close()

    def _number(self, stream: str) -> int:
        return self._numbers.setdefault(stream, len(self._numbers))

    def _undeleted(self, posts: list[PastPost]) -> list[PastPost]:
        return list(compress(posts, ~self._deletions.covered([each.post for each in posts])))
