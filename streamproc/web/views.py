"""What the page shows, as plain data. The live API and the report are both made of it."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

from msgspec import to_builtins
from msgspec.structs import asdict

from streamproc.api import Senses
from streamproc.posts.record import Post
from streamproc.senses.corrections.applying import keywords_of
from streamproc.senses.events import Event
from streamproc.senses.labelling.labeller import Label
from streamproc.senses.model import Graph, Model
from streamproc.senses.repository import MemoryRepository, TermState
from streamproc.senses.settings import MIN_POSTS, Settings
from streamproc.senses.summary import UNSURE
from streamproc.store.status import Status
from streamproc.text.folding import fold
from streamproc.web.highlights import marks
from streamproc.web.timeline import Moments, Span, Timeline, in_steps

View = dict[str, Any]
RETIRED = "retired"  # stands for every sense that is gone and was not merged into another
_POSTS_READ, _POSTS_PER_SENSE = 500, 12
_EVENTS = 200
_TERMS_HELD = 16
_ENTRIES_PER_SECOND = 250
_EDGES_PER_KEYWORD = 3


class Activity(Protocol):
    """What has passed through, in a stream or in a file."""

    def status(self) -> Status: ...

    def moments(self, term: str) -> Moments: ...

    def latest(self, term: str, count: int) -> list[Post]:
        """Newest first."""

    def has_entities(self) -> bool: ...


class _Past(NamedTuple):
    counted_as: Callable[[str], str]
    timeline: Timeline
    stale_at: float


class Views:
    def __init__(self, senses: Senses, activity: Activity, unsure_below: float) -> None:
        self._senses, self._activity, self._unsure_below = senses, activity, unsure_below
        self._pasts: dict[tuple[str, ...], _Past] = {}
        self._alone: dict[str, Senses] = {}

    def overview(self, search: str, offset: int, limit: int, span: Span) -> View:
        """Of the terms that hold `search`, the busiest come first."""
        status, wanted = self._activity.status(), fold(search.strip())
        matching = [each for each in status.terms if not wanted or wanted in fold(each.term)]
        matching.sort(key=lambda each: -each.posts)
        terms = []
        for each in matching[offset : offset + limit]:
            model = self._senses.repository.model(each.term)
            terms.append(asdict(each) | {"senses": model.senses} | self._counts(model, span))
        lags = [worker.lag for worker in status.workers if worker.lag is not None]
        return {
            "totals": status.totals,
            "workers": status.workers,
            "lag": sum(lags) if lags else None,
            "posts_per_second": sum(worker.posts_per_second for worker in status.workers),
            "has_entities": self._activity.has_entities(),
            "posts_needed": MIN_POSTS,
            "tracked": len(status.terms),
            "matching": len(matching),
            "terms": terms,
        }

    def term(self, term: str, span: Span) -> View:
        model, history = self._senses.model(term), self._senses.history(term)
        counts = self._counts(model, span)
        return asdict(self._senses.describe(term)) | counts | {"history": history[-_EVENTS:]}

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

    def posts(self, term: str) -> View:
        """The latest few of each sense, as the current model labels them."""
        alone, seen, labels = self.alone(term), Counter[str | None](), []
        for label in alone.labeller().label(self._activity.latest(alone.terms()[0], _POSTS_READ)):
            seen[label.sense] += 1
            if seen[label.sense] <= _POSTS_PER_SENSE:
                labels.append(label)
        return {"labels": marked(labels)}

    def alone(self, term: str) -> Senses:
        """Labels for one term, without loading the models of all the others."""
        model = self._senses.model(term)
        held = self._alone.pop(model.term, None)
        if not held or _edition(held.model(model.term)) != _edition(model):
            repository = MemoryRepository(Settings(), {model.term: TermState([model])})
            held = Senses(repository, self._unsure_below)
        self._alone = dict([*self._alone.items(), (model.term, held)][-_TERMS_HELD:])
        return held

    def _counts(self, model: Model, span: Span) -> View:
        past, labels = self._past(model, span), Counter[str]()
        for sense, count in self._senses.repository.label_counts(model.term).items():
            labels[past.counted_as(sense)] += count
        return {"labels": dict(labels), "timeline": past.timeline}

    def _past(self, model: Model, span: Span) -> _Past:
        """A long past is dear to read and slow to change, so it is kept for longer."""
        key, now = (model.term, span, *(sense.id for sense in model.senses)), time.monotonic()
        self._pasts = {each: past for each, past in self._pasts.items() if past.stale_at > now}
        if key not in self._pasts:
            moments = self._activity.moments(model.term)
            counted_as = _heirs(model, self._senses.repository.history(model.term))
            seconds = sum(map(len, moments.values())) // _ENTRIES_PER_SECOND
            self._pasts[key] = _Past(counted_as, in_steps(moments, span, counted_as), now + seconds)
        return self._pasts[key]


def marked(labels: Sequence[Label]) -> list[View]:
    return [
        to_builtins(each) | {"marks": own} for each, own in zip(labels, marks(labels), strict=True)
    ]


def _edition(model: Model) -> object:
    """After a restore, a version's number can come a second time."""
    return model.version, model.fitted_at, model.corrections


def _strongest(graph: Graph) -> list[tuple[int, int, float]]:
    """Each keyword's strongest few edges. All of them would be a ball of wool."""
    degrees, kept = Counter[int](), []
    for one, other, weight in sorted(graph.edges, key=lambda edge: -edge[2]):
        if min(degrees[one], degrees[other]) < _EDGES_PER_KEYWORD:
            kept.append((one, other, round(weight, 3)))
        degrees.update((one, other))
    return kept


def _heirs(model: Model, history: Sequence[Event]) -> Callable[[str], str]:
    """The current sense that an id's past labels count towards, following merges."""
    heirs = {sense.id: sense.id for sense in model.senses} | {UNSURE: UNSURE}
    for event in reversed(history):
        if event.into:
            heirs.setdefault(event.sense, heirs.get(event.into, RETIRED))
    return lambda sense: heirs.get(sense, RETIRED)
