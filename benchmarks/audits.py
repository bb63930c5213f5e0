"""Simulates audits and watched feeds whose truth is known.

python -m benchmarks.audits intervals    how often intervals hold the truth, and their margins
python -m benchmarks.audits alerts       false alarms on steady feeds, and days to see a flood
python -m benchmarks.audits archive DIR  the same intervals, on what `benchmarks.archive` kept
"""

import argparse
import random
import time
from collections import Counter
from pathlib import Path
from statistics import fmean, median

from streamproc import Senses
from streamproc.archive.archive import Archive
from streamproc.archive.auditing import archived_pool
from streamproc.archive.search import Query
from streamproc.audit.auditor import Auditor
from streamproc.audit.draw import conclude
from streamproc.audit.watch import DAY, REST, Watch, watched
from streamproc.senses.model import Model
from tests.audit.simulated import CASES, Feed

AUDITS_A_POOL = 25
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


def archived(folder: Path, runs: int) -> None:
    """A post is wanted by a hash of its id, at a rate that its side and its half of the year set.
    Among millions of posts the true counts are those rates' to a part in a thousand."""
    senses, archive = Senses.load(folder / "senses.model"), Archive(folder)
    (term,) = archive.terms()
    sense, middle = Counter(archive.totals(term)).most_common(1)[0][0], "2025-07-01"
    rates = {(True, True): 0.95, (True, False): 0.8, (False, True): 0.02, (False, False): 0.1}
    posts, wanted = Counter(), Counter()
    for (in_feed, is_early), rate in rates.items():
        side = {"senses" if in_feed else "without_senses": (sense,)}
        query = Query(term, **side, **{"until" if is_early else "since": middle})
        total, _ = archive.draw(query, 0, 0)
        posts[in_feed], wanted[in_feed] = posts[in_feed] + total, wanted[in_feed] + total * rate
    truth = (
        wanted[True] / posts[True],
        wanted[True] / wanted.total(),
        wanted.total() / posts.total(),
    )

    held, seconds = [], []
    for seed in range(runs):
        started, auditor = (
            time.process_time(),
            Auditor(senses.repository, senses.model(term), sense, seed),
        )
        if seed % AUDITS_A_POOL == 0:
            pool = archived_pool(archive, Query(term), auditor)
            seconds.append(time.process_time() - started)
        feed, (drawn, asked) = {post.id for post in pool.feed.posts}, auditor.draw(pool, 100)
        answers = {
            post.id: random.Random(post.id).random() < rates[post.id in feed, post.time < middle]
            for post in asked
        }
        audit = conclude(drawn, answers, asked, "a rule", "user")
        figures = zip((audit.precision, audit.recall, audit.share), truth, strict=True)
        held += [estimate.low <= true <= estimate.high for estimate, true in figures]
    print(
        f"{audit.posts:,} posts: covered {fmean(held):.3f}, a pool in {median(seconds):.1f} CPU s"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["intervals", "alerts", "archive"])
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--runs", type=int, default=100)
    args = parser.parse_args()
    if args.what == "archive":
        archived(args.folder, args.runs)
    else:
        {"intervals": intervals, "alerts": alerts}[args.what](args.runs)
