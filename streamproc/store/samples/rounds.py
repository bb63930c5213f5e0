"""The learner's side of the samples: it looks at the candidates, and takes them up in rounds."""

import time
from dataclasses import dataclass
from itertools import compress
from typing import Any

import msgspec
import numpy as np

from streamproc.learning.sampling.sample import Sample
from streamproc.posts.record import Post
from streamproc.store.ledger.keywords import as_weights
from streamproc.store.ledger.remembered import RememberedPosts
from streamproc.store.models.post_index import only_for
from streamproc.store.models.repository import RedisRepository
from streamproc.store.samples.backlog import Backlog, read_backlogs
from streamproc.text.arrays import Keys

# Records that have been added since the round began stay.
_SHORTEN_INDEX = """
redis.call('SET', KEYS[1], ARGV[1] .. redis.call('GETRANGE', KEYS[1], ARGV[2], -1))
"""


class Notes(msgspec.Struct, frozen=True):
    """From one round to the next: the keys of the sample's common words, and for how many seconds
    each sense has had no post."""

    common: bytes = b""
    silences: dict[str, float] = {}

    def common_words(self) -> Keys:
        return np.frombuffer(self.common, "<u8")


@dataclass(frozen=True, slots=True)
class Round:
    """What the learner took up for one term."""

    term: str
    backlog: Backlog
    arrived: list[str]
    index: bytes
    candidates: Sample
    sample: Sample


class Rounds:
    """Every call blocks on Redis and raises RedisError. The caller holds the term's lease."""

    def __init__(self, repository: RedisRepository) -> None:
        self._repository, self._database = repository, repository.database
        self._redis, self._remembered = self._database.redis, RememberedPosts(self._database)
        self._key, self._key_of = self._database.key, self._database.key_of

    def is_recounting(self) -> bool:
        return bool(self._redis.exists(self._key("recounting")))

    def notes(self, term: str) -> Notes:
        packed = self._redis.hget(self._key("sample-notes"), term)
        return msgspec.msgpack.decode(packed, type=Notes) if packed else Notes()

    def some_candidates(self, term: str, count: int) -> list[Post]:
        """At most `count`, spread evenly."""
        ids = self._redis.lrange(self._key_of("arrivals", term), 0, -1)
        places = np.linspace(0, len(ids) - 1, min(count, len(ids))).astype(int).tolist()
        return list(self._repository.posts(term, [ids[at].decode() for at in places]).values())

    def note_look(self, term: str, waiting: int) -> None:
        self._redis.hset(self._key("looked"), term, waiting)

    def begin(self, term: str) -> Round:
        backlog = read_backlogs(self._database, [term])[term]
        reads = self._redis.pipeline().lrange(self._key_of("arrivals", term), 0, -1)
        reads.get(self._key_of("index", term)).hgetall(self._key_of("weights", term))
        ids, index, stored = reads.execute()
        arrived, weights = list(map(bytes.decode, ids)), as_weights(stored)
        # One worker can store a post just after another has erased the posts of its account.
        self._remembered.refresh()
        posts = list(self._repository.posts(term, arrived).values())
        candidates = Sample(list(compress(posts, ~self._remembered.deleted(posts))), weights)
        sample = Sample(self._repository.sample(term), weights)
        return Round(term, backlog, arrived, index or b"", candidates, sample)

    def end(self, taken: Round, sample: Sample, notes: Notes, version: int) -> bool:
        """Makes this the sample, unless another round or a new answer has come between."""
        term, admitted = taken.term, [post.id for post in sample.posts]
        before = {*taken.arrived, *(post.id for post in taken.sample.posts)}
        weights = {post: f"{weight:.4g}" for post, weight in sample.weights.items() if weight != 1}
        answered = map(bytes.decode, self._redis.hkeys(self._key_of("answered", term)))
        index = only_for(taken.index, [*admitted, *answered])

        def attempt(writes: Any) -> bool:
            reads = self._redis.pipeline().hget(self._key("reviewed"), term)
            reads.hget(self._key("versions"), term).sismember(self._key("terms"), term)
            if [int(each or 0) for each in reads.execute()] != [taken.backlog.reviewed, version, 1]:
                return False
            writes.multi()
            writes.delete(self._key_of("admitted", term))
            if admitted:
                writes.rpush(self._key_of("admitted", term), *admitted)
            if dropped := before.difference(admitted):
                writes.hdel(self._key_of("sample", term), *dropped)
            if unweighted := taken.sample.weights.keys() - weights.keys():
                writes.hdel(self._key_of("weights", term), *unweighted)
            if weights:
                writes.hset(self._key_of("weights", term), mapping=weights)
            writes.eval(_SHORTEN_INDEX, 1, self._key_of("index", term), index, len(taken.index))
            writes.ltrim(self._key_of("arrivals", term), len(taken.arrived), -1)
            writes.hincrby(self._key("waiting"), term, -taken.backlog.waiting)
            writes.hincrby(self._key("reviewed"), term, taken.backlog.waiting)
            writes.hset(self._key("reviewed-at"), term, int(time.time()))
            writes.hset(self._key("sample-notes"), term, msgspec.msgpack.encode(notes))
            writes.hdel(self._key("looked"), term)
            return True

        watched = self._key("reviewed"), self._key("terms"), self._key_of("models", term)
        return bool(self._redis.transaction(attempt, *watched, value_from_callable=True))
