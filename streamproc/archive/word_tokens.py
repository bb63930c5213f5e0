"""Words as the index holds them, and a query as an expression of those tokens.

A token starts with one hex digit for each of the word's first few prefixes, and ends with a hash of
the whole word. So words that start alike have tokens that do, and the index can find a prefix
without holding any text. The rule for words is part of the archive's format.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from streamproc.archive.index import NOTHING, author_token
from streamproc.text.arrays import Ints, Keys
from streamproc.text.query import All, AnyOf, Author, Near, Node, Not, Text, leaves
from streamproc.text.searching import stems
from streamproc.text.words import Words

TEXTS_AT_ONCE = 1_000  # their arrays fit the processor's cache
_PREFIXES, _TOKEN_BYTES = 7, 8
_MIXER = np.uint64(0xD6E8FEB86659FD93)


def word_tokens(texts: Sequence[str]) -> list[str]:
    """Each text's words, with spaces between. A Korean word also comes without its particles."""
    starts = range(0, len(texts), TEXTS_AT_ONCE)
    return [each for at in starts for each in _with_stems(Words(texts[at : at + TEXTS_AT_ONCE]))]


def _with_stems(words: Words) -> list[str]:
    places, ends = stems(words)
    whole = _by_text(_spelt(words, words.start, words.end), words.first)
    if not len(places):
        return whole
    bare = _by_text(_spelt(words, words.start[places], ends), np.searchsorted(places, words.first))
    return list(map(" ".join, zip(whole, bare, strict=True)))


class Expression:
    """`possible` finds every post that the query does, and `certain` finds no other.

    They differ only for a phrase, NEAR or a prefix, and then the posts between them must be read.
    Both are made of our own tokens alone, so nothing that a user types is ever the index's syntax.
    `everything` is a token that all of the posts in question have.
    """

    def __init__(self, query: Node, everything: str) -> None:
        texts = [each.text for each in leaves(query) if isinstance(each, Text)]
        words = Words(texts)
        tokens = _by_text(_spelt(words, words.start, words.end), words.first)
        self._tokens = dict(zip(texts, map(str.split, tokens), strict=True))
        last = words.first[1:] - 1
        self._last_lengths = dict(zip(texts, (words.end - words.start)[last].tolist(), strict=True))
        self._everything = everything
        self.possible = f"({self._of(query, is_certain=False)})"
        self.certain = f"({self._of(query, is_certain=True)})"

    def _of(self, node: Node, is_certain: bool) -> str:
        """Few brackets, since the parser of FTS5 has a small stack. NOT binds most, OR least."""
        if isinstance(node, Author):
            return author_token(node.name)
        if isinstance(node, Not):
            return f"{self._everything} NOT ({self._of(node.part, not is_certain)})"
        if isinstance(node, AnyOf):
            return " OR ".join(self._of(part, is_certain) for part in node.parts)
        if isinstance(node, All):
            return self._all(node.parts, is_certain)
        if isinstance(node, Text) and not node.is_prefix and len(self._tokens[node.text]) == 1:
            return self._tokens[node.text][0]
        # The index knows no order of words, and a prefix's few digits can be another's too.
        return NOTHING if is_certain else self._candidates(node)

    def _candidates(self, node: Text | Near) -> str:
        if isinstance(node, Near):
            return self._all(node.parts, is_certain=False)
        *tokens, last = self._tokens[node.text]
        if node.is_prefix:
            last = last[: 1 + min(self._last_lengths[node.text], _PREFIXES)] + "*"
        return " AND ".join([*tokens, last])

    def _all(self, parts: Sequence[Node], is_certain: bool) -> str:
        written = ((part, self._of(part, is_certain)) for part in parts)
        return " AND ".join(f"({x})" if isinstance(part, AnyOf) else x for part, x in written)


def _spelt(words: Words, starts: Ints, ends: Ints) -> str:
    """The tokens of these spans, with a space between each two."""

    def hashed(up_to: Ints, bits: int) -> Keys:
        keys = words.characters.span_keys.of(starts, up_to)
        return (keys ^ keys >> np.uint64(32)) * _MIXER >> np.uint64(64 - bits)

    tokens = hashed(starts + 1, 8)  # the first character gets two digits
    for length in range(2, _PREFIXES + 1):
        tokens = tokens << np.uint64(4) | hashed(np.minimum(starts + length, ends), 4)
    tokens = tokens << np.uint64(32) | hashed(ends, 32)
    return tokens.astype(">u8").tobytes().hex(" ", _TOKEN_BYTES)


def _by_text(spelt: str, firsts: Ints) -> list[str]:
    bounds = (firsts * (2 * _TOKEN_BYTES + 1)).tolist()
    return [spelt[start:end] for start, end in pairwise(bounds)]
