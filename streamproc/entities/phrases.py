"""Runs of words in a batch of texts. Aliases and posts go through the same rule."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from streamproc.text.arrays import Bools, Ints, Keys, spread
from streamproc.text.folding import LETTER, LOWER, UPPER, WORDLIKE
from streamproc.text.keys import SpanKeys
from streamproc.text.offsets import CleanedText, changes_when_cleaned
from streamproc.text.words import Words

LONGEST_ALIAS = 8  # words


class Phrases:
    """A phrase is the words from `first` up to `after`, whatever punctuation lies between."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._origins: dict[int, CleanedText] = {}
        self.words = words = Words([self._cleaned(*numbered) for numbered in enumerate(texts)])
        self.codes, self.kinds = words.characters.codes, words.characters.kinds
        self.tag = words.characters.tag[words.start]
        # A capital anywhere counts, as in "iPhone".
        capitals = np.cumsum(self.kinds & UPPER != 0)
        self.capital: Bools = capitals[words.end - 1] > capitals[words.start - 1]
        self.small: Bools = (self.kinds[words.start] & LOWER != 0) & ~self.capital
        self.signs = self._trailing_signs()
        # Letters in all the words before each.
        self.letters: Ints = np.concatenate([[0], np.cumsum(words.end - words.start)])

    def key(self, first: Ints, after: Ints) -> Keys:
        """The key of the words with a space between each two."""
        return self._spaced.of(self.letters[first] + first, self.letters[after] + after - 1)

    def joined_key(self, first: Ints, after: Ints) -> Keys:
        """The key of the words run together, as in a hashtag."""
        return self._joined.of(self.letters[first], self.letters[after])

    def offsets(self, first: Ints, after: Ints) -> tuple[Ints, Ints]:
        """Where phrases start and end in their texts as those were given."""
        words = self.words
        last, post = after - 1, words.post[first]
        # The last dot of "U.S." is part of the name.
        dotted = (
            (last > first)
            & (words.end[last] - words.start[last] == 1)
            & (self.codes[words.start[last] - 1] == ord("."))
            & (self.codes[words.end[last]] == ord("."))
        )
        base = words.characters.post_starts[post]
        starts, ends = (
            words.start[first] - base,
            words.end[last] + dotted + self.signs[last] - base,
        )
        for at in np.flatnonzero(np.isin(post, list(self._origins))).tolist():
            starts[at], ends[at] = self._origins[post[at]].as_given(starts[at], ends[at])
        return starts, ends

    @cached_property
    def _spaced(self) -> SpanKeys:
        spaced = self.codes[spread(self.words.start, self.words.end + 1)]
        spaced[self.letters[1:] + np.arange(len(self.words.start))] = ord(" ")
        # Signs change the last letter into a code that no character has.
        signed = np.flatnonzero(self.signs)
        signs = self.codes[self.words.end[signed]] * self.signs[signed].astype(np.uint32)
        spaced[self.letters[signed + 1] + signed - 1] += signs << 21
        return SpanKeys(spaced)

    @cached_property
    def _joined(self) -> SpanKeys:
        return SpanKeys(self.codes[spread(self.words.start, self.words.end)])

    def _trailing_signs(self) -> Ints:
        """How many signs belong to each word, as in "C++", "C#" and "Disney+"."""
        ends = self.words.end
        one, two = (np.isin(self.codes[ends + step], (ord("+"), ord("#"))) for step in (0, 1))
        signs = one.astype(np.int64) + (one & two)
        after_letter = self.kinds[ends - 1] & LETTER != 0
        return np.where(after_letter & (self.kinds[ends + signs] & WORDLIKE == 0), signs, 0)

    def _cleaned(self, number: int, text: str) -> str:
        """Clean a text here, where it can be noted which piece each character came from."""
        if not changes_when_cleaned(text):
            return text
        self._origins[number] = cleaned = CleanedText(text)
        # Without semicolons nothing reads as an HTML entity a second time.
        return cleaned.text.replace(";", ",")
