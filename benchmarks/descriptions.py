"""Scores descriptions, answers and a teacher by name, on posts that were not asked about.

With --folds, from fit_descriptions.py, each term is scored with weights that never saw it.
"""

import argparse
import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from described import Case, read_cases, sample_of, singly
from gold import label, show
from threadpoolctl import threadpool_limits

from streamproc.learning.refit import refit
from streamproc.learning.teaching.questions import questions
from streamproc.learning.teaching.teacher import consult
from streamproc.learning.teaching.weights import shipped_weights
from streamproc.posts.record import Post
from streamproc.senses.corrections.edits import Answer, edited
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
    return figures


def taught(case: Case) -> Figures:
    model = fitted(case.model(), case.sample)
    edits = consult(model, case.sample, playing_back(case.recorded), QUESTIONS)
    return scored(case, fitted(edited(model, edits), case.sample)) | {"ignored": not edits}


def taught_undescribed(case: Case) -> Figures:
    posts = sample_of(case.term, case.posts)
    model = fitted(Model(case.term), posts)
    edits = consult(model, posts, playing_back(case.meaning), QUESTIONS)
    return scored(case, fitted(edited(model, edits), posts), True) | {"ignored": not edits}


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
