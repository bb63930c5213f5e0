"""Scores the labels that descriptions and answers give, on posts that were not asked about.

With --folds, from fit_descriptions.py, each term is scored with weights that never saw it.

A feed is present if it has a tenth of the posts, dominant from nine tenths, contested in between,
and absent under a fiftieth. The figures are means over feeds: accuracy over all, precision and
recall over those present, macro-F1 over the contested, the share of dominant feeds that are starved
of over a fifth of their posts, and the share of posts that leak into an absent feed. "Right at 0.8"
pools the described senses' labels whose confidence is within 0.05 of that.
"""

import argparse
import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean

from described import FOLDS, WANTED, Case, feeds, meanings, read_weights, use
from gold import f1_scores, show
from threadpoolctl import threadpool_limits
from wordfreq import zipf_frequency

from streamproc import Label, Post, Senses, StreamprocError, edits
from streamproc.senses.corrections.record import OTHER

ROUND = 5
Figures = dict[str, float]
Trial = Callable[[Case], list[Label]]


def learnt(case: Case, posts: Sequence[Post]) -> Senses:
    return Senses.learn(posts, meanings={case.sample.term: case.descriptions})


def described(case: Case) -> list[Label]:
    return learnt(case, case.sample.posts).label(case.sample.posts)


def on_later_posts(case: Case, count: int | None = None) -> list[Label]:
    """Learns from `count` posts, by default half of them, and labels the others."""
    posts = random.Random(0).sample(case.sample.posts, len(case.sample.posts))
    count = len(posts) // 2 if count is None else count
    return learnt(case, posts[:count]).label(posts[count:])


def answered(case: Case, count: int) -> list[Label]:
    term, posts, asked = case.sample.term, case.labelled().sample.posts, set()
    senses = learnt(case, posts)
    for _ in range(count // ROUND):
        questions = senses.questions(term, ROUND)
        senses.correct(term, *(edits.Answer(post, case.truth(post.id)) for post in questions))
        asked |= {post.id for post in questions}
    return senses.label([post for post in posts if post.id not in asked])


def negating(case: Case) -> Case:
    """The commonest meaning is wanted, and its description ends by negating the next two."""
    first, *others = case.descriptions
    text = f"{case.descriptions[first]}; not {' or '.join(others[:2])}"
    return replace(case, descriptions={first: text})


def figures(case: Case, labels: Sequence[Label]) -> Figures:
    truths = [case.truth(each.id) for each in labels]
    guesses = [each.name if each.name in case.descriptions else OTHER for each in labels]
    f1 = f1_scores(truths, guesses)
    if WANTED not in case.descriptions:
        return {"meaning F1": fmean(f1.get(name, 0) for name in case.descriptions)}
    share = fmean(each == WANTED for each in case.meaning.values())
    right = sum(truth == guess == WANTED for truth, guess in zip(truths, guesses, strict=True))
    found = {"accuracy": fmean(map(str.__eq__, truths, guesses))}
    if share < 0.02:
        found["leak"] = guesses.count(WANTED) / len(guesses)
    if share >= 0.1:
        found["precision"] = right / max(guesses.count(WANTED), 1)
        found["recall"] = right / max(truths.count(WANTED), 1)
        found |= (
            {"starved": found["recall"] < 0.8} if share >= 0.9 else {"macro-F1": fmean(f1.values())}
        )
    return found


def calibration(case: Case, labels: Sequence[Label]) -> Iterator[Figures]:
    for each in labels:
        if each.name in case.descriptions and (level := round(each.confidence, 1)) in (
            0.7,
            0.8,
            0.9,
        ):
            yield {f"right at {level}": each.name == case.truth(each.id)}


def by_language(case: Case, labels: Sequence[Label]) -> Iterator[Figures]:
    """The recall in each language, for a feed that has 20 posts in both."""
    found = defaultdict(list)
    for each in labels:
        if case.truth(each.id) == WANTED:
            words = [word for word in each.text.split() if word.isalpha()]
            lead = sum(zipf_frequency(word, "es") - zipf_frequency(word, "en") for word in words)
            found["Spanish" if lead > 0 else "English"].append(each.name == WANTED)
    if min(len(found["Spanish"]), len(found["English"])) >= 20:
        yield {f"recall in {language}": fmean(each) for language, each in found.items()}


def trials(wanted: list[Case], whole: list[Case]) -> dict[str, tuple[Trial, list[Case]]]:
    full, brief = ([case for case in wanted if case.style == style] for style in ("full", "brief"))
    reworded = {case.sample.key for case in wanted if case.style == "long"}
    styles = [replace(case, source="brands") for case in wanted if case.sample.key in reworded]
    whole = [case for case in whole if case.style == "full" and case.descriptions]
    several = [case for case in whole if len(case.descriptions) > 1]
    return {
        "full": (described, full),
        "brief": (described, brief),
        "answers": (partial(answered, count=10), brief),
        "all": (described, whole),
        "styles": (described, styles),
        "later-posts": (on_later_posts, full),
        "50-posts": (partial(on_later_posts, count=50), full),
        "no-posts": (partial(on_later_posts, count=0), full + whole),
        "one": (described, [case.only(next(iter(case.descriptions))) for case in several]),
        "one-negating": (described, list(map(negating, several))),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that described.py describes")
    parser.add_argument("trials", nargs="*", help=f"of {', '.join(trials([], []))}; by default all")
    parser.add_argument("--folds", type=Path, metavar="DIR")
    arguments = parser.parse_intermixed_args()
    threadpool_limits(1)
    folds = arguments.folds and [read_weights(arguments.folds / f"{x}.json") for x in range(FOLDS)]
    known = trials(list(feeds(arguments.data)), list(meanings(arguments.data)))
    for name in arguments.trials or known:
        (trial, cases), runs, pooled = known[name], defaultdict(list), []
        for case in cases:
            if folds:
                use(folds[case.fold])
            try:
                labels = [each for each in trial(case) if each.id in case.meaning]
            except StreamprocError as refusal:
                print(f"Not scored: {refusal}")
                continue
            pooled += (levels := list(calibration(case, labels)))
            runs[f"{name}: {case.source}, {case.style}"] += [
                figures(case, labels),
                *sorted(levels, key=list),
                *(by_language(case, labels) if case.source == "replab" else ()),
            ]
        for title, its in runs.items():
            show(title, its)
        show(f"{name}: all sets", sorted(pooled, key=list))


if __name__ == "__main__":
    main()
