"""Posts on their way from the workers to the learner.

Workers leave candidates beside the sample, and only the learner admits them to it. A flood can
therefore fill the candidates but never wash the sample out.
"""

import time
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import compress

import msgspec
import numpy as np
from numpy.typing import NDArray

from streamproc.learning.sampling.sample import REACH, chance_of_offer, is_young
from streamproc.posts.deletions import Deletions
from streamproc.posts.record import Deletion, Post
from streamproc.senses.excerpts import excerpts
from streamproc.senses.labelling.allowance import Allowance
from streamproc.senses.labelling.matches import Matches
from streamproc.store.database import Database
from streamproc.store.models.post_index import PostIndex, index_posts, records
from streamproc.store.models.repository import RedisRepository
from streamproc.store.samples.backlog import Backlog, read_backlogs
from streamproc.store.samples.waking import wake_learner

# Lua unpacks only so many values, and its MessagePack has no type for bytes: the posts go as text,
# and their index records as one string, with 24 bytes a post.
_OFFER = """
local waiting, terms, log = unpack(KEYS)
local prefix, most, records = ARGV[1], tonumber(ARGV[2]), ARGV[3]
local counts, logged = {}, {}
for place, offer in ipairs(cmsgpack.unpack(ARGV[4])) do
  local term, count, weight, before, ids, posts = unpack(offer)
  counts[place] = 0
  if redis.call('SISMEMBER', terms, term) == 1 then
    counts[place] = redis.call('HINCRBY', waiting, term, count)
    local arrivals = prefix .. 'arrivals:' .. term
    local room = #ids > 0 and math.min(#ids, most - redis.call('LLEN', arrivals)) or 0
    for first = 1, room, 1000 do
      local last, texts, weights, size = math.min(first + 999, room), {}, {}, 0
      for at = first, last do
        texts[size + 1], texts[size + 2] = ids[at], posts[at]
        weights[size + 1], weights[size + 2], size = ids[at], weight, size + 2
      end
      redis.call('HSET', prefix .. 'sample:' .. term, unpack(texts))
      if weight ~= '1' then redis.call('HSET', prefix .. 'weights:' .. term, unpack(weights)) end
      redis.call('RPUSH', arrivals, unpack(ids, first, last))
    end
    if room > 0 then
      logged[#logged + 1] = string.sub(records, 24 * before + 1, 24 * (before + room))
      redis.call('APPEND', prefix .. 'index:' .. term, logged[#logged])
    end
  end
end
if #logged > 0 then redis.call('APPEND', log, table.concat(logged)) end
return counts
"""
# An empty post removes the stored one. The changelog has its own copy of answered posts.
_REVISE = """
for _, revision in ipairs(cmsgpack.unpack(ARGV[2])) do
  local term, id, post = unpack(revision)
  for _, family in ipairs({'sample:', 'answered:'}) do
    local key = ARGV[1] .. family .. term
    local old = redis.call('HGET', key, id)
    if old and old ~= post then
      if post == '' then redis.call('HDEL', key, id) else redis.call('HSET', key, id, post) end
      if family == 'answered:' then
        redis.call('HINCRBY', KEYS[1], term, 1)
        redis.call('INCR', KEYS[2])
      end
    end
  end
end
"""
_RECOUNT_SECONDS = 10
# For terms that are not young. A backlog would otherwise send far more than a learner can use.
_MOST_OFFERED, _OFFERED_A_SECOND = 20_000, 500
_decode_post = msgspec.json.Decoder(Post).decode


