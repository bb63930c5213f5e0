"""Takes a post's earlier labels out of the places that its new ones do not keep them in.

A place is the labels topic or a route. For each post and place, the stream remembers one number
that stands for the terms sent there. When the post comes again and that number changes, the place
gets a withdrawal, and then whatever labels still belong in it.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from streamproc.pipeline.worker.screening import Screened
from streamproc.posts.record import Deletion
from streamproc.senses.labelling.label import Label
from streamproc.senses.labelling.matches import Matches
from streamproc.senses.labelling.routes import Router, Withdrawal
from streamproc.store.ledger.window import Addition, SharedWindow
from streamproc.text.arrays import Bools, Codes, Ints, Keys
from streamproc.text.window import Window, hashes

_LABELS = ""  # no route has this name
NOT_KNOWN = 1  # as a placement, it has the post withdrawn whatever comes next


@dataclass(frozen=True, slots=True)
class Placed:
    """Each place's records in order, and what to remember once they are published."""

    labels: list[Label | Deletion]
    routed: dict[str, list[Label | Deletion]]
    addition: Addition


@dataclass(frozen=True, slots=True)
class _Place:
    """The rows of the matches that go here, and each post's terms here before and now."""

    rows: Ints
    keys: Keys
    before: Codes
    now: Codes


def place(
    window: SharedWindow[Window], screened: Screened, labels: Sequence[Label], router: Router
) -> Placed:
    """For a batch of the stream. `labels` has one for each row of its matches."""
    matches = screened.matches
    places = _compare(window, matches, labels, router, were_labelled=False)
    # A deleted post that comes again with no term has nothing left to be withdrawn.
    if topic := places[_LABELS]:
        emptied = np.flatnonzero((topic.before > 0) & (topic.now == 0))
        deleted = emptied[screened.is_deleted(emptied)]
        for each in filter(None, places.values()):
            each.before[deleted] = 0
    return _placed(window, matches, labels, places, np.ones(len(labels), bool))


def place_again(
    window: SharedWindow[Window],
    matches: Matches,
    labels: Sequence[Label],
    router: Router,
    terms: Collection[str],
    may_be_forgotten: bool = True,
) -> Placed:
    """For past posts, which are relabelled for these `terms`, or for all if there are none.

    A withdrawal is of a whole post, so one that moves has its other terms' labels sent as well.
    One that is too old to be remembered is withdrawn from every route, and from the labels too if
    it no longer holds any of the terms.
    """
    places = _compare(window, matches, labels, router, were_labelled=may_be_forgotten)
    asked = np.array([not terms or label.term in terms for label in labels], bool)
    if may_be_forgotten and (topic := places[_LABELS]):
        holds_term = np.bincount(matches.post[asked], minlength=len(matches.posts)) > 0
        topic.before[~holds_term & (topic.before == 0)] = NOT_KNOWN
    moved = np.any([each.before != each.now for each in places.values() if each], axis=0)
    return _placed(window, matches, labels, places, asked | moved[matches.post])


def place_added(
    window: SharedWindow[Window], matches: Matches, labels: Sequence[Label], router: Router
) -> Placed:
    """For a term's first labels of past posts. The labels that those have already stay."""
    places = _compare(window, matches, labels, router, were_labelled=False)
    for each in filter(None, places.values()):
        each.now[each.now > 0] += each.before[each.now > 0]
        each.before[:] = 0
    return _placed(window, matches, labels, places, np.ones(len(labels), bool))


def _compare(
    window: SharedWindow[Window],
    matches: Matches,
    labels: Sequence[Label],
    router: Router,
    were_labelled: bool,
) -> dict[str, _Place | None]:
    """None for a route that this batch has nothing to do with."""
    ids = hashes([post.id for post in matches.posts])
    order = np.argsort(ids)
    if (ids[order[1:]] == ids[order[:-1]]).any():  # the stable sort is too slow for every batch
        order = np.argsort(ids, kind="stable")
    twice = np.flatnonzero(ids[order[1:]] == ids[order[:-1]])
    earlier, later = order[twice], order[twice + 1]
    codes = _codes(tuple(matches.terms)).take(matches.term)

    def compare(name: str, rows: Ints, known: Ints, forgotten: Ints) -> _Place:
        keys = ids ^ hashes([name])
        before, now = np.zeros((2, len(ids)), np.uint32)
        np.add.at(now, matches.post.take(rows), codes.take(rows))
        before[known], before[forgotten] = window.local.get(keys.take(known)), NOT_KNOWN
        before[later] = now[earlier]
        return _Place(rows, keys, before, now)

    none = np.zeros(0, np.int64)
    topic = compare(_LABELS, np.arange(len(labels)), np.arange(len(ids)), none)
    known = np.flatnonzero(topic.before)
    forgotten = np.flatnonzero(topic.before == 0) if were_labelled else none
    places: dict[str, _Place | None] = {_LABELS: topic}
    for name, rows in router.rows(labels).items():
        is_touched = len(rows) + len(known) + len(forgotten) > 0
        places[name] = compare(name, np.array(rows, int), known, forgotten) if is_touched else None
    return places


def _placed(
    window: SharedWindow[Window],
    matches: Matches,
    labels: Sequence[Label],
    places: dict[str, _Place | None],
    sent: Bools,
) -> Placed:
    records = {
        name: _records(matches, labels, each, sent) if each else [] for name, each in places.items()
    }
    kept = [(each, each.before | each.now > 0) for each in places.values() if each]
    keys = np.concatenate([each.keys[posts] for each, posts in kept])
    values = np.concatenate([each.now[posts] for each, posts in kept])
    return Placed(records.pop(_LABELS), records, window.addition(keys, values))


def _records(
    matches: Matches, labels: Sequence[Label], place: _Place, sent: Bools
) -> list[Label | Deletion]:
    rows = place.rows[sent.take(place.rows)]
    own = labels if len(rows) == len(labels) else [labels[row] for row in rows.tolist()]
    leaving = np.flatnonzero((place.before != place.now) & (place.before > 0))
    cuts = np.searchsorted(matches.post.take(rows), leaving).tolist()
    records: list[Label | Deletion] = []
    for post, start, cut in zip(leaving.tolist(), [0, *cuts], cuts, strict=False):
        records += [*own[start:cut], Withdrawal(matches.posts[post].id)]
    records += own[max(cuts, default=0) :]
    return records


@lru_cache(maxsize=1)
def _codes(terms: tuple[str, ...]) -> Codes:
    return hashes(terms).astype(np.uint32)
