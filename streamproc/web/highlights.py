"""Finds where in each post the words that decided its label stand."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate

import regex

from streamproc.senses.labelling.labeller import Label
from streamproc.text.folding import clean
from streamproc.text.terms import PhraseFinder
from streamproc.text.words import Characters

Marks = list[tuple[int, int]]
# The smallest pieces that cleaning changes as a whole: an HTML entity, or a letter and its accents.
_PIECE = regex.compile(r"&(?:amp;){0,3}#?\w{1,32};|\X")


def marks(labels: Sequence[Label]) -> list[Marks]:
    """For each label, its evidence as starts and ends in code points, in order and apart."""
    phrases = list({phrase for label in labels for phrase in label.evidence})
    characters = Characters([label.text for label in labels])
    hits, origins = PhraseFinder(phrases).find(characters), characters.post_starts
    columns = (hits.post, hits.start - origins[hits.post], hits.end - origins[hits.post])
    found: list[Marks] = [[] for _ in labels]
    for phrase, post, start, end in zip(hits.phrase, *(c.tolist() for c in columns), strict=True):
        if phrases[phrase] in labels[post].evidence:
            found[post].append((start, end))
    return [_apart(_as_given(own, each.text)) for own, each in zip(found, labels, strict=True)]


def _as_given(spans: Marks, text: str) -> Marks:
    """Phrases are found in the cleaned text, where `&amp;` is shorter and `ß` is longer."""
    if not spans or clean(text) == text:
        return spans
    pieces = _PIECE.findall(text)
    given = [0, *accumulate(map(len, pieces))]
    cleaned = [0, *accumulate(len(clean(piece)) for piece in pieces)]
    return [
        (given[bisect_right(cleaned, start) - 1], given[bisect_left(cleaned, end, hi=len(pieces))])
        for start, end in spans
    ]


def _apart(spans: Marks) -> Marks:
    kept: Marks = []
    for start, end in sorted(spans):
        if kept and start < kept[-1][1]:
            kept[-1] = kept[-1][0], max(end, kept[-1][1])
        else:
            kept.append((start, end))
    return kept
