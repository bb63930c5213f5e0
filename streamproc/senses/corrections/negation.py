"""Reads what a description rules out: whatever follows "not" or "except" is another meaning.

>>> split_negation("the car company, not Harrison Ford or Rob Ford")
('the car company', ['Harrison Ford', 'Rob Ford'])
>>> ruled_out_phrases("ford", "the car maker, but not the actor Harrison Ford, nor the recalls")
['Harrison Ford', 'recalls']
"""

import re
from contextlib import suppress
from itertools import groupby

from streamproc.errors import StreamprocError
from streamproc.text.folding import fold
from streamproc.text.terms import check_phrase

MOST_NEGATED = 20


def _any_of(words: str) -> str:
    """In small letters or in capitals, since "No Doubt" and "Not Dead Yet" are names."""
    return "|".join(form for word in words.split(", ") for form in (word, word.upper()))


_ANYWHERE = _any_of(
    "not, except for, except, excluding, rather than, other than, apart from, nicht, außer, "
    "excepto, sauf, exceto, tranne, behalve, кроме"
)
# These are ordinary words too, or in another language, so they must open a clause.
_OPENING = _any_of("no, never, without, kein, keine, salvo, pas, non, não, niet, geen, не")
_BUT = _any_of("but, and, aber, pero, y, mais, mas, ma, maar, но, а")
_NEGATION = re.compile(
    rf"(?:(?<![\w'’-])(?:(?:{_BUT}) )?(?:{_ANYWHERE})"
    rf"|(?:[,;(—–] ?| - )(?:(?:{_BUT}) )?(?:{_OPENING})"
    r"|(?<=[.;] )(?:Not|Except|Excluding))"
    r":? (?!(?:only|just|for profit|longer|matter)\b)"
    # A full stop after a short word may be that of "Dr." or of an initial.
    r"(?P<scope>.*?)(?:[;)]|(?<=\w{3})\.(?= )|,? but (?!not\b)|\.?$)"
)
_JOINS = _any_of("or, nor, and, but, not, no, oder, noch, und, nicht, o, ni, y, ou, et, nem, или")
_SEPARATOR = re.compile(rf",|(?<!\S)(?:{_JOINS})(?!\S)")
_ARTICLES = re.compile(
    r"^(?:(?:about|the|an?|any|its|their|der|die|das|el|l[aeo]s?|il) )+|^(?:l'|l’)"
)
_QUOTED = re.compile('["“„«].*?["”“»]')


def split_negation(description: str) -> tuple[str, list[str]]:
    """The description without what it rules out, and each meaning that it rules out."""
    # Nothing inside a quotation negates or separates.
    masked = _QUOTED.sub(lambda found: "_" * len(found[0]), description)
    kept, negated, done = [], [], 0
    for found in _NEGATION.finditer(masked):
        kept.append(description[done : found.start()])
        (start, end), done = found.span("scope"), found.end()
        for separator in _SEPARATOR.finditer(masked, start, end):
            negated.append(description[start : separator.start()])
            start = separator.end()
        negated.append(description[start:end])
    if not done:
        return description, []
    clauses = [each.strip(" ,;.(—–-") for each in [*kept, description[done:]]]
    negated = [each.strip(' "“”„«»') for each in negated]
    return ", ".join(filter(None, clauses)), list(filter(None, negated))[:MOST_NEGATED]


def ruled_out_phrases(term: str, description: str) -> list[str]:
    """The phrases that keep a post out of the described sense, as exclusions do.

    Each is a negated meaning as it is written, or just the name in it if that holds the term.
    """
    wanted, negated = split_negation(description)
    phrases = []
    for meaning in negated:
        phrase = _name_in(meaning, term) or _ARTICLES.sub("", meaning)
        # "The car, not a ford" must not rule out every post.
        if not re.search(rf"(?<!\w){re.escape(fold(phrase))}(?!\w)", fold(f"{term}, {wanted}")):
            with suppress(StreamprocError):
                check_phrase(phrase)
                phrases.append(phrase)
    return phrases


def _name_in(text: str, term: str) -> str | None:
    """The run of capitalised words that holds the term and more."""
    for _, run in groupby(text.split(), lambda word: word[0].isupper()):
        name = " ".join(run)
        if name[0].isupper() and fold(term) in fold(name) and fold(term) != fold(name):
            return name
    return None
