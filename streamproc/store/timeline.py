"""Each term's labels over time: by the minute at first, then by the hour, then by the day."""

from datetime import UTC, datetime

import msgspec

from streamproc.senses.labelling.counts import DAY, HOUR, HOURS_FOR, MINUTES_FOR, iso_time
from streamproc.store.database import Database

MOST_MOMENTS = 1_100

# Whatever an entry holds by then is moved, so neither a worker nor a second learner can spoil it.
_MOVE = """
for from, to in pairs(cmsgpack.unpack(ARGV[1])) do
  local count = redis.call('HGET', KEYS[1], from)
  if count and to ~= '' then redis.call('HINCRBY', KEYS[1], to, count) end
  redis.call('HDEL', KEYS[1], from)
end
"""


def read_timeline(database: Database, term: str) -> dict[str, dict[str, int]]:
    """Labels by sense for each minute, hour or day, oldest first."""
    timeline: dict[str, dict[str, int]] = {}
    for entry, count in sorted(database.numbers(database.key_of("timeline", term)).items()):
        moment, _, sense = entry.partition(" ")
        timeline.setdefault(moment, {})[sense] = count
    return timeline


def tidy_timeline(database: Database, term: str) -> None:
    """Ages count back from the newest post, so that an old export keeps its detail."""
    timeline = read_timeline(database, term)
    if not timeline:
        return
    newest = datetime.fromisoformat(max(timeline)).replace(tzinfo=UTC).timestamp()
    minutes_from, hours_from = (iso_time(max(newest - age, 0)) for age in (MINUTES_FOR, HOURS_FOR))

    def coarser(moment: str) -> str:
        if moment[:DAY] < hours_from[:DAY]:
            return moment[:DAY]
        return moment[:HOUR] if moment[:HOUR] < minutes_from[:HOUR] else moment

    kept = set(sorted(set(map(coarser, timeline)))[-MOST_MOMENTS:])
    moves = {
        f"{moment} {sense}": f"{target} {sense}" if target in kept else ""
        for moment, counts in timeline.items()
        if (target := coarser(moment)) != moment or target not in kept
        for sense in counts
    }
    database.redis.eval(_MOVE, 1, database.key_of("timeline", term), msgspec.msgpack.encode(moves))
