"""Says how likely two clusters of a term's posts are to have one meaning.

The score is a weighted sum of the measures in `measures_of`, which belong to no word or term.
`benchmarks/fit_closeness.py` fits the weights. No measure looks at capitals, which many posts and
scripts lack.
"""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from streamproc.learning.clusters import means, one_hot
from streamproc.learning.corpus import Corpus
from streamproc.learning.topics.phrases import RecurringPhrases
from streamproc.learning.topics.space import Space
from streamproc.senses.labelling.features import LEFT, RIGHT
from streamproc.senses.settings import MIN_POSTS
from streamproc.text.arrays import Floats, Ints
from streamproc.text.vectors import unit

WEIGHTS_FILE = Path(__file__).with_name("closeness.json")
WEIGHTS: dict[str, float] = json.loads(WEIGHTS_FILE.read_bytes())


@dataclass(frozen=True, slots=True)
class Closeness:
    """Each post's `cluster`, and a score for each `pair` of those: above 0 for one meaning."""

    cluster: Ints
    pair: Floats

    def between(self, topic: Ints) -> Floats:
        """The mean score of each two topics' posts, however the topics cut across the clusters."""
        shares = means(topic, one_hot(self.cluster))
        return shares @ self.pair @ shares.T


def closeness_of(
    corpus: Corpus, space: Space, phrases: RecurringPhrases, cluster: Ints
) -> Closeness:
    measures = measures_of(corpus, space, phrases, cluster)
    pair = sum(WEIGHTS[name] * measure for name, measure in measures.items())
    return Closeness(cluster, np.asarray(pair, np.float32))


def measures_of(
    corpus: Corpus, space: Space, phrases: RecurringPhrases, cluster: Ints
) -> dict[str, Floats]:
    """Each measure for each two clusters. Each phrase's posts must be a cluster of their own."""
    members, sizes = one_hot(cluster), np.bincount(cluster)
    meaning, position = means(cluster, space.meaning), means(cluster, space.position)
    in_phrases = unit((phrases.held.T @ members).T)
    beside = unit(np.hstack(_words_beside(corpus, members)))
    typicality = unit(meaning) @ unit(space.meaning.mean(axis=0, keepdims=True))[0]
    like_term, own_name = meaning @ space.term, _own_name(corpus, space, phrases, cluster)
    content_words = (corpus.held @ corpus.can_be_keyword).mean()
    every = np.ones((len(sizes), len(sizes)), np.float32)
    return {
        "constant": every,
        # How alike the two clusters' posts are.
        "meaning": meaning @ meaning.T,
        "position": position @ position.T,
        "shared phrases": in_phrases @ in_phrases.T,
        "words beside": beside @ beside.T,
        # Chatter says little of any meaning, so it goes with the posts of the usual one.
        "vagueness": np.abs(np.subtract.outer(like_term, like_term)),
        # Whether either cluster stands out from the term's other posts.
        "typicality": np.add.outer(typicality, typicality),
        "own name": np.add.outer(own_name, own_name),
        # As in Ward's method, joining two large clusters takes more.
        "bulk": np.sqrt(np.outer(sizes, sizes) / np.add.outer(sizes, sizes) / len(cluster)),
        # Long posts all look alike. This is 1 up to a tweet's usual length, and then falls.
        "shortness": every * 8 / max(content_words, 8),
        # A small sample has few clusters, each of which is much of the whole and so looks typical.
        "smallness": every * np.sqrt(MIN_POSTS / len(cluster)),
    }


def _own_name(corpus: Corpus, space: Space, phrases: RecurringPhrases, cluster: Ints) -> Floats:
    """How much each cluster's phrase reads as a name, or 0 if it has none.

    There are three signs. "Amazon rainforest" has posts unlike the rest. "At the Fox Theatre" has
    other words on the term's other side than "on Fox" and "on Fox News" do. In "Megan Fox", a word
    that is unrelated to the term comes before it. A sign counts for more, the more seldom the
    phrase's word stands anywhere else in a post.
    """
    members, at = one_hot(cluster), cluster[one_hot(phrases.of_post).argmax(axis=0)]
    left, right = (_like_the_rest(counts)[at] for counts in _words_beside(corpus, members))
    other_side = phrases.bound * (1 - np.where(phrases.leads, right, left))
    stands_apart = np.maximum(_foreignness(corpus, space, phrases), other_side**2)
    is_unrelated = 1 - (2 * unit(space.vectors[phrases.words]) @ space.term).clip(0, 1)
    own_name = np.zeros(members.shape[1], np.float32)
    own_name[at] = phrases.bound * (stands_apart + phrases.leads * is_unrelated)
    return own_name


def _words_beside(corpus: Corpus, members: Floats) -> list[Floats]:
    """How often each cluster has each word to the left of the term, and to the right."""
    sides = (np.flatnonzero(corpus.prefixes == side) for side in (LEFT, RIGHT))
    return [(corpus.held[:, columns].T @ members).T for columns in sides]


def _like_the_rest(counts: Floats) -> Floats:
    """The cosine between each row and the sum of the others."""
    return np.asarray((unit(counts) * unit(counts.sum(axis=0) - counts)).sum(axis=1))


def _foreignness(corpus: Corpus, space: Space, phrases: RecurringPhrases) -> Floats:
    """0 for a phrase whose posts, without its word, are as like the rest as the rest are like each
    other, and 1 for one whose posts are not like them at all."""
    members = one_hot(phrases.of_post)
    contexts = unit(corpus.held @ space.vectors - members @ space.vectors[phrases.words])
    own, sizes = members.T @ contexts, members.sum(axis=0)[:, None]
    rest = (contexts.sum(axis=0) - own) / (len(contexts) - sizes).clip(1)
    likeness = (own / sizes * rest).sum(axis=1) / ((rest**2).sum(axis=1) + 1e-9)
    return np.asarray(1 - likeness.clip(0, 1), np.float32)
