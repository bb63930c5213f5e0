"""Takes out each thing that keeps senses stable in turn, and scores the streams of stability.py.

GOLD are files of gold labels, and `--meanings` is a file as meanings.py reads. Each figure comes
with its standard error as a difference from the first row, over all terms and seeds.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean, stdev
from unittest.mock import patch

import msgspec
from gold import Gold, ambiguous, holding, parser, read_posts
from meanings import FEWEST_NEW_POSTS, joining, new_topics, read_terms
from stability import burst, busy, live, new_meaning, steady

from streamproc.learning import classifier, found, learner, refined
from streamproc.learning.clusters import one_hot
from streamproc.learning.continuity import averaging, margins, votes
from streamproc.learning.sampling import sample

Change = tuple[str, Callable[[], AbstractContextManager]]
Case = tuple[str, Callable[[], dict[str, float]]]


def changes() -> Iterator[Change]:
    def by_cluster(*arguments):
        """Each cluster goes whole to the topic with most of its posts."""
        counted, cluster = votes.count_votes(*arguments), arguments[-1]
        usual = (one_hot(cluster).T @ one_hot(counted.old_topic + 1)).argmax(axis=1) - 1
        return replace(counted, old_topic=usual[cluster])

    def all_old(model, corpus, *others):
        model = msgspec.structs.replace(model, learnt_from=votes.checksums(corpus)[1:].tobytes())
        return votes.count_votes(model, corpus, *others)

    yield "posts' own votes", partial(patch.object, found, "count_votes", by_cluster)
    yield "telling new posts", partial(patch.object, found, "count_votes", all_old)
    yield "margins", partial(patch.object, margins, "MARGIN", 0)
    yield "averaging", partial(patch.object, averaging, "KEPT", 0)
    yield "the senses' room", partial(patch.object, sample, "_raise_for_senses", lambda *_: None)


@contextmanager
def shared_steps() -> Iterator[None]:
    """The dear steps that do not depend on the last model are run once for all the changes."""

    def cached(function: Callable, key: Callable) -> Callable:
        results = {}

        def call(*arguments):
            if (its_key := key(*arguments)) not in results:
                results[its_key] = function(*arguments), arguments  # so that no id is used twice
            return results[its_key][0]

        return call

    def ids(*arguments):
        return tuple(id(each) for each in arguments[:2] if each is not None)

    with ExitStack() as stack:
        for module, name, key in [
            (learner, "read_corpus", lambda _, posts, *__: frozenset(post.id for post in posts)),
            (found, "extract_keywords", ids),
            (found, "place_posts", ids),
            (found, "recurring_phrases", ids),
            (found, "keyword_graph", ids),
            (found, "find_topics", ids),
            (refined, "Vocabulary", ids),
            (classifier, "_relevant_unseen_words", ids),
        ]:
            stack.enter_context(patch.object(module, name, cached(getattr(module, name), key)))
        yield


def cases(arguments, seed: int) -> Iterator[Case]:
    others = read_posts(arguments.burst)
    for path in arguments.gold:
        for gold in ambiguous(path):
            for case in live, steady, new_meaning:
                yield f"{path.name}, {case.__name__}", partial(case, gold, seed)
            yield f"{path.name}, burst", partial(burst, gold, seed, others)
    posts = read_posts(arguments.posts)
    for term in arguments.term:
        yield "busy", partial(busy, Gold(term, holding(term, posts), {}), seed)
    for term in read_terms(arguments.meanings, arguments.streams):
        for own in term.meanings[1:]:
            if len(own) >= FEWEST_NEW_POSTS:
                yield "a new meaning in the named sense", partial(joining, term, own, seed, False)
        for own in new_topics(term, seed):
            yield "a new topic in the named sense", partial(joining, term, own, seed, False)


def compare(every: Iterator[Case], made: list[Change]) -> None:
    figures = defaultdict(lambda: defaultdict(dict))
    for number, (title, case) in enumerate(every):
        with shared_steps():
            for name, change in made:
                with change():
                    for figure, value in case().items():
                        figures[f"{title}: {figure}"][name][number] = value
    for figure, by_change in figures.items():
        print(figure)
        first = by_change[made[0][0]]
        for name, values in by_change.items():
            gaps = [values[run] - first[run] for run in values.keys() & first.keys()]
            error = stdev(gaps) / len(gaps) ** 0.5 if len(gaps) > 1 else 0
            print(f"  {name:24} {fmean(values.values()):7.3f} ± {error:.3f}")


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--meanings", type=Path, required=True)
    options.add_argument("--streams", type=Path, required=True, help="the folder of the streams")
    options.add_argument("--burst", type=Path, required=True, help="posts on some other subject")
    options.add_argument("--posts", type=Path, required=True, help="a long stream of posts")
    options.add_argument("--term", action="append", default=[], help="a term of that stream")
    arguments = options.parse_args()
    every = (case for seed in range(arguments.seeds) for case in cases(arguments, seed))
    compare(every, [("as it is", nullcontext), *changes()])


if __name__ == "__main__":
    main()
