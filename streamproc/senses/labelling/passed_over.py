"""Words that hold a term and yet get no label, such as `Fords`, `#fordfiesta` and `@fordservice`.

Users are shown the commonest, to add as spellings. A word is kept together with one post that
held it, and goes when that post is deleted, so no word outlasts all its posts.
"""

import math
import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from streamproc.posts.record import Deletion, Post
from streamproc.senses.labelling.allowance import Allowance
from streamproc.senses.labelling.matches import Matches, TermMatcher
from streamproc.senses.model import Model
from streamproc.text.arrays import Ints, firsts, grouped
from streamproc.text.lookup import find
from streamproc.text.terms import Hits
from streamproc.text.words import Words

# When a term has twice this many words, only so many of the commonest stay.
MOST_WORDS = 100
# A stream looks at so many words at first or after a lull, and at so many more each second.
MOST_SIGHTED, SIGHTED_A_SECOND = 2_000, 50
_SHOWN, _LONGEST_WORD = 10, 50


class Sighting(NamedTuple):
    """So many `posts` of a batch held this word and not its term. `post` is the place of one."""

    term: str
    word: str
    posts: int
    post: int


def sightings(matches: Matches, allowance: Allowance | None = None) -> list[Sighting]:
    """The batch's words that start with a term, and its hashtags and handles that hold one.

    Past the `allowance`, only every nth is looked at, and counts n times.
    """
    misses, characters = matches.misses, matches.words.characters
    if misses is None or not len(misses.post):
        return []
    stride = math.ceil(1 / allowance.share(len(misses.post), time.monotonic())) if allowance else 1
    misses = Hits(*(x[::stride] for x in (misses.phrase, misses.post, misses.start, misses.end)))
    start, end = _whole_words(matches.words, misses)
    is_wanted = (end - start > misses.end - misses.start) & (end - start <= _LONGEST_WORD)
    terms = len(matches.terms)
    labelled = np.sort(matches.post * terms + matches.term).view(np.uint64)
    is_wanted[find(labelled, (misses.post * terms + misses.phrase).view(np.uint64))[0]] = False
    rows = np.flatnonzero(is_wanted)
    # Adding a small number to a key gives another key, so these stand for a word with its term.
    words = characters.span_keys.of(start[rows], end[rows]) + misses.phrase[rows].astype(np.uint64)
    _, first, word = grouped(words)
    pairs = np.sort(word * len(matches.posts) + misses.post[rows])
    columns = (each[rows[first]].tolist() for each in (misses.phrase, start, end, misses.post))
    sizes = (stride * np.bincount(pairs[firsts(pairs)] // len(matches.posts))).tolist()
    return [
        Sighting(matches.terms[term], characters.written[begin:stop].lower(), size, post)
        for term, begin, stop, post, size in zip(*columns, sizes, strict=True)
    ]


def commonest(model: Model, counts: Mapping[str, int]) -> dict[str, int]:
    """The words to show, without those that have since become spellings of the term."""
    words = sorted(counts, key=lambda word: (-counts[word], word))
    if not words:
        return {}
    found = set(TermMatcher([model]).match([Post("", word) for word in words]).post.tolist())
    shown = [word for at, word in enumerate(words) if at not in found][:_SHOWN]
    return {word: counts[word] for word in shown}


def deleted_as(post: Post) -> list[str]:
    """The ids of the deletions that may cover this post."""
    return [post.id, *([Deletion.of_account(post.account).id] if post.account else [])]


class PassedOverCounter:
    """Counts the words of a finite input, in bounded memory."""

    def __init__(self) -> None:
        # For each term and word, its count and the deletions that would take its last post.
        self._words: dict[str, dict[str, tuple[int, list[str]]]] = {}

    def add(self, matches: Matches, deletions: Sequence[Deletion]) -> None:
        for term, word, posts, post in sightings(matches):
            own, names = self._words.setdefault(term, {}), deleted_as(matches.posts[post])
            own[word] = posts + (own[word][0] if word in own else 0), names
        for term, own in self._words.items():
            if len(own) > 2 * MOST_WORDS:
                kept = sorted(own.items(), key=lambda each: -each[1][0])[:MOST_WORDS]
                self._words[term] = dict(kept)
        deleted = {deletion.id for deletion in deletions}
        for own in self._words.values() if deleted else ():
            for _, names in own.values():
                if not deleted.isdisjoint(names):
                    names.clear()

    def counts(self, term: str) -> dict[str, int]:
        return {word: posts for word, (posts, names) in self._words.get(term, {}).items() if names}


def _whole_words(words: Words, misses: Hits) -> tuple[Ints, Ints]:
    """Where each miss's word starts and ends. A hashtag or handle is taken whole, with its sign."""
    characters = words.characters
    start, end = misses.start.copy(), misses.end.copy()
    last = np.searchsorted(words.start, end) - 1
    end[last >= 0] = np.maximum(end[last >= 0], words.end[last[last >= 0]])
    tagged = np.flatnonzero(characters.tag[start])
    tag = np.searchsorted(characters.tag_signs, start[tagged]) - 1
    start[tagged] = characters.tag_signs[tag]
    end[tagged] = np.maximum(end[tagged], characters.tag_ends[tag])
    return start, end
