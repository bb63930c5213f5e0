"""Works out what some past posts publish and count."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np

from streamproc.pipeline.past.coverage import Standing
from streamproc.pipeline.transport import Results
from streamproc.pipeline.worker.screening import rows_of, screen
from streamproc.pipeline.worker.withdrawals import Placed, place_added, place_again
from streamproc.posts.record import Batch, Deletion, Post
from streamproc.senses.labelling.counts import BatchCounter, Tally
from streamproc.senses.labelling.label import Label
from streamproc.senses.labelling.labeller import Labeller
from streamproc.senses.labelling.routes import Router
from streamproc.store.ledger.remembered import RememberedPosts
from streamproc.store.ledger.window import Addition


@dataclass(slots=True)
class Outcome:
    """`counted` has the ids of the posts that are counted for a term for the first time."""

    labels: list[Label | Deletion] = field(default_factory=list)
    routed: dict[str, list[Label | Deletion]] = field(default_factory=dict)
    additions: list[Addition] = field(default_factory=list)
    tallies: list[Tally] = field(default_factory=list)
    totals: dict[str, int] = field(default_factory=dict)
    counted: set[str] = field(default_factory=set)
    changed: int = 0

    def add(self, placed: Placed) -> None:
        self.labels += placed.labels
        self.additions.append(placed.addition)
        for route, records in placed.routed.items():
            self.routed.setdefault(route, []).extend(records)

    def results(self) -> Results:
        return Results(self.labels, self.routed)


class PastLabeller:
    """A post gets the labels that it lacks, and is withdrawn where it has lost a term.

    With `relabels`, the labels that it has are published again too. A label is counted only if the
    post never was for that term.
    """

    def __init__(self, terms: Collection[str], relabels: bool, remembered: RememberedPosts) -> None:
        self._terms, self._relabels, self._remembered = set(terms), relabels, remembered
        self._counter = BatchCounter()

    def label(
        self,
        posts: Sequence[Post],
        standings: Sequence[Standing],
        labeller: Labeller,
        router: Router,
    ) -> Outcome:
        standing = {post.id: each for post, each in zip(posts, standings, strict=True)}
        now = {post.id: set[str]() for post in posts}
        for term, places in labeller.matcher.match(posts).by_term().items():
            for at in places if term in self._terms else ():
                now[posts[at].id].add(term)
        outcome, again, added = Outcome(), [], []
        for post in posts:
            out = standing[post.id].out & self._terms
            outcome.changed += out != now[post.id]
            if out - now[post.id] or (self._relabels and now[post.id]):
                again.append(post)
            elif now[post.id] - out:
                added.append(post)

        window = self._remembered.placements
        for own in filter(None, (again, added)):
            screened = screen(Batch(own), labeller.matcher, self._remembered, every_post=False)
            labels: list[Label] = []
            for part in screened.parts:
                labelling = labeller.label_matches(part)
                labels += labelling.labels
                is_new = [self._is_new(x, standing[x.id].counted) for x in labelling.labels]
                new = list(compress(labelling.labels, is_new))
                counted = replace(
                    labelling, labels=new, matches=rows_of(part, np.array(is_new, bool))
                )
                outcome.tallies.append(self._counter.tally(counted, labeller.models, time.time()))
                outcome.counted.update(label.id for label in new)
                outcome.totals["labels"] = outcome.totals.get("labels", 0) + len(new)
            if own is again:
                may_be_forgotten = self._relabels or window.is_full()
                outcome.add(
                    place_again(
                        window, screened.matches, labels, router, self._terms, may_be_forgotten
                    )
                )
            else:
                is_new = [self._is_new(x, standing[x.id].out) for x in labels]
                matches = rows_of(screened.matches, np.array(is_new, bool))
                outcome.add(place_added(window, matches, list(compress(labels, is_new)), router))
        outcome.totals["unmatched"] = -sum(not standing[post].counted for post in outcome.counted)
        return outcome

    def _is_new(self, label: Label, known: set[str]) -> bool:
        return label.term in self._terms and label.term not in known
