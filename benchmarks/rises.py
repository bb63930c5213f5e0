"""Counts the rises that steady streams set off, and how soon a real one is noticed.

    python -m benchmarks.rises

Streams are simulated by the minute. Their rate follows the day, with a peak seven times the night,
and wanders from one quarter of an hour to the next by `--spread` (the deviation of its logarithm).
"""

import argparse

import numpy as np

from streamproc.senses.counts.periods import iso_time
from streamproc.senses.counts.rises import QUIET_SECONDS, WINDOW_MINUTES, rising, usual_posts

START, DAY = 1_800_000_000 // 60, 1440


def stream(chance, a_day, days, spread):
    minutes = np.arange(days * DAY)
    cycle = 1 + 0.75 * np.sin(2 * np.pi * minutes / DAY)
    wander = chance.lognormal(-(spread**2) / 2, spread, len(minutes) // 15).repeat(15)
    return a_day / DAY * cycle * wander


def alarms(posts, times):
    """The minutes of the rises from the second day on, found as a worker finds them."""
    found, usual = [], {}
    for minute in range(DAY, len(posts)):
        if minute % WINDOW_MINUTES == 0:
            past = range(max(minute - DAY - 60, 0), minute)
            moments = {times[at]: {"sense": posts[at]} for at in past}
            usual = usual_posts(moments, (START + minute) * 60)
        recent = {"sense": sum(posts[minute + 1 - WINDOW_MINUTES : minute + 1])}
        if rising(recent, usual) and not (found and (minute - found[-1]) * 60 < QUIET_SECONDS):
            found.append(minute)
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--days", type=int, default=60)
    parser.add_argument("--spread", type=float, nargs="+", default=[0, 0.25, 0.5])
    given, chance = parser.parse_args(), np.random.default_rng(0)
    times = [iso_time((START + at) * 60)[:16] for at in range((given.days + 1) * DAY)]
    for a_day in (100, 1_000, 100_000):
        for spread in given.spread:
            posts = chance.poisson(stream(chance, a_day, given.days + 1, spread)).tolist()
            print(f"{a_day:,} posts a day, spread {spread}: {len(alarms(posts, times))} false")
        delays = []
        for start in range(DAY + 30, 2 * DAY, 120):
            rates = stream(chance, a_day, 3, 0.25)[: start + 60]
            rates[start:] += 10 * a_day / DAY
            later = [at - start + 1 for at in alarms(chance.poisson(rates).tolist(), times)]
            delays += [delay for delay in later if delay > 0][:1]
        median = f"{np.median(delays):.0f}" if delays else "-"
        print(f"  an hour at ten times the mean: {len(delays)} of 12 noticed, after {median} min")


if __name__ == "__main__":
    main()
