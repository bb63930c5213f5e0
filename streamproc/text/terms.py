"""Finds terms, and any other phrases, in a batch of posts."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from ahocorasick_rs import BytesAhoCorasick, Implementation

from streamproc.errors import StreamprocError
from streamproc.text.affixes import (
    CONTRACTED,
    follows_prefix,
    is_apostrophe,
    is_negated,
    only_particles,
)
from streamproc.text.arrays import Bools, Codes, Ints
from streamproc.text.folding import (
    DIGIT,
    EMOJI,
    FLAG_A,
    FLAG_Z,
    HANGUL,
    LETTER,
    LOWER,
    UNSPACED,
    UPPER,
    WORDLIKE,
    clean,
    codes_of,
    fold,
    fold_characters,
    text_of,
)
from streamproc.text.keys import keys_of
from streamproc.text.links import is_domain
from streamproc.text.spellings import (
    accents_agree,
    distinct_terms,
    find_term,
    forms,
    has_accents,
    has_emoji,
    term_key,
)
from streamproc.text.words import Characters, Folded

__all__ = [
    "Hits", "PhraseFinder", "check_phrase", "check_terms", "distinct_terms", "find_term",
    "term_key",
]  # fmt: skip

LONGEST_PHRASE = 200
MOST_TERMS = 4_000
_Check = Callable[[Characters, Ints, Ints, Ints], Bools]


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
    if "\0" in clean(phrase):
        raise StreamprocError(f"{phrase!r} holds a NUL character, which no name does")
    if not ((fold_characters(fold(phrase))[1] & (WORDLIKE | EMOJI)).any() or has_emoji(phrase)):
        raise StreamprocError(f"{phrase!r} has no letter, digit or emoji to look for")


def check_terms(terms: Collection[str]) -> None:
    if len(terms) > MOST_TERMS:
        raise StreamprocError(f"{len(terms):,} terms are too many: the limit is {MOST_TERMS:,}.")
    for term in terms:
        check_phrase(term)


class PhraseFinder:
    """Finds phrases as whole words, or as parts of a hashtag or handle, and never in a link."""

    def __init__(self, phrases: Sequence[str]) -> None:
        found = [
            (at, form, only_in_tags)
            for at, phrase in enumerate(phrases)
            for form, only_in_tags in forms(phrase)
            if _stays_in_a_post(form)
        ]
        self._written = [form for _, form, _ in found]
        self._phrase = np.array([at for at, _, _ in found], np.int64)
        self._only_in_tags = np.array([only for _, _, only in found], bool)
        self._key = keys_of(self._written)
        folded = [text_of(fold_characters(form)[0]) for form in self._written]
        patterns = [_one_byte_each(codes_of(form)) for form in folded]
        self._automaton = BytesAhoCorasick(patterns, implementation=Implementation.DFA)
        # Checks that few phrases need, each with the forms that it is for.
        checks: list[tuple[_Check, list[bool]]] = [
            (self._has_another_accent, [*map(has_accents, self._written)]),
            (_ends_a_host, [form.startswith(".") for form in folded]),
            (_ends_a_contraction, [form in CONTRACTED for form in folded]),
            (_straddles_flags, [FLAG_A <= ord(form[0]) <= FLAG_Z for form in folded]),
        ]
        self._checks = [(check, np.array(needs)) for check, needs in checks if any(needs)]

    def find(self, characters: Characters) -> Hits:
        return self.confirm(characters, self.scan(characters))[0]

    def scan(self, folded: Folded) -> Ints:
        """Three rows, of forms, starts and ends: every hit, and more that `confirm` will drop."""
        text = _one_byte_each(folded.codes)
        found = self._automaton.find_matches_as_indexes(text, overlapping=True)
        flat = np.fromiter(chain.from_iterable(found), np.int64, 3 * len(found))
        return flat.reshape(-1, 3).T

    def confirm(self, characters: Characters, scanned: Ints) -> tuple[Hits, Hits]:
        """The hits, and the misses: where a phrase only starts a word, or lies within a tag's."""
        form, start, end = scanned
        in_tag, opens = characters.tag[start] != 0, _opens_word(characters, start, end)
        is_spelt = characters.span_keys.of(start, end) == self._key[form]
        is_spelt &= ~self._only_in_tags[form] | in_tag
        is_whole = opens & _closes_word(characters, start, end)
        kept, missed = is_spelt & is_whole, is_spelt & ~is_whole & (opens | in_tag)
        for is_false, needs in self._checks:
            asked = kept & needs[form]
            kept[asked] = ~is_false(characters, form[asked], start[asked], end[asked])

        def hits(rows: Bools) -> Hits:
            own = start[rows]
            return Hits(self._phrase[form[rows]], characters.post_at(own), own, end[rows])

        return hits(kept), hits(missed)

    def _has_another_accent(self, text: Characters, form: Ints, start: Ints, end: Ints) -> Bools:
        hits = zip(form.tolist(), start.tolist(), end.tolist(), strict=True)
        agree = [accents_agree(self._written[at], text.written[a:b]) for at, a, b in hits]
        return ~np.array(agree, bool)


def _one_byte_each(codes: Codes) -> bytes:
    """What the automaton sees, so that its offsets are the text's.

    ASCII stays as it is. All other characters share the upper 128 bytes, so none can be taken for
    what lies between posts. Keys tell them apart afterwards.
    """
    narrow = (codes > 127).view(np.uint8) * np.uint8(128)
    narrow |= codes.astype(np.uint8)
    return narrow.tobytes()


def _stays_in_a_post(form: str) -> bool:
    """Spaces pad a batch's text, and a NUL stands between its posts."""
    return bool(fold(form).strip()) and "\0" not in form


def _opens_word(characters: Characters, start: Ints, end: Ints) -> Bools:
    # A dictionary can split a name wrongly, so one sound edge is enough.
    loose = (characters.kinds[start] & UNSPACED != 0) & characters.dictionary_breaks[end]
    prefixed = follows_prefix(characters.written, characters.codes, start, end)
    opens: Bools = _is_edge(characters, start, start) | loose | prefixed
    return opens


def _closes_word(characters: Characters, start: Ints, end: Ints) -> Bools:
    last, after = characters.kinds[end - 1], characters.kinds[end]
    loose = (last & UNSPACED != 0) & characters.dictionary_breaks[start]
    closes: Bools = _is_edge(characters, end, end - 1) | loose | ((last ^ after) & HANGUL != 0)
    korean = last & after & HANGUL != 0
    closes[korean] = only_particles(characters.written, end[korean])
    return closes & ~is_negated(characters.codes, end)


def _ends_a_host(text: Characters, form: Ints, start: Ints, end: Ints) -> Bools:
    """The ".net" of "example.net"."""
    attached: Bools = text.kinds[start - 1] & WORDLIKE != 0
    return attached & is_domain(text.codes, text.kinds, start)


def _ends_a_contraction(text: Characters, form: Ints, start: Ints, end: Ints) -> Bools:
    attached: Bools = text.kinds[start - 2] & LETTER != 0
    return attached & is_apostrophe(text.codes[start - 1])


def _straddles_flags(text: Characters, form: Ints, start: Ints, end: Ints) -> Bools:
    """A flag is two letters, so Britain's and Russia's side by side spell Brazil's between them."""
    return np.isin(start, text.inside_flags(np.flatnonzero(text.kinds == EMOJI)))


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
