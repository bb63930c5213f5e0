"""The method of Erdmann et al. as published: each cluster of keywords is a sense."""

from collections.abc import Sequence

import numpy as np

from streamproc.learning.corpus import Corpus
from streamproc.learning.fit import Fit, topics_by
from streamproc.learning.naming.names import Vocabulary
from streamproc.learning.topics.graph import cnm, cooccurrence_graph
from streamproc.learning.topics.keywords import SHOWN_KEYWORDS, extract_keywords
from streamproc.senses.counts.stream import KeywordCounts
from streamproc.senses.model import MAX_TOPICS, Model
from streamproc.senses.settings import Settings

KEYWORDS = 100
SMALLEST_CLUSTER = 10
_HEIR_FROM = 0.2  # the share of its posts that a cluster must have from the one whose id it takes


def fit_paper(
    model: Model,
    corpus: Corpus,
    settings: Settings,
    counts: KeywordCounts | None,
    suggestions: Sequence[str],
) -> Fit | None:
    keywords = extract_keywords(corpus, settings.keywords or KEYWORDS, settings, suggestions)
    graph = cooccurrence_graph(corpus, keywords, counts)
    communities = cnm(graph, SMALLEST_CLUSTER)
    communities[communities >= MAX_TOPICS] = -1
    clusters = np.arange(communities.max(initial=-1) + 1)
    if not len(clusters):
        return None
    # Dropped keywords stay as features of no weight, so that the stream goes on counting them.
    weights = (communities[:, None] == clusters).astype(np.float32)
    votes = corpus.held[:, keywords] @ weights
    membership = ((votes > 0) & (votes == votes.sum(axis=1, keepdims=True))).astype(np.float32)
    descent = membership.T @ topics_by(model, corpus)
    return Fit(
        vocabulary=Vocabulary(corpus),
        membership=membership,
        typicality=votes,
        descent=descent * (descent >= _HEIR_FROM * membership.sum(axis=0)[:, None]),
        groups=clusters,
        owners=np.full(len(clusters), -1),
        topic_keywords=[
            corpus.spell(keywords[communities == at])[:SHOWN_KEYWORDS] for at in clusters
        ],
        is_mixed=np.zeros(len(clusters), bool),
        topic_phrases=[[] for _ in clusters],
        keywords=keywords,
        communities=communities,
        graph=graph,
        features=corpus.keys[keywords],
        weights=weights,
        bias=np.zeros(len(clusters), np.float32),
    )
