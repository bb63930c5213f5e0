"""The label counts by name. They are the counts by id, summed under today's names."""

from typing import Any

import msgspec

from streamproc.senses.model import Model
from streamproc.store.database import Database

# For the script that adds to `senses:TERM`, so that both counts change in one step.
ADD_BY_NAME = """
local function add_by_name(names, named, senses, amounts)
  local known = redis.call('HMGET', names, unpack(senses))
  for at, sense in ipairs(senses) do
    redis.call('HINCRBY', named, known[at] or sense, amounts[at])
  end
end
"""
_RENAME = """
local counts, names, named = unpack(KEYS)
for sense, name in pairs(cmsgpack.unpack(ARGV[1])) do redis.call('HSET', names, sense, name) end
for sense, heir in pairs(cmsgpack.unpack(ARGV[2])) do
  redis.call('HSET', names, sense, redis.call('HGET', names, heir) or heir)
end
redis.call('DEL', named)
local all = redis.call('HGETALL', counts)
for at = 1, #all, 2 do add_by_name(names, named, {all[at]}, {all[at + 1]}) end
"""


def follow_names(writes: Any, database: Database, model: Model) -> None:
    """Adds to a transaction the write that takes up a model's names and merges.

    A retired sense keeps its last name, as do those that were merged into it.
    """
    names = {sense.id: sense.name for sense in model.senses}
    heirs = {sense: model.heir(sense) for sense in model.merged}
    keys = database.key_of("senses", model.term), *name_keys(database, model.term)
    writes.eval(
        ADD_BY_NAME + _RENAME, len(keys), *keys, *map(msgspec.msgpack.encode, (names, heirs))
    )


def name_keys(database: Database, term: str) -> tuple[str, str]:
    """The first two arguments of `add_by_name`."""
    return database.key_of("names", term), database.key_of("named", term)
