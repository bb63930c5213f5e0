"""Matches a batch's posts, less those that are deleted already or whose labels are too large."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from streamproc.pipeline.transport import DeadLetterRecord
from streamproc.posts.record import Batch, DeadLetter, Post
from streamproc.senses.labelling.matches import Matches, TermMatcher
from streamproc.store.remembered import RememberedPosts, is_deleted_by
from streamproc.text.arrays import Ints

# Each label repeats its post's text, so a long post with many terms is many times its own size.
MOST_LABEL_CHARACTERS = 16_000_000
TOO_MANY_TERMS = f"its length times its number of terms is over {MOST_LABEL_CHARACTERS:,}"
_CHARACTERS_AT_ONCE = 4_000_000


@dataclass(frozen=True, slots=True)
class Screened:
    """`lasting` leaves out the rows of posts that are deleted later in the batch.

    `parts` are the rows of `matches` in stretches that take little memory to label.
    """

    matches: Matches
    lasting: Matches
    parts: list[Matches]
    suppressed: int
    refused: list[DeadLetterRecord]


def screen(
    batch: Batch, matcher: TermMatcher, remembered: RememberedPosts, every_post: bool
) -> Screened:
    """A post with no term goes nowhere, so it is looked at only if `every_post` is set."""
    posts, matches = batch.posts, matcher.match(batch.posts)
    lengths = np.fromiter([len(post.text) for post in matches.row_posts], np.int64, len(matches))
    sizes = np.bincount(matches.post, lengths, len(posts))
    looked_at = np.arange(len(posts)) if every_post else np.flatnonzero(sizes)

    deleted, doomed = np.zeros((2, len(posts)), bool)
    deleted[looked_at] = remembered.deleted([posts[at] for at in looked_at.tolist()])
    for at, is_after in _deleted_within(batch, looked_at):
        (deleted if is_after else doomed)[at] = True
    too_large = (sizes > MOST_LABEL_CHARACTERS) & ~deleted

    if not (kept := ~(deleted | too_large)).all():
        lengths, doomed = lengths[kept.take(matches.post)], doomed[kept]
        matches = matcher.match([posts[at] for at in np.flatnonzero(kept).tolist()])
    return Screened(
        matches,
        rows_of(matches, ~doomed.take(matches.post)) if doomed.any() else matches,
        [rows_of(matches, rows) for rows in stretches(lengths, _CHARACTERS_AT_ONCE)],
        int(deleted.sum()),
        [_refusal(posts[at]) for at in np.flatnonzero(too_large).tolist()],
    )


def rows_of(matches: Matches, rows: slice | NDArray[np.bool_]) -> Matches:
    post, term, start, end = matches.post, matches.term, matches.start, matches.end
    if len(post[rows]) == len(post):
        return matches
    return replace(matches, post=post[rows], term=term[rows], start=start[rows], end=end[rows])


def stretches(sizes: Ints, most: int) -> list[slice]:
    """Cuts a sequence so that each stretch is of `most` and one more item at the outside."""
    cuts = np.flatnonzero(np.diff((np.cumsum(sizes) - sizes) // most)) + 1
    return [slice(*each) for each in pairwise([0, *cuts.tolist(), len(sizes)])]


def _deleted_within(batch: Batch, places: Ints) -> list[tuple[int, bool]]:
    """The posts that the batch's own deletions name, and whether each came after its deletion."""
    named: dict[str, list[int]] = {}
    for number, deletion in enumerate(batch.deletions):
        named.setdefault(deletion.id, []).append(number)
    found = []
    for at in places.tolist() if named else ():
        post = batch.posts[at]
        for name in (post.id, f"account:{post.author_id or post.author}"):
            if name in named:
                earlier = (batch.deletions[n] for n in named[name] if batch.deleted_at[n] <= at)
                found.append((at, any(is_deleted_by(post, each) for each in earlier)))
    return found


def _refusal(post: Post) -> DeadLetterRecord:
    return DeadLetterRecord.of(DeadLetter(0, TOO_MANY_TERMS, post.text.encode()), post.id)
