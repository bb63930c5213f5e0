"""Each term's commonest passed-over words, which `senses/labelling/passed_over.py` explains.

The counts are estimates: a batch that is read again after a crash counts twice, and a word starts
again from nothing when the post that it is kept with is deleted.
"""

from collections.abc import Callable, Sequence

import msgspec
import numpy as np

from streamproc.posts.record import Deletion
from streamproc.senses.labelling.allowance import Allowance
from streamproc.senses.labelling.matches import Matches
from streamproc.senses.labelling.passed_over import (
    MOST_SIGHTED,
    MOST_WORDS,
    SIGHTED_A_SECOND,
    deleted_as,
    sightings,
)
from streamproc.store.database import Database
from streamproc.text.arrays import Bools, Ints

# `counts:TERM` ranks the words, and `posts:TERM` has for each the ids of the deletions that take
# it. `index` lists "ID\0TERM\0WORD" in order, so that a deletion finds its words with one search.
_WORDS = """
local index, terms, counts, posts = KEYS[1], KEYS[2], ARGV[1], ARGV[2]
local function drop(term, word)
  for _, id in ipairs(cmsgpack.unpack(redis.call('HGET', posts .. term, word) or '\\144')) do
    redis.call('ZREM', index, id .. '\\0' .. term .. '\\0' .. word)
  end
  redis.call('HDEL', posts .. term, word)
  redis.call('ZREM', counts .. term, word)
end
local function keep(term, most)
  for _, word in ipairs(redis.call('ZRANGE', counts .. term, 0, -most - 1)) do drop(term, word) end
end
"""
_NOTE = """
local most = tonumber(ARGV[3])
for term, seen in pairs(cmsgpack.unpack(ARGV[4])) do
  if redis.call('SISMEMBER', terms, term) == 1 then
    for _, each in ipairs(seen) do
      local word, count, ids = unpack(each)
      if tonumber(redis.call('ZINCRBY', counts .. term, count, word)) == count then
        redis.call('HSET', posts .. term, word, cmsgpack.pack(ids))
        for _, id in ipairs(ids) do
          redis.call('ZADD', index, 0, id .. '\\0' .. term .. '\\0' .. word)
        end
      end
    end
    if redis.call('ZCARD', counts .. term) > 2 * most then keep(term, most) end
  end
end
for _, id in ipairs(cmsgpack.unpack(ARGV[5])) do
  local entries = redis.call('ZRANGEBYLEX', index, '[' .. id .. '\\0', '(' .. id .. '\\1')
  for _, entry in ipairs(entries) do
    local rest = string.sub(entry, #id + 2)
    local cut = string.find(rest, '\\0', 1, true)
    if cut then drop(string.sub(rest, 1, cut - 1), string.sub(rest, cut + 1)) end
  end
end
"""


class PassedOver:
    """Every method is at most one call to Redis, which blocks and may raise RedisError."""

    def __init__(self, database: Database) -> None:
        self._database, self._allowance = database, Allowance(MOST_SIGHTED, SIGHTED_A_SECOND)
        self._note, self._forget = (
            database.redis.register_script(_WORDS + each) for each in (_NOTE, "keep(ARGV[3], 0)")
        )

    def note(
        self, matches: Matches, deletions: Sequence[Deletion], is_deleted: Callable[[Ints], Bools]
    ) -> None:
        """Counts a batch's words, and then drops those of its deletions.

        `is_deleted` tells, for places in `matches.posts`, which came after their deletion.
        """
        seen, found = (
            dict[str, list[tuple[str, int, list[str]]]](),
            sightings(matches, self._allowance),
        )
        deleted = is_deleted(np.array([each.post for each in found], np.int64))
        for (term, word, posts, post), is_gone in zip(found, deleted.tolist(), strict=True):
            if not is_gone:
                seen.setdefault(term, []).append((word, posts, deleted_as(matches.posts[post])))
        if seen or deletions:
            packed = map(msgspec.msgpack.encode, (seen, [each.id for each in deletions]))
            self._note(self._keys(), [*self._families(), MOST_WORDS, *packed])

    def counts(self, term: str) -> dict[str, int]:
        key = self._database.key_of("passed-over", term)
        ranked = self._database.redis.zrange(key, 0, -1, withscores=True)
        return {word.decode(): int(count) for word, count in ranked}

    def forget(self, term: str) -> None:
        self._forget(self._keys(), [*self._families(), term])

    def _keys(self) -> list[str]:
        return [self._database.key("passed-over-index"), self._database.key("terms")]

    def _families(self) -> list[str]:
        key_of = self._database.key_of
        return [key_of("passed-over", ""), key_of("passed-over-posts", "")]
