"""Matches a batch's posts, less those that are deleted already or whose labels are too large."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from streamproc.pipeline.transport import DeadLetterRecord
from streamproc.posts.deletions import deleted_in
from streamproc.posts.record import Batch, DeadLetter, Post
from streamproc.senses.labelling.matches import Matches, TermMatcher
from streamproc.store.ledger.remembered import RememberedPosts
from streamproc.text.arrays import Bools, Ints

# Each label repeats its post's text, so a long post with many terms is many times its own size.
MOST_LABEL_CHARACTERS = 16_000_000
TOO_MANY_TERMS = f"its length times its number of terms is over {MOST_LABEL_CHARACTERS:,}"
_CHARACTERS_AT_ONCE = 4_000_000


@dataclass(frozen=True, slots=True)
class Screened:
    """`lasting` leaves out the rows of posts that are deleted later in the batch.

    `parts` are the rows of `matches` in stretches that take little memory to label.
    `is_deleted` answers for places in `matches.posts`, where posts with no term are left unchecked.
    """

    matches: Matches
    lasting: Matches
    parts: list[Matches]
    suppressed: int
    refused: list[DeadLetterRecord]
    is_deleted: Callable[[Ints], Bools]


def screen(
    batch: Batch, matcher: TermMatcher, remembered: RememberedPosts, every_post: bool
) -> Screened:
    """A post with no term goes nowhere, so it is looked at only if `every_post` is set."""
    posts, matches = batch.posts, matcher.match(batch.posts)
    lengths = np.fromiter(
        [len(post.whole_text if post.attached else post.text) for post in matches.row_posts],
        np.int64,
        len(matches),
    )
    sizes = np.bincount(matches.post, lengths, len(posts))
    looked_at = np.arange(len(posts)) if every_post else np.flatnonzero(sizes)

    deleted, doomed = np.zeros((2, len(posts)), bool)
    deleted[looked_at], doomed[looked_at] = _deleted(batch, looked_at, remembered)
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
        lambda places: _deleted(batch, np.flatnonzero(kept).take(places), remembered)[0],
    )


def rows_of(matches: Matches, rows: slice | Bools) -> Matches:
    return matches if len(matches.post[rows]) == len(matches) else matches.only(rows)


def stretches(sizes: Ints, most: int) -> list[slice]:
    """Cuts a sequence so that each stretch is of `most` and one more item at the outside."""
    cuts = np.flatnonzero(np.diff((np.cumsum(sizes) - sizes) // most)) + 1
    return [slice(*each) for each in pairwise([0, *cuts.tolist(), len(sizes)])]


def _deleted(batch: Batch, places: Ints, remembered: RememberedPosts) -> tuple[Bools, Bools]:
    """Which of these posts came after their deletion, and which the batch's deletions cover."""
    listed = places.tolist()
    before, at_all = deleted_in(batch, listed)
    return before | remembered.deleted([batch.posts[at] for at in listed]), at_all


def _refusal(post: Post) -> DeadLetterRecord:
    return DeadLetterRecord.of(DeadLetter(0, TOO_MANY_TERMS, post.text.encode()), post.id)