class Candidates:
    """A worker's side. Every call blocks on Redis, raises RedisError, and is safe to repeat."""

    def __init__(self, repository: RedisRepository, sample_size: int) -> None:
        self._database, self._sample_size = repository.database, sample_size
        self._redis, self._key = self._database.redis, self._database.key
        self._prefix, self._index = f"{self._database.prefix}:", PostIndex(self._database)
        self._offer = self._redis.register_script(_OFFER)
        self._revise = self._redis.register_script(_REVISE)
        self._chance = np.random.default_rng(0)
        self._allowance = Allowance(_MOST_OFFERED, _OFFERED_A_SECOND)

    def offer(self, matches: Matches) -> dict[str, Backlog]:
        """Counts each term's posts, leaves a draw of them for the learner, and follows edits."""
        backlogs = self._leave_draw(matches)
        self._follow_edits(matches)  # second, as a batch can hold both a post and its edit
        return backlogs

    def erase(self, deletions: Sequence[Deletion]) -> None:
        """Removes the posts that these deletions cover from every term's stored posts."""
        if not deletions:
            return
        removed = []
        names = [deletion.account or deletion.id for deletion in deletions]
        for term, places in self._index.holders(names).items():
            own = [deletions[at] for at in places]
            ids = {deletion.id for deletion in own if not deletion.account}
            if any(deletion.account for deletion in own):
                stored = _stored(self._database, term)
                ids.update(post.id for post in compress(stored, Deletions(own).covered(stored)))
            removed += [(term, post, "") for post in ids]
        self._store(removed)

    def progress(self, terms: Collection[str] | None = None) -> dict[str, Backlog]:
        """For these terms, or for each that has posts waiting."""
        return read_backlogs(self._database, terms)

    def wake_learner(self) -> None:
        wake_learner(self._database)

    def note_recount(self) -> None:
        """Tells learners that the posts now arriving are old ones."""
        self._redis.set(self._key("recounting"), 1, ex=_RECOUNT_SECONDS)

    def end_recount(self) -> None:
        """A worker that is still recounting says so again with its next batch."""
        self._redis.delete(self._key("recounting"))

    def _leave_draw(self, matches: Matches) -> dict[str, Backlog]:
        sizes = np.bincount(matches.term)
        slots = np.flatnonzero(sizes)
        terms, sizes = [matches.terms[slot] for slot in slots.tolist()], sizes[slots].tolist()
        if not (backlogs := self.progress(terms)):
            return {}
        chances = np.zeros(len(matches.terms))
        chances[slots] = self._chances(list(backlogs.values()), sizes)
        rows = np.flatnonzero(self._chance.random(len(matches)) < chances[matches.term])
        rows = rows[np.argsort(matches.term[rows], kind="stable")]
        ends = np.searchsorted(matches.term[rows], slots, "right").tolist()

        whole = [matches.posts[at] for at in matches.post[rows].tolist()]
        ids, posts = [post.id for post in whole], _encoded(excerpts(matches, rows.tolist()))
        parts = zip(terms, sizes, chances[slots].tolist(), [0, *ends], ends, strict=False)
        offers = [
            (term, size, f"{1 / chance:.4g}", start, ids[start:end], posts[start:end])
            for term, size, chance, start, end in parts
        ]
        packed = records([matches.terms[slot] for slot in matches.term[rows].tolist()], whole)
        waiting = self._offer(
            [self._key("waiting"), self._key("terms"), self._key("index-log")],
            [self._prefix, REACH * self._sample_size, packed, msgspec.msgpack.encode(offers)],
        )
        return {
            term: replace(backlog, waiting=count)
            for (term, backlog), count in zip(backlogs.items(), waiting, strict=True)
            if count
        }

    def _chances(self, backlogs: Sequence[Backlog], sizes: Sequence[int]) -> NDArray[np.float64]:
        """For a post of each term, of which the batch has `sizes`."""
        size, pairs = self._sample_size, zip(backlogs, sizes, strict=True)
        chances = np.array([chance_of_offer(x.reviewed, x.waiting + n, size) for x, n in pairs])
        is_old = np.array([not is_young(backlog.reviewed, size) for backlog in backlogs])
        wanted = float((chances * sizes)[is_old].sum())
        chances[is_old] *= self._allowance.share(wanted, time.monotonic())
        return chances

    def _follow_edits(self, matches: Matches) -> None:
        """A stored post takes its new text, or goes if that no longer holds the term."""
        if not (edited := self._index.edited(matches.posts)):
            return
        among = np.flatnonzero(np.isin(matches.post, list(set().union(*edited.values()))))
        terms = [matches.terms[slot] for slot in matches.term[among].tolist()]
        cells = zip(terms, matches.post[among].tolist(), strict=True)
        new = dict(zip(cells, _encoded(excerpts(matches, among.tolist())), strict=True))
        writes, revisions = self._redis.pipeline(), []
        for term, places in edited.items():
            own = {at: matches.posts[at] for at in sorted(places)}
            revisions += [(term, post.id, new.get((term, at), "")) for at, post in own.items()]
            index_posts(writes, self._database, term, list(own.values()))
        writes.execute()
        self._store(revisions)

    def _store(self, revisions: list[tuple[str, str, str]]) -> None:
        if revisions:
            keys = [self._key("answered-changes"), self._key("revision")]
            self._revise(keys, [self._prefix, msgspec.msgpack.encode(revisions)])


def migrate_from_1(database: Database) -> None:
    """Format 1 had no index of its stored posts."""
    for term in map(bytes.decode, database.redis.smembers(database.key("terms"))):
        writes = database.redis.pipeline().delete(database.key_of("index", term))
        index_posts(writes, database, term, _stored(database, term))
        writes.delete(database.key("index-log")).execute()


def _stored(database: Database, term: str) -> list[Post]:
    reads = database.redis.pipeline().hvals(database.key_of("sample", term))
    sampled, answered = reads.hvals(database.key_of("answered", term)).execute()
    return list(map(_decode_post, sampled + answered))


def _encoded(posts: Sequence[Post]) -> list[str]:
    return msgspec.json.Encoder().encode_lines(posts).decode().split("\n")[:-1]
