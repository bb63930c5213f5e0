"""Writes the read-only views of a labelled file as one page that needs no server."""

import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import msgspec

from streamproc.api import Senses
from streamproc.posts.output import replacing
from streamproc.posts.record import Deletion
from streamproc.senses.counts.periods import UNDATED, Moments, Period
from streamproc.senses.counts.timeline import (
    TimelineCounter,
    by_moment,
    coarsened,
)
from streamproc.senses.labelling.label import Label
from streamproc.senses.model import Model
from streamproc.senses.wanted import wanted_sense
from streamproc.store.monitoring.status import Status, TermStatus
from streamproc.web.counts import Figures, figures_of
from streamproc.web.report.comparing import comparison
from streamproc.web.report.narrowing import narrow
from streamproc.web.report.page import page_with
from streamproc.web.report.posts import HeldPosts
from streamproc.web.views import View, Views, highlighted

_MOST_ENTRIES = 50_000


class Report:
    """An `Activity`. Its memory does not grow with the number of posts.

    If the labels are `filtered`, it shows only the terms and senses that they have.
    """

    def __init__(self, filtered: bool = False) -> None:
        self._filtered = filtered
        self._read, self._posts, self._counter = 0, HeldPosts(), TimelineCounter()
        self._timelines = defaultdict[str, Counter[str]](Counter)
        self._terms: list[TermStatus] = []

    def add(self, posts: int, labels: Sequence[Label], deletions: Sequence[Deletion] = ()) -> None:
        """Takes in the outcome of a batch of this many posts."""
        self._read += posts
        self._posts.add(labels, deletions)
        for term, entries in self._counter.count(labels, None).items():
            timeline = self._timelines[term]
            timeline.update(entries)
            if len(timeline) > _MOST_ENTRIES:
                self._timelines[term] = _folded(timeline)

    def save(self, senses: Senses, path: str | Path) -> None:
        terms = [term for term in senses.terms() if term in self._timelines or not self._filtered]
        for term in terms:
            model, posts = senses.repository.model(term), self._timelines[term].total()
            version = model.version if model.topics else None
            self._terms.append(TermStatus(term, posts, 0, version, None))
        views, held = Views(senses, self), self._posts.by_term()
        overview, own = views.overview("", 0, len(terms), Period()), {}
        for card in overview["terms"]:
            term = card["term"]
            summary, graph = views.term(term, Period()), views.graph(term)
            labels = highlighted(held.get(term, []))
            if self._filtered:
                narrow(card, summary, graph, labels)
            own[term] = {"summary": summary, "graph": graph, "posts": labels}
        feeds = [
            {"term": card["term"], "senses": card["senses"], "wanted": _wanted(senses, card)}
            for card in overview["terms"]
        ]
        data = {
            "written_at": time.time(),
            "overview": overview,
            "terms": own,
            "feeds": {"terms": feeds},
            "comparison": comparison(senses, {term: self.moments(term) for term in terms}, feeds),
        }
        with replacing(path) as file:
            file.write(page_with(msgspec.json.encode(data).decode()).encode())

    def status(self) -> Status:
        totals = {"posts": self._read, "labels": sum(each.posts for each in self._terms)}
        return Status(totals, [], self._terms, 0, 0)

    def figures(self, model: Model, period: Period) -> Figures:
        return figures_of(self.moments(model.term), period, model)

    def moments(self, term: str) -> Moments:
        return by_moment(self._timelines[term])

    def has_entities(self) -> bool:
        return False


def _wanted(senses: Senses, card: View) -> str | None:
    wanted = wanted_sense(senses.model(card["term"]))
    return wanted.id if wanted and wanted in card["senses"] else None


def _folded(timeline: Counter[str]) -> Counter[str]:
    entries = [entry.partition(" ") for entry in timeline]
    dated = list({moment for moment, _, _ in entries} - {UNDATED})
    targets, folded = dict(zip(dated, coarsened(dated), strict=True)), Counter[str]()
    for (moment, _, sense), count in zip(entries, timeline.values(), strict=True):
        folded[f"{targets.get(moment, moment)} {sense}"] += count
    return folded
