"""Counts that change exactly once for each batch, and checkpoints that say how far they go.

A batch's counts are first staged, out of sight. They are applied once its labels are safe, by the
worker that staged them or by whichever takes over from it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

import msgspec

from streamproc.senses.labelling.counts import Tally
from streamproc.store.database import Database
from streamproc.store.ledger.editions import TAKING_UP, pack_starts
from streamproc.store.ledger.names import ADD_BY_NAME, name_keys
from streamproc.store.ledger.window import APPENDING, Addition, pack_additions

# A hash's key, some of its fields, and what to add to each. Senses add the keys of their names.
_Increment = tuple[str, list[str], list[int]]
Increments = list[_Increment | tuple[*_Increment, str, str]]

# A state folder has one worker, so its batches can share an id.
EMBEDDED_BATCH = "embedded"

# Many fields a call cost Redis a third less than one HINCRBY each. Lua unpacks only so many.
# Redis keeps a hash of up to 512 short fields as a list, and scans it for each. A long field turns
# a busy one into a table for good, which saves another third.
_ADDING = (
    ADD_BY_NAME
    + """
local LONG = string.rep(' ', 65)
local function add(increments)
  for _, hash in ipairs(cmsgpack.unpack(increments)) do
    local key, fields, amounts = hash[1], hash[2], hash[3]
    if #fields >= 6 then
      redis.call('HSET', key, LONG, 0)
      redis.call('HDEL', key, LONG)
    end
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
    if hash[4] then add_by_name(hash[4], hash[5], fields, amounts) end
  end
end
"""
)
_STAGING = """
local checkpoints, pending, lengths, taken_up = unpack(KEYS)
local staged, batch = ARGV[1], ARGV[2]
local function can_make(moves)
  for _, move in ipairs(cmsgpack.unpack(moves)) do
    if (redis.call('HGET', checkpoints, move[1]) or '') ~= move[2] then return false end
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
redis.call('HSET', staged .. batch, 'increments', ARGV[4], 'additions', ARGV[5], 'starts', ARGV[6])
redis.call('HSET', pending, batch, ARGV[3])
return 1
"""
_APPLY = """
local moves = redis.call('HGET', pending, batch)
if not (moves and can_make(moves)) then return 0 end
for _, move in ipairs(cmsgpack.unpack(moves)) do
  redis.call('HSET', checkpoints, move[1], move[3])
end
add(redis.call('HGET', staged .. batch, 'increments'))
-- A batch that an earlier release staged may lack these two.
take_up(taken_up, redis.call('HGET', staged .. batch, 'starts') or cmsgpack.pack({}))
append(lengths, redis.call('HGET', staged .. batch, 'additions') or cmsgpack.pack({}))
discard(batch)
-- Dead workers leave batches behind. Once their checkpoints have moved, nothing can apply them.
local others = redis.call('HGETALL', pending)
for at = 1, #others, 2 do
  if not can_make(others[at + 1]) then discard(others[at]) end
end
return 1
"""


@dataclass(slots=True)
class Entry:
    """All that one batch changes. `checkpoints` gives each one's old and new value; "" is unset.

    `starts` says where the batch begins in each partition or file, and `edition` which spellings
    were looked for in it.
    """

    checkpoints: Mapping[str, tuple[str, str]]
    totals: Mapping[str, int] = field(default_factory=dict)
    tallies: Sequence[Tally] = ()
    additions: Sequence[Addition] = ()
    starts: Mapping[str, int] = field(default_factory=dict)
    edition: int = 0


class Ledger:
    """Every method is one call to Redis, which blocks and may raise RedisError."""

    def __init__(self, database: Database) -> None:
        self.database, self._redis = database, database.redis
        self._stage, self._apply, self._discard, self._append = (
            self._redis.register_script(_ADDING + APPENDING + TAKING_UP + _STAGING + script)
            for script in (_STAGE, _APPLY, "discard(batch)", "append(lengths, ARGV[3])")
        )

    def checkpoints(self) -> dict[str, str]:
        found = self._redis.hgetall(self.database.key("marks"))
        return {name.decode(): value.decode() for name, value in found.items()}

    def stage(self, batch: str, entry: Entry) -> bool:
        """False if the checkpoints are not where the entry says they were."""
        moves = [(name, old, new) for name, (old, new) in entry.checkpoints.items()]
        packed = map(msgspec.msgpack.encode, (moves, self._increments(entry)))
        starts = pack_starts(entry.starts, entry.edition)
        return self._call(self._stage, batch, *packed, pack_additions(entry.additions), starts)

    def apply(self, batch: str) -> bool:
        """False, and harmless, if the batch was applied before or its checkpoints have moved."""
        return self._call(self._apply, batch)

    def discard(self, batch: str) -> None:
        """Only for a batch whose labels are certain never to be published."""
        self._call(self._discard, batch)

    def remember(self, additions: Sequence[Addition]) -> None:
        """Appends at once, for labels that were published but are not counted."""
        self._call(self._append, "", pack_additions(additions))

    def pending(self) -> list[str]:
        """The batches that are staged."""
        return list(map(bytes.decode, self._redis.hkeys(self.database.key("pending"))))

    def commit(self, entry: Entry) -> bool:
        """Stages and applies an entry that publishes nothing. Two calls."""
        return self.stage(batch := uuid4().hex, entry) and self.apply(batch)

    def set_note(self, note: bytes) -> None:
        """Keeps a note with the embedded run's batch. Applying the batch removes it."""
        self._redis.hset(self.database.key_of("staged", EMBEDDED_BATCH), "note", note)

    def note(self) -> bytes:
        return self._redis.hget(self.database.key_of("staged", EMBEDDED_BATCH), "note") or b""

    def _call(self, script: Any, batch: str, *values: bytes) -> bool:
        key = self.database.key
        keys = [key("marks"), key("pending"), key("remembered"), key("taken-up")]
        return bool(script(keys, [self.database.key_of("staged", ""), batch, *values]))

    def _increments(self, entry: Entry) -> Increments:
        totals = entry.totals
        increments: Increments = [
            (self.database.key("totals"), list(totals), list(totals.values()))
        ]
        for tally in entry.tallies:
            increments += self._increments_of(tally)
        return increments

    def _increments_of(self, tally: Tally) -> Increments:
        key, key_of = self.database.key, self.database.key_of
        hashes = {key("posts"): {term: sum(each.values()) for term, each in tally.senses.items()}}
        hashes[key("sampling")] = tally.sampling
        hashes |= {key_of("timeline", term): counts for term, counts in tally.timeline.items()}
        return [
            *((name, list(counts), list(counts.values())) for name, counts in hashes.items()),
            *(
                (key_of("senses", term), [*own], [*own.values()], *name_keys(self.database, term))
                for term, own in tally.senses.items()
            ),
            *((key_of("words", term), *counts) for term, counts in tally.words.items()),
            *((key_of("pairs", term), *counts) for term, counts in tally.pairs.items()),
            *((key_of("phrases", term), *counts) for term, counts in tally.phrases.items()),
        ]


def add_now(writes: Any, increments: Increments) -> None:
    """Adds increments to a pipeline. A field that falls to zero is removed."""
    writes.eval(_ADDING + "add(ARGV[1])", 0, msgspec.msgpack.encode(increments))
