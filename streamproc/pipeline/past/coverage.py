"""Which terms a past post has been labelled and counted for.

That follows from the spellings that were looked for at its place, by the workers and by sweeps.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from streamproc.pipeline.past.source import Place
from streamproc.posts.record import Post
from streamproc.senses.labelling.matches import TermMatcher
from streamproc.senses.model import Model
from streamproc.store.database import Database
from streamproc.store.ledger.editions import Editions
from streamproc.store.ledger.ledger import Ledger
from streamproc.store.past.requests import Requests, checkpoint_name
from streamproc.store.past.work import Sweep, decode_sweeps


class Standing(NamedTuple):
    """The terms whose labels of a post are `out`, and those that were ever `counted`."""

    out: set[str]
    counted: set[str]


class Coverage:
    """As Redis has it when this is made."""

    def __init__(self, database: Database) -> None:
        editions, checkpoints = Editions(database), Ledger(database).checkpoints()
        self._taken_up = editions.taken_up()  # first, so that all its editions are known
        self._changes = defaultdict[str, list[tuple[int, frozenset[str]]]](list)
        for number, change in enumerate(editions.changes(), 1):
            for term, own in change.items():
                self._changes[term].append((number, frozenset(own)))
        self._sweeps = defaultdict[str, list[tuple[Sweep, str]]](list)
        for request in Requests(database).all():
            for sweep in decode_sweeps(checkpoints.get(checkpoint_name(request), "")):
                for term in request.terms:
                    self._sweeps[term].append((sweep, request.since or ""))
        for sweeps in self._sweeps.values():
            sweeps.sort(key=lambda each: each[0].began_at)
        self._spelt = [(term, each) for term in self._changes for each in self._ever(term)]

    def spellings(self, term: str, edition: int) -> frozenset[str]:
        changes = self._changes.get(term, [])
        at = bisect_right(changes, edition, key=lambda each: each[0])
        return changes[at - 1][1] if at else frozenset()

    def matcher(self, terms: Collection[str]) -> TermMatcher:
        """Finds every spelling that these have ever had."""
        return _matcher(spelling for term in terms for spelling in self._ever(term))

    def is_current(self, stream: str, terms: Collection[str], edition: int) -> bool:
        """Whether the last batch of this partition had that edition's spellings of the terms."""
        last = self._taken_up.get(stream, [(0, 0)])[-1][1]
        return all(self.spellings(term, last) == self.spellings(term, edition) for term in terms)

    def differing(self, terms: Collection[str], edition: int) -> list[str]:
        """Those of the terms that have had other spellings in some stretch of the input."""
        others = {each for row in self._taken_up.values() for _, each in row}

        def differs(term: str) -> bool:
            swept = {sweep.edition for sweep, _ in self._sweeps.get(term, ())}
            return len({self.spellings(term, each) for each in {edition, *others, *swept}}) > 1

        return list(filter(differs, terms))

    def of(self, posts: Sequence[Post], places: Sequence[Place]) -> list[Standing]:
        matches, standings = self._matcher.match(posts), [Standing(set(), set()) for _ in posts]
        found = defaultdict[tuple[int, str], set[str]](set)
        for at, slot in zip(matches.post.tolist(), matches.term.tolist(), strict=True):
            term, spelling = self._spelt[slot]
            found[at, term].add(spelling)
        for (at, term), own in found.items():
            editions = self._editions(term, posts[at], places[at])
            held = [not own.isdisjoint(self.spellings(term, each)) for each in editions]
            if any(held):
                standings[at].counted.add(term)
            if held[-1]:
                standings[at].out.add(term)
        return standings

    def was_looked_for(self, term: str, post: Post, place: Place) -> bool:
        return any(self.spellings(term, each) for each in self._editions(term, post, place))

    @cached_property
    def _matcher(self) -> TermMatcher:
        return _matcher(spelling for _, spelling in self._spelt)

    def _editions(self, term: str, post: Post, place: Place) -> list[int]:
        """Those with which the post has been looked at for this term, in their order."""
        stream, position, _ = place
        row = self._taken_up.get(stream, [(0, 0)])
        # Before its first entry, a partition may have been counted under another topic id.
        editions = [next((each for at, each in reversed(row) if at <= position), row[0][1])]
        for sweep, since in self._sweeps.get(term, ()):
            is_passed = stream in sweep.reached and position < sweep.reached[stream]
            is_passed &= bool(self.spellings(term, sweep.edition))  # or it had been removed
            if is_passed and sweep.spans[stream][0] <= position and (post.time or since) >= since:
                editions.append(sweep.edition)
        return editions

    def _ever(self, term: str) -> list[str]:
        return sorted({each for _, own in self._changes.get(term, ()) for each in own})


def _matcher(spellings: Iterable[str]) -> TermMatcher:
    return TermMatcher([Model(spelling) for spelling in spellings])
