"""Answers questions from the gold labels, and scores the posts that were not asked about.

"macro-F1" maps senses to meanings as the accuracy benchmark does, so that it compares with no
answers. "by name" counts a label as right only if it bears the name that the answers gave.
"""

import random
from collections.abc import Iterator, Sequence
from statistics import fmean

from gold import Gold, ambiguous, f1_scores, label, macro_f1, parser, sampled, show

from streamproc.learning.refit import refit
from streamproc.learning.teaching.questions import questions
from streamproc.posts.record import Post
from streamproc.senses.corrections.edits import Answer, edited
from streamproc.senses.model import Model
from streamproc.senses.settings import Settings

ROUND, ANSWERS = 10, 50


def answered(gold: Gold, model: Model, posts: Sequence[Post]) -> Model:
    return edited(model, [Answer(post, gold.meaning[post.id]) for post in posts])


def figures(gold: Gold, model: Model, unaided: Model) -> dict[str, float]:
    asked = model.corrections.answers()
    rest = [post for post in gold.posts if post.id not in asked]
    labels, truths = label(model, rest), [gold.meaning[post.id] for post in rest]
    return {
        "macro-F1": macro_f1(gold, labels),
        "with no answers": macro_f1(gold, label(unaided, rest)),
        "by name": fmean(f1_scores(truths, [each.name for each in labels]).values()),
    }


def cases(gold: Gold, seed: int) -> Iterator[tuple[str, dict[str, float]]]:
    settings, posts = Settings(seed=seed), gold.shuffled(seed)
    sample, _ = sampled(Model(gold.term), posts, settings)
    model = unaided = refit(Model(gold.term), sample, settings)
    for count in range(ROUND, ANSWERS + 1, ROUND):
        model = refit(answered(gold, model, questions(model, sample, ROUND)), sample, settings)
        if count in (ROUND, ANSWERS):
            yield f"{count} from review", figures(gold, model, unaided)

    reviewed = [post for post in posts if post.id in model.corrections.answers()]
    at_random = random.Random(seed).sample(posts, ANSWERS)
    for name, asked in {
        f"{ANSWERS} from review, in a file": reviewed,
        f"{ROUND} at random, in a file": at_random[:ROUND],
        f"{ANSWERS} at random, in a file": at_random,
    }.items():
        sample, _ = sampled(Model(gold.term), posts, settings, [post.id for post in asked])
        model = refit(answered(gold, Model(gold.term), asked), sample, settings)
        yield name, figures(gold, model, unaided)


def main() -> None:
    arguments = parser(__doc__).parse_args()
    for path in arguments.gold:
        seeds = range(arguments.seeds)
        runs = [dict(cases(gold, seed)) for gold in ambiguous(path) for seed in seeds]
        for name in runs[0]:
            show(f"{path.name}, {name}", [run[name] for run in runs])


if __name__ == "__main__":
    main()
