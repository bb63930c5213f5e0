"""Finds the spans of a batch's posts that could be names."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamproc.entities.kb.knowledge_base import NONE, KnowledgeBase
from streamproc.entities.kb.vocabulary import UNLISTED
from streamproc.entities.phrases import LONGEST_ALIAS, Phrases
from streamproc.text.arrays import Bools, Floats, Ints
from streamproc.text.folding import LETTER
from streamproc.text.keys import keys_of

HASHTAG, HANDLE = ord("#"), ord("@")
FUNCTION_WORD = 5.6  # the Zipf value from which a word is taken for one
_SIGNED_WORD = 3  # Zipf value. "C++" is not as common as "c".
_LONGEST_UNKNOWN = 3  # words
_WIDEST_GAP = 4  # characters between two words of an alias


@dataclass(frozen=True)
class Spans:
    """Phrases in the order of their first and then last word. `alias` may be NONE."""

    first: Ints
    after: Ints
    alias: Ints
    post: Ints

    def __len__(self) -> int:
        return len(self.first)

    def __getitem__(self, which: Ints | Bools | slice) -> "Spans":
        return Spans(self.first[which], self.after[which], self.alias[which], self.post[which])


class Found(NamedTuple):
    """Mentions in order and apart. An entity may be NONE."""

    spans: Spans
    entities: Ints
    confidences: NDArray[np.float64]


class Lookup:
    """A batch's words with what the knowledge base says of each, and the spans among them."""

    def __init__(self, kb: KnowledgeBase, texts: Sequence[str]) -> None:
        self.kb, self.posts = kb, len(texts)
        self.phrases = phrases = Phrases(texts)
        self.words = words = phrases.words
        self._rows = kb.words_with(words.key)
        self.is_number: Bools = phrases.kinds[words.start] & LETTER == 0

        # A word that is far more common in another language is probably that language's word.
        at_home, abroad = self.trait("zipf", 0), self.trait("top_zipf_abroad", 0) - 1
        self.zipf: Floats = np.maximum(np.maximum(at_home, abroad), np.float32(UNLISTED))
        self.zipf[phrases.signs > 0] = _SIGNED_WORD
        self.is_native: Bools = at_home >= np.maximum(abroad, 3)

        # What lies between each word and the next.
        self.is_last: Bools = np.diff(words.post, append=-1) != 0
        self.gap: Ints = np.where(self.is_last, 99, np.roll(words.start, -1) - words.end)
        self.mark = np.where(self.gap == 0, ord(" "), phrases.codes[words.end])
        self.spaced: Bools = (self.gap <= 1) & (self.mark == ord(" "))
        self._tag_goes_on = (phrases.tag > 0) & (words.characters.tag[words.end] > 0)
        self._tag_goes_on &= self.gap <= 2

    def trait(self, column: str, otherwise: float) -> Floats:
        """One of the knowledge base's columns on words, for each word of the batch."""
        values = self.kb.word[column][self._rows].astype(np.float32)
        values[self._rows == NONE] = otherwise
        return values

    def aliases(self) -> Spans:
        """Every phrase that is an alias. A hashtag or handle counts only as a whole."""
        first, after = self._phrases(LONGEST_ALIAS)
        goes_on, tag = self._tag_goes_on, self.phrases.tag
        # The handle in "RT @name:" says who wrote the post, not what it is about.
        is_source = (tag == HANDLE) & np.roll(self.words.key == keys_of(["rt"]), 1)
        whole = ~goes_on[first - 1] & ~goes_on[after - 1] & ~is_source[first]
        whole &= count(self.gap > _WIDEST_GAP, first, after - 1) == 0
        first, after = first[whole], after[whole]

        alias = self.kb.aliases_with(self.phrases.key(first, after))
        one_tag = (tag[first] > 0) & (count(~goes_on, first, after) == 1)
        joined = np.flatnonzero(one_tag & (alias == NONE))
        alias[joined] = self.kb.aliases_joined_as(
            self.phrases.joined_key(first[joined], after[joined])
        )
        found = (alias != NONE) & (one_tag | (count(tag == HANDLE, first, after) == 0))
        return self._spans(first[found], after[found], alias[found])

    def aliases_and_unknowns(self) -> Spans:
        """The aliases, and short runs of uncommon words that may be names all the same."""
        known = self.aliases()
        first, after = self._phrases(_LONGEST_UNKNOWN)
        barred = (self.zipf > FUNCTION_WORD) | self.is_number | (self.phrases.tag > 0)
        plain = (count(barred, first, after) == 0) & (count(~self.spaced, first, after - 1) == 0)
        first, after = first[plain], after[plain]
        size = len(self.zipf) + 1
        new = ~np.isin(first * size + after, known.first * size + known.after)
        return self._spans(
            np.concatenate([known.first, first[new]]),
            np.concatenate([known.after, after[new]]),
            np.concatenate([known.alias, np.full(new.sum(), NONE)]),
        )

    def by_post(self, values: Bools) -> NDArray[np.float64]:
        """How many of each post's words are marked."""
        return np.bincount(self.words.post, values, self.posts).astype(np.float64)

    def _phrases(self, longest: int) -> tuple[Ints, Ints]:
        places = np.arange(len(self.zipf))
        room = self.words.first[self.words.post + 1] - places
        first, size = np.nonzero(room[:, None] > np.arange(longest))
        return first, first + size + 1

    def _spans(self, first: Ints, after: Ints, alias: Ints) -> Spans:
        spans = Spans(first, after, alias, self.words.post[first])
        return spans[np.lexsort((after, first))]


def count(values: Bools | Floats, first: Ints, after: Ints) -> NDArray[np.float64]:
    """The sum of the words' values in each phrase."""
    sums = np.concatenate([[0], np.cumsum(values, dtype=np.float64)])
    return np.asarray(sums[after] - sums[first])
