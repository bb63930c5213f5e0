"""Each term's timeline in Redis: reading it, and folding its old moments into longer ones."""

import msgspec

from streamproc.senses.counts.periods import UNDATED, Moments
from streamproc.senses.counts.timeline import by_moment, coarsened
from streamproc.store.database import Database

# Whatever an entry holds by then is moved, so neither a worker nor a second learner can spoil it.
_MOVE = """
for from, to in pairs(cmsgpack.unpack(ARGV[1])) do
  local count = redis.call('HGET', KEYS[1], from)
  if count then
    redis.call('HINCRBY', KEYS[1], to, count)
    redis.call('HDEL', KEYS[1], from)
  end
end
"""


def read_timeline(database: Database, term: str) -> Moments:
    """Oldest first, with any undated labels last."""
    return by_moment(database.numbers(database.key_of("timeline", term)))


def tidy_timeline(database: Database, term: str) -> None:
    key = database.key_of("timeline", term)
    entries = [entry.decode().partition(" ") for entry in database.redis.hkeys(key)]
    moments = list({moment for moment, _, _ in entries} - {UNDATED})
    targets = dict(zip(moments, coarsened(moments), strict=True))
    moves = {
        f"{moment} {sense}": f"{targets[moment]} {sense}"
        for moment, _, sense in entries
        if targets.get(moment, moment) != moment
    }
    if moves:
        database.redis.eval(_MOVE, 1, key, msgspec.msgpack.encode(moves))
