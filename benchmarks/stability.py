"""Replays each term's posts through the sample and the learner, as a live system meets them."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from pathlib import Path
from statistics import fmean

from gold import (
    Gold,
    ambiguous,
    f1_by_meaning,
    fit,
    holding,
    label,
    macro_f1,
    parser,
    read_posts,
    show,
)
from msgspec.structs import replace

from streamproc.learning.refit import refit
from streamproc.learning.sampling.drift import POSTS_LOOKED_AT, common_words, has_changed
from streamproc.learning.sampling.sample import Sample, next_sample
from streamproc.pipeline.learner.schedule import (
    is_due,
    is_overdue,
    is_worth_a_look,
    is_worth_a_refit,
)
from streamproc.posts.record import Post
from streamproc.senses.model import Model
from streamproc.senses.settings import Settings
from streamproc.store.samples.backlog import Backlog

NEW_POSTS_ALLOWED = 300
BUSY_SAMPLE, BUSY_ROUNDS = 200, 6
FOUND_FROM = 0.7  # the F1 at which a meaning counts as found


def replay(term: str, posts: Sequence[Post], seed: int) -> Iterator[tuple[int, Model]]:
    """Each model, with how many posts had come. They come one by one, on the learner's schedule,
    and so fast that no refit is for the time alone."""
    settings, model, sample = Settings(seed=seed), Model(term), Sample()
    size, reviewed, looked = settings.sample_size, 0, 0
    for seen in range(1, len(posts) + 1):
        backlog = Backlog(seen - reviewed, reviewed, bool(model.topics), 0, looked)
        if not (due := is_due(backlog, size, 0, 1)):
            if not (is_overdue(backlog) or is_worth_a_look(backlog)):
                continue
            some = posts[reviewed : seen : backlog.waiting // POSTS_LOOKED_AT or 1]
            if not has_changed(common_words(sample.posts), some[:POSTS_LOOKED_AT]):
                looked = backlog.waiting
                continue
        old = {post.id for post in sample.posts}
        sample = next_sample(model, sample, Sample(list(posts[reviewed:seen])), size, seed=reviewed)
        admitted, reviewed, looked = sum(post.id not in old for post in sample.posts), seen, 0
        if not model.topics or is_worth_a_refit(admitted, len(old), not due):
            model = refit(model, sample.posts, settings)
            yield seen, model


def live(gold: Gold, seed: int) -> dict[str, float]:
    """Labels each post of the second half with the model that stood when it came."""
    posts = gold.shuffled(seed)
    half, models = len(posts) // 2, [*replay(gold.term, posts, seed), (len(posts), None)]
    labels = [
        each
        for (start, model), (end, _) in pairwise(models)
        for each in label(model, posts[max(start, half) : end])
    ]
    from_file = label(fit(gold.term, posts, Settings(seed=seed)), posts[half:])
    figure = macro_f1(gold, labels)
    return {
        "macro-F1": figure,
        "behind `label`": macro_f1(gold, from_file) - figure,
        "senses at the end": len(models[-2][1].senses),
    }


def steady(gold: Gold, seed: int) -> dict[str, float]:
    """Compares each model of a shuffled stream's second half with the last, on posts held back."""
    posts = gold.shuffled(seed + 1)
    unseen, stream = posts[: len(posts) // 5], posts[len(posts) // 5 :]
    models = [model for seen, model in replay(gold.term, stream, seed) if seen > len(stream) / 2]
    senses = [[each.sense for each in label(model, unseen)] for model in models]
    kept = [old == new for pair in pairwise(senses) for old, new in zip(*pair, strict=True) if old]
    return {"unseen posts that keep their sense": fmean(kept)}


def busy(gold: Gold, seed: int) -> dict[str, float]:
    """As `steady`, where several times the sample's size comes between two refits."""
    posts, settings = gold.shuffled(seed + 1), Settings(seed=seed, sample_size=BUSY_SAMPLE)
    unseen, stream = posts[:BUSY_SAMPLE], posts[BUSY_SAMPLE:]
    model, sample, senses = Model(gold.term), Sample(), []
    for start in range(0, len(stream), 3 * BUSY_SAMPLE)[:BUSY_ROUNDS]:
        new = Sample(stream[start : start + 3 * BUSY_SAMPLE])
        sample = next_sample(model, sample, new, BUSY_SAMPLE, seed=start)
        model = refit(model, sample.posts, settings)
        senses.append([each.sense for each in label(model, unseen)])
    kept = [old == new for pair in pairwise(senses) for old, new in zip(*pair, strict=True) if old]
    return {"unseen posts that keep their sense": fmean(kept)}


def new_meaning(gold: Gold, seed: int) -> dict[str, float]:
    """Half the commonest meaning's posts come alone, and then the rest mixed with the second's."""
    chance = random.Random(seed)
    (_, old), (meaning, new), *_ = gold.by_meaning().items()
    old, new = chance.sample(old, len(old)), chance.sample(new, len(new))[:NEW_POSTS_ALLOWED]
    later = [*old[len(old) // 2 :], *new]
    stream = [*old[: len(old) // 2], *chance.sample(later, len(later))]
    for seen, model in replay(gold.term, stream, seed):
        arrived = len(set(map(id, stream[:seen])) & set(map(id, new)))
        if arrived and f1_by_meaning(gold, label(model, later))[meaning] >= FOUND_FROM:
            return {"found": True, "its posts until then": arrived}
    from_file = label(fit(gold.term, stream, Settings(seed=seed)), later)
    # Where `label` misses the meaning too, the stream is not what hides it.
    return {"found": False} if f1_by_meaning(gold, from_file)[meaning] >= FOUND_FROM else {}


def burst(gold: Gold, seed: int, others: Sequence[Post]) -> dict[str, float]:
    """Half the posts come, then a burst of other posts that have been given the term."""
    posts, settings = gold.shuffled(seed), Settings(seed=seed)
    first, returning = posts[: len(posts) // 2], posts[len(posts) // 2 :]
    flood = [replace(post, text=f"{gold.term} {post.text}") for post in others]
    model, sample, models = Model(gold.term), Sample(), []
    for turn, new in enumerate([first, flood[::2], flood[1::2]]):
        sample = next_sample(model, sample, Sample(new), settings.sample_size, seed=turn)
        models.append(model := refit(model, sample.posts, settings))
    before, after = (label(each, returning) for each in (models[0], model))
    kept = defaultdict(list)
    for old, new in zip(before, after, strict=True):
        kept[old.sense].append(old.sense == new.sense)
    kept.pop(None, None)
    return {
        "returning posts with their old id": fmean(chain(*kept.values())),
        "the same, as a mean over senses": fmean(map(fmean, kept.values())),
    }


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--posts", type=Path, help="a long stream of posts; it needs no labels")
    options.add_argument("--term", action="append", default=[], help="a term of that stream")
    options.add_argument("--burst", type=Path, help="posts on some other subject")
    arguments = options.parse_args()
    if arguments.posts:
        posts = read_posts(arguments.posts)
        streams = [Gold(term, holding(term, posts), {}) for term in arguments.term]
        runs = [(stream, seed) for stream in streams for seed in range(arguments.seeds)]
        show(f"{arguments.posts.name}, busy", [busy(*run) for run in runs])
    for path in arguments.gold:
        runs = [(gold, seed) for gold in ambiguous(path) for seed in range(arguments.seeds)]
        for case in (live, steady, new_meaning):
            show(f"{path.name}, {case.__name__}", [case(*run) for run in runs])
        if arguments.burst:
            others = read_posts(arguments.burst)
            show(f"{path.name}, burst", [burst(*run, others) for run in runs])


if __name__ == "__main__":
    main()
