"""Posts on their way from the workers to the learner.

Workers leave candidates beside the sample, and only the learner admits them to it. A flood can
therefore fill the candidates but never wash the sample out.
"""

import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec

from streamproc.posts.record import Post
from streamproc.senses.learning.sample import trimmed
from streamproc.store.database import as_numbers
from streamproc.store.repository import RedisRepository

# A deletion can come before its post, and a feed can deliver a post again after its deletion.
REMEMBERED_DELETIONS = 100_000

_OFFER = """
local waiting, reviewed, fitted, deleted, terms = unpack(KEYS)
local states = {}
for _, offer in ipairs(cmsgpack.unpack(ARGV[1])) do
  local term, count, sample, candidates, ids, posts = unpack(offer)
  if redis.call('SISMEMBER', terms, term) == 1 then
    local now_waiting = redis.call('HINCRBY', waiting, term, count)
    local room = tonumber(ARGV[2]) - redis.call('LLEN', candidates)
    for at = 1, math.min(#ids, room) do
      if not redis.call('ZSCORE', deleted, ids[at]) then
        redis.call('HSET', sample, ids[at], posts[at])
        redis.call('RPUSH', candidates, ids[at])
        room = room - 1
      end
    end
    local done, fitted_at = redis.call('HGET', reviewed, term), redis.call('HGET', fitted, term)
    states[#states + 1] = {term, room, now_waiting, tonumber(done or 0), tonumber(fitted_at or 0)}
  end
end
return states
"""
_ERASE = """
local ids = {unpack(ARGV, 3)}
for _, id in ipairs(ids) do redis.call('ZADD', KEYS[1], ARGV[2], id) end
redis.call('ZREMRANGEBYRANK', KEYS[1], 0, -1 - MOST)
for _, term in ipairs(redis.call('SMEMBERS', KEYS[2])) do
  redis.call('HDEL', ARGV[1] .. term, unpack(ids))
end
""".replace("MOST", str(REMEMBERED_DELETIONS))
_ERASED_AT_ONCE = 500
_RECOUNT_SECONDS = 10


@dataclass(frozen=True, slots=True)
class Backlog:
    """How many of a term's posts have come since the learner's last round, and before it."""

    waiting: int
    reviewed: int
    has_model: bool
    reviewed_at: int = 0


@dataclass(frozen=True, slots=True)
class Round:
    """What the learner took up for one term."""

    term: str
    waiting: int
    reviewed: int
    arrived: list[str]
    candidates: list[Post]
    sample: list[Post]


