"""A term's figures for a period, as the page shows them."""

from collections import Counter
from typing import NotRequired, TypedDict

from streamproc.archive.terms import ArchiveStatus
from streamproc.senses.counts.periods import Moments, Period, Timeline, in_steps
from streamproc.senses.labelling.label import UNSURE
from streamproc.senses.model import Model

RETIRED = "retired"  # stands for every sense that is gone and was not merged into another


class Figures(TypedDict):
    """`posts` is the term's total of all time, and is given where there is an archive."""

    labels: dict[str, int]
    timeline: Timeline
    posts: NotRequired[int]
    archive: NotRequired[ArchiveStatus | None]


def figures_of(moments: Moments, period: Period, model: Model) -> Figures:
    """A merged sense's labels count towards the sense that took it in."""
    current = {UNSURE, *(sense.id for sense in model.senses)}

    def counted_as(sense: str) -> str:
        return heir if (heir := model.heir(sense)) in current else RETIRED

    labels = Counter[str]()
    for counts in moments.values():
        for sense, count in counts.items():
            labels[counted_as(sense)] += count
    return {"labels": dict(labels), "timeline": period.clipped(in_steps(moments, counted_as))}
