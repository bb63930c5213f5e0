"""Which spellings were looked for in each stretch of the input.

An edition is all the tracked terms' spellings at one time. The ledger notes, with a batch's counts,
where each partition or file took up another. That tells exactly which past posts a term has missed.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import msgspec

from streamproc.store.database import Database

Spellings = Mapping[str, Sequence[str]]

# Lua for the ledger's scripts. A field of `taken-up` is a row of " POSITION:EDITION".
TAKING_UP = """
local function take_up(taken_up, packed)
  for _, start in ipairs(cmsgpack.unpack(packed)) do
    local stream, position, edition = unpack(start)
    local row = redis.call('HGET', taken_up, stream) or ''
    if string.sub(row, -#edition) ~= edition then
      redis.call('HSET', taken_up, stream, row .. position .. edition)
    end
  end
end
"""


def pack_starts(starts: Mapping[str, int], edition: int) -> bytes:
    """The second argument of `take_up`."""
    return msgspec.msgpack.encode([(name, f" {at}", f":{edition}") for name, at in starts.items()])


class Editions:
    """Every method blocks, and may raise RedisError."""

    def __init__(self, database: Database) -> None:
        self._redis, self._key = database.redis, database.key

    def changes(self) -> list[dict[str, list[str]]]:
        """Edition n is the first n of these. Each has the new spellings of some terms."""
        found = self._redis.lrange(self._key("editions"), 0, -1)
        return [msgspec.msgpack.decode(each, type=dict[str, list[str]]) for each in found]

    def of(self, spellings: Spellings) -> int:
        """The number of the edition with just these, which is added unless it is the last."""

        def attempt(writes: Any) -> int:
            changes = self.changes()
            last = {term: own for change in changes for term, own in change.items()}
            wanted = {term: sorted(spellings.get(term, ())) for term in {*last, *spellings}}
            writes.multi()
            if change := {term: own for term, own in wanted.items() if own != last.get(term, [])}:
                writes.rpush(self._key("editions"), msgspec.msgpack.encode(change))
            return len(changes) + bool(change)

        return int(
            self._redis.transaction(attempt, self._key("editions"), value_from_callable=True)
        )

    def taken_up(self) -> dict[str, list[tuple[int, int]]]:
        """For each partition or file, the positions where an edition began, and its number."""
        return {
            stream.decode(): [
                (int(at), int(edition))
                for at, _, edition in (x.partition(b":") for x in row.split())
            ]
            for stream, row in self._redis.hgetall(self._key("taken-up")).items()
        }

    def begin(self, streams: Iterable[str], edition: int) -> None:
        """Says that these have had no other edition so far."""
        for stream in streams:
            self._redis.hset(self._key("taken-up"), stream, f" 0:{edition}")
