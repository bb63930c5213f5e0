"""Watches the timelines for rises, and publishes each once, whichever worker sees it first."""

import time
from collections import Counter
from itertools import product

import msgspec

from streamproc.posts.record import Post
from streamproc.senses.corrections.applying import keywords_of
from streamproc.senses.counts.periods import iso_time
from streamproc.senses.counts.rises import (
    FEWEST_POSTS,
    QUIET_SECONDS,
    WINDOW_MINUTES,
    rising,
    usual_posts,
    window,
)
from streamproc.senses.events import Event, event_id
from streamproc.senses.labelling.labeller import Labeller
from streamproc.senses.model import Model
from streamproc.senses.repository import MOST_EVENTS
from streamproc.store.database import Database
from streamproc.store.ledger.timeline import read_timeline
from streamproc.store.models.repository import RedisRepository

CHECK_SECONDS = 30
_POSTS_READ = 4_000
_WINDOW_SECONDS = WINDOW_MINUTES * 60
_PUBLISH = """
local rises, outbox, history, revision = unpack(KEYS)
local sense, now, quiet, event, most = unpack(ARGV)
if now - (redis.call('HGET', rises, sense) or 0) < tonumber(quiet) then return 0 end
redis.call('HSET', rises, sense, now)
redis.call('RPUSH', outbox, event)
redis.call('RPUSH', history, event)
redis.call('LTRIM', history, -most, -1)
return redis.call('INCR', revision)
"""


class RiseWatcher:
    def __init__(self, database: Database) -> None:
        self._database, self._posts = database, dict[str, int]()
        self._usual: dict[str, tuple[float, dict[str, float] | None]] = {}

    def check(self, now: float | None = None) -> None:
        """For every CHECK_SECONDS. Blocks on Redis, and raises RedisError."""
        now, posts = now or time.time(), self._database.numbers(self._database.key("posts"))
        for term, _ in posts.items() - self._posts.items():
            recent = self._recent(term, now)
            if max(recent.values(), default=0) >= FEWEST_POSTS:
                usual = self._usual_of(term, now)
                for sense in () if usual is None else rising(recent, usual):
                    self._publish(term, sense, recent[sense], (usual or {}).get(sense, 0), now)
        self._posts = posts

    def _recent(self, term: str, now: float) -> Counter[str]:
        redis, key_of, recent = self._database.redis, self._database.key_of, Counter[str]()
        cells = list(product(window(now), map(bytes.decode, redis.hkeys(key_of("senses", term)))))
        counts = redis.hmget(key_of("timeline", term), list(map(" ".join, cells))) if cells else []
        for (_, sense), count in zip(cells, counts, strict=True):
            recent[sense] += int(count or 0)
        return recent

    def _usual_of(self, term: str, now: float) -> dict[str, float] | None:
        """A whole timeline is dear to read and its past slow to change, so this is kept a while."""
        if now - self._usual.get(term, (0, None))[0] > _WINDOW_SECONDS:
            self._usual[term] = now, usual_posts(read_timeline(self._database, term), now)
        return self._usual[term][1]

    def _publish(self, term: str, sense: str, posts: int, usual: float, now: float) -> None:
        database = self._database
        if now - int(database.redis.hget(database.key("rises"), sense) or 0) < QUIET_SECONDS:
            return
        model = RedisRepository(database).model(term)
        topics = [topic for topic in model.topics if topic.sense == sense]
        for name in [each.name for each in model.senses if each.id == sense]:
            event = Event(
                event_id(sense, "rise", model.version),
                "rise",
                term,
                sense,
                name,
                keywords_of(topics)[:10],
                [topic.id for topic in topics],
                model.version,
                iso_time(now),
                posts=posts,
                usual=round(usual, 1),
                words=self._words(model, sense, posts, now),
            )
            keys = [database.key("rises"), database.key("outbox")]
            keys += [database.key_of("history", term), database.key("revision")]
            values = sense, int(now), QUIET_SECONDS, msgspec.json.encode(event), MOST_EVENTS
            database.redis.eval(_PUBLISH, len(keys), *keys, *values)

    def _words(self, model: Model, sense: str, count: int, now: float) -> list[str]:
        """From the sample, since a worker has no archive. A post with no time goes by arrival."""
        from streamproc.learning.topics.contrast import contrast  # slow to import

        latest = RedisRepository(self._database).latest(model.term, _POSTS_READ)
        own = {each.id for each in Labeller([model]).label(latest) if each.sense == sense}
        start, posts, earlier = window(now)[-1], list[Post](), list[Post]()
        for post in (each for each in latest if each.id in own):
            is_recent = post.time >= start if post.time else len(posts) < count
            (posts if is_recent else earlier).append(post)
        return [phrase.text for phrase in contrast(model, posts, earlier).phrases]


def rising_now(database: Database) -> set[str]:
    """The ids of the senses that rose within the last window."""
    since = time.time() - _WINDOW_SECONDS
    return {sense for sense, at in database.numbers(database.key("rises")).items() if at > since}
