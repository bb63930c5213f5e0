"""A term's figures for a period: from the archive, or from the stream's own counters."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import TypedDict

from msgspec.structs import replace

from streamproc.archive.archive import Archive
from streamproc.archive.search import Query
from streamproc.senses.counts.periods import (
    HOUR,
    MINUTE,
    MOST_COLUMNS,
    UNDATED,
    Moments,
    Period,
    Timeline,
    in_steps,
    iso_time,
    length_of,
    start_of,
)
from streamproc.senses.events import Event, heirs
from streamproc.senses.model import Model
from streamproc.senses.summary import UNSURE

RETIRED = "retired"  # stands for every sense that is gone and was not merged into another
# The rest is what deletions, repeated ids and a moment's delay ordinarily take.
WHOLE_ARCHIVE = 0.95


class Figures(TypedDict):
    labels: dict[str, int]
    timeline: Timeline


def figures_of(
    moments: Moments, period: Period, model: Model, history: Sequence[Event] = ()
) -> Figures:
    """A merged sense's labels count towards the sense that took it in."""
    known = heirs(model, history) | {UNSURE: UNSURE}

    def counted_as(sense: str) -> str:
        return known.get(sense, RETIRED)

    labels = Counter[str]()
    for counts in moments.values():
        for sense, count in counts.items():
            labels[counted_as(sense)] += count
    return {"labels": dict(labels), "timeline": period.clipped(in_steps(moments, counted_as))}


def bounded(query: Query, period: Period) -> Query:
    since, until = (None if at is None else iso_time(at) for at in (period.since, period.until))
    return replace(query, since=since, until=until, only_undated=period.undated)


def archived_moments(archive: Archive, query: Query) -> Moments:
    """By the minute only where hours would make too few bars, since that visits every post."""
    counts, length = archive.counts(query, "hour"), HOUR
    if len({each.time for each in counts}) <= MOST_COLUMNS // 2:
        counts, length = archive.counts(query, "minute"), MINUTE
    moments = defaultdict[str, dict[str, int]](dict)
    for each in counts:
        moments[each.time[:length] if each.time else UNDATED][each.sense] = each.posts
    return moments


def best_moments(counted: Moments, archived: Moments, period: Period) -> Moments:
    """The archive follows answers, deletions and `relabel`, but it may lack older posts."""
    inside = period.within(counted)
    whole = {
        moment: counts
        for moment, counts in inside.items()
        if period.until is None or start_of(moment) + length_of(moment) <= period.until
    }
    return archived if _total(archived) >= WHOLE_ARCHIVE * _total(whole) else inside


def _total(moments: Moments) -> int:
    return sum(sum(counts.values()) for counts in moments.values())