class Candidates:
    def __init__(self, repository: RedisRepository, most: int) -> None:
        """A term has room for `most` candidates. Later posts are counted but not kept."""
        self._repository, self._most, database = repository, most, repository.database
        self._redis, self._key, self._key_of = database.redis, database.key, database.key_of
        self._offer = self._redis.register_script(_OFFER)
        self._erase = self._redis.register_script(_ERASE)
        # Terms with no room left, and how many of their posts had been reviewed by then.
        self._full: dict[str, int] = {}

    def offer(self, posts: Sequence[Post], places: Mapping[str, list[int]]) -> dict[str, Backlog]:
        """Leaves each term's posts for the learner. Offering them again does no harm."""
        if not places:
            return {}
        if full := list(self._full.keys() & places.keys()):
            # Posts would be sent for nothing until the learner's next round has made room.
            for term, now in zip(full, self._redis.hmget(self._key("reviewed"), full), strict=True):
                if int(now or 0) != self._full[term]:
                    del self._full[term]
        offers = []
        for term, own in places.items():
            spread = own[:: -(-len(own) // self._most)]
            kept = [] if term in self._full else [posts[at] for at in spread]
            keys = self._key_of("sample", term), self._key_of("arrivals", term)
            offers.append((term, len(own), *keys, [p.id for p in kept], list(map(_encoded, kept))))
        shared = [self._key(x) for x in ("waiting", "reviewed", "fitted-at", "deleted", "terms")]
        states = self._offer(shared, [msgspec.msgpack.encode(offers), self._most])
        progress = {}
        for name, room, waiting, reviewed, fitted_at in states:
            term = name.decode()
            progress[term] = Backlog(waiting, reviewed, fitted_at > 0)
            self._full[term] = reviewed
            if room > 0:
                del self._full[term]
        return progress

    def erase(self, ids: Sequence[str]) -> None:
        """Removes these posts from every sample, and keeps them out."""
        keys, samples = [self._key("deleted"), self._key("terms")], self._key_of("sample", "")
        for start in range(0, len(ids), _ERASED_AT_ONCE):
            self._erase(keys, [samples, time.time(), *ids[start : start + _ERASED_AT_ONCE]])

    def deleted(self, ids: Sequence[str]) -> set[str]:
        times = self._redis.zmscore(self._key("deleted"), ids) if ids else []
        return {post for post, at in zip(ids, times, strict=True) if at is not None}

    def progress(self) -> dict[str, Backlog]:
        """For each term that has posts waiting."""
        reads = self._redis.pipeline()
        for name in ("waiting", "reviewed", "fitted-at", "reviewed-at"):
            reads.hgetall(self._key(name))
        waiting, reviewed, fitted, times = map(as_numbers, reads.execute())
        return {
            term: Backlog(count, reviewed.get(term, 0), bool(fitted.get(term)), times.get(term, 0))
            for term, count in waiting.items()
            if count > 0
        }

    def wake_learner(self) -> None:
        self._redis.pipeline().lpush(self._key("wake"), 1).ltrim(self._key("wake"), 0, 9).execute()

    def sleep(self, seconds: float) -> None:
        """Returns early if a worker is waiting for a learner."""
        self._redis.blpop(self._key("wake"), seconds)

    def note_recount(self) -> None:
        """Tells learners that the posts now arriving are old ones."""
        self._redis.set(self._key("recounting"), 1, ex=_RECOUNT_SECONDS)

    def end_recount(self) -> None:
        """A worker that is still recounting says so again with its next batch."""
        self._redis.delete(self._key("recounting"))

    def is_recounting(self) -> bool:
        return bool(self._redis.exists(self._key("recounting")))

    def begin_round(self, term: str) -> Round:
        reads = self._redis.pipeline().lrange(self._key_of("arrivals", term), 0, -1)
        reads.hget(self._key("waiting"), term).hget(self._key("reviewed"), term)
        ids, waiting, reviewed = reads.execute()
        arrived = list(map(bytes.decode, ids))
        candidates = list(self._repository.posts(term, arrived).values())
        sample = self._repository.sample(term)
        return Round(term, int(waiting or 0), int(reviewed or 0), arrived, candidates, sample)

    def end_round(self, taken: Round, admitted: Collection[str], version: int) -> bool:
        """Makes `admitted` the sample, unless another round or a new answer has come between."""
        term = taken.term
        dropped = {*taken.arrived, *(post.id for post in taken.sample)}.difference(admitted)

        def attempt(writes: Any) -> bool:
            reads = self._redis.pipeline().hget(self._key("reviewed"), term)
            reads.hget(self._key("versions"), term).sismember(self._key("terms"), term)
            if [int(each or 0) for each in reads.execute()] != [taken.reviewed, version, 1]:
                return False
            writes.multi()
            writes.delete(self._key_of("admitted", term))
            if admitted:
                writes.rpush(self._key_of("admitted", term), *admitted)
            if dropped:
                writes.hdel(self._key_of("sample", term), *dropped)
            writes.ltrim(self._key_of("arrivals", term), len(taken.arrived), -1)
            writes.hincrby(self._key("waiting"), term, -taken.waiting)
            writes.hincrby(self._key("reviewed"), term, taken.waiting)
            writes.hset(self._key("reviewed-at"), term, int(time.time()))
            return True

        watched = self._key("reviewed"), self._key("terms"), self._key_of("models", term)
        return bool(self._redis.transaction(attempt, *watched, value_from_callable=True))


def _encoded(post: Post) -> str:
    """As text, since the MessagePack in Redis's Lua has no type for bytes."""
    return msgspec.json.encode(trimmed(post)).decode()
