"""Finds where in each post some words stand, such as those that decided its label."""

from collections.abc import Collection, Sequence

from streamproc.text.offsets import CleanedText, changes_when_cleaned
from streamproc.text.terms import PhraseFinder
from streamproc.text.words import Characters

Highlights = list[tuple[int, int]]


def highlights(texts: Sequence[str], wanted: Sequence[Collection[str]]) -> list[Highlights]:
    """For each text, its wanted phrases as starts and ends in code points, in order and apart."""
    phrases = list({phrase for own in wanted for phrase in own})
    characters = Characters(texts)
    hits, origins = PhraseFinder(phrases).find(characters), characters.post_starts
    columns = (hits.post, hits.start - origins[hits.post], hits.end - origins[hits.post])
    found: list[Highlights] = [[] for _ in texts]
    for phrase, post, start, end in zip(hits.phrase, *(c.tolist() for c in columns), strict=True):
        if phrases[phrase] in wanted[post]:
            found[post].append((start, end))
    return list(map(as_highlights, found, texts))


def as_highlights(spans: Highlights, text: str) -> Highlights:
    """From places in the cleaned text, in any order."""
    return _apart(_as_given(spans, text))


def _as_given(spans: Highlights, text: str) -> Highlights:
    if not (spans and changes_when_cleaned(text)):
        return spans
    cleaned = CleanedText(text)
    return [cleaned.as_given(start, end) for start, end in spans]


def _apart(spans: Highlights) -> Highlights:
    kept: Highlights = []
    for start, end in sorted(spans):
        if kept and start < kept[-1][1]:
            kept[-1] = kept[-1][0], max(end, kept[-1][1])
        else:
            kept.append((start, end))
    return kept
