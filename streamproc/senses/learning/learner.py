"""Learns a term's next model from its sample."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

from streamproc.posts.record import Post
from streamproc.senses.learning.corpus import Corpus, read_corpus
from streamproc.senses.learning.counts import KeywordCounts
from streamproc.senses.learning.fit import Fit, one_hot
from streamproc.senses.learning.graph import edges, strongest
from streamproc.senses.learning.identity import sense_ids, topic_ids, without_overruled_claims
from streamproc.senses.learning.keywords import telling_keywords
from streamproc.senses.learning.paper import fit_paper
from streamproc.senses.learning.refined import fit_refined
from streamproc.senses.model import Graph, Model, Sense, Topic
from streamproc.senses.settings import MIN_POSTS, Settings

_NAME_WORDS, _EXAMPLES, _EDGES_SHOWN = 3, 5, 6
_STEM_LETTERS = 5


def learn(
    model: Model,
    sample: Sequence[Post],
    settings: Settings,
    counts: KeywordCounts | None = None,
    suggestions: Sequence[str] = (),
) -> Model:
    """The next model, or `model` itself if there is too little to learn from."""
    if len(sample) < MIN_POSTS:
        return model
    corpus = read_corpus(model, sample, settings.background)
    if len(corpus.posts) < MIN_POSTS:
        return model
    method = fit_paper if settings.method == "paper" else fit_refined
    # The matrices are small, and the result should not depend on the number of cores.
    with threadpool_limits(1):
        fit = method(model, corpus, settings, counts, suggestions)
    if fit is None:
        return model
    senses, senses_made = sense_ids(model, fit)
    model = without_overruled_claims(model, fit, senses)
    ids, topics_made = topic_ids(model, fit, senses)
    shares = (fit.membership.sum(axis=0) / max(fit.membership.sum(), 1)).tolist()
    return replace(
        model,
        method=settings.method,
        sample_size=len(corpus.posts),
        senses=_senses(model, corpus, fit, senses),
        topics=list(map(Topic, ids, senses, fit.topic_keywords, shares, _examples(corpus, fit))),
        graph=Graph(
            corpus.spell(fit.keywords),
            fit.communities.tolist(),
            edges(strongest(fit.graph, _EDGES_SHOWN)),
        ),
        features=fit.features,
        weights=fit.weights.astype(np.float16),
        bias=fit.bias.tolist(),
        senses_made=senses_made,
        topics_made=topics_made,
        memory=fit.memory,
    )


def _senses(model: Model, corpus: Corpus, fit: Fit, ids: list[str]) -> list[Sense]:
    """A sense keeps its name for as long as those words are among its keywords."""
    corrected = {sense.id for sense in model.corrections.senses}
    senses = {sense.id: sense for sense in model.senses if sense.id in {*ids, *corrected}}
    keywords = telling_keywords(corpus, fit.membership @ one_hot(fit.groups))
    for group, its_id in sorted(set(zip(fit.groups.tolist(), ids, strict=True))):
        old, words = senses.get(its_id), keywords[group]
        if not (old and (old.named or set(old.name.split(", ")) <= set(words))):
            senses[its_id] = Sense(its_id, _name(words) or its_id)
    return list(senses.values())


def _name(keywords: list[str]) -> str:
    """The first keywords, without "snakes" after "snake"."""
    stems: dict[str, str] = {}
    for keyword in keywords:
        stems.setdefault(keyword.removesuffix("s")[:_STEM_LETTERS], keyword)
    return ", ".join([*stems.values()][:_NAME_WORDS])


def _examples(corpus: Corpus, fit: Fit) -> list[list[str]]:
    examples = []
    for members, typicality in zip(fit.membership.T, fit.typicality.T, strict=True):
        rows = np.flatnonzero(members)
        best = rows[np.argsort(-typicality[rows], kind="stable")[:_EXAMPLES]]
        examples.append([corpus.posts[row].id for row in best.tolist()])
    return examples
