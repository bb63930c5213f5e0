"""The default method: Erdmann's keywords, graph and CNM, then the steps that label every post."""

from collections.abc import Sequence

import numpy as np

from streamproc.senses.learning.answers import Lessons, teach
from streamproc.senses.learning.classifier import fit_classifier
from streamproc.senses.learning.corpus import Corpus
from streamproc.senses.learning.counts import KeywordCounts
from streamproc.senses.learning.fit import Fit, largest_first, means, one_hot, renumbered
from streamproc.senses.learning.grouping import Ties, group_topics, limit_topics
from streamproc.senses.learning.keywords import extract_keywords, telling_keywords
from streamproc.senses.learning.lineage import Lineage, carry_over, old_senses, remember, steadied
from streamproc.senses.learning.space import Space, place_posts
from streamproc.senses.learning.topics import find_topics, keyword_graph
from streamproc.senses.model import Model
from streamproc.senses.settings import Settings
from streamproc.text.arrays import Floats, Ints

KEYWORDS = 300
_LESSON_IMPORTANCE = 3.0


def fit_refined(
    model: Model,
    corpus: Corpus,
    settings: Settings,
    counts: KeywordCounts | None,
    suggestions: Sequence[str],
) -> Fit | None:
    keywords = extract_keywords(corpus, settings.keywords or KEYWORDS, settings, suggestions)
    if not len(keywords):
        return None
    space = place_posts(corpus, settings.seed)
    graph = keyword_graph(corpus, space, keywords, counts)
    lineage = carry_over(model, corpus, space, find_topics(corpus, space, keywords, graph))

    group, claimed = _grouped(model, space, lineage)

    lessons = Lessons(model, corpus, space)
    owner = teach(lessons, lineage.topic, group, claimed)
    group = largest_first(np.where(owner >= 0, owner, len(model.senses) + group))
    topic = limit_topics(space, renumbered(lineage.topic * len(group) + group), group)
    membership = one_hot(largest_first(topic))
    groups = (membership.T @ one_hot(group)).argmax(axis=1)
    owners = owner[one_hot(group).argmax(axis=0)][groups]

    targets, importance = _targets(space, membership, owners, lessons)
    classifier = fit_classifier(corpus, space, keywords, targets, importance)
    old = len(model.topics)
    fit = Fit(
        membership=membership,
        typicality=classifier.likelihoods * (space.meaning @ (membership.T @ space.meaning).T),
        descent=membership.T @ one_hot(np.where(lineage.topic < old, lineage.topic, -1), old),
        groups=renumbered(groups),
        owners=owners,
        topic_keywords=telling_keywords(corpus, membership),
        keywords=keywords,
        communities=(corpus.held[:, keywords].T @ membership).argmax(axis=1),
        graph=graph,
        features=classifier.features,
        weights=classifier.weights,
        bias=classifier.bias,
        memory=remember(space, membership),
    )
    # What the user teaches must take effect at once.
    return fit if len(lessons.rows) else steadied(fit, model)


def _grouped(model: Model, space: Space, lineage: Lineage) -> tuple[Ints, Ints]:
    """Each post's group of topics, and the sense that the user's placing of topics gives it."""
    places, topic = np.unique(lineage.topic, return_inverse=True)
    was, claimed = old_senses(model, places)
    senses = np.arange(len(model.senses))
    # The user has seen the old topics, and has left those of other senses out of a placed one.
    is_open = (claimed < 0)[:, None] & ((was < 0)[:, None] | ~np.isin(senses, claimed))
    ties = Ties(means(topic, lineage.old_senses), claimed, is_open | (was[:, None] == senses))
    group, owner = group_topics(space, topic, ties)
    return group[topic], owner[topic]


def _targets(
    space: Space, membership: Floats, owners: Ints, lessons: Lessons
) -> tuple[Floats, Floats]:
    """A post that the user has given a sense counts more, and for that sense's nearest topic."""
    targets, importance = membership.copy(), np.ones(len(membership), np.float32)
    allowed = owners == lessons.senses[:, None]
    rows, allowed = lessons.rows[allowed.any(axis=1)], allowed[allowed.any(axis=1)]
    centres = membership.T @ space.position / membership.sum(axis=0)[:, None]
    nearness = space.position[rows] @ centres.T + membership[rows]
    targets[rows] = one_hot(np.where(allowed, nearness, -np.inf).argmax(axis=1), len(owners))
    importance[rows] = _LESSON_IMPORTANCE
    return targets, importance
