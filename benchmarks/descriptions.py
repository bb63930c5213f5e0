"""Scores descriptions, answers and a teacher by name, on posts that were not asked about.

With --folds, from fit_descriptions.py, each term is scored with weights that never saw it.
"""

import argparse
import json
import random
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from described import Case, read_cases, sample_of, singly
from gold import label, show
from threadpoolctl import threadpool_limits

from streamproc.learning.refit import refit
from streamproc.learning.teaching.quality import feed_quality
from streamproc.learning.teaching.questions import questions
from streamproc.learning.teaching.teacher import Consultation, consult
from streamproc.learning.teaching.weights import shipped_weights
from streamproc.posts.record import Post
from streamproc.senses.corrections.edits import Answer, edited
from streamproc.senses.corrections.record import OTHER
from streamproc.senses.model import Model
from streamproc.senses.settings import Settings
from streamproc.senses.teacher import QUESTIONS, Teacher

ROUND, SURE = 5, 0.9
Figures = dict[str, float]


def fitted(model: Model, posts: Sequence[Post]) -> Model:
    return refit(model, posts, Settings(), corrected=True)


def scored(case: Case, model: Model, with_asked: bool = False) -> Figures:
    asked = () if with_asked else model.corrections.answered_texts
    labels = label(model, [post for post in case.posts if post.id not in asked])
    figures = case.figures({each.id: each.name for each in labels})
    if case.kind == "wanted":
        sure = [each for each in labels if each.confidence >= SURE]
        right = sum((x.name == "wanted") == (case.truth(x.id) == "wanted") for x in sure)
        figures |= {"sure": len(sure) / len(labels), "sure and right": right / len(labels)}
    return figures


def playing_back(answers: Mapping[str, str]) -> Teacher:
    return lambda term, meanings, posts: [answers.get(post.id) for post in posts]


def described(case: Case) -> Figures:
    return scored(case, fitted(case.model(), case.sample))


def with_no_posts(case: Case) -> Figures:
    return scored(case, fitted(case.model(), []))


def reviewed(case: Case) -> Figures:
    model, figures = fitted(case.model(), case.sample), {}
    for count in range(ROUND, 51, ROUND):
        asked = questions(model, case.sample, ROUND)
        model = fitted(edited(model, [Answer(p, case.truth(p.id)) for p in asked]), case.sample)
        if count in (10, 50):
            figures[f"macro-F1 after {count}"] = scored(case, model)["macro-F1"]
            figures |= {f"{name} after {count}": x for name, x in estimated(case, model).items()}
    return figures


def estimated(case: Case, model: Model) -> Figures:
    """How far `review`'s estimate is above the truth, and how far from it."""
    feed = {each.id for each in label(model, case.posts) if each.name == "wanted"}
    wanted = {post.id for post in case.posts if case.truth(post.id) == "wanted"}
    quality, right = feed_quality(model, case.sample), len(feed & wanted)
    errors = quality.precision - right / max(len(feed), 1), quality.recall - right / len(wanted)
    return {
        "estimate's bias": sum(errors) / 2,
        "its error": sum(map(abs, errors)) / 2,
        "enough": quality.enough,
    }


def taught(case: Case) -> Figures:
    model = fitted(case.model(), case.sample)
    edits = consult(model, case.sample, playing_back(case.recorded), QUESTIONS)
    return scored(case, fitted(edited(model, edits), case.sample)) | {"ignored": not edits}


def taught_undescribed(case: Case) -> Figures:
    posts = sample_of(case.term, case.posts)
    model = fitted(Model(case.term), posts)
    edits = consult(model, posts, playing_back(case.meaning), QUESTIONS)
    return scored(case, fitted(edited(model, edits), posts), True) | {"ignored": not edits}


def verdict(case: Case, answer: Callable[[Post], str | None]) -> Figures:
    consultation, asked = Consultation(fitted(case.model(), case.sample), case.sample), []

    def teacher(term: str, meanings: Mapping[str, str], posts: Sequence[Post]) -> list[str | None]:
        asked.extend(posts)
        return list(map(answer, posts))

    consultation.ask(teacher, QUESTIONS)
    return {"ignored": consultation.is_random, "questions": len(asked)}


def honest(case: Case) -> Figures:
    return verdict(case, lambda post: case.meaning.get(post.id))


def at_random(case: Case) -> Figures:
    choose = random.Random(case.term).choice
    return verdict(case, lambda _: choose([*case.descriptions, OTHER]))


def always_other(case: Case) -> Figures:
    return verdict(case, lambda _: OTHER)


def trials(cases: list[Case]) -> dict[str, tuple[Callable[[Case], Figures], list[Case]]]:
    wanted, whole = ([case for case in cases if case.kind == kind] for kind in ("wanted", "all"))
    ambiguous = [case for case in wanted if case.recorded]
    return {
        "wanted": (described, wanted),
        "wanted-briefly": (described, [case.briefly() for case in wanted]),
        "wanted-no-posts": (with_no_posts, wanted),
        "all": (described, whole),
        "all-no-posts": (with_no_posts, whole),
        "one": (described, singly(whole)),
        "answers": (reviewed, ambiguous),
        "teacher": (taught, ambiguous),
        "teacher-undescribed": (taught_undescribed, whole),
        "teacher-honest": (honest, wanted + whole),
        "teacher-at-random": (at_random, wanted + whole),
        "teacher-always-other": (always_other, ambiguous + whole),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that described.py describes")
    parser.add_argument("trials", nargs="*", help=f"of {', '.join(trials([]))}; by default all")
    parser.add_argument("--folds", type=Path, metavar="DIR")
    arguments = parser.parse_intermixed_args()
    threadpool_limits(1)
    known = trials(read_cases(arguments.data))
    for name in arguments.trials or known:
        (trial, cases), runs = known[name], []
        for case in cases:
            if arguments.folds:
                text = (arguments.folds / f"{case.fold}.json").read_bytes()
                shipped_weights().update(json.loads(text)["steps"])
            runs.append(trial(case))
        show(name, runs)


if __name__ == "__main__":
    main()
