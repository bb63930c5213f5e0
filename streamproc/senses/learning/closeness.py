"""Says how likely two clusters of a term's posts are to have one meaning.

The words beside the term say what it means, and the rest of a post says what it is about. So
clusters are close when their posts are alike, and a phrase is far from everything when it reads
as a name of its own.
"""

from dataclasses import dataclass

import numpy as np

from streamproc.senses.labelling.features import LEFT, RIGHT
from streamproc.senses.learning.corpus import Corpus
from streamproc.senses.learning.fit import means, one_hot
from streamproc.senses.learning.phrases import RecurringPhrases
from streamproc.senses.learning.space import Space
from streamproc.text.arrays import Floats, Ints
from streamproc.text.vectors import unit

# Closeness is the mean cosine between two clusters' posts, and this much of each other measure.
WEIGHTS = {
    "constant": 0.1,
    "position": 0.33,
    "shared neighbours": 0.12,
    "vagueness": 0.28,
    "bulk": -2.0,
    "foreign phrase": -0.4,
    "leading name": -0.38,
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
    likeness, measures = measures_of(corpus, space, phrases, cluster)
    pair = likeness + sum(WEIGHTS[name] * values for name, values in measures.items())
    return Closeness(cluster, pair.astype(np.float32))


def measures_of(
    corpus: Corpus, space: Space, phrases: RecurringPhrases, cluster: Ints
) -> tuple[Floats, dict[str, Floats]]:
    sizes = np.bincount(cluster).astype(np.float32)
    meaning, position = means(cluster, space.meaning), means(cluster, space.position)
    sides = corpus.held[:, np.flatnonzero(np.isin(corpus.prefixes, [LEFT, RIGHT]))]
    beside = unit((sides.T @ one_hot(cluster)).T)
    like_term = meaning @ space.term

    phrase = np.full(len(sizes), -1)
    phrase[cluster] = phrases.of_post
    unlike_term = 1 - (2 * unit(space.vectors[phrases.words]) @ space.term).clip(0, 1)
    leading = np.append(phrases.bound * phrases.leads * unlike_term, 0)[phrase]
    foreign = np.append(phrases.bound, 0)[phrase] * _foreignness(corpus, space, phrases, cluster)
    return meaning @ meaning.T, {
        "constant": np.ones((len(sizes), len(sizes)), np.float32),
        "position": position @ position.T,
        "shared neighbours": beside @ beside.T,
        # Chatter says little of any meaning, so it goes with the posts of the usual one.
        "vagueness": np.abs(np.subtract.outer(like_term, like_term)),
        # As in Ward's method, joining two large clusters takes more.
        "bulk": np.sqrt(np.outer(sizes, sizes) / np.add.outer(sizes, sizes) / len(cluster)),
        # "Fox Theatre": its word seldom stands elsewhere, and its posts are unlike the others.
        "foreign phrase": np.add.outer(foreign, foreign),
        # "Megan Fox": such a word before the term, and unrelated to it.
        "leading name": np.add.outer(leading, leading),
    }


def _foreignness(corpus: Corpus, space: Space, phrases: RecurringPhrases, cluster: Ints) -> Floats:
    """0 for a cluster whose posts, without their phrase, are as like the rest as the rest are like
    each other, and 1 for one whose posts are not like them at all."""
    sums, rows = corpus.held @ space.vectors, np.flatnonzero(phrases.of_post >= 0)
    sums[rows] -= space.vectors[phrases.words[phrases.of_post[rows]]]
    own, sizes = one_hot(cluster).T @ unit(sums), np.bincount(cluster)[:, None]
    rest = (own.sum(axis=0) - own) / (len(cluster) - sizes).clip(1)
    likeness = (own / sizes * rest).sum(axis=1) / ((rest**2).sum(axis=1) + 1e-9)
    return np.asarray(1 - likeness.clip(0, 1), np.float32)
