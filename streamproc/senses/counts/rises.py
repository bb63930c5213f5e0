"""Notices that a sense is suddenly posted about far more than usual.

>>> rising({"jaguar-1": 60, "jaguar-2": 9}, {"jaguar-1": 5.0, "jaguar-2": 10.0})
['jaguar-1']
"""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from streamproc.senses.counts.periods import HOUR, Moments, iso_time
from streamproc.senses.summary import UNSURE

WINDOW_MINUTES = 15
QUIET_SECONDS = 6 * 3600  # after a rise, before the same sense can have another
FEWEST_POSTS, TIMES_USUAL = 20, 4
# The hours before the window that say what is usual. A day keeps the morning from being a rise
# after the night, and the shorter stretch keeps a busy day from being one rise after another.
_STRETCHES = (3, 24)


def window(now: float) -> list[str]:
    """The minutes that are compared with the usual."""
    return [iso_time(now - 60 * back)[:-4] for back in range(WINDOW_MINUTES)]


def usual_posts(moments: Moments, now: float) -> dict[str, float] | None:
    """Each sense's posts in an ordinary window, or None if the term has no hour of past yet."""
    end, longest = window(now)[-1], iso_time(now - max(_STRETCHES) * 3600)[:HOUR]
    past = {moment: counts for moment, counts in moments.items() if longest <= moment < end}
    first = min(moments, default=end)
    if first > iso_time(now - 3600):
        return None
    usual: dict[str, float] = {}
    for hours in _STRETCHES:
        start = max(iso_time(now - hours * 3600)[:HOUR], first)
        minutes = int((np.datetime64(end, "m") - np.datetime64(start, "m")).astype(int))
        posts = Counter[str]()
        for counts in (counts for moment, counts in past.items() if moment >= start):
            for sense, count in counts.items():
                posts[sense] += count
        for sense, count in posts.items():
            usual[sense] = max(usual.get(sense, 0), count * WINDOW_MINUTES / minutes)
    return usual


def rising(recent: Mapping[str, int], usual: Mapping[str, float]) -> list[str]:
    """The senses whose `recent` posts are a rise.

    The term as a whole must have gained too, or the posts have only come from another sense, as
    after a correction or a refit.
    """
    gained = sum(recent.values()) - sum(usual.values())
    return [
        sense
        for sense, posts in recent.items()
        if sense != UNSURE
        and posts >= max(FEWEST_POSTS, TIMES_USUAL * usual.get(sense, 0))
        and gained >= (posts - usual.get(sense, 0)) / 2
    ]
