"""What the teacher has been asked about each term, which caps spending for all workers."""

from collections.abc import Collection, Sequence

import msgspec

from streamproc.senses.teacher import Usage
from streamproc.store.database import Database

DAILY_SHARE = 0.1  # of the first questions, for each later day
WATCH_SHARE = 0.7  # of those, where a term has a feed to watch
_DAY = 86_400
_COUNTS = "requests", "failures", "prompt_tokens", "completion_tokens"

# A post's id, the checksum of its text, and what the teacher said of it.
Replied = tuple[str, int, str | None]

# Takes from the first questions while any are left, and then from the day's. A day starts with
# the first question asked in it, by Redis's clock.
_TAKE = """
local wanted, first, daily, day = tonumber(ARGV[1]), tonumber(ARGV[2]), ARGV[3], ARGV[4]
local now = tonumber(redis.call('TIME')[1])
local posts, limit, since = unpack(redis.call('HMGET', KEYS[1], 'posts', 'limit', 'since'))
posts = math.max(tonumber(posts or 0), tonumber(ARGV[5]))
limit = tonumber(limit or 0)
if posts < first then
    limit, since = first, now
elseif now - tonumber(since or 0) >= tonumber(day) then
    limit, since = posts + daily, now
end
-- Only a day's limit is kept, so that lowering `first` takes effect.
local kept = posts < first and 0 or limit
local granted = math.max(math.min(wanted, limit - posts), 0)
if ARGV[6] == 'take' and granted > 0 then
    redis.call('HSET', KEYS[1], 'posts', posts + granted, 'limit', kept, 'since', since)
end
return {granted, posts}
"""


def daily_questions(questions: int) -> tuple[int, int]:
    """How many posts of a term a later day has in all, and how many of those are the watch's."""
    daily = int(questions * DAILY_SHARE)
    return daily, round(daily * WATCH_SHARE)


class Budget:
    """One term's allowance: `questions` posts, and then a tenth of that a day.

    `answered` is how many of the teacher's answers the term holds, which were paid for even if
    Redis has since been emptied. If the term `is_watched`, the watch paces its own part of each
    day's questions. Every method can raise `RedisError`.
    """

    def __init__(
        self,
        database: Database,
        term: str,
        questions: int,
        answered: int = 0,
        is_watched: bool = False,
    ) -> None:
        self._redis, self._questions, self._answered = database.redis, questions, answered
        daily, watching = daily_questions(questions)
        self._daily = daily - watching * is_watched
        self._key, self._asked = database.key_of("teacher", term), database.key_of("asked", term)

    def left(self) -> tuple[int, int]:
        """How many posts may be asked about now, and how many have been."""
        return self._call(self._questions, "look")

    def take(self, ids: Collection[str]) -> int:
        """Pays for as many of these posts as it can, before they are sent, and says how many."""
        granted, _ = self._call(len(ids), "take")
        if granted:
            self._redis.sadd(self._asked, *list(ids)[:granted])
        return granted

    def refund(self, ids: Collection[str]) -> None:
        writes = self._redis.pipeline().hincrby(self._key, "posts", -len(ids))
        writes.srem(self._asked, *ids).execute()

    def asked(self) -> set[str]:
        """The ids of the posts that were paid for, whether or not the teacher could tell."""
        return {each.decode() for each in self._redis.smembers(self._asked)}

    def report(self, usage: Usage) -> None:
        writes = self._redis.pipeline().hset(self._key, "error", usage.error or "")
        for name in _COUNTS:
            writes.hincrby(self._key, name, getattr(usage, name))
        writes.execute()

    def count_watched(self) -> None:
        self._redis.hincrby(self._key, "watched")

    def keep_reply(self, reply: Sequence[Replied]) -> None:
        """Holds a paid reply until the model has learnt from it. An empty one clears it."""
        self._redis.hset(self._key, "reply", msgspec.json.encode(reply))

    def kept_reply(self) -> list[Replied]:
        return msgspec.json.decode(self._redis.hget(self._key, "reply") or "[]", type=list[Replied])

    def _call(self, wanted: int, action: str) -> tuple[int, int]:
        arguments = wanted, self._questions, self._daily, _DAY, self._answered, action
        granted, posts = self._redis.eval(_TAKE, 1, self._key, *arguments)
        return granted, posts


def teacher_usage(database: Database) -> dict[str, Usage]:
    """For each tracked term that the teacher has been asked about."""
    terms = sorted(map(bytes.decode, database.redis.smembers(database.key("terms"))))
    reads = database.redis.pipeline()
    for term in terms:
        reads.hgetall(database.key_of("teacher", term))
    return {
        term: Usage(
            error=fields.get(b"error", b"").decode() or None,
            posts=int(fields.get(b"posts", 0)) + int(fields.get(b"watched", 0)),
            **{name: int(fields.get(name.encode(), 0)) for name in _COUNTS},
        )
        for term, fields in zip(terms, reads.execute(), strict=True)
        if fields
    }
