"""Counts that change exactly once for each batch, and the marks that say how far they go.

A batch's counts are first staged, out of sight. They are applied once its labels are safe, by the
worker that staged them or by whichever takes over from it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

import msgspec

from streamproc.senses.labelling.counts import Tally
from streamproc.store.database import Database

# A hash's key, some of its fields, and what to add to each.
Increments = list[tuple[str, list[str], list[int]]]

# A state folder has one worker, so its batches can share an id.
EMBEDDED_BATCH = "embedded"

# Many fields a call cost Redis a third less than one HINCRBY each. Lua unpacks only so many.
_ADDING = """
local function add(increments)
  for _, hash in ipairs(cmsgpack.unpack(increments)) do
    local key, fields, amounts = hash[1], hash[2], hash[3]
    for first = 1, #fields, 1000 do
      local old = redis.call('HMGET', key, unpack(fields, first, math.min(first + 999, #fields)))
      local sums, size = {}, 0
      for at = 1, #old do
        local field, sum = fields[first + at - 1], (old[at] or 0) + amounts[first + at - 1]
        if sum > 0 then
          sums[size + 1], sums[size + 2], size = field, string.format('%d', sum), size + 2
        elseif old[at] then
          redis.call('HDEL', key, field)
        end
      end
      if size > 0 then redis.call('HSET', key, unpack(sums)) end
    end
  end
end
"""
_STAGING = """
local marks, pending, staged, batch = KEYS[1], KEYS[2], ARGV[1], ARGV[2]
local function can_make(moves)
  for _, move in ipairs(cmsgpack.unpack(moves)) do
    if (redis.call('HGET', marks, move[1]) or '') ~= move[2] then return false end
  end
  return true
end
local function discard(id)
  redis.call('HDEL', pending, id)
  redis.call('DEL', staged .. id)
end
"""
_STAGE = """
if not can_make(ARGV[3]) then return 0 end
redis.call('HSET', staged .. batch, 'increments', ARGV[4])
redis.call('HSET', pending, batch, ARGV[3])
return 1
"""
_APPLY = """
local moves = redis.call('HGET', pending, batch)
if not (moves and can_make(moves)) then return 0 end
for _, move in ipairs(cmsgpack.unpack(moves)) do redis.call('HSET', marks, move[1], move[3]) end
add(redis.call('HGET', staged .. batch, 'increments'))
discard(batch)
-- Dead workers leave batches behind. Once their marks have moved, nothing can apply them.
local others = redis.call('HGETALL', pending)
for at = 1, #others, 2 do
  if not can_make(others[at + 1]) then discard(others[at]) end
end
return 1
"""


@dataclass(slots=True)
class Entry:
    """All that one batch changes. `marks` gives each mark's old and new value; "" is unset."""

    marks: Mapping[str, tuple[str, str]]
    totals: Mapping[str, int] = field(default_factory=dict)
    tally: Tally = field(default_factory=Tally)


class Ledger:
    def __init__(self, database: Database) -> None:
        self._database, self._redis = database, database.redis
        self._stage, self._apply, self._discard = (
            self._redis.register_script(_ADDING + _STAGING + script)
            for script in (_STAGE, _APPLY, "discard(batch)")
        )

    def marks(self) -> dict[str, str]:
        found = self._redis.hgetall(self._database.key("marks"))
        return {name.decode(): value.decode() for name, value in found.items()}

    def stage(self, batch: str, entry: Entry) -> bool:
        """False if the marks are not where the entry says they were."""
        moves = [(name, old, new) for name, (old, new) in entry.marks.items()]
        packed = map(msgspec.msgpack.encode, (moves, self._increments(entry)))
        return self._call(self._stage, batch, *packed)

    def apply(self, batch: str) -> bool:
        """False, and harmless, if the batch was applied before or its marks have moved."""
        return self._call(self._apply, batch)

    def discard(self, batch: str) -> None:
        """Only for a batch whose labels are certain never to be published."""
        self._call(self._discard, batch)

    def move_mark(self, name: str, old: str, new: str) -> None:
        """Counts nothing. Does nothing if the mark is no longer at `old`."""
        if self.stage(batch := uuid4().hex, Entry({name: (old, new)})):
            self.apply(batch)

    checkpoints, move_checkpoint = marks, move_mark

    def set_note(self, note: bytes) -> None:
        """Keeps a note with the embedded run's batch. Applying the batch removes it."""
        self._redis.hset(self._database.key_of("staged", EMBEDDED_BATCH), "note", note)

    def note(self) -> bytes:
        return self._redis.hget(self._database.key_of("staged", EMBEDDED_BATCH), "note") or b""

    def _call(self, script: Any, batch: str, *values: bytes) -> bool:
        keys = [self._database.key("marks"), self._database.key("pending")]
        return bool(script(keys, [self._database.key_of("staged", ""), batch, *values]))

    def _increments(self, entry: Entry) -> Increments:
        key, key_of, tally = self._database.key, self._database.key_of, entry.tally
        hashes: dict[str, Mapping[str, int]] = {key("totals"): entry.totals}
        hashes[key("posts")] = {term: sum(each.values()) for term, each in tally.senses.items()}
        hashes |= {key_of("senses", term): counts for term, counts in tally.senses.items()}
        hashes |= {key_of("timeline", term): counts for term, counts in tally.timeline.items()}
        return [
            *((name, list(counts), list(counts.values())) for name, counts in hashes.items()),
            *((key_of("words", term), *counts) for term, counts in tally.words.items()),
            *((key_of("pairs", term), *counts) for term, counts in tally.pairs.items()),
        ]


def add_now(writes: Any, increments: Increments) -> None:
    """Adds increments to a pipeline. A field that falls to zero is removed."""
    writes.eval(_ADDING + "add(ARGV[1])", 0, msgspec.msgpack.encode(increments))
