"""What the page shows, as plain data. The live API and the report are both made of it."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, Protocol

from msgspec import to_builtins
from msgspec.structs import asdict

from streamproc.api import Senses
from streamproc.senses.corrections.applying import keywords_of
from streamproc.senses.counts.periods import Period
from streamproc.senses.describing import describe
from streamproc.senses.labelling.label import Label
from streamproc.senses.model import Graph, Model
from streamproc.senses.settings import MIN_POSTS
from streamproc.senses.wanted import wanted_sense
from streamproc.store.monitoring.status import Status
from streamproc.text.folding import fold
from streamproc.web.counts import Figures
from streamproc.web.highlights import highlights

View = dict[str, Any]
_EVENTS = 200
_EDGES_PER_KEYWORD = 3


class Activity(Protocol):
    """What has passed through, in a stream or in a file."""

    def status(self) -> Status: ...

    def figures(self, model: Model, period: Period) -> Figures: ...

    def has_entities(self) -> bool: ...


class Views:
    def __init__(self, senses: Senses, activity: Activity) -> None:
        self._senses, self._activity = senses, activity

    def overview(self, search: str, offset: int, limit: int, period: Period) -> View:
        """Of the terms that hold `search`, or a part of it between commas, the busiest first."""
        status = self._activity.status()
        wanted = [fold(part.strip()) for part in search.split(",") if part.strip()] or [""]
        matching = [t for t in status.terms if any(not w or w in fold(t.term) for w in wanted)]
        matching.sort(key=lambda each: -each.posts)
        terms = []
        for each in matching[offset : offset + limit]:
            model = self._senses.repository.model(each.term)
            terms.append(
                asdict(each) | {"senses": model.senses} | {**self._activity.figures(model, period)}
            )
        lags = [worker.lag for worker in status.workers if worker.lag is not None]
        return {
            "totals": status.totals,
            "dead_letter_reason": status.dead_letter_reason,
            "workers": status.workers,
            "lag": sum(lags) if lags else None,
            "posts_per_second": sum(worker.posts_per_second for worker in status.workers),
            "has_entities": self._activity.has_entities(),
            "posts_needed": MIN_POSTS,
            "tracked": len(status.terms),
            "matching": len(matching),
            "terms": terms,
        }

    def term(self, term: str, period: Period) -> View:
        model, history = self._senses.model(term), self._senses.history(term)
        figures = self._activity.figures(model, period)
        totals = figures if period == Period() else self._activity.figures(model, Period())
        summary = describe(self._senses.repository, model, labels=totals["labels"])
        summary.counts_predate_corrections &= not figures.get("archive")
        return {**asdict(summary), **figures, "history": history[-_EVENTS:]}

    def feeds(self) -> View:
        """Every term's senses, the busiest term first, with the one that the user has described."""
        terms = []
        for each in sorted(self._activity.status().terms, key=lambda each: -each.posts):
            model = self._senses.repository.model(each.term)
            wanted = wanted_sense(model)
            terms.append(
                {"term": each.term, "senses": model.senses, "wanted": wanted and wanted.id}
            )
        return {"terms": terms}

    def graph(self, term: str) -> View:
        """A keyword's `rank` is its place among its sense's keywords, from 0."""
        model = self._senses.model(term)
        ranks = {
            (sense.id, keyword): rank
            for sense in model.senses
            for rank, keyword in enumerate(
                keywords_of(t for t in model.topics if t.sense == sense.id)
            )
        }
        keywords = []
        for keyword, at in zip(model.graph.keywords, model.graph.topics, strict=True):
            topic, sense = (model.topics[at].id, model.topics[at].sense) if at >= 0 else ("", "")
            place = {"topic": topic or None, "sense": sense or None}
            keywords.append({"keyword": keyword, **place, "rank": ranks.get((sense, keyword))})
        return {"model": model.version, "keywords": keywords, "edges": _strongest(model.graph)}


def highlighted(labels: Sequence[Label]) -> list[View]:
    """With `marks` on each label's evidence."""
    texts = [each.whole_text for each in labels]
    found = highlights(texts, [each.evidence for each in labels])
    return [to_builtins(each) | {"marks": own} for each, own in zip(labels, found, strict=True)]


def _strongest(graph: Graph) -> list[tuple[int, int, float]]:
    """Each keyword's strongest few edges. All of them would be a ball of wool."""
    degrees, kept = Counter[int](), []
    for one, other, weight in sorted(graph.edges, key=lambda edge: -edge[2]):
        if min(degrees[one], degrees[other]) < _EDGES_PER_KEYWORD:
            kept.append((one, other, round(weight, 3)))
        degrees.update((one, other))
    return kept
