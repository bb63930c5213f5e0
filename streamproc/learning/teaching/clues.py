"""The clues to whether the term has a described meaning in a post, or another meaning.

No clue belongs to a word or a term, so weights fitted on some terms serve all others. Most posts
about a brand share no word with its description. Each measure of a post is therefore also averaged
over its neighbours, over its found sense and over the whole term, so that a complaint can be
recognised by the posts around it.
"""

from collections.abc import Mapping
from functools import cache, cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from streamproc.learning.clusters import means, one_hot
from streamproc.learning.corpus import Corpus
from streamproc.learning.teaching.descriptions import Description, is_capital
from streamproc.learning.teaching.weights import Clues
from streamproc.learning.topics.phrases import telling_phrases
from streamproc.learning.topics.space import Space
from streamproc.senses.labelling.phrases import phrases_of
from streamproc.text.arrays import Bools, Floats, Ints
from streamproc.text.frequencies import word_list
from streamproc.text.keys import keys_of
from streamproc.text.lookup import are_among, find
from streamproc.text.vectors import rarity, unit, word_vectors
from streamproc.text.words import Words

RARE = 0.04  # a meaning or a name in under this share of the posts is as good as absent
_RAREST, _LISTED_FROM = 1e-5, 2e-5  # shares of all posts
_BEST_FROM = 0.85  # the quantile
_LARGE_SAMPLE = 700  # the weights were fitted to none larger
# A word is of a kind as far as its vector is like the sum of these examples'.
_KINDS = {
    "first name": "john michael david sarah james robert emma tom lisa peter mary kevin",
    "surname": "smith johnson williams jones miller davis wilson anderson taylor thompson",
    "place": "city town street county park avenue london chicago texas village",
    "company": "company corporation brand firm maker manufacturer business inc",
    "brand": "nike pepsi nokia walmart ikea nestle boeing adidas",
    "thing": "thing place kind way object group area piece",
    "performer": "singer actor band rapper comedian player politician writer",
}


def word_clues(corpus: Corpus, description: Description) -> dict[str, float]:
    """What the term and the description say by themselves, with no posts."""
    [term] = corpus.matches.terms
    keys, weights = Words([term]).key, description.weights
    vector = unit(word_vectors(keys).sum(axis=0, keepdims=True))[0]
    likeness = description.vectors @ vector if len(weights) else np.ones(1)
    shares = corpus.background[find(corpus.keys, keys)[1]]
    return {
        "term's frequency": np.log(max(shares.min(initial=1), _RAREST)),
        "term's length": np.log(len(term)),
        "term has several words": len(keys) > 1,
        "term has a vector": vector.any(),
        **{f"term is a {kind}": each @ vector for kind, each in _kinds().items()},
        "description's length": np.log1p(weights.sum()),
        "description lacks the term": description.case == 0,
        "description's case": description.case,
        "description has a name": len(description.names) > 0,
        "description has a phrase": len(description.phrases) > 0,
        "description has a saying": len(description.sayings) > 0,
        "description like the term": description.term_likeness,
        "its word most like the term": likeness.max(),
        "its word least like the term": (likeness + _slack(weights)).min(),
        **{f"describes a {kind}": each @ description.direction for kind, each in _kinds().items()},
    }


def term_columns(corpus: Corpus) -> Ints:
    """The features that are words of the term itself."""
    return np.flatnonzero((corpus.prefixes == "") & ~corpus.is_word)


