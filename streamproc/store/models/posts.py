"""The posts that a live system stores for each term: its sample, and those that were answered."""

from collections.abc import Collection, Sequence
from itertools import compress
from typing import Any

import msgspec

from streamproc.posts.record import Post
from streamproc.senses.model import Model
from streamproc.senses.repository import with_posts
from streamproc.store.database import Database
from streamproc.store.ledger.remembered import RememberedPosts
from streamproc.store.models.post_index import index_posts

_decode_post = msgspec.json.Decoder(Post).decode


class StoredPosts:
    """The part of `RedisRepository` that holds posts."""

    def __init__(self, database: Database) -> None:
        self.database, self._remembered = database, RememberedPosts(database)
        self._redis, self._key, self._key_of = database.redis, database.key, database.key_of

    def sample(self, term: str) -> list[Post]:
        ids = self._redis.lrange(self._key_of("admitted", term), 0, -1)
        ids += sorted(self._redis.hkeys(self._key_of("answered", term)))
        return list(self.posts(term, dict.fromkeys(map(bytes.decode, ids))).values())

    def answered(self, term: str) -> list[Post]:
        """The answered posts that are still stored, those of a removed term too."""
        return list(map(_decode_post, sorted(self._redis.hvals(self._key_of("answered", term)))))

    def latest(self, term: str, count: int) -> list[Post]:
        """The last posts kept for learning, whether admitted yet or not. Newest first."""
        reads = self._redis.pipeline().lrange(self._key_of("admitted", term), -count, -1)
        admitted, arrived = reads.lrange(self._key_of("arrivals", term), -count, -1).execute()
        ids = [post.decode() for post in reversed(admitted + arrived)]
        return list(self.posts(term, ids).values())[:count]

    def posts(self, term: str, ids: Collection[str]) -> dict[str, Post]:
        if not ids:
            return {}
        reads = self._redis.pipeline().hmget(self._key_of("answered", term), list(ids))
        both = reads.hmget(self._key_of("sample", term), list(ids)).execute()
        found = (answered or sampled for answered, sampled in zip(*both, strict=True))
        return {post.id: post for post in map(_decode_post, filter(None, found))}

    def deleted(self, posts: Sequence[Post]) -> set[str]:
        self._remembered.refresh()
        return {post.id for post in compress(posts, self._remembered.deleted(posts))}

    def _begin_with_posts(self, writes: Any, model: Model, answered: Sequence[Post]) -> None:
        """Begins a transaction that adds these to the sample, and keeps the model's answered."""
        term, kept = model.term, model.corrections.kept_posts()
        stored = set(map(bytes.decode, self._redis.hkeys(self._key_of("answered", term))))
        known = self.posts(term, (kept - stored).union(post.id for post in answered))
        posts = {post.id: post for post in with_posts(list(known.values()), answered)}
        is_tracked = self._redis.sismember(self._key("terms"), term)
        writes.multi()
        index_posts(writes, self.database, term, [posts[post.id] for post in answered])
        if answered and is_tracked:
            encoded = {post.id: msgspec.json.encode(posts[post.id]) for post in answered}
            writes.hset(self._key_of("sample", term), mapping=encoded)
            writes.rpush(self._key_of("admitted", term), *encoded)
        if encoded := {post: msgspec.json.encode(posts[post]) for post in kept & posts.keys()}:
            writes.hset(self._key_of("answered", term), mapping=encoded)
        if stale := stored - kept:
            writes.hdel(self._key_of("answered", term), *stale)
