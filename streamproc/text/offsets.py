"""Maps places in a cleaned text, where `&amp;` is shorter and `ß` longer, to the text as given."""

from functools import lru_cache

import numpy as np
import regex

from streamproc.text.arrays import Ints
from streamproc.text.folding import ENCLOSED, clean

# The smallest pieces that `clean` treats on their own: an HTML entity, a word in enclosed letters
# with the letters that touch it, or what reads as one letter.
_PIECE = regex.compile(
    rf"&(?:amp;){{0,3}}#?\w{{1,32}};|\p{{L}}?(?:{ENCLOSED}\ufe0f?){{2,}}\p{{L}}?|\X"
)
_clean_piece = lru_cache(4096)(clean)


class CleanedText:
    """Knows which piece of the given text each character of `text` came from."""

    def __init__(self, given: str) -> None:
        pieces = _PIECE.findall(given)
        cleaned = list(map(_clean_piece, pieces))
        sizes, new_sizes = np.array(list(map(len, pieces)), np.int64), list(map(len, cleaned))
        ends = np.cumsum(sizes)
        self._starts: Ints = np.repeat(ends - sizes, new_sizes)
        self._ends: Ints = np.repeat(ends, new_sizes)
        self.text = "".join(cleaned)

    def as_given(self, start: int, end: int) -> tuple[int, int]:
        """The whole pieces that this stretch of `text` came from."""
        last = len(self._ends) - 1
        return int(self._starts[min(start, last)]), int(self._ends[min(end - 1, last)])


def changes_when_cleaned(text: str) -> bool:
    return not (text.isascii() and "&" not in text) and clean(text) != text
