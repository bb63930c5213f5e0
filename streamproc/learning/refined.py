"""The default method: finds senses, applies what the user has taught, and fits a classifier."""

from collections.abc import Sequence

import numpy as np

from streamproc.learning.clusters import divided, largest_first, one_hot, renumbered
from streamproc.learning.continuity.averaging import averaged
from streamproc.learning.continuity.votes import topic_directions
from streamproc.learning.corpus import Corpus
from streamproc.learning.fit import Fit
from streamproc.learning.found import Found, find_senses
from streamproc.learning.naming.names import Vocabulary
from streamproc.learning.teaching.targets import teach
from streamproc.learning.topics.grouping import limit_groups, limit_topics
from streamproc.senses.counts.stream import KeywordCounts
from streamproc.senses.model import Model
from streamproc.senses.settings import Settings
from streamproc.text.arrays import Bools, Ints


def fit_refined(
    model: Model,
    corpus: Corpus,
    settings: Settings,
    counts: KeywordCounts | None,
    suggestions: Sequence[str],
) -> Fit | None:
    found = find_senses(model, corpus, settings, counts, suggestions)
    return fit_found(model, corpus, found) if found else None


def fit_found(model: Model, corpus: Corpus, found: Found) -> Fit:
    space, closeness, keywords = found.space, found.closeness, found.keywords
    topic, group, claimed, origin = found.topic, found.group, found.claimed, found.origin
    phrases, graph = found.phrases, found.graph
    vocabulary = Vocabulary(corpus)

    # Let descriptions, pins and answers move posts, and put the groups that mean nothing together.
    taught = teach(model, corpus, space, topic, group, claimed)
    group = renumbered(np.where(taught.owner >= 0, taught.owner, len(model.senses) + group))
    is_mixed = _remainder(vocabulary, group, found.is_mixed) & (taught.owner < 0)
    group = renumbered(np.where(is_mixed, -1, group))
    group = largest_first(limit_groups(closeness, group, taught.owner >= 0))

    # Each topic lies within one group. A phrase has its own for as long as there is room.
    topic = divided(divided(topic, phrases.of_post), group)
    topic = largest_first(limit_topics(closeness, topic, group, origin))
    membership = one_hot(topic)
    groups = group[membership.argmax(axis=0)]
    owners = (membership.T @ one_hot(taught.owner + 1)).argmax(axis=1) - 1

    # Fit a small model to the result.
    classifier = taught.classifier(corpus, space, keywords, membership, owners)
    old = len(model.topics)
    fit = Fit(
        vocabulary=vocabulary,
        membership=membership,
        typicality=classifier.likelihoods * (space.meaning @ (membership.T @ space.meaning).T),
        descent=membership.T @ one_hot(np.where(origin < old, origin, -1), old),
        groups=groups,
        owners=owners,
        found=taught.found(membership),
        is_mixed=(np.bincount(group, is_mixed) > np.bincount(group) / 2)[groups] & (owners < 0),
        topic_phrases=phrases.names_by(membership),
        keywords=keywords,
        communities=(corpus.held[:, keywords].T @ membership).argmax(axis=1),
        graph=graph,
        features=classifier.features,
        weights=classifier.weights,
        bias=classifier.bias,
        memory=topic_directions(space, membership),
    )
    # What the user teaches must take effect at once.
    return fit if taught.is_active else averaged(fit, model)


def _remainder(vocabulary: Vocabulary, group: Ints, is_mixed: Bools) -> Bools:
    """Marks the posts of the groups that are mixed or have no telling word. They become one
    sense, since several such senses would tell a user no more than one."""
    groups = one_hot(group).T > 0
    is_left = [is_mixed[own].mean() > 1 / 2 or not vocabulary.can_name(own) for own in groups]
    return np.array(is_left)[group]
