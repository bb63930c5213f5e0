"""Entity profiles of hashtags, authors and recent posts, and the most mentioned entities.

They are context, not a ledger: of two workers that update a profile at once, one update is lost.
"""

import time
from collections.abc import Collection, Mapping

import msgspec

from streamproc.entities.record import Profiles
from streamproc.store.database import Database

MOST_PROFILES = 50_000  # of posts, and as many again of hashtags and authors, and of account ids
MOST_ENTITIES = 10_000
_KINDS = {"posts": ("post:",), "tags": ("#", "@"), "accounts": ("account:",)}
_decode = msgspec.json.Decoder(dict[str, float]).decode

_TRIM = """
local extra = redis.call('ZCARD', KEYS[2]) - tonumber(ARGV[1])
local oldest = extra > 0 and redis.call('ZPOPMIN', KEYS[2], extra) or {}
for at = 1, #oldest, 2 do redis.call('HDEL', KEYS[1], oldest[at]) end
"""


def read_profiles(database: Database, keys: Collection[str]) -> dict[str, dict[str, float]]:
    found = database.redis.hmget(database.key("profiles"), list(keys)) if keys else []
    return {key: _decode(each) for key, each in zip(keys, found, strict=True) if each}


def write_profiles(database: Database, profiles: Profiles, gone: Collection[str]) -> None:
    """Past the limit, the profiles that have been unchanged longest go."""
    stored, writes = database.key("profiles"), database.redis.pipeline()
    for ages, starts in _KINDS.items():
        own = [key for key in profiles if key.startswith(starts)]
        if own:
            writes.hset(stored, mapping={key: msgspec.json.encode(profiles[key]) for key in own})
            writes.zadd(database.key_of("ages", ages), dict.fromkeys(own, time.time()))
            writes.eval(_TRIM, 2, stored, database.key_of("ages", ages), MOST_PROFILES)
    if gone:
        writes.hdel(stored, *gone)
        for ages in _KINDS:
            writes.zrem(database.key_of("ages", ages), *gone)
    writes.execute()


def count_entities(database: Database, mentions: Mapping[str, int]) -> None:
    if mentions:
        script = """
        for entity, count in pairs(cmsgpack.unpack(ARGV[1])) do
          redis.call('ZINCRBY', KEYS[1], count, entity)
        end
        redis.call('ZREMRANGEBYRANK', KEYS[1], 0, -1 - ARGV[2])
        """
        packed = msgspec.msgpack.encode(dict(mentions))
        database.redis.eval(script, 1, database.key("entities"), packed, MOST_ENTITIES)


def most_mentioned(database: Database, count: int) -> dict[str, int]:
    found = database.redis.zrevrange(database.key("entities"), 0, count - 1, withscores=True)
    return {entity.decode(): int(mentions) for entity, mentions in found}
