"""Algorithm 1 of Habib and van Keulen: one candidate a mention, for the fewest clusters.

As printed it tries every permutation. This search gives the same choice, and leaves out the
branches that cannot beat the best so far.

>>> fewest_clusters([2, 2], [0b0000, 0b1000, 0b0000, 0b0010])
[[1, 3]]
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import accumulate, pairwise

# Sets of candidates are the bits of an int. A cluster is its members and all that they relate to.
Cluster = tuple[int, int]

BUDGET = 2_000  # candidates tried for one post


def fewest_clusters(
    sizes: Sequence[int], related: Sequence[int], budget: int = BUDGET
) -> list[list[int]]:
    """The clusters of the chosen candidates.

    Candidates are numbered through all mentions, `sizes[m]` for each, the preferred one first.
    `related[c]` has a bit for each candidate of another mention that `c` is related to. Of equally
    good choices the first wins. Once `budget` is spent the best so far stands, or a greedy one.
    """
    options = [
        [(1 << candidate, related[candidate]) for candidate in _undominated(start, end, related)]
        for start, end in pairwise([0, *accumulate(sizes)])
    ]
    # Each mention as if it could be all its candidates at once. No real choice merges more.
    unions = [reduce(_union, own) for own in options]
    best = _greedy(options, unions)
    to_beat = len(best) + 1  # An earlier choice that is only as good as the greedy one wins.

    def search(mention: int, clusters: list[Cluster]) -> None:
        nonlocal best, to_beat, budget
        if mention == len(options):
            best, to_beat = clusters, len(clusters)
            return
        for candidate in options[mention]:
            if budget <= 0:
                return
            budget -= 1
            joined = _joined(clusters, candidate)
            if len(reduce(_joined, unions[mention + 1 :], joined)) < to_beat:
                search(mention + 1, joined)

    search(0, [])
    return sorted(list(_bits(members)) for members, _ in best)


def _undominated(start: int, end: int, related: Sequence[int]) -> list[int]:
    """A candidate is no use if a preferred one is related to everything that it is."""
    kept: list[int] = []
    for candidate in range(start, end):
        if all(related[candidate] & ~related[other] for other in kept):
            kept.append(candidate)
    return kept


def _joined(clusters: list[Cluster], new: Cluster) -> list[Cluster]:
    """One step of agglomerative clustering: add a cluster, merged with those it is related to."""
    apart = [cluster for cluster in clusters if not cluster[0] & new[1]]
    touched = [cluster for cluster in clusters if cluster[0] & new[1]]
    return [*apart, reduce(_union, touched, new)]


def _union(one: Cluster, other: Cluster) -> Cluster:
    return one[0] | other[0], one[1] | other[1]


def _greedy(options: list[list[Cluster]], unions: list[Cluster]) -> list[Cluster]:
    """Give each mention in turn the candidate that merges most, or else that might later on."""
    clusters: list[Cluster] = []
    for mention, own in enumerate(options):
        later = sum(members for members, _ in unions[mention + 1 :])
        outcomes = [_joined(clusters, candidate) for candidate in own]
        clusters = min(outcomes, key=lambda after: (len(after), not after[-1][1] & later))
    return clusters


def _bits(members: int) -> Iterator[int]:
    while members:
        lowest = members & -members
        yield lowest.bit_length() - 1
        members ^= lowest
