"""Learns a term's next model from its sample."""

import logging
from collections.abc import Sequence
from functools import cache

import numpy as np
from msgspec.structs import replace
from threadpoolctl import ThreadpoolController  # type: ignore[import-untyped]

from streamproc.learning.clusters import one_hot
from streamproc.learning.continuity.ids import (
    sense_ids,
    topic_ids,
    without_misleading_claims,
    without_overruled_claims,
)
from streamproc.learning.continuity.votes import checksums
from streamproc.learning.corpus import Corpus, read_corpus
from streamproc.learning.fit import Fit
from streamproc.learning.naming.names import MIXED, Vocabulary
from streamproc.learning.paper import fit_paper
from streamproc.learning.refined import fit_refined
from streamproc.learning.teaching.first_model import first_model
from streamproc.learning.topics.communities import EDGES_PER_KEYWORD
from streamproc.learning.topics.graph import edges, strongest
from streamproc.posts.record import Post
from streamproc.senses.counts.stream import KeywordCounts
from streamproc.senses.model import Graph, Model, Sense, Topic
from streamproc.senses.settings import ENOUGH_POSTS, MIN_POSTS, Settings

log = logging.getLogger(__name__)

TOO_FEW = "too few posts to tell"
_EXAMPLES = 5
_thread_pools = cache(ThreadpoolController)  # it takes a while to find them


def learn(
    model: Model,
    sample: Sequence[Post],
    settings: Settings,
    counts: KeywordCounts | None = None,
    suggestions: Sequence[str] = (),
) -> Model:
    """The next model, or `model` itself if there is too little to learn from."""
    if len(sample) < MIN_POSTS:
        return first_model(model, sample)
    corpus = read_corpus(model, sample, settings.background)
    if len(corpus.posts) < MIN_POSTS:
        return first_model(model, sample)
    # The paper's votes have no place for a description.
    is_described = any(sense.description for sense in model.corrections.senses)
    name = "refined" if is_described else settings.method
    method = fit_paper if name == "paper" else fit_refined
    # The matrices are small, and the result should not depend on the number of cores.
    with _thread_pools().limit(limits=1):
        fit = method(model, corpus, settings, counts, suggestions)
    if fit is None:
        return first_model(model, sample)

    senses, senses_made = sense_ids(model, fit)
    model = without_overruled_claims(model, fit, senses)
    ids, topics_made = topic_ids(model, fit, senses)
    vocabulary = fit.vocabulary
    keywords = fit.topic_keywords or [vocabulary.keywords(own > 0) for own in fit.membership.T]
    sizes = (counts or KeywordCounts()).weights_of(corpus.posts) @ fit.membership
    shares = (sizes / (sizes.sum() or 1)).tolist()
    examples, found = _examples(corpus, fit), _found(model, fit)
    topics = list(map(Topic, ids, senses, keywords, shares, examples, found, fit.topic_phrases))
    return replace(
        model,
        corrections=without_misleading_claims(model, topics),
        method=name,
        sample_size=len(corpus.posts),
        senses=_senses(model, vocabulary, fit, senses),
        topics=topics,
        graph=Graph(
            corpus.spell(fit.keywords),
            fit.communities.tolist(),
            edges(strongest(fit.graph, EDGES_PER_KEYWORD)),
        ),
        features=fit.features,
        weights=fit.weights.astype(np.float16),
        bias=fit.bias.tolist(),
        senses_made=senses_made,
        topics_made=topics_made,
        memory=fit.memory,
        learnt_from=checksums(corpus).tobytes(),
    )


def _senses(model: Model, vocabulary: Vocabulary, fit: Fit, ids: list[str]) -> list[Sense]:
    corrected = {sense.id for sense in model.corrections.senses}
    senses = {sense.id: sense for sense in model.senses if sense.id in {*ids, *corrected}}
    members = fit.membership @ one_hot(fit.groups) > 0
    for group, its_id in sorted(set(zip(fit.groups.tolist(), ids, strict=True))):
        old = senses.get(its_id, Sense(its_id, ""))
        if old.named:
            continue
        if len(set(ids)) == 1 and len(members) < ENOUGH_POSTS:
            senses[its_id] = Sense(its_id, TOO_FEW, mixed=True)
            if old.name != TOO_FEW:
                log.warning(
                    "%s: %d posts are too few to tell whether it has several meanings",
                    *(model.term, len(members)),
                )
        else:
            name = vocabulary.name(members[:, group], old.name.removeprefix(f"{MIXED}: "))
            is_mixed = bool(fit.is_mixed[fit.groups == group].all())
            name = f"{MIXED}: {name}".removesuffix(": ") if is_mixed else name or its_id
            senses[its_id] = Sense(its_id, name, mixed=is_mixed)
    return list(senses.values())


def _examples(corpus: Corpus, fit: Fit) -> list[list[str]]:
    examples = []
    for members, typicality in zip(fit.membership.T, fit.typicality.T, strict=True):
        rows = np.flatnonzero(members)
        best = rows[np.argsort(-typicality[rows], kind="stable")[:_EXAMPLES]]
        examples.append([corpus.posts[row].id for row in best.tolist()])
    return examples


def _found(model: Model, fit: Fit) -> list[str | None]:
    """For each topic that was taught its sense, the one that it would have had."""
    ids = [*(sense.id for sense in model.senses), ""]
    found = fit.owners if fit.found is None else fit.found
    pairs = zip(fit.owners.tolist(), found.tolist(), strict=True)
    return [None if owner in (-1, was) else ids[was] for owner, was in pairs]
