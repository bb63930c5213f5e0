"""The label counts by name. They are the counts by id, summed under today's names."""

from collections.abc import Sequence
from typing import Any

import msgspec

from streamproc.senses.events import Event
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
local counts, heirs, names, named = unpack(KEYS)
local merges, current = unpack(cmsgpack.unpack(ARGV[1]))
for _, merge in ipairs(merges) do redis.call('HSET', heirs, merge[1], merge[2]) end
for sense, name in pairs(current) do
  redis.call('HDEL', heirs, sense)
  redis.call('HSET', names, sense, name)
end
local merged = redis.call('HKEYS', heirs)
for _, sense in ipairs(merged) do
  local heir = sense
  for _ = 1, #merged do
    local further = redis.call('HGET', heirs, heir)
    if not further then break end
    heir = further
  end
  redis.call('HSET', names, sense, redis.call('HGET', names, heir) or heir)
end
redis.call('DEL', named)
local all = redis.call('HGETALL', counts)
for at = 1, #all, 2 do add_by_name(names, named, {all[at]}, {all[at + 1]}) end
"""


def follow_names(writes: Any, database: Database, model: Model, events: Sequence[Event]) -> None:
    """Adds to a transaction the write that takes up a model's names and these events' merges."""
    merges = [(event.sense, event.into) for event in events if event.into]
    packed = msgspec.msgpack.encode((merges, {sense.id: sense.name for sense in model.senses}))
    key_of, term = database.key_of, model.term
    keys = key_of("senses", term), key_of("heirs", term), *name_keys(database, term)
    writes.eval(ADD_BY_NAME + _RENAME, len(keys), *keys, packed)


def name_keys(database: Database, term: str) -> tuple[str, str]:
    """The first two arguments of `add_by_name`."""
    return database.key_of("names", term), database.key_of("named", term)


def migrate_from_1(database: Database) -> None:
    from streamproc.store.models.repository import RedisRepository

    repository = RedisRepository(database)
    for term in database.numbers(database.key("versions")):
        follow_names(database.redis, database, repository.model(term), repository.history(term))
