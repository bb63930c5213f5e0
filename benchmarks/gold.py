"""Gold sense labels, and how the accuracy benchmarks learn, label and score against them.

A gold file is JSON Lines, gzipped or not, of `id`, `term`, `text` and `sense`, with `author` where
it is known. Each term's posts are in time order.
"""

import argparse
import gzip
import json
import random
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import comb
from pathlib import Path
from statistics import fmean

from threadpoolctl import threadpool_limits

from streamproc.learning.refit import refit
from streamproc.learning.sampling.file_samples import FileSamples
from streamproc.posts.record import Batch, Post
from streamproc.senses.counts.stream import KeywordCounts
from streamproc.senses.labelling.label import Label
from streamproc.senses.labelling.labeller import Labeller
from streamproc.senses.labelling.matches import TermMatcher
from streamproc.senses.model import Model
from streamproc.senses.settings import Settings

SENSES_READ = 16  # a person names only the largest senses, so only those count


@dataclass(frozen=True)
class Gold:
    """One term's posts, and the true meaning of each post id."""

    term: str
    posts: list[Post]
    meaning: dict[str, str]

    def by_meaning(self) -> dict[str, list[Post]]:
        """The commonest meaning first."""
        groups = defaultdict(list)
        for post in self.posts:
            groups[self.meaning[post.id]].append(post)
        return dict(sorted(groups.items(), key=lambda group: -len(group[1])))

    def is_ambiguous(self) -> bool:
        sizes = [len(posts) for posts in self.by_meaning().values()]
        return len(self.posts) >= 100 and len(sizes) > 1 and sizes[1] >= len(self.posts) / 10

    def shuffled(self, seed: int) -> list[Post]:
        """Seed 0 keeps the file's order."""
        return random.Random(seed).sample(self.posts, len(self.posts)) if seed else self.posts


def parser(description: str | None) -> argparse.ArgumentParser:
    threadpool_limits(1)
    made = argparse.ArgumentParser(description=description)
    made.add_argument("gold", type=Path, nargs="+", help="files of gold labels")
    made.add_argument("--seeds", type=int, default=3, help="runs to average over")
    return made


def read_rows(path: Path) -> Iterator[dict[str, str]]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as lines:
        yield from map(json.loads, lines)


def read_posts(path: Path) -> list[Post]:
    return [Post(row["id"], row["text"], row.get("author")) for row in read_rows(path)]


def holding(term: str, posts: Sequence[Post]) -> list[Post]:
    return [posts[at] for at in TermMatcher([Model(term)]).match(posts).post]


def read_gold(path: Path) -> list[Gold]:
    by_term = defaultdict(list)
    for row in read_rows(path):
        by_term[row["term"]].append(row)
    golds = []
    for term, rows in sorted(by_term.items()):
        posts = [Post(row["id"], row["text"], row.get("author")) for row in rows]
        golds.append(Gold(term, holding(term, posts), {row["id"]: row["sense"] for row in rows}))
    return golds


def ambiguous(path: Path) -> list[Gold]:
    return [gold for gold in read_gold(path) if gold.is_ambiguous()]


def sampled(
    model: Model, posts: Sequence[Post], settings: Settings, keep: Sequence[str] = ()
) -> tuple[list[Post], KeywordCounts]:
    samples = FileSamples([model], settings.sample_size, {model.term: keep})
    samples.add(Batch(list(posts)))
    return samples.of(model.term)


def fit(term: str, posts: Sequence[Post], settings: Settings, last: Model | None = None) -> Model:
    """The model that `streamproc label` learns."""
    last = last or Model(term)
    sample, counts = sampled(last, posts, settings)
    return refit(last, sample, settings, counts)


def label(model: Model, posts: Sequence[Post]) -> list[Label]:
    return Labeller([model]).label(posts)


def guesses(gold: Gold, labels: Sequence[Label]) -> list[str | None]:
    """The meaning that each label stands for, going by its sense's posts in the other half."""
    sizes = Counter(each.sense for each in labels if each.sense)
    largest = dict(sizes.most_common(SENSES_READ))
    halves = [zlib.crc32(each.id.encode()) % 2 for each in labels]
    votes = defaultdict(Counter)
    for half, each in zip(halves, labels, strict=True):
        if each.sense in largest:
            votes[1 - half, each.sense][gold.meaning[each.id]] += 1
    winners = {key: max(count, key=count.get) for key, count in votes.items()}
    return [winners.get((half, each.sense)) for half, each in zip(halves, labels, strict=True)]


def f1_scores(truths: Sequence[str], guessed: Sequence[str | None]) -> dict[str, float]:
    right = Counter(truth for truth, guess in zip(truths, guessed, strict=True) if truth == guess)
    given = Counter(guessed)
    return {each: 2 * right[each] / (size + given[each]) for each, size in Counter(truths).items()}


def f1_by_meaning(gold: Gold, labels: Sequence[Label]) -> dict[str, float]:
    return f1_scores([gold.meaning[each.id] for each in labels], guesses(gold, labels))


def macro_f1(gold: Gold, labels: Sequence[Label]) -> float:
    return fmean(f1_by_meaning(gold, labels).values())


def adjusted_rand(gold: Gold, labels: Sequence[Label]) -> float:
    """An unsure post is a group of its own."""

    def pairs(groups: list[object]) -> int:
        return sum(comb(size, 2) for size in Counter(groups).values())

    truths = [gold.meaning[each.id] for each in labels]
    found = [each.sense or (each.id,) for each in labels]
    by_chance = pairs(truths) * pairs(found) / comb(len(labels), 2)
    together = pairs(list(zip(truths, found, strict=True)))
    return (together - by_chance) / ((pairs(truths) + pairs(found)) / 2 - by_chance)


def show(title: str, runs: Sequence[dict[str, float]]) -> None:
    """Prints each figure's mean over the runs that have it."""
    names = dict.fromkeys(name for run in runs for name in run)
    means = [f"{name} {fmean(run[name] for run in runs if name in run):.3f}" for name in names]
    print(f"{title}: {', '.join(means) or 'no term suits this case'}", flush=True)
