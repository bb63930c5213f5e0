"""Scores both methods, and one sense for every post, against gold labels."""

import time
from statistics import fmean

from gold import Gold, adjusted_rand, ambiguous, fit, guesses, label, macro_f1, parser, show
from msgspec.structs import replace

from streamproc.senses.labelling.label import Label
from streamproc.senses.model import MethodName
from streamproc.senses.settings import Settings

MOST_CONFIDENT = 0.6


def figures(gold: Gold, labels: list[Label]) -> dict[str, float]:
    guessed = zip(labels, guesses(gold, labels), strict=True)
    right = {each.id: guess == gold.meaning[each.id] for each, guess in guessed}
    sure = [each for each in labels if each.sense]
    ranked = sorted(labels, key=lambda each: -each.confidence)
    top = ranked[: round(MOST_CONFIDENT * len(labels))]
    return {
        "senses": len({each.sense for each in sure}),
        "precision": sum(right.values()) / max(len(sure), 1),
        "recall": fmean(right.values()),
        "macro-F1": macro_f1(gold, labels),
        "ARI": adjusted_rand(gold, labels),
        "mean confidence": sum(each.confidence for each in sure) / max(len(sure), 1),
        "right in the most confident 60%": fmean(right[each.id] for each in top),
    }


def accuracy(gold: Gold, seed: int, method: MethodName = "refined") -> dict[str, float]:
    started = time.process_time()
    model = fit(gold.term, gold.shuffled(seed), Settings(method=method, seed=seed))
    seconds = time.process_time() - started
    return figures(gold, label(model, gold.posts)) | {"CPU seconds a fit": seconds}


def one_sense(gold: Gold) -> dict[str, float]:
    unsure = label(fit(gold.term, [], Settings()), gold.posts)
    return figures(gold, [replace(each, sense="all", confidence=1.0) for each in unsure])


def main() -> None:
    arguments = parser(__doc__).parse_args()
    for path in arguments.gold:
        golds = ambiguous(path)
        runs = [(gold, seed) for gold in golds for seed in range(arguments.seeds)]
        for method in ("refined", "paper"):
            show(f"{path.name}, {method}", [accuracy(gold, seed, method) for gold, seed in runs])
        show(f"{path.name}, one sense", [one_sense(gold) for gold in golds])


if __name__ == "__main__":
    main()
