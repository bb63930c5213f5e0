"""Says which texts a query finds, by the words that labelling sees.

>>> from streamproc.text.query import parse
>>> texts = ["Apple recalls a battery", "#AppleRecall", "애플이 배터리를 리콜했다"]
>>> Searcher(parse("apple NEAR/0 recall* OR 배터리")).finds(texts, [None] * 3).tolist()
[True, True, True]
"""

from collections.abc import Sequence
from functools import cached_property, reduce
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from streamproc.errors import StreamprocError
from streamproc.text.affixes import only_particles
from streamproc.text.arrays import Bools, Ints, Keys, spread
from streamproc.text.folding import HANGUL
from streamproc.text.query import All, AnyOf, Author, Near, Node, Not, Text, leaves
from streamproc.text.words import Words

MOST_WORDS = 1_000


class Spelling(NamedTuple):
    """The key and the length of each word of a `Text`."""

    keys: Keys
    lengths: Ints


class Spans(NamedTuple):
    """Stretches of a batch's words, each by the places of its first and its last."""

    first: Ints
    last: Ints


def stems(words: Words) -> tuple[Ints, Ints]:
    """Each way to end a word before its Korean particles: the word's place, and that end."""
    kinds = words.characters.kinds
    korean = np.flatnonzero(kinds[words.end - 1] & HANGUL)
    starts, ends = words.start[korean] + 1, words.end[korean]
    places, cuts = np.repeat(korean, ends - starts), spread(starts, ends)
    kept = kinds[cuts] & HANGUL != 0
    kept[kept] = only_particles(words.characters.written, cuts[kept])
    return places[kept], cuts[kept]


class Searcher:
    """`query` is the one given without its bare punctuation, as in "Tom & Jerry".

    Raises StreamprocError for a query with too many words, or a part that has none.
    """

    def __init__(self, query: Node) -> None:
        texts = list({each.text for each in leaves(query) if isinstance(each, Text)})
        words = Words(texts)
        if len(words.key) > MOST_WORDS:
            raise StreamprocError(f"Cannot search: it has more than {MOST_WORDS:,} words.")
        self.spellings = {
            text: Spelling(words.key[first:after], (words.end - words.start)[first:after])
            for text, (first, after) in zip(texts, pairwise(words.first.tolist()), strict=True)
        }
        self.query = self._without_punctuation(query)

    def finds(self, texts: Sequence[str], authors: Sequence[str | None]) -> Bools:
        return _Batch(self.spellings, texts, authors).holds(self.query)

    def marks(self, texts: Sequence[str]) -> list[list[tuple[int, int]]]:
        """Where the wanted words stand in each text once it is cleaned, in no order."""
        batch, found = _Batch(self.spellings, texts, ()), [list[tuple[int, int]]() for _ in texts]
        words = batch.words
        for leaf in {each for each in leaves(self.query, negated=False) if isinstance(each, Text)}:
            first, last = batch.spans(leaf)
            origin = words.characters.post_starts[words.post[first]]
            columns = words.post[first], words.start[first] - origin, words.end[last] - origin
            for post, start, end in zip(*(each.tolist() for each in columns), strict=True):
                found[post].append((start, end))
        return found

    def _without_punctuation(self, node: Node) -> Node:
        if isinstance(node, Text) and self._has_no_word(node):
            raise StreamprocError(
                f"Cannot search: {node.text[:40]!r} has no word or emoji to look for, "
                "and links are not searched."
            )
        if isinstance(node, Text | Author):
            return node
        if isinstance(node, Not):
            return Not(self._without_punctuation(node.part))
        parts: Sequence[Node] = node.parts
        if isinstance(node, All):
            parts = [each for each in parts if not self._is_punctuation(each)] or parts
        return replace(node, parts=tuple(map(self._without_punctuation, parts)))

    def _has_no_word(self, text: Text) -> bool:
        return not len(self.spellings[text.text].keys)

    def _is_punctuation(self, node: Node) -> bool:
        """A link has no words either, but to pass over it would find far too much."""
        return (
            isinstance(node, Text)
            and self._has_no_word(node)
            and not any(map(str.isalnum, node.text))
        )


class _Batch:
    def __init__(
        self, spellings: dict[str, Spelling], texts: Sequence[str], authors: Sequence[str | None]
    ) -> None:
        self._spellings, self._authors, self._count = spellings, authors, len(texts)
        self.words = Words(texts)

    def holds(self, node: Node) -> Bools:
        if isinstance(node, Author):
            name = node.name.casefold()
            return np.array([(x or "").removeprefix("@").casefold() == name for x in self._authors])
        if isinstance(node, Not):
            return ~self.holds(node.part)
        if isinstance(node, All | AnyOf):
            join = np.logical_and if isinstance(node, All) else np.logical_or
            return np.asarray(reduce(join, map(self.holds, node.parts)))
        return np.bincount(self.words.post[self.spans(node).first], minlength=self._count) > 0

    def spans(self, node: Node) -> Spans:
        if isinstance(node, Text):
            return self._phrase(self._spellings[node.text], node.is_prefix)
        assert isinstance(node, AnyOf | Near)
        found = list(map(self.spans, node.parts))
        if isinstance(node, Near):
            found = [
                self._followed(one, other, node.distance) for one, other in (found, found[::-1])
            ]
        return Spans(*np.unique(np.concatenate(found, axis=1), axis=1))

    def _phrase(self, spelling: Spelling, is_prefix: bool) -> Spans:
        words, length = self.words, len(spelling.keys)
        first = np.arange(len(words.key) - length + 1)
        for step, (key, letters) in enumerate(zip(*spelling, strict=True)):
            at = first + step
            if is_prefix and step == length - 1:
                ends = np.minimum(words.start[at] + letters, words.end[at])
                first = first[words.characters.span_keys.of(words.start[at], ends) == key]
            else:
                places, keys = self._stems
                first = first[(words.key[at] == key) | np.isin(at, places[keys == key])]
        first = first[words.post[first] == words.post[first + length - 1]]
        return Spans(first, first + length - 1)

    def _followed(self, earlier: Spans, later: Spans, distance: int) -> Spans:
        """From each earlier span to the end of each later one that starts near enough after it."""
        post_ends = self.words.first[self.words.post[earlier.last] + 1]
        limits = np.minimum(earlier.last + distance + 2, post_ends)
        low, high = (np.searchsorted(later.first, each) for each in (earlier.last + 1, limits))
        return Spans(np.repeat(earlier.first, high - low), later.last[spread(low, high)])

    @cached_property
    def _stems(self) -> tuple[Ints, Keys]:
        places, ends = stems(self.words)
        return places, self.words.characters.span_keys.of(self.words.start[places], ends)
