"""The ways in which posts write a term, and which spellings are one term."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, product

import regex

from streamproc.text.folding import clean, fold, fold_characters, text_of

_GAPS = (" ", "  ", "-", "_")
_MOST_MIXED_GAPS = 4  # "Mercedes-Benz S-Class" mixes them. Each one more doubles the forms.
_BETWEEN_WORDS = re.compile(r"\s+|(?<=[^\W_])[-‐‑–－](?=[^\W_])")
_INNER_GAP = re.compile(r"(?<=[^\W_])[ !-/:-@_]+(?=[^\W_])")
_ACCENT = re.compile("[\u0300-\u036f]")
# Where Unicode's decomposition misleads: strokes, letters of their own, and Romanian's two commas.
_ACCENTS = {
    **dict.fromkeys("øØłŁđĐ", "\u0335"),
    **dict.fromkeys("İйЙ", ""),
    **dict.fromkeys("șȘțȚ", "\u0327"),
}


@lru_cache(8192)
def term_key(term: str) -> str:
    """Equal for spellings that match the same posts.

    >>> term_key("Coca-Cola") == term_key("coca cola"), term_key("vård") == term_key("värd")
    (True, False)
    """
    written = _spaced(term)
    letters = zip(text_of(fold_characters(written)[0]), map(_accents, written), strict=True)
    return unicodedata.normalize("NFC", "".join(chain(*letters)))


def find_term(spelling: str, terms: Iterable[str]) -> str | None:
    """The one of `terms` that this spelling stands for, if any.

    That is the one with its key, or else the only one that differs by a missing accent.

    >>> find_term("Nestle", ["nestlé"]), find_term("vard", ["vård", "värd"])
    ('nestlé', None)
    """
    alike = [term for term in terms if _plain_key(term) == _plain_key(spelling)]
    if spelling in alike:
        return spelling
    same = [term for term in alike if term_key(term) == term_key(spelling)]
    close = [term for term in alike if accents_agree(_spaced(term), _spaced(spelling))]
    return same[0] if same else close[0] if len(close) == 1 else None


def distinct_terms(terms: Iterable[str]) -> list[str]:
    """The terms without those that stand for an earlier one."""
    kept: list[str] = []
    alike: dict[str, list[str]] = {}
    for term in terms:
        earlier = alike.setdefault(_plain_key(term), [])
        if find_term(term, earlier) is None:
            earlier.append(term)
            kept.append(term)
    return kept


def forms(phrase: str) -> Iterator[tuple[str, bool]]:
    """Each way to write the phrase, and whether it counts only inside a hashtag or handle."""
    written = clean(phrase).strip()
    words = _words(written)
    spaced = {*(gap.join(words) for gap in _GAPS)}
    if len(words) - 1 <= _MOST_MIXED_GAPS:
        for gaps in product(" -", repeat=len(words) - 1):
            spaced.add("".join(chain(*zip(words, [*gaps, ""], strict=True))))
    spaced.add(" ".join(written.split()))
    spaced |= {_BETWEEN_WORDS.sub(lambda gap: gap[0].replace("-", "–"), form) for form in spaced}
    if written.startswith("ال"):
        # In Arabic, "for" takes the place of the first letter of "the".
        spaced |= {"ل" + form[1:] for form in spaced}
    joined = {_INNER_GAP.sub(gap, " ".join(words)) for gap in ("", "_")} - spaced
    yield from ((form, False) for form in sorted(spaced))
    yield from ((form, True) for form in sorted(joined))


def has_accents(text: str) -> bool:
    return not text.isascii() and any(map(_accents, text))


@lru_cache(4096)
def accents_agree(one: str, other: str) -> bool:
    """Whether two spellings that fold alike differ at most by accents that one of them lacks."""
    pairs = zip(map(_accents, one), map(_accents, other), strict=False)
    return all(set(first) <= set(second) or set(second) <= set(first) for first, second in pairs)


def has_emoji(text: str) -> bool:
    return bool(regex.search(r"[\p{Extended_Pictographic}\p{Regional_Indicator}\u20e3]", text))


@lru_cache(8192)
def _plain_key(term: str) -> str:
    return fold(_spaced(term))


def _spaced(term: str) -> str:
    return " ".join(_words(clean(term)))


def _words(text: str) -> list[str]:
    return _BETWEEN_WORDS.split(text.strip())


def _accents(letter: str) -> str:
    if letter in _ACCENTS:
        return _ACCENTS[letter]
    return "".join(_ACCENT.findall(unicodedata.normalize("NFD", letter)))
