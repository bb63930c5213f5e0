"""A map of the latest keys that all workers share, and that costs Redis nothing for each key.

Redis holds a ring of fixed-size records in one string, and the ledger appends a batch's records in
one call. Each process copies what is new, and looks keys up in its own sorted arrays.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import msgpack
import numpy as np

from streamproc.store.database import Database
from streamproc.text.arrays import Codes, Keys
from streamproc.text.window import Window

_RECORD = np.dtype([("key", "<u8"), ("value", "<u4")])
_RECORDS_AT_ONCE = 1_000_000
Local = TypeVar("Local", bound=Window)

# Lua for the ledger's scripts. `lengths` counts the bytes that were ever appended to each ring.
APPENDING = """
local function append(lengths, additions)
  for _, addition in ipairs(cmsgpack.unpack(additions)) do
    local ring, size, records = unpack(addition)
    local at = (redis.call('HINCRBY', lengths, ring, #records) - #records) % size
    if at + #records > size then
      redis.call('SETRANGE', ring, 0, string.sub(records, size - at + 1))
      records = string.sub(records, 1, size - at)
    end
    redis.call('SETRANGE', ring, at, records)
  end
end
"""


@dataclass(frozen=True, slots=True)
class Addition:
    """Records for the ledger to append to the ring at `key`, whose `size` is in bytes."""

    key: str
    size: int
    records: bytes


def pack_additions(additions: Sequence[Addition]) -> bytes:
    """Bytes go as MessagePack strings, since the Lua in Redis knows no other type for them."""
    rows = [(each.key, each.size, each.records) for each in additions if each.records]
    return bytes(msgpack.packb(rows, use_bin_type=False))


class SharedWindow(Generic[Local]):
    """`local` is this process's copy."""

    def __init__(self, database: Database, name: str, size: int, kind: type[Local]) -> None:
        self._kind = kind
        self.key = database.key_of("remembered", name)
        self._redis, self._size, self._bytes = database.redis, size, size * _RECORD.itemsize
        self.clear()

    def clear(self) -> None:
        """Forgets the copy, so that the next is of the whole ring."""
        self.local, self._copied = self._kind(self._size), 0

    def is_full(self) -> bool:
        """Whether any key can have been dropped."""
        return self._copied > self._bytes

    def addition(self, keys: Keys, values: Codes) -> Addition:
        records = np.empty(len(keys), _RECORD)
        records["key"], records["value"] = keys, values
        return Addition(self.key, self._bytes, records[-self._size :].tobytes())

    def changes(self, addition: Addition, value: int | None = None) -> Addition:
        """Those of its records that differ from the copy, with `value` for theirs if given."""
        records = np.frombuffer(addition.records, _RECORD)
        changed = records[self.local.get(records["key"]) != records["value"]]
        values = changed["value"] if value is None else np.full(len(changed), value, np.uint32)
        return self.addition(changed["key"], values)

    def copy(self, length: int) -> None:
        """Reads what is new of the first `length` bytes that were appended. Blocks."""
        if length < self._copied:
            self.clear()
        start = max(self._copied, length - self._bytes)
        while start < length:
            at = start % self._bytes
            size = min(length - start, self._bytes - at, _RECORDS_AT_ONCE * _RECORD.itemsize)
            found = np.frombuffer(self._redis.getrange(self.key, at, at + size - 1), _RECORD)
            self.local.add(found["key"], found["value"])
            self._copied = start = start + size
