"""Samples each term's posts in one pass over a finite input, in bounded memory."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import compress
from operator import attrgetter

import numpy as np
from msgspec import Struct

from streamproc.learning.sampling.floods import LOUD_FROM, signatures, steady_words, turns
from streamproc.learning.sampling.sample import REACH, ROOM, Sample, draws, next_sample
from streamproc.posts.deletions import Deletions
from streamproc.posts.record import Batch, Deletion, Post
from streamproc.senses.counts.stream import KeywordCounts
from streamproc.senses.excerpts import excerpts
from streamproc.senses.labelling.matches import Matches, TermMatcher
from streamproc.senses.labelling.passed_over import PassedOverCounter
from streamproc.senses.model import Model
from streamproc.senses.recent_deletions import RecentDeletions

_SEED = 1 << 31  # the candidates must be drawn independently of the sample


class FileSamples:
    """The samples depend on which posts came, and not on their order or their batches."""

    def __init__(
        self, models: Sequence[Model], size: int, keep: Mapping[str, Collection[str]]
    ) -> None:
        """Each term's posts in `keep` stay whole, beyond `size`."""
        self._models, self._size = {model.term: model for model in models}, size
        self._matcher = TermMatcher(models)
        self._terms = [_Candidates(REACH * size, set(keep.get(m.term, ()))) for m in models]
        # Tuples of numbers are small, and the garbage collector does not follow them.
        self._holders: dict[str, tuple[int, ...]] = {}
        self._deleted, self.passed_over = RecentDeletions(), PassedOverCounter()

    def __len__(self) -> int:
        """How many posts are candidates of some term."""
        return len(self._holders)

    def add(self, batch: Batch) -> None:
        """A later post with the same id is an edit, and replaces the earlier in every sample."""
        latest = {post.id: post for post in self._deleted.admit(batch)}
        self._remove(self._holders.keys() & latest.keys())
        self._offer(matches := self._matcher.match(list(latest.values())))
        self.passed_over.add(matches, batch.deletions)
        self._delete(batch.deletions)

    def candidates(self, term: str) -> list[Post]:
        """The posts for `draw_sample` to choose from."""
        return [entry.post for entry in self._terms[self._matcher.terms.index(term)].shortened()]

    def of(self, term: str) -> tuple[list[Post], KeywordCounts]:
        keep = self._terms[self._matcher.terms.index(term)].keep
        return draw_sample(self._models[term], self.candidates(term), self._size, keep)

    def _offer(self, matches: Matches) -> None:
        draw = draws((post.whole_text for post in matches.row_posts), _SEED).tolist()
        slots = matches.term.tolist()
        owners = [self._terms[slot] for slot in slots]
        rows = [
            row
            for row, (own, post) in enumerate(zip(owners, matches.row_posts, strict=True))
            if draw[row] <= own.limit or post.id in own.keep
        ]
        words, steady = matches.words, steady_words(matches.words)
        signature = signatures(words.post[steady], words.key[steady], len(matches.posts))
        signed = zip(rows, signature[matches.post[rows]].tolist(), strict=True)
        for (row, its_signature), post in zip(signed, excerpts(matches, rows), strict=True):
            own = owners[row]
            post = matches.row_posts[row] if post.id in own.keep else post
            own.entries[post.id] = _Entry(draw[row], its_signature, post)
            self._holders[post.id] = (*self._holders.get(post.id, ()), slots[row])
        for slot in set(slots):
            if len(self._terms[slot].entries) > self._terms[slot].shorten_at:
                self._shorten(slot)

    def _shorten(self, slot: int) -> None:
        own = self._terms[slot]
        before = own.entries
        own.entries = {entry.post.id: entry for entry in own.shortened()}
        own.shorten_at = len(own.entries) + own.size // 2
        for post in before.keys() - own.entries.keys():
            if others := tuple(each for each in self._holders.pop(post) if each != slot):
                self._holders[post] = others

    def _delete(self, deletions: Sequence[Deletion]) -> None:
        ids = self._holders.keys() & {deletion.id for deletion in deletions}
        if any(deletion.account for deletion in deletions):
            held = [self._terms[own[0]].entries[post].post for post, own in self._holders.items()]
            ids = {post.id for post in compress(held, Deletions(deletions).covered(held))}
        self._remove(ids)

    def _remove(self, ids: Iterable[str]) -> None:
        for post in ids:
            for slot in self._holders.pop(post):
                del self._terms[slot].entries[post]


def draw_sample(
    model: Model, candidates: list[Post], size: int, keep: Collection[str] = ()
) -> tuple[list[Post], KeywordCounts]:
    """A term's sample, and the counts that go with it."""
    sample = next_sample(model, Sample(), Sample(candidates), size, keep=keep)
    return sample.posts, KeywordCounts(weights=dict(sample.weights))


class _Entry(Struct, gc=False):
    draw: float
    signature: int
    post: Post


class _Candidates:
    """One term's posts with the lowest draws.

    There are two queues, of which one holds a few posts of each author and the other a few of
    each signature. Either flood fills only one. A single queue with both rules would depend on the
    order of the posts, as a post that one rule drops could no longer count for the other.
    """

    def __init__(self, size: int, keep: set[str]) -> None:
        self.size, self.keep, self.shorten_at = size, keep, size
        self.entries: dict[str, _Entry] = {}
        self.limit = 1.0

    def shortened(self) -> list[_Entry]:
        """The entries that either queue has, by their draws. Lowers `limit` to match."""
        entries = sorted(self.entries.values(), key=attrgetter("draw"))
        # The full key is slow to make, and only copies of a text, which share a draw, need it.
        same = np.diff(np.fromiter(map(attrgetter("draw"), entries), float, len(entries))) == 0
        tied = np.flatnonzero(np.append(same, False) | np.append(False, same)).tolist()
        for at, entry in zip(tied, sorted((entries[at] for at in tied), key=_rank), strict=True):
            entries[at] = entry
        by_author = turns(map(attrgetter("post.author"), entries)) <= LOUD_FROM
        by_signature = turns(map(attrgetter("signature"), entries)) <= ROOM
        queues = [np.flatnonzero(each)[: self.size] for each in (by_author, by_signature)]
        if all(len(queue) == self.size for queue in queues):
            self.limit = max(entries[queue[-1]].draw for queue in queues)
        wanted = set(np.concatenate(queues).tolist())
        return [
            each for at, each in enumerate(entries) if at in wanted or each.post.id in self.keep
        ]


def _rank(entry: _Entry) -> tuple[float, str, str, str]:
    return entry.draw, entry.post.whole_text, entry.post.author or "", entry.post.id