class SampleClues:
    """Measures a sample once for all descriptions. `group` is each post's found sense."""

    def __init__(self, corpus: Corpus, space: Space, group: Ints) -> None:
        self.corpus, self.space, self.group = corpus, space, group
        self._count, self._vectors = len(corpus.posts), unit(space.vectors)
        self._rarity = rarity(corpus.background)
        totals = space.neighbours.sum(axis=1) + 1e-9
        self._neighbours = csr_array(space.neighbours / totals[:, None])
        # Unlike `space.meaning`, this favours no words for being like the term or near it.
        weights = self._rarity * corpus.can_be_keyword
        self._whole = unit(corpus.held @ (self._vectors * weights[:, None]))

        # The arrays from here to `_as_name` have an entry for each use of a phrase.
        matches, words = corpus.matches, corpus.matches.words
        self._uses, self._all_uses = telling_phrases(corpus), phrases_of(matches)
        rows, places = self._uses.rows, self._uses.words
        self._columns = corpus.columns_of(places)
        _, phrase, uses = np.unique(self._uses.keys, return_inverse=True, return_counts=True)
        self._bound = uses[phrase] / (corpus.held.sum(axis=0)[self._columns] + 1)
        capital, lengths = is_capital(matches, matches.start), np.diff(words.first).clip(1)
        capitals = np.bincount(words.post, is_capital(matches, words.start), len(lengths))
        capitals = (capitals / lengths)[matches.post]
        self._as_name = (
            is_capital(matches, words.start[places]) * (capital * (1 - capitals**2))[rows]
        )

        # The term's case says nothing in a post with no capitals, or in a headline.
        self._case = (capital - 0.5) * ((capitals > 0) & (capitals < 0.7))

    @cached_property
    def usage(self) -> Floats:
        """A unit vector for each post, of how it uses the term."""
        names = [name for name in self._own if name.startswith(("post's", "neighbours'"))]
        values = np.stack([self._own[name] for name in names], axis=1)
        return unit((values - values.mean(axis=0)) / (values.std(axis=0) + 0.05))

    @cached_property
    def _own(self) -> Clues:
        """The clues that are the same for every description."""
        return self.spread(self._of_posts()) | self._of_senses()

    def of(self, description: Description) -> Clues:
        """Each clue has a value for each post."""
        corpus, weights, uses = self.corpus, description.weights, self._uses
        closeness = description.closeness(corpus.keys, self._vectors) * self._rarity[:, None]
        synonyms = _row_maxima(corpus.held, closeness)
        related = self._vectors @ description.vectors.T * self._rarity[:, None]
        likeness = self._vectors @ description.direction
        spells = self._most(np.isin(uses.keys, description.phrases))
        spells_name = self._most(np.isin(uses.keys, description.names))
        other_name = self._as_name * self._bound * _unrelated(likeness[self._columns])
        kinds = {kind: vector @ description.direction for kind, vector in _kinds().items()}
        is_named = max(kinds["company"], kinds["performer"], kinds["brand"]) - kinds["thing"]
        clues = self.spread(
            {
                "cosine": self.space.meaning @ description.direction,
                "whole cosine": self._whole @ description.direction,
                "coverage": np.sqrt(synonyms @ weights / (weights.sum() + 1e-6)),
                "best word": _row_maxima(corpus.held, (likeness * self._rarity)[:, None])[:, 0],
                "synonym": (synonyms * weights).max(axis=1, initial=0),
                "synonym beside": self._most(
                    (closeness * weights).max(1, initial=0)[self._columns]
                ),
                "cosine beside": self._most(likeness[self._columns]),
                "phrase": spells,
                "name": spells_name,
                "saying": self._says(description),
                "other name": self._most(other_name) * (1 - spells),
                "same case": self._case * description.case,
                "case of a name": self._case * is_named * (description.case == 0),
            }
        )
        sizes = np.bincount(self.group)[self.group]
        for name in "cosine", "coverage":
            near = clues[f"neighbours' {name}"]
            # A sense of a few posts may score high by chance.
            lead = (clues[f"sense's {name}"] - near.mean()) * sizes / (sizes + 4)
            clues[f"best posts' {name}"] = np.quantile(near, 1 - RARE)
            clues[f"spread of {name}"] = near.std()
            clues[f"gap to the best sense's {name}"] = lead - lead.max()
        clues |= self._like_the_best(clues["neighbours' whole cosine"])
        clues["name is unseen"] = bool(len(description.names)) * np.exp(-spells_name.mean() / RARE)
        clues |= self._support("synonyms", synonyms, weights)
        clues |= self._support("related words", _row_maxima(corpus.held, related), weights)
        clues |= word_clues(corpus, description) | self._own
        return {name: np.broadcast_to(np.float32(x), self._count) for name, x in clues.items()}

    def spread(self, measures: Mapping[str, Any]) -> Clues:
        """Each measure, and its mean over the post's neighbours, its sense and the term."""
        own = np.stack(list(measures.values()), axis=1, dtype=np.float32)
        levels = {
            "post's": own,
            "neighbours'": self._around(own),
            "sense's": means(self.group, own)[self.group],
            "term's mean": np.broadcast_to(own.mean(axis=0), own.shape),
        }
        return {
            f"{level} {name}": values[:, at]
            for level, values in levels.items()
            for at, name in enumerate(measures)
        }

    def _of_posts(self) -> Clues:
        """How each post uses the term. "Rob Ford" reads as another name, and "Ford Fiesta" less."""
        corpus, space, matches = self.corpus, self.space, self.corpus.matches
        before = matches.words.start[self._uses.words] < matches.start[self._uses.rows]
        beside = self._vectors[self._columns]
        kinds = {kind: beside @ vector for kind, vector in _kinds().items()}
        is_foreign = corpus.is_word & (corpus.background > _LISTED_FROM)
        is_foreign &= ~are_among(corpus.keys, word_list("en").keys)
        foreign = corpus.held @ is_foreign / (corpus.held @ corpus.is_word).clip(1)
        unrelated = self._as_name * self._bound * _unrelated(beside @ space.term)
        return {
            "case": self._case,
            "all capitals": is_capital(matches, matches.end - 1),
            "tag": matches.words.characters.tag[matches.start] != 0,
            "name before": self._most(self._as_name * before),
            "name after": self._most(self._as_name * ~before),
            "bound word before": self._most(self._bound * before),
            "bound word after": self._most(self._bound * ~before),
            "first name before": self._most(kinds["first name"] * before),
            "surname after": self._most(kinds["surname"] * ~before),
            "place beside": self._most(kinds["place"]),
            "company beside": self._most(kinds["company"]),
            "related word beside": self._most(beside @ space.term),
            "unrelated name": self._most(unrelated),
            "likeness to the term": space.meaning @ space.term,
            "whole likeness to the term": self._whole @ space.term,
            "typicality": space.meaning @ unit(space.meaning.sum(axis=0)[None])[0],
            # Translated words match a description less well. Centred, since the language of a
            # whole sample says nothing of its meanings.
            "foreign words": foreign - foreign.mean(),
            "length": np.log1p(corpus.held @ corpus.can_be_keyword),
        }

    def _of_senses(self) -> Clues:
        group, members = self.group, one_hot(self.group)
        sizes = members.sum(axis=0)
        shares, pairs = sizes / self._count, (sizes * (sizes - 1)).clip(1)
        cohesion = (((members.T @ self.space.meaning) ** 2).sum(axis=1) - sizes) / pairs
        inside = np.asarray(self._neighbours @ members)[np.arange(self._count), group, None]
        return {
            "sense's share": shares[group],
            "sense's log share": np.log(shares[group]),
            "sense's cohesion": cohesion[group],
            "sense's own neighbours": means(group, inside)[group, 0],
            "largest sense's share": shares.max(),
            "entropy of the senses": -shares @ np.log(shares + 1e-9),
            "term's cohesion": (self._whole.mean(axis=0) ** 2).sum(),
            "sample's size": np.log(min(self._count, _LARGE_SAMPLE)),
        }

    def _like_the_best(self, fit: Floats) -> Clues:
        """How like the posts that `fit` the description best the others are. The senses of one
        meaning share words that its description lacks."""
        is_best = fit >= np.quantile(fit, _BEST_FROM)
        best, case = unit(self._whole[is_best].sum(axis=0)[None])[0], self._case[is_best].mean()
        senses = unit(means(self.group, self._whole)) @ best
        measures = {
            "likeness to the best": self._whole @ best,
            "case of the best": self._case * case,
        }
        return self.spread(measures) | {"sense's direction to the best": senses[self.group]}

    def _support(self, name: str, held: Floats, weights: Floats) -> Clues:
        """How well the description's best and worst word are borne out. Posts on Britain's Labour
        Party fit "the New Zealand party" on average, but none of them says Zealand.

        `held` has a column for each of its words.
        """
        if not len(weights):
            held, weights = np.full((self._count, 1), 0.15, np.float32), np.ones(1, np.float32)
        around = self._around(held)
        levels = {
            "neighbours'": around,
            "sense's": means(self.group, held)[self.group],
            "term's": held.mean(axis=0),
            "best posts'": np.quantile(around, 1 - RARE, axis=0),
        }
        clues = {}
        for level, values in levels.items():
            support = np.sqrt(values.clip(0))
            clues[f"{level} fewest {name}"] = (support + _slack(weights)).min(axis=-1)
            clues[f"{level} most {name}"] = (support * weights).max(axis=-1)
        return clues

    def _says(self, description: Description) -> Bools:
        uses, says = self._all_uses, np.zeros(self._count, bool)
        for keys in description.sayings:
            says |= np.bincount(uses.rows, np.isin(uses.keys, keys), len(says)) >= len(keys)
        return says

    def _most(self, by_use: Any) -> Floats:
        """For each post, the greatest value among its phrases, and at least 0."""
        most = np.zeros(self._count, np.float32)
        np.maximum.at(most, self._uses.rows, np.float32(by_use))
        return most

    def _around(self, values: Floats) -> Floats:
        """The mean over each post's neighbours and theirs."""
        return np.asarray(self._neighbours @ (self._neighbours @ values), np.float32)


@cache
def _kinds() -> dict[str, Floats]:
    sums = [word_vectors(keys_of(examples.split())).sum(axis=0) for examples in _KINDS.values()]
    return dict(zip(_KINDS, unit(np.stack(sums)), strict=True))


def _slack(weights: Floats) -> Floats:
    """Added before a minimum is taken, so that a word that weighs little is never the worst."""
    return 1 - weights / weights.max() if len(weights) else np.zeros(1, np.float32)


def _unrelated(cosines: Floats) -> Floats:
    return (1 - 2 * cosines).clip(0, 1)


def _row_maxima(held: csr_array, values: Floats) -> Floats:
    """For each post, the greatest of its features' rows of `values`."""
    maxima = np.zeros((held.shape[0], values.shape[1]), np.float32)
    filled = np.flatnonzero(np.diff(held.indptr))
    maxima[filled] = np.maximum.reduceat(values[held.indices], held.indptr[filled])
    return maxima
