"""Finds terms, and any other phrases, in a batch of posts."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from ahocorasick_rs import BytesAhoCorasick, Implementation

from streamproc.errors import StreamprocError
from streamproc.text.arrays import Bools, Ints
from streamproc.text.folding import (
    DIGIT,
    EMOJI,
    HANGUL,
    LETTER,
    LOWER,
    UNSPACED,
    UPPER,
    WORDLIKE,
    codes_of,
    fold,
    fold_characters,
)
from streamproc.text.keys import keys_of
from streamproc.text.spellings import distinct_terms, find_term, term_key
from streamproc.text.words import Characters, Folded

__all__ = ["PhraseFinder", "check_phrase", "check_terms", "distinct_terms", "find_term", "term_key"]

LONGEST_PHRASE = 200
MOST_TERMS = 4_000
_INNER_GAP = re.compile(r"(?<=[^\W_])[ !-/:-@_]+(?=[^\W_])")


@dataclass(frozen=True, slots=True)
class Hits:
    """Each place where a phrase stands: which phrase, in which post, and its offsets."""

    phrase: Ints
    post: Ints
    start: Ints
    end: Ints


def check_phrase(phrase: str) -> None:
    """Refuses a term or phrase that could never be found."""
    if len(phrase) > LONGEST_PHRASE:
        raise StreamprocError(f"{phrase[:30]!r}... is longer than {LONGEST_PHRASE} characters")
    if not (fold_characters(fold(phrase))[1] & (WORDLIKE | EMOJI)).any():
        raise StreamprocError(f"{phrase!r} has no letter, digit or emoji to look for")


def check_terms(terms: Collection[str]) -> None:
    if len(terms) > MOST_TERMS:
        raise StreamprocError(f"{len(terms):,} terms are too many: the limit is {MOST_TERMS:,}.")
    for term in terms:
        check_phrase(term)


class PhraseFinder:
    """Finds phrases as whole words, or as parts of a hashtag or handle, and never in a link."""

    def __init__(self, phrases: Sequence[str]) -> None:
        forms = [(at, *form) for at, phrase in enumerate(phrases) for form in _forms(phrase)]
        self._phrase = np.array([at for at, _, _ in forms], np.int64)
        self._only_in_tags = np.array([only for _, _, only in forms], bool)
        self._key = keys_of([form for _, form, _ in forms])
        # The automaton sees only each character's low byte, which keeps offsets; keys confirm.
        patterns = [codes_of(form).astype(np.uint8).tobytes() for _, form, _ in forms]
        self._automaton = BytesAhoCorasick(patterns, implementation=Implementation.DFA)

    def find(self, characters: Characters) -> Hits:
        return self.confirm(characters, self.scan(characters))

    def scan(self, folded: Folded) -> Ints:
        """Three rows, of forms, starts and ends: every hit, and more that `confirm` will drop."""
        low_bytes = folded.codes.astype(np.uint8).tobytes()
        found = self._automaton.find_matches_as_indexes(low_bytes, overlapping=True)
        flat = np.fromiter(chain.from_iterable(found), np.int64, 3 * len(found))
        return flat.reshape(-1, 3).T

    def confirm(self, characters: Characters, scanned: Ints) -> Hits:
        form, start, end = scanned
        kinds, breaks = characters.kinds, characters.dictionary_breaks
        # A dictionary can split a name wrongly, so one sound edge is enough.
        loose_start = (kinds[start] & UNSPACED != 0) & breaks[end]
        loose_end = (kinds[end - 1] & UNSPACED != 0) & breaks[start]
        takes_particle = kinds[end] & HANGUL != 0
        kept = (
            (characters.span_keys.of(start, end) == self._key[form])
            & (~self._only_in_tags[form] | (characters.tag[start] != 0))
            & (_is_edge(characters, start, start) | loose_start)
            & (_is_edge(characters, end, end - 1) | loose_end | takes_particle)
        )
        start = start[kept]
        return Hits(self._phrase[form[kept]], characters.post_at(start), start, end[kept])


def _forms(phrase: str) -> Iterator[tuple[str, bool]]:
    """Each way to write the phrase, and whether it counts only inside a hashtag or handle."""
    words = fold(phrase).split()
    spaced = {gap.join(words) for gap in (" ", "  ", "-", "_")}
    joined = {_INNER_GAP.sub(gap, " ".join(words)) for gap in ("", "_")} - spaced
    yield from ((form, False) for form in sorted(spaced))
    yield from ((form, True) for form in sorted(joined))


def _is_edge(characters: Characters, at: Ints, inner: Ints) -> Bools:
    """Whether a phrase may start or end just before `at`. `inner` is its own character there."""
    earlier, before, here, after = (characters.kinds[at + step] for step in (-2, -1, 0, 1))
    apart = (before & WORDLIKE == 0) | (here & WORDLIKE == 0) | characters.dictionary_breaks[at]
    in_tag = characters.tag[at] != 0
    # "fox5" holds "fox", but only a tag such as "#u2tour" holds "u2".
    by_digit = ((before ^ here) & DIGIT != 0) & (in_tag | (characters.kinds[inner] & LETTER != 0))
    by_case = np.where(
        here & UPPER != 0,
        (before & UPPER == 0) | (after & LOWER != 0),
        (here & LOWER != 0) & (before & earlier & UPPER != 0),
    )
    edges: Bools = apart | by_digit | (in_tag & by_case & (before & LETTER != 0))
    return edges
