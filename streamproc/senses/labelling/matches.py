"""Which posts of a batch hold which terms."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from streamproc.posts.record import Attachment, Post
from streamproc.senses.model import Model
from streamproc.text.arrays import Bools, Ints, firsts
from streamproc.text.folding import clean
from streamproc.text.terms import Hits, PhraseFinder
from streamproc.text.words import Folded, Words


@dataclass(frozen=True)
class Matches:
    """One row for each post and term in it, in the order of the posts.

    `term` is a place in `terms`. `start` and `end` are where the term first stands, as offsets
    in `words.characters`. The words of a post with no term may be missing. `misses` are
    the places where a term is only part of a longer word, with the term as their `phrase`.
    """

    posts: Sequence[Post]
    terms: Sequence[str]
    words: Words
    post: Ints
    term: Ints
    start: Ints
    end: Ints
    misses: Hits | None = None

    def __len__(self) -> int:
        return len(self.post)

    @cached_property
    def row_posts(self) -> list[Post]:
        posts = self.posts
        return [posts[at] for at in self.post.tolist()]

    @cached_property
    def beside(self) -> tuple[Ints, Ints]:
        """The places of the words before and after each match, which may be another post's."""
        left = np.searchsorted(self.words.end, self.start, "right") - 1
        return left, np.searchsorted(self.words.start, self.end)

    def only(self, rows: slice | Ints | Bools) -> "Matches":
        post, term, start, end = self.post, self.term, self.start, self.end
        return replace(self, post=post[rows], term=term[rows], start=start[rows], end=end[rows])

    def part(self, row: int) -> Attachment | None:
        """The attachment in which the term first stands. None is the post's own text."""
        post, start = self.row_posts[row], self.words.characters.post_starts[self.post[row]]
        attached = {kind: clean(text) for kind, text in (post.attached or {}).items()}
        return Post("", clean(post.text), attached=attached).part_at(self.start[row] - start)

    def unmatched(self) -> int:
        """How many posts hold no term."""
        return len(self.posts) - int(firsts(self.post).sum())

    def by_term(self) -> dict[str, list[int]]:
        """The places in `posts` of each term that has any."""
        order = np.argsort(self.term, kind="stable")
        terms, posts = self.term[order], self.post[order].tolist()
        bounds = [*np.flatnonzero(firsts(terms)).tolist(), len(posts)]
        return {self.terms[terms[start]]: posts[start:end] for start, end in pairwise(bounds)}


def spellings(model: Model) -> list[str]:
    """The term and all its aliases."""
    certain = [alias for sense in model.corrections.senses for alias in sense.aliases]
    return [model.term, *model.corrections.aliases, *certain]


class TermMatcher:
    """Finds these models' terms, under any of their spellings."""

    def __init__(self, models: Sequence[Model]) -> None:
        self.terms = [model.term for model in models]
        owned = [(at, each) for at, model in enumerate(models) for each in spellings(model)]
        self._term = np.array([at for at, _ in owned], np.int64)
        self._finder = PhraseFinder([spelling for _, spelling in owned])

    def match(self, posts: Sequence[Post]) -> Matches:
        folded = Folded([post.whole_text if post.attached else post.text for post in posts])
        scanned = self._finder.scan(folded)
        scanned_posts = folded.post_at(scanned[1])
        may_match = np.bincount(scanned_posts, minlength=len(posts)) > 0
        if 2 * may_match.sum() < len(posts):
            # As in a firehose: leaving the other texts out costs less than finding their words.
            before, folded = folded.post_starts, folded.only(may_match)
            scanned[1:] -= (before - folded.post_starts).take(scanned_posts)
        words = Words(folded)
        hits, misses = self._finder.confirm(words.characters, scanned)
        term = self._term[hits.phrase]
        _, first = np.unique(hits.post * len(self.terms) + term, return_index=True)
        return Matches(
            posts,
            self.terms,
            words,
            hits.post[first],
            term[first],
            hits.start[first],
            hits.end[first],
            replace(misses, phrase=self._term[misses.phrase]),
        )
