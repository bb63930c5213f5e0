"""Groups topics into senses by average linkage: the closest pair merges, while any is close.

The method is UPGMA (Sokal and Michener, 1958), except that topics have sizes and some may
not merge, which SciPy's linkage does not allow.

>>> closeness = np.array([[0, 3, -2], [3, 0, 1], [-2, 1, 0]], np.float32)
>>> linkage = Linkage(closeness, sizes=np.array([10, 5, 5]))
>>> linkage.merge_while_close()
>>> linkage.groups().tolist()
[0, 0, 1]
"""

from dataclasses import dataclass

import numpy as np

from streamproc.learning.clusters import one_hot, renumbered
from streamproc.learning.topics.closeness import Closeness
from streamproc.senses.model import MAX_TOPICS
from streamproc.senses.settings import SMALLEST_TOPIC
from streamproc.text.arrays import Bools, Floats, Ints

MAX_FOUND_SENSES = 20  # besides those that the user has given topics to
SPARE_TOPICS = 8  # a model has this many more topics than senses


@dataclass(frozen=True, slots=True)
class Ties:
    """What else is known of each topic.

    `margins` are added to its closeness to each other topic. `owner` is the sense that the user
    has put it in, or -1, and `may_join` marks the owners that may take it.
    """

    margins: Floats
    owner: Ints
    may_join: Bools


class Linkage:
    """Groups of topics, each at the place of one of them. A closeness of -inf bars a merge."""

    def __init__(self, closeness: Floats, sizes: Ints) -> None:
        self.closeness, self.sizes = closeness.astype(np.float64), sizes.copy()
        self._place = np.arange(len(sizes))
        np.fill_diagonal(self.closeness, -np.inf)

    def merge(self, one: int, other: int) -> None:
        pair = [one, other]
        mean = (self.closeness[pair] * self.sizes[pair, None]).sum(axis=0) / self.sizes[pair].sum()
        self.closeness[one] = self.closeness[:, one] = mean
        self.closeness[other] = self.closeness[:, other] = -np.inf
        self.sizes[pair] = self.sizes[pair].sum(), 0
        self._place[self._place == other] = one

    def closest(self) -> tuple[int, int]:
        return divmod(int(self.closeness.argmax()), len(self.sizes))

    def merge_while_close(self) -> None:
        while self.closeness.max() > 0:
            self.merge(*self.closest())

    def absorb_smallest(self, among: Bools) -> bool:
        """Merges the smallest of these groups into its closest. False if none of them can merge."""
        able = np.flatnonzero(among & np.isfinite(self.closeness.max(axis=1)))
        if len(able):
            smallest = int(able[self.sizes[able].argmin()])
            self.merge(int(self.closeness[smallest].argmax()), smallest)
        return bool(len(able))

    def groups(self) -> Ints:
        return renumbered(self._place)


def group_topics(closeness: Closeness, topic: Ints, ties: Ties) -> tuple[Ints, Ints]:
    """Each topic's group, and that group's owner."""
    owners = one_hot(ties.owner, ties.may_join.shape[1]) > 0
    clash, is_owned = owners @ ~ties.may_join.T, ties.owner >= 0
    scores = np.where(clash | clash.T, -np.inf, closeness.between(topic) + ties.margins)
    linkage = Linkage(scores, np.bincount(topic))
    for sense in owners.T:
        for each in np.flatnonzero(sense)[1:]:
            linkage.merge(int(sense.argmax()), each)
    linkage.merge_while_close()
    group = linkage.groups()
    owner = np.full(group.max() + 1, -1)
    owner[group[is_owned]] = ties.owner[is_owned]
    return group, owner[group]


def limit_groups(closeness: Closeness, group: Ints, is_owned: Bools) -> Ints:
    """Merges the smallest groups away until a model can hold the rest. The arrays are by post."""
    is_free = np.bincount(group, is_owned) == 0
    owned, scores = int((~is_free).sum()), closeness.between(group)
    if owned < MAX_TOPICS:
        # The surplus groups must not be merged into a sense that the user has corrected.
        scores[~np.outer(is_free, is_free)] = -np.inf
    linkage = Linkage(scores, np.bincount(group))
    for _ in range(len(scores) - min(owned + MAX_FOUND_SENSES, MAX_TOPICS)):
        _ = linkage.absorb_smallest(is_free) or linkage.absorb_smallest(~is_free)
    return linkage.groups()[group]


def limit_topics(closeness: Closeness, topic: Ints, group: Ints, origin: Ints) -> Ints:
    """Merges topics within their groups until few are left, and none is tiny unless it is a whole
    group. The parts of one `origin` go first. The arrays have an entry for each post."""
    first = np.unique(topic, return_index=True)[1]
    group, origin = group[first], origin[first]
    scores = closeness.between(topic) + np.ptp(closeness.pair) * np.equal.outer(origin, origin)
    linkage = Linkage(np.where(np.equal.outer(group, group), scores, -np.inf), np.bincount(topic))
    while linkage.absorb_smallest(linkage.sizes < SMALLEST_TOPIC):
        pass
    most = min(len(np.unique(group)) + SPARE_TOPICS, MAX_TOPICS)
    while np.count_nonzero(linkage.sizes) > most:
        linkage.merge(*linkage.closest())
    return linkage.groups()[topic]
