"""Takes each step of the default method out in turn, or each constant, and scores what is left.

GOLD are files of gold labels, and `--meanings` is a file as meanings.py reads.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from unittest.mock import patch

import numpy as np
from gold import ambiguous, label, macro_f1, parser, sampled, show
from meanings import meaning_f1, read_terms
from scipy.cluster.vq import kmeans2

from streamproc.learning import classifier, found
from streamproc.learning.refit import refit
from streamproc.learning.sampling import sample
from streamproc.learning.topics import closeness, keywords, phrases, space
from streamproc.learning.topics import communities as topics
from streamproc.senses.model import Model
from streamproc.senses.settings import Settings

Change = tuple[str, AbstractContextManager]


def k_means(corpus, placed, *_):
    """With as many centres as CNM usually finds."""
    count = min(30, len(corpus.posts) // 10)
    _, topic = kmeans2(placed.position, count, minit="++", seed=0)
    return topics.settle(placed.position, topic.astype(np.int64))


def no_pairs(corpus, columns, counts):
    """The counts that chance alone would give."""
    posts = corpus.held[:, columns].sum(axis=0)
    together = np.outer(posts, posts) / (len(corpus.posts) + 1)
    np.fill_diagonal(together, posts)
    return together


def steps() -> Iterator[Change]:
    def plain(corpus, count, *_):
        return keywords.tf_idf(corpus, count)

    def nothing(*_):
        return None

    yield "plain tf-idf", patch.object(keywords, "modified_tf_idf", plain)
    yield "no pair counts", patch.object(topics, "cooccurrence_graph", no_pairs)
    yield "k-means for keywords, graph and CNM", patch.object(found, "find_topics", k_means)
    yield "no phrases", patch.object(phrases, "SMALLEST_TOPIC", np.inf)
    yield (
        "no room in the sample",
        patch.multiple(sample, _raise_for_phrases=nothing, _raise_for_rare_words=nothing),
    )


def constants() -> Iterator[Change]:
    for name in closeness.WEIGHTS:
        yield f"{name} = 0", patch.dict(closeness.WEIGHTS, {name: 0})
    for module, name, neutral in [
        (space, "AXES", 200),
        (space, "NEIGHBOURS", 3),
        (space, "SMOOTHINGS", 0),
        (space, "RELATED_WEIGHT", 0),
        (space, "CLUE_WEIGHT", 1),
        (space, "WORDING_WEIGHT", 1),
        (space, "CENTRING", 0),
        (found, "KEYWORDS", 300),
        (topics, "EDGES_PER_KEYWORD", 1000),
        (topics, "RESOLUTION", 1),
        (topics, "SIZE_PULL", 0),
        (phrases, "SMALLEST_TOPIC", 2),
        (phrases, "TOO_COMMON", 1),
        (phrases, "DEVIATIONS", -np.inf),
        (classifier, "PENALTY", 0),
    ]:
        yield f"{name} = {neutral}", patch.object(module, name, neutral)


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--meanings", type=Path, required=True)
    options.add_argument("--streams", type=Path, required=True, help="the folder of the streams")
    options.add_argument("--constants", action="store_true", help="in place of the steps")
    arguments = options.parse_args()
    terms = read_terms(arguments.meanings, arguments.streams)
    golds = {path.name: ambiguous(path) for path in arguments.gold}
    samples = {}

    def models(term: str, posts: list) -> Iterator[Model]:
        if id(posts) not in samples or not arguments.constants:
            samples[id(posts)] = sampled(Model(term), posts, Settings())
        drawn, counts = samples[id(posts)]
        for seed in range(arguments.seeds):
            yield refit(Model(term), drawn, Settings(seed=seed), counts)

    changes = constants() if arguments.constants else steps()
    for title, change in [("as it is", nullcontext()), *changes]:
        with change:
            runs = [meaning_f1(t, model) for t in terms for model in models(t.term, t.stream)]
            runs += [
                {f"macro-F1 on {name}": macro_f1(gold, label(model, gold.posts))}
                for name, each in golds.items()
                for gold in each
                for model in models(gold.term, gold.posts)
            ]
        show(title, runs)


if __name__ == "__main__":
    main()
