"""The posts that an audit is of: how many are in the feed and outside it, and a pool of each.

A pool is an even random sample, and is all of them unless there are very many. So an audit of
millions of posts needs little memory, and the same code serves files and the archive.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace
from xxhash import xxh3_64_intdigest

from streamproc.posts.deletions import Deletions
from streamproc.posts.record import Batch, Post
from streamproc.senses.corrections.record import checksum
from streamproc.senses.labelling.labeller import Labeller
from streamproc.senses.model import Model

MOST_POOLED = 5_000


class Side(NamedTuple):
    size: int
    posts: list[Post]


class Pool(NamedTuple):
    """`models` are the first and the last version that gave the labels."""

    feed: Side
    rest: Side
    left_out: int
    since: str | None
    until: str | None
    models: tuple[int, int]


class Taught:
    """The posts that have an answer, under their own ids or as copies of their texts. The model
    gets them right by heart, so they say nothing of how it does with others."""

    def __init__(self, model: Model) -> None:
        self._ids = model.corrections.answered_texts
        self._texts = set(self._ids.values()) - {checksum("")}

    def __contains__(self, post: Post) -> bool:
        return bool(self._ids) and (post.id in self._ids or checksum(post.text) in self._texts)


def pool_of(
    batches: Iterable[Batch], model: Model, sense: str, unsure_below: float, seed: int
) -> Pool:
    """Labels the posts in one pass. A repeated id counts once, and a deleted post not at all."""
    labeller, taught, deletions = Labeller([model], unsure_below), Taught(model), Deletions()
    sides, left_out, times = {True: _Reservoir(), False: _Reservoir()}, set(), list[str]()
    for batch in batches:
        deletions.add(batch.deletions)
        labelling = labeller.label_matches(labeller.matcher.match(batch.posts))
        for post, label in zip(labelling.matches.row_posts, labelling.labels, strict=True):
            if post in taught:
                left_out.add(post.id)
                continue
            in_feed, priority = label.sense == sense, xxh3_64_intdigest(post.id.encode(), seed)
            sides[in_feed].add(priority, post)
            sides[not in_feed].posts.pop(priority, None)  # an edit may have changed its label
            if post.time:
                times.append(post.time)
        times = [min(times), max(times)] if times else []
    since, until = times or (None, None)
    feed, rest = (side.finish(deletions) for side in sides.values())
    return Pool(feed, rest, len(left_out), since, until, (model.version, model.version))


def blind(post: Post) -> Post:
    """Its other fields may hold an earlier label."""
    return replace(post, fields=None) if post.fields else post


def within(batches: Iterable[Batch], since: str | None, until: str | None) -> Iterable[Batch]:
    """`since` is inclusive and `until` is not. Either leaves undated posts out."""

    def kept(posts: Sequence[Post]) -> list[Post]:
        return [p for p in posts if p.time and (since or "") <= p.time < (until or "A")]

    return (Batch(kept(x.posts), x.deletions) for x in batches) if since or until else batches


@dataclass
class _Reservoir:
    """The posts with the lowest priorities. `rows` says how often each of those has come."""

    size: int = 0
    limit: int = 2**64
    posts: dict[int, Post] = field(default_factory=dict)
    rows: dict[int, int] = field(default_factory=dict)

    def add(self, priority: int, post: Post) -> None:
        self.size += 1
        if priority < self.limit:
            self.posts[priority], self.rows[priority] = post, self.rows.get(priority, 0) + 1
            if len(self.rows) > 2 * MOST_POOLED:
                self.limit = sorted(self.rows)[MOST_POOLED]
                self.rows = {at: count for at, count in self.rows.items() if at < self.limit}
                self.posts = {at: each for at, each in self.posts.items() if at < self.limit}

    def finish(self, deletions: Deletions) -> Side:
        posts = deletions.spared([self.posts[at] for at in sorted(self.posts)])
        # Repeats and deletions are as common outside the pool as in it.
        return Side(round(self.size * len(posts) / max(sum(self.rows.values()), 1)), posts)
