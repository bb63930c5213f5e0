"""Gathers from a repository what the summary of a term shows."""

from collections import Counter
from collections.abc import Mapping, Sequence

from streamproc.posts.record import Post
from streamproc.senses.corrections.effect import senses_given
from streamproc.senses.labelling.passed_over import commonest
from streamproc.senses.model import Model
from streamproc.senses.repository import Repository
from streamproc.senses.summary import TermSummary, summarise


def describe(
    repository: Repository,
    model: Model,
    exact_shares: bool = True,
    labels: Mapping[str, int] | None = None,
) -> TermSummary:
    """Exact shares take labelling the sample, if the term has corrections.

    `labels` are counts by sense id, such as an archive's, to use in place of the repository's.
    """
    counts = Counter[str]()
    for sense, count in (repository.label_counts(model.term) if labels is None else labels).items():
        counts[model.heir(sense)] += count
    # Topics know nothing of the posts that pins and answers decide.
    sample = repository.sample(model.term) if exact_shares and model.corrections.senses else []
    shares = _shares(model, sample, repository.weights(model.term)) if sample else None
    examples = repository.posts(model.term, {post for t in model.topics for post in t.examples})
    summary = summarise(model, examples, counts, shares, repository.is_live)
    summary.passed_over = commonest(model, repository.passed_over(model.term))
    return summary


def _shares(model: Model, sample: Sequence[Post], weights: Mapping[str, float]) -> dict[str, float]:
    """Each sense's share of the sample as the model labels it, rules and all."""
    senses, total, found = (
        senses_given(model, sample),
        sum(weights.get(p.id, 1) for p in sample),
        dict[str, float](),
    )
    for post in sample:
        if sense := senses.get(post.id):
            found[sense] = found.get(sense, 0) + weights.get(post.id, 1) / total
    return found
