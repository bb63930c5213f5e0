"""The audit of a running feed: a few answers a day, pooled, and a test for a fall in quality.

Each answer is about a random recent post of one group: a watched sense's feed, or the rest. It
stands for all the posts that its group has had since that group's last answer.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime

import numpy as np
from msgspec import Struct

from streamproc.audit.draw import standing_corrections
from streamproc.audit.intervals import Estimate, Stratum, figures, likeliest, plausible
from streamproc.senses.counts.periods import iso_time
from streamproc.senses.model import Model

DAY = 86_400
REST = ""  # the group of the posts that have none of the watched senses
POOLED_DAYS, KEPT_DAYS = 14, 90
FEWEST_ANSWERS = 10
# A feed is worse if, over any of these last days, precision or recall has fallen by more than
# `FALL`. It takes the first certainty to say so, and the second to go on saying it.
_RECENT_DAYS = 2, 4, 7
FALL, _CERTAINTY = 0.1, (0.999, 0.9)


class Seen(Struct, array_like=True):
    """One answer: the group that the post was labelled with, and the one that it belongs in."""

    time: float
    labelled: str
    meant: str
    posts: int


class Watch(Struct):
    """A term's answers from one teacher. `counted` has each group's labels at its last answer,
    `due` is the time of the next question, and `worse` has the senses that have got worse."""

    judge: str
    due: float
    counted: dict[str, int] = {}
    seen: list[Seen] = []
    worse: list[str] = []

    def next_group(self, at_hand: Collection[str]) -> str:
        """The groups take turns, and each feed has two for one of the rest."""
        lately = Counter(each.labelled for each in self.seen[-3 * len(self.counted) :])
        return min(sorted(at_hand), key=lambda x: (lately[x] + 1) * (2 if x == REST else 1))

    def note(self, now: float, labelled: str, meant: str, counts: Mapping[str, int]) -> None:
        posts = max(counts[labelled] - self.counted[labelled], 1)
        self.counted[labelled] = counts[labelled]
        self.seen = [each for each in self.seen if each.time > now - KEPT_DAYS * DAY]
        self.seen.append(Seen(now, labelled, meant, posts))


class Watched(Struct):
    """One feed's figures, as they are published. They are None until there are enough answers."""

    sense: str
    name: str
    judge: str
    judged: int
    since: str | None
    updated: str
    precision: Estimate | None
    recall: Estimate | None
    share: Estimate | None
    worse: bool


def watched(
    watch: Watch, model: Model, sense: str, name: str, now: float, counts: Mapping[str, int]
) -> Watched:
    """`counts` has each group's labels so far. Answers from before the user's last correction are
    outdated, and serve only to compare."""
    unasked = {group: count - watch.counted[group] for group, count in counts.items()}
    times = [each.time for each in standing_corrections(model) if each.by == "user"]
    corrected = datetime.fromisoformat(times[-1]).timestamp() if times else 0
    seen = [Seen(x.time, model.heir(x.labelled), model.heir(x.meant), x.posts) for x in watch.seen]
    pooled = [each for each in seen if each.time > max(now - POOLED_DAYS * DAY, corrected)]
    is_enough = len(pooled) >= FEWEST_ANSWERS and any(x.labelled == sense for x in pooled)
    strata = _strata(pooled, sense, unasked)
    precision, recall, share = figures(strata) if is_enough else (None, None, None)
    starts = {max(now - days * DAY, corrected) for days in _RECENT_DAYS}
    certainty = max(_certainty_of_fall(seen, sense, unasked, start) for start in starts)
    return Watched(
        *(sense, name, watch.judge, len(pooled)),
        since=iso_time(pooled[0].time) if pooled else None,
        updated=iso_time(now),
        precision=precision,
        recall=recall,
        share=share,
        worse=certainty > _CERTAINTY[sense in watch.worse],
    )


def _certainty_of_fall(
    seen: Sequence[Seen], sense: str, unasked: Mapping[str, int], start: float
) -> float:
    before, after = [x for x in seen if x.time <= start], [x for x in seen if x.time > start]
    if len(before) < FEWEST_ANSWERS or not after:
        return 0
    was, now = _strata(before, sense, {}), _strata(after, sense, unasked)
    if (likeliest(was) - likeliest(now))[:2].max() <= FALL:
        return 0
    falls = plausible(was, seed=0) - plausible(now, seed=1) > FALL
    return float(falls[:2].mean(axis=1).max())


def _strata(seen: Sequence[Seen], sense: str, unasked: Mapping[str, int]) -> list[Stratum]:
    """Answers that stand for unequal numbers of posts are worth fewer (Kish's effective size).

    A group that has had posts but not its turn is unknown, not empty.
    """
    answered = {each.labelled for each in seen}
    strata = [Stratum(x == sense, n) for x, n in unasked.items() if n > 0 and x not in answered]
    for group in sorted(answered):
        own = [(each.posts, each.meant == sense) for each in seen if each.labelled == group]
        posts, is_wanted = np.array(own, float).T
        judged = posts.sum() ** 2 / (posts @ posts)
        wanted = min(judged * (posts @ is_wanted) / posts.sum(), judged)
        strata.append(Stratum(group == sense, posts.sum(), judged, wanted))
    return strata
