"""Says how likely two clusters of a term's posts are to have one meaning.

The words beside the term say what it means, and the rest of a post says what it is about. So
clusters are close when their posts are alike, and a phrase is far from everything when it reads
as a name of its own. No measure looks at capitals, which many posts and scripts lack.
"""

from dataclasses import dataclass

import numpy as np

from streamproc.learning.corpus import Corpus
from streamproc.learning.fit import means, one_hot
from streamproc.learning.topics.phrases import RecurringPhrases
from streamproc.learning.topics.space import Space
from streamproc.senses.labelling.features import LEFT, RIGHT
from streamproc.text.arrays import Floats, Ints
from streamproc.text.vectors import unit

# Closeness is the mean cosine between two clusters' posts, and this much of each other measure.
WEIGHTS = {
    "constant": 0.1,
    "overlap": 0.35,
    "words beside": 0.13,
    "vagueness": 0.47,
    "bulk": -2.25,
    "own name": -0.39,
}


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
    """Each phrase's posts must be a cluster of their own."""
    members, sizes = one_hot(cluster), np.bincount(cluster)
    meaning, position = means(cluster, space.meaning), means(cluster, space.position)
    in_phrases = unit((phrases.held.T @ members).T)
    left, right = (
        (corpus.held[:, np.flatnonzero(corpus.prefixes == side)].T @ members).T
        for side in (LEFT, RIGHT)
    )
    beside, like_term = unit(np.hstack([left, right])), meaning @ space.term

    own_name = np.zeros(len(sizes))
    at = cluster[one_hot(phrases.of_post).argmax(axis=0)]
    other_side = np.where(phrases.leads, _like_the_rest(right)[at], _like_the_rest(left)[at])
    own_name[at] = _own_name(space, phrases, _foreignness(corpus, space, phrases), other_side)
    measures = {
        "constant": 1,
        "overlap": position @ position.T + in_phrases @ in_phrases.T,
        "words beside": beside @ beside.T,
        # Chatter says little of any meaning, so it goes with the posts of the usual one.
        "vagueness": np.abs(np.subtract.outer(like_term, like_term)),
        # As in Ward's method, joining two large clusters takes more.
        "bulk": np.sqrt(np.outer(sizes, sizes) / np.add.outer(sizes, sizes) / len(cluster)),
        "own name": np.add.outer(own_name, own_name),
    }
    pair = meaning @ meaning.T + sum(WEIGHTS[name] * each for name, each in measures.items())
    return Closeness(cluster, np.asarray(pair, np.float32))


def _own_name(
    space: Space, phrases: RecurringPhrases, foreignness: Floats, other_side: Floats
) -> Floats:
    """How much each phrase reads as a name. Every sign counts as far as its word is bound.

    "Amazon rainforest" has posts unlike the rest. "At the Fox Theatre" has other words on the
    term's other side than "on Fox" and "on Fox News" do. In "Megan Fox", a word that is unrelated
    to the term comes before it.
    """
    stands_apart = np.maximum(foreignness, (phrases.bound * (1 - other_side)) ** 2)
    is_unrelated = 1 - (2 * unit(space.vectors[phrases.words]) @ space.term).clip(0, 1)
    return np.asarray(phrases.bound * (stands_apart + phrases.leads * is_unrelated), np.float32)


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
