"""Simulates audits and watched feeds whose truth is known.

python -m benchmarks.audits intervals    how often intervals hold the truth, and their margins
python -m benchmarks.audits alerts       false alarms on steady feeds, and days to see a flood
"""

import argparse
import random
from statistics import median

from streamproc.audit.watch import DAY, REST, Watch, watched
from streamproc.senses.model import Model
from tests.audit.simulated import CASES, Feed

QUESTIONS_A_DAY, STEADY_DAYS, FLOODED_DAYS = 7, 30, 14
# The feed's share of the labels, its precision, the rate of wanted posts outside it, and how many
# stray posts the flood brings for each post that the feed had.
STREAMS = {
    "good feed, large flood": (0.5, 0.95, 0.05, 3),
    "good feed, equal flood": (0.5, 0.95, 0.05, 1),
    "fair feed, large flood": (0.5, 0.8, 0.15, 3),
    "rare feed, large flood": (0.03, 0.9, 0.005, 3),
}


def intervals(runs: int) -> None:
    for name, (feed, how) in CASES.items():
        covered, margin = Feed.made(**feed).coverage(runs, **how)
        print(f"{name:22} covered {covered:.3f}  margin {margin:.3f}")


def first_alert(seed: int, share: float, precision: float, missed: float, flood: int) -> float:
    """The day of the first alert, or infinity."""
    chance, counts = random.Random(seed), {"feed": 0, REST: 0}
    watch = Watch("teacher", 0, dict(counts))
    for step in range(QUESTIONS_A_DAY, (STEADY_DAYS + FLOODED_DAYS) * QUESTIONS_A_DAY):
        day = step / QUESTIONS_A_DAY
        growth = 1 + flood * (day > STEADY_DAYS)
        posts = 1000 * chance.lognormvariate(0, 0.5)  # the stream has busy hours and quiet ones
        counts["feed"] += round(posts * share * growth)
        counts[REST] += round(posts * (1 - share))
        group = watch.next_group(counts)
        is_wanted = chance.random() < (missed if group == REST else precision / growth)
        watch.note(day * DAY, group, "feed" if is_wanted else REST, counts)
        if watched(watch, Model("term"), "feed", "feed", day * DAY, counts).worse:
            return day
    return float("inf")


def alerts(runs: int) -> None:
    for name, stream in STREAMS.items():
        days = [first_alert(seed, *stream) - STEADY_DAYS for seed in range(runs)]
        later = [day for day in days if day > 0]
        print(
            f"{name}: {runs - len(later)} of {runs} had a false alarm in {STEADY_DAYS} days; "
            f"{sum(day <= 7 for day in later)} of {len(later)} noticed the flood within a week, "
            f"half within {median(later):.1f} days"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["intervals", "alerts"])
    parser.add_argument("--runs", type=int, default=100)
    args = parser.parse_args()
    {"intervals": intervals, "alerts": alerts}[args.what](args.runs)
