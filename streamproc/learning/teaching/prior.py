"""A description as a prior: each post's log-odds of carrying it, against no described meaning.

It is a multinomial logistic regression on a few clues that belong to no word or term, so that
weights fitted on some terms serve all others. Some clues are about one post, some about its
neighbours, and some about the whole term: those tell a meaning that is absent from one that is
everything.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse import csr_array

from streamproc.learning.corpus import Corpus
from streamproc.learning.teaching.descriptions import Description, is_capital
from streamproc.learning.teaching.weights import Clues, weigh, with_rivals
from streamproc.learning.topics.phrases import telling_phrases
from streamproc.learning.topics.space import Space
from streamproc.senses.labelling.phrases import phrases_of
from streamproc.text.arrays import Bools, Floats
from streamproc.text.vectors import rarity, unit

ON_TOPIC = 0.15  # past about this cosine, a post is no more on the description's topic
RARE = 0.04  # a meaning or a name in under this share of the posts is as good as absent


def log_odds(corpus: Corpus, space: Space, descriptions: Sequence[Description]) -> Floats:
    """A row for each post, and a column for each description."""
    return np.stack(
        [weigh("description", each) for each in clues_of(corpus, space, descriptions)], 1
    )


def clues_of(corpus: Corpus, space: Space, descriptions: Sequence[Description]) -> Iterator[Clues]:
    posts = _Posts(corpus, space)
    return (with_rivals(posts.clues(each), len(descriptions)) for each in descriptions)


class _Posts:
    """What the clues need of the posts, whatever the description."""

    def __init__(self, corpus: Corpus, space: Space) -> None:
        self._corpus, self._space, self._vectors = corpus, space, unit(space.vectors)
        matches, words, count = corpus.matches, corpus.matches.words, len(corpus.posts)
        phrases = telling_phrases(corpus)
        self._rows, self._phrases = phrases.rows, phrases.keys
        self._all_phrases = phrases_of(matches)
        entries = np.ones(len(self._rows)), (self._rows, corpus.columns_of(phrases.words))
        self._beside = csr_array(entries, corpus.held.shape)

        capital = is_capital(matches, matches.start)
        # A post that is all in small letters says nothing by writing the term so.
        uses_capitals = np.bincount(words.post, is_capital(matches, words.start), count) > 0
        self._case = np.where(capital, 0.5, -0.5) * uses_capitals
        in_name = self._rows[is_capital(matches, words.start[phrases.words])]
        self._in_name = capital & (np.bincount(in_name, minlength=count) > 0)
        # Unlike `space.meaning`, this favours no words for being like the term or near it.
        weights = rarity(corpus.background) * corpus.can_be_keyword
        self._whole = unit(corpus.held @ (self._vectors * weights[:, None]))
        typical = self._around(space.meaning @ unit(space.meaning.sum(axis=0)[None])[0])
        self._typical = typical - typical.mean()

    def clues(self, description: Description) -> Clues:
        corpus, weights = self._corpus, description.weights
        cosine = self._space.meaning @ description.direction
        near, whole_post = self._around(cosine), self._whole @ description.direction
        closeness = description.closeness(corpus.keys, self._vectors)
        closeness *= rarity(corpus.background)[:, None]
        coverage = np.sqrt(_row_maxima(corpus.held, closeness) @ weights / (weights.sum() + 1e-6))
        beside = (_row_maxima(self._beside, closeness) * weights).max(axis=1, initial=0)
        spells, spells_name = (
            np.bincount(self._rows, np.isin(self._phrases, keys), len(cosine)).clip(max=1)
            for keys in (description.phrases, description.names)
        )
        says = self._says(description)
        capped, is_brief = np.tanh(near / ON_TOPIC), description.case == 0
        other_name = self._around(self._in_name * (1 - spells) * (1 - beside))
        term = {
            "constant": 1.0,
            "best posts": np.quantile(near, 1 - RARE),
            "spread of coverage": self._around(coverage).std(),
            "name is unseen": bool(len(description.names)) * np.exp(-spells_name.mean() / RARE),
            "lacks the term": is_brief,
            "like the term": description.term_likeness,
        }
        return {name: np.full(len(cosine), value) for name, value in term.items()} | {
            "cosine": cosine,
            "coverage": coverage,
            "word beside": beside,
            "phrase": spells,
            "saying": says,
            "neighbours' saying": self._around(says.astype(np.float32)),
            "neighbours' cosine": near,
            "neighbours' cosine, capped": capped,
            "neighbours' cosine, capped, if it lacks the term": capped * is_brief,
            "whole post's cosine": whole_post,
            "neighbours' whole cosine": self._around(whole_post),
            "neighbours' coverage": self._around(coverage),
            "neighbours' cosine, standardised": (near - near.mean()) / (near.std() + 0.01),
            "neighbours' word beside": self._around(beside),
            "neighbours' other name": other_name,
            "neighbours' other name, if it lacks the term": other_name * is_brief,
            "neighbours' case": self._around(self._case) * description.case,
            "neighbours are typical": self._typical,
        }

    def _says(self, description: Description) -> Bools:
        phrases, says = self._all_phrases, np.zeros(len(self._corpus.posts), bool)
        for keys in description.sayings:
            says |= np.bincount(phrases.rows, np.isin(phrases.keys, keys), len(says)) >= len(keys)
        return says

    def _around(self, values: Floats) -> Floats:
        """The mean over each post's neighbours and theirs."""
        neighbours = self._space.neighbours
        totals = neighbours.sum(axis=1) + 1e-9
        return np.asarray(neighbours @ (neighbours @ values / totals) / totals, np.float32)


def _row_maxima(held: csr_array, values: Floats) -> Floats:
    """For each post, the greatest of its features' rows of `values`."""
    maxima = np.zeros((held.shape[0], values.shape[1]), np.float32)
    filled = np.flatnonzero(np.diff(held.indptr))
    maxima[filled] = np.maximum.reduceat(values[held.indices], held.indptr[filled])
    return maxima
