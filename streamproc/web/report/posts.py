"""The posts that a report holds: the newest of each sense, in bounded memory."""

from collections import defaultdict
from collections.abc import Sequence

from streamproc.posts.deletions import Deletions
from streamproc.posts.record import Deletion
from streamproc.senses.labelling.label import Label

MOST_POSTS, _FEWEST_PER_SENSE = 10_000, 3


class HeldPosts:
    def __init__(self) -> None:
        self._held = defaultdict[str, dict[str, Label]](dict)
        self._thin_at = 4 * MOST_POSTS

    def add(self, labels: Sequence[Label], deletions: Sequence[Deletion]) -> None:
        """A post that comes again takes the place of its earlier form."""
        for label in labels:
            self._held[label.term][label.id] = label
        if deletions:
            deleted = Deletions(deletions)
            for term, held in self._held.items():
                self._held[term] = {each.id: each for each in deleted.spared(list(held.values()))}
        if self._size() > self._thin_at:
            self._thin_out()
            self._thin_at = 4 * max(self._size(), MOST_POSTS)

    def by_term(self) -> dict[str, list[Label]]:
        self._thin_out()
        return {term: list(held.values()) for term, held in self._held.items()}

    def _size(self) -> int:
        return sum(map(len, self._held.values()))

    def _thin_out(self) -> None:
        """Every sense gets an equal part of the room, and leaves to others what it cannot fill."""
        senses = defaultdict[tuple[str, str | None], list[Label]](list)
        for held in self._held.values():
            for label in held.values():
                senses[label.term, label.sense].append(label)
        self._held.clear()
        room = MOST_POSTS
        for done, labels in enumerate(sorted(senses.values(), key=len)):
            part = max(room // (len(senses) - done), _FEWEST_PER_SENSE)
            newest = sorted(labels, key=lambda label: label.time or "")[-part:]
            self._held[newest[0].term].update((label.id, label) for label in newest)
            room -= len(newest)
