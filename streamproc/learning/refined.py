"""The default method: Erdmann's keywords, graph and CNM, then the steps from topics to meanings."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from streamproc.learning.classifier import fit_classifier
from streamproc.learning.continuity.carried import (
    ties_of,
    with_newcomers_apart,
    with_phrases_carried,
)
from streamproc.learning.continuity.lineage import carry_over, remember, steadied
from streamproc.learning.corpus import Corpus
from streamproc.learning.fit import Fit, divided, largest_first, one_hot, renumbered
from streamproc.learning.teaching.beliefs import teach
from streamproc.learning.topics.closeness import closeness_of
from streamproc.learning.topics.communities import find_topics, keyword_graph, with_phrases
from streamproc.learning.topics.grouping import group_topics, limit_groups, limit_topics
from streamproc.learning.topics.keywords import extract_keywords
from streamproc.learning.topics.mixed import lookalikes, mixed_posts
from streamproc.learning.topics.phrases import recurring_phrases
from streamproc.learning.topics.space import place_posts
from streamproc.senses.counts.stream import KeywordCounts
from streamproc.senses.model import Model
from streamproc.senses.settings import Settings

KEYWORDS = 300


def fit_refined(
    model: Model,
    corpus: Corpus,
    settings: Settings,
    counts: KeywordCounts | None,
    suggestions: Sequence[str],
) -> Fit | None:
    """`found`, `origin`, `topic`, `group`, `claimed` and `owner` have a number for each post."""
    # 1. Find topics, as if nothing had been learnt before.
    keywords = extract_keywords(corpus, settings.keywords or KEYWORDS, settings, suggestions)
    if not len(keywords):
        return None
    space, phrases = place_posts(corpus, settings.seed), recurring_phrases(corpus)
    graph = keyword_graph(corpus, space, keywords, counts)
    found = with_phrases(space, find_topics(corpus, space, keywords, graph), phrases.of_post)
    closeness = closeness_of(corpus, space, phrases, found)

    # 2. Keep the last model's topics, and add the new ones.
    lineage = with_newcomers_apart(model, corpus, found, carry_over(model, corpus, space, found))
    origin = with_phrases_carried(model, corpus, phrases, lineage.topic)
    topic = divided(origin, phrases.of_post)

    # 3. Group them into senses.
    ties = ties_of(model, replace(lineage, topic=origin), topic)
    group, claimed = (each[topic] for each in group_topics(closeness, topic, ties))
    is_mixed = mixed_posts(space, group, phrases.of_post >= 0) & (claimed < 0)
    like = lookalikes(space, topic, is_mixed, (phrases.of_post < 0) & (claimed < 0))
    topic, group = renumbered(topic[like]), renumbered(group[like])
    origin, is_mixed = origin[like], is_mixed[like]

    # 4. Let descriptions, pins and answers move posts.
    taught = teach(model, corpus, space, topic, group, claimed)
    group = renumbered(np.where(taught.owner >= 0, taught.owner, len(model.senses) + group))
    group = largest_first(limit_groups(closeness, group, taught.owner >= 0))

    # 5. Fit a small model to the result.
    topic = largest_first(limit_topics(closeness, divided(topic, group), group, origin))
    membership = one_hot(topic)
    groups = group[membership.argmax(axis=0)]
    owners = (membership.T @ one_hot(taught.owner + 1)).argmax(axis=1) - 1
    train = partial(fit_classifier, corpus, space, keywords)
    classifier = taught.adjusted(train(*taught.targets(membership, owners)), owners, groups, train)
    old = len(model.topics)
    fit = Fit(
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
        memory=remember(space, membership, lineage),
    )
    # What the user teaches must take effect at once.
    return fit if taught.is_active else steadied(fit, model)
