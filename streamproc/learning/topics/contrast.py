"""The words and phrases that set some of a term's posts apart from earlier ones.

This is the paper's modified tf-idf, with the earlier posts in place of its random ones.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from streamproc.learning.corpus import Corpus, read_corpus
from streamproc.learning.topics.keywords import modified_tf_idf
from streamproc.posts.record import Post
from streamproc.senses.model import Model
from streamproc.text.arrays import Bools, Floats, Ints, distinct
from streamproc.text.lookup import are_among, find
from streamproc.text.query import Text
from streamproc.text.searching import Searcher
from streamproc.text.words import Words

MOST_PHRASES, MOST_TYPICAL = 8, 5
# Few keywords a round, so that one much copied post does not supply them all.
_PER_ROUND, _REMOVED_PER_ROUND = 3, 1
# A word stands out if it is in this many posts, this many times as common as before, and this many
# standard errors above it. Thousands of words are tried, so the last is high.
_FEWEST_POSTS, _TIMES_AS_COMMON, _STANDARD_ERRORS = 3, 2, 4
# The word's frequency in the language at large counts as this many earlier posts.
_PRIOR_POSTS = 20
_LONGEST_PHRASE, _PHRASE_FROM = 4, 0.6
# Jaccard similarities: of two posts' words, and of the posts that hold two phrases.
_ALIKE_FROM, _SAME_POSTS_FROM = 0.4, 0.9


class Phrase(Struct):
    """The shares of the posts, and of the earlier ones, that hold it. `search` finds them."""

    text: str
    share: float
    share_before: float
    search: str


class Contrast(NamedTuple):
    """`typical` has the ids of posts that hold the phrases, and are unlike each other."""

    phrases: list[Phrase]
    typical: list[str]


def contrast(model: Model, posts: Sequence[Post], earlier: Sequence[Post]) -> Contrast:
    """The most telling first. With no earlier posts, it compares with the language at large."""
    corpus = read_corpus(model, posts)
    if len(corpus.posts) < _FEWEST_POSTS:
        return Contrast([], [])
    before = [post.whole_text for post in earlier]
    corpus = _against(corpus, Words(before))
    columns = modified_tf_idf(corpus, 3 * MOST_PHRASES, _PER_ROUND, _REMOVED_PER_ROUND).tolist()
    texts, words = [post.whole_text for post in corpus.posts], corpus.matches.words
    found, used = list[tuple[Phrase, Bools]](), set[int]()
    for column in columns:
        if corpus.keys[column] not in used and len(found) < MOST_PHRASES:
            places = _phrase_around(corpus, column)
            used.update(words.key[places].tolist())
            text = " ".join(words.lower(places))
            searcher = Searcher(Text(text))
            now, then = (searcher.finds(each, ()) for each in (texts, before))
            search = f'"{text}"' if len(places) > 1 else text
            _keep(found, Phrase(text, _share(now), _share(then), search), now)
    found.sort(key=lambda each: each[0].share_before - each[0].share)
    typical = _typical(corpus, columns, [holders for _, holders in found])
    return Contrast([phrase for phrase, _ in found], typical)


def _keep(found: list[tuple[Phrase, Bools]], phrase: Phrase, holders: Bools) -> None:
    """Of phrases that stand in the same posts, as those of a much copied one do, the longest."""
    for at, (other, others) in enumerate(found):
        if (holders & others).sum() >= _SAME_POSTS_FROM * (holders | others).sum():
            if len(phrase.text) > len(other.text):
                found[at] = phrase, holders
            return
    found.append((phrase, holders))


def _against(corpus: Corpus, earlier: Words) -> Corpus:
    """With the earlier posts as its background, and only words that stand out as candidates."""
    known, columns = find(corpus.keys, earlier.key)
    cells = distinct(earlier.post[known] * len(corpus.keys) + columns)
    then = np.bincount(cells % len(corpus.keys), minlength=len(corpus.keys))
    now, size, size_before = corpus.held.sum(axis=0), len(corpus.posts), len(earlier.first) - 1
    background = (then + _PRIOR_POSTS * corpus.background) / (size_before + _PRIOR_POSTS)
    pooled = (now + then) / (size + size_before)
    error = np.sqrt(pooled * (1 - pooled) * (1 / size + 1 / size_before)) if size_before else 0
    stands_out = (now >= _FEWEST_POSTS) & (now / size >= _TIMES_AS_COMMON * background)
    stands_out &= now / size - background >= _STANDARD_ERRORS * error
    words = corpus.matches.words
    # A handle mostly says who was retweeted, and not what about.
    stands_out &= are_among(corpus.keys, words.key[words.characters.tag[words.start] != ord("@")])
    return replace(corpus, background=background, can_be_keyword=corpus.can_be_keyword & stands_out)


def _phrase_around(corpus: Corpus, column: int) -> Ints:
    """The places of one use of the word, with the neighbours that most of its uses have."""
    words = corpus.matches.words
    uses = np.flatnonzero(words.key == corpus.keys[column])
    needed, span = max(_PHRASE_FROM * len(uses), _FEWEST_POSTS), [0, 0]
    for side, step in ((1, 1), (0, -1)):
        while span[1] - span[0] + 1 < _LONGEST_PHRASE:
            inner = uses + span[side]
            outer = (inner + step).clip(0, len(words.key) - 1)
            gap = words.start[np.maximum(inner, outer)] - words.end[np.minimum(inner, outer)]
            joined = (words.post[inner] == words.post[outer]) & (gap >= 0) & (gap <= 1)
            keys, counts = np.unique(words.key[outer[joined]], return_counts=True)
            if counts.max(initial=0) < needed:
                break
            uses = uses[joined & (words.key[outer] == keys[counts.argmax()])]
            span[side] += step
    places: Ints = uses[0] + np.arange(span[0], span[1] + 1)
    # It starts and ends with a word that stands out itself, or with the term.
    columns = corpus.columns_of(places).clip(max=len(corpus.keys) - 1)
    is_known = corpus.keys[columns] == words.key[places]
    telling = np.flatnonzero(is_known & (corpus.can_be_keyword | ~corpus.is_word)[columns])
    return places[telling[0] : telling[-1] + 1]


def _typical(corpus: Corpus, columns: Sequence[int], holders: Sequence[Bools]) -> list[str]:
    """The phrases take turns to give the post that has most of the keywords for its length."""
    held = corpus.held[:, np.flatnonzero(corpus.is_word)]
    sizes = held.sum(axis=1)
    weights: Floats = corpus.held[:, columns].sum(axis=0)
    scores = corpus.held[:, columns] @ np.sqrt(weights) / np.sqrt(sizes + _PRIOR_POSTS)
    chosen, is_free = list[str](), np.ones(len(sizes), bool)
    for holds in list(holders) * MOST_TYPICAL:
        if len(chosen) < MOST_TYPICAL and (holds & is_free).any():
            best = int((scores * (holds & is_free)).argmax())
            chosen.append(corpus.posts[best].id)
            shared = held @ held[[best]].toarray()[0]
            is_free &= shared < _ALIKE_FROM * (sizes + sizes[best] - shared)
    return chosen


def _share(holds: Bools) -> float:
    return round(float(holds.sum() / max(len(holds), 1)), 3)
