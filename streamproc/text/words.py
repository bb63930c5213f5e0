"""Splits a whole batch of posts into words at once.

>>> Words(["Crème &amp; #AppleWatch's 🍎 https://example.com/pie"]).by_post()
[['creme', 'apple', 'watch', 's', '🍎']]
"""

from collections.abc import Sequence
from copy import copy
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from streamproc.text.arrays import Bools, Codes, Ints, Keys, firsts, next_marked, spread
from streamproc.text.folding import (
    DIGIT,
    EMOJI,
    FLAG_A,
    FLAG_Z,
    LETTER,
    LOWER,
    UNSPACED,
    UPPER,
    URL_SAFE,
    WORDLIKE,
    clean_all,
    codes_of,
    fold_codes,
    text_of,
)
from streamproc.text.keys import SpanKeys
from streamproc.text.links import MARGIN, find_links


class Folded:
    """A batch's texts as one string, and its folded characters. Offsets count in `written`."""

    def __init__(self, texts: Sequence[str]) -> None:
        texts = clean_all(texts)
        lengths = np.fromiter(map(len, texts), np.int64, len(texts))
        self.post_starts: Ints = np.concatenate([[0], np.cumsum(lengths + 1)]) + MARGIN
        self.written = "\0".join([" " * (MARGIN - 1), *texts, " " * MARGIN])
        self.written_codes = codes_of(self.written)
        self.codes, self.kinds = fold_codes(self.written_codes)

    def only(self, kept: Bools) -> "Folded":
        """The same posts, of which those that are not `kept` take up no room."""
        starts, ends = self.post_starts[:-1], self.post_starts[1:]
        end = len(self.codes)
        offsets = spread(np.r_[0, starts[kept], end - MARGIN], np.r_[MARGIN, ends[kept], end])
        part = copy(self)
        part.post_starts = np.append(0, np.cumsum((ends - starts) * kept)) + MARGIN
        part.written_codes = self.written_codes.take(offsets)
        part.written = text_of(part.written_codes)
        part.codes, part.kinds = self.codes.take(offsets), self.kinds.take(offsets)
        return part

    def post_at(self, offsets: Ints) -> Ints:
        return np.searchsorted(self.post_starts, offsets, "right") - 1


class Characters(Folded):
    """Adds what the word and term rules ask of each character. It takes over a `Folded`'s arrays.

    Links are blanked in `codes` and `kinds`. `tag` holds the `#` or `@` of the hashtag or handle
    that a character is in, else 0. A tag runs from its sign to its end.
    """

    def __init__(self, texts: Sequence[str] | Folded) -> None:
        folded = texts if isinstance(texts, Folded) else Folded(texts)
        self.written, self.post_starts = folded.written, folded.post_starts
        self.written_codes, self.codes = folded.written_codes, folded.codes
        self.kinds = folded.kinds

        marks = np.flatnonzero(self.kinds == URL_SAFE)  # and no other kind: ASCII punctuation
        self.link_starts, self.link_ends = find_links(self.codes, self.kinds, marks)
        in_links = spread(self.link_starts, self.link_ends)
        self.codes[in_links], self.kinds[in_links] = 0, 0

        self.tag_signs, self.tag_ends = self._find_tags(marks)
        self.in_tags = spread(self.tag_signs + 1, self.tag_ends)
        self.tag = np.zeros(len(self.codes), np.uint8)
        lengths = self.tag_ends - self.tag_signs - 1
        self.tag[self.in_tags] = np.repeat(self.codes[self.tag_signs].astype(np.uint8), lengths)
        self.span_keys = SpanKeys(self.codes)

    @cached_property
    def dictionary_breaks(self) -> Bools:
        """Where words meet in scripts that are written without spaces."""
        breaks = np.zeros(len(self.codes), bool)
        starts, ends = _runs(self.kinds & UNSPACED != 0)
        if len(starts):
            from icu4py.breakers import WordBreaker

            for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
                # By lengths, since ICU's own offsets count a rare character as two.
                words = WordBreaker(self.written[start:end], "und")
                breaks[[*accumulate(map(len, words), initial=start)]] = True
        return breaks

    def inside_flags(self, emoji: Ints) -> Ints:
        """Of the offsets of all the emoji, those that are the second letter of a flag."""
        codes = self.codes.take(emoji)
        letters = emoji[(codes >= FLAG_A) & (codes <= FLAG_Z)]
        opens_row = firsts(letters - np.arange(len(letters)))
        return letters.compress((letters - np.maximum.accumulate(letters * opens_row)) % 2)

    def _find_tags(self, marks: Ints) -> tuple[Ints, Ints]:
        codes = self.codes.take(marks)
        signs = marks.compress((codes == ord("#")) | (codes == ord("@")))
        signs = signs[self.kinds[signs - 1] & (UPPER | LOWER | DIGIT) == 0]
        outside = self.kinds & WORDLIKE == 0
        outside[marks.compress(codes == ord("_"))] = False
        return signs, next_marked(outside, signs + 1)


class Words:
    """The words of a batch in order, as arrays: where each is, its post, and its key.

    A word is a run of letters and digits, or one emoji or flag. Hashtags and handles fall into
    their parts, and an apostrophe ends a word, which takes possessives off in any language.
    """

    def __init__(self, texts: Sequence[str] | Folded) -> None:
        self.characters = characters = Characters(texts)
        inside = characters.kinds & (WORDLIKE | EMOJI) != 0
        cuts = characters.dictionary_breaks.copy()
        emoji = np.flatnonzero(characters.kinds == EMOJI)
        cuts[emoji] = cuts[emoji + 1] = cuts[_parts_of_tags(characters)] = True
        cuts[characters.inside_flags(emoji)] = False
        cuts[1:] |= inside[1:] != inside[:-1]

        edges = np.flatnonzero(cuts)
        opening = np.flatnonzero(inside.take(edges))
        self.start: Ints = edges.take(opening)
        self.end: Ints = edges.take(opening + 1)
        self.key: Keys = characters.span_keys.of(self.start, self.end)
        # A post's words are those from its entry here up to the next post's.
        self.first: Ints = np.searchsorted(self.start, characters.post_starts)

    @cached_property
    def post(self) -> Ints:
        return np.repeat(np.arange(len(self.first) - 1), np.diff(self.first))

    def folded(self, places: Ints) -> list[str]:
        """These words without case or accents."""
        return text_of(self._joined(self.characters.codes, places)[0]).split(" ")[:-1]

    def lower(self, places: Ints) -> list[str]:
        """These words as their authors typed them, in lower case."""
        codes, ends = self._joined(self.characters.written_codes, places)
        # `str.lower` is slow on all of a text that has any character past ASCII.
        codes += (codes - ord("A") < 26) * np.uint32(ord("a") - ord("A"))
        words = text_of(codes).split(" ")[:-1]
        for at in set(np.searchsorted(ends, np.flatnonzero(codes > 127)).tolist()):
            words[at] = words[at].lower()
        return words

    def by_post(self) -> list[list[str]]:
        words = self.folded(np.arange(len(self.start)))
        return [words[first:after] for first, after in pairwise(self.first.tolist())]

    def _joined(self, codes: Codes, places: Ints) -> tuple[Codes, Ints]:
        """The words with a space after each, and the places of those spaces."""
        starts, ends = self.start.take(places), self.end.take(places) + 1
        joined, spaces = codes.take(spread(starts, ends)), np.cumsum(ends - starts) - 1
        joined[spaces] = ord(" ")
        return joined, spaces


def _runs(marked: Bools) -> tuple[Ints, Ints]:
    edges = np.flatnonzero(marked[1:] != marked[:-1]) + 1
    return edges[::2], edges[1::2]


def _parts_of_tags(characters: Characters) -> Ints:
    """Where a new part starts in `#AppleWatch`, `#BBCNews` or `#apple2026`, but not `#iPhone`."""
    kinds, at = characters.kinds, characters.in_tags
    earlier, before, here, after = (kinds.take(at + step) for step in (-2, -1, 0, 1))
    capital = (here & UPPER != 0) & (earlier & LETTER != 0)
    after_small = capital & (before & LOWER != 0)
    after_acronym = capital & (before & UPPER != 0) & (after & LOWER != 0)
    return at.compress(after_small | after_acronym | ((before ^ here) & DIGIT != 0))
