"""Writes the read-only views of a labelled file as one page that needs no server."""

import base64
import hashlib
import re
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import msgspec

from streamproc.api import Senses
from streamproc.posts.record import Post
from streamproc.senses.labelling.counts import DAY, HOUR, MINUTE
from streamproc.senses.labelling.labeller import Label
from streamproc.senses.summary import UNSURE
from streamproc.store.status import Status, TermStatus
from streamproc.web.timeline import MOST_COLUMNS, Moments
from streamproc.web.views import Views

_STATIC = Path(__file__).parent / "static"
# With this many minutes, a chart's step is an hour or more, so nothing is lost by keeping hours.
_MOST_MOMENTS = 60 * MOST_COLUMNS


class Report:
    """An `Activity`. Its memory does not grow with the number of posts."""

    def __init__(self) -> None:
        self._posts = 0
        self._moments = defaultdict[str, dict[str, Counter[str]]](dict)
        self._precision = defaultdict[str, int](lambda: MINUTE)

    def add(self, posts: int, labels: Sequence[Label]) -> None:
        """Takes in a batch of this many posts. Those without a time stay out of the timeline."""
        self._posts += posts
        counts = Counter([(x.term, x.time[:MINUTE], x.sense or UNSURE) for x in labels if x.time])
        for (term, moment, sense), count in counts.items():
            self._count(term, moment, sense, count)
        for term, moments in self._moments.items():
            if len(moments) > _MOST_MOMENTS and self._precision[term] != DAY:
                self._coarsen(term)

    def write(self, senses: Senses, unsure_below: float, path: str | Path) -> None:
        self._repository, terms = senses.repository, senses.terms()
        views = Views(senses, self, unsure_below)
        data = {
            "written_at": time.time(),
            "overview": views.overview("", 0, len(terms), "all"),
            "term": {term: views.term(term, "all") for term in terms},
            "graph": {term: views.graph(term) for term in terms},
            "posts": {term: views.posts(term) for term in terms},
        }
        Path(path).write_text(_page(msgspec.json.encode(data).decode()), "utf-8")

    def status(self) -> Status:
        terms = []
        for term in self._repository.tracked():
            model, posts = (
                self._repository.model(term),
                sum(self._repository.label_counts(term).values()),
            )
            terms.append(TermStatus(term, posts, 0, model.version if model.topics else None, None))
        totals = {"posts": self._posts, "labels": sum(each.posts for each in terms)}
        return Status(totals, [], terms, 0, 0)

    def moments(self, term: str) -> Moments:
        return self._moments[term]

    def latest(self, term: str, count: int) -> list[Post]:
        # An export may run from new to old as well as the other way.
        return sorted(self._repository.sample(term), key=lambda post: post.time or "")[::-1][:count]

    def has_entities(self) -> bool:
        return False

    def _count(self, term: str, moment: str, sense: str, count: int) -> None:
        self._moments[term].setdefault(moment[: self._precision[term]], Counter())[sense] += count

    def _coarsen(self, term: str) -> None:
        self._precision[term] = HOUR if self._precision[term] == MINUTE else DAY
        finer, self._moments[term] = self._moments[term], {}
        for moment, counts in finer.items():
            for sense, count in counts.items():
                self._count(term, moment, sense, count)


def _page(data: str) -> str:
    """The served page, with its files inside it as data URLs."""
    modules = {path.name: _data_url(path) for path in sorted(_STATIC.rglob("*.js"))}
    imports = msgspec.json.encode({"imports": modules}).decode()
    digest = base64.b64encode(hashlib.sha256(imports.encode()).digest()).decode()
    policy = (
        f"default-src 'none'; script-src data: 'sha256-{digest}'; style-src data:; img-src data:"
    )
    # With no "<" in it, no text can end its script element.
    inert = data.replace("<", r"\u003c")
    licences = (_STATIC / "vendor" / "LICENSES.txt").read_text("utf-8").replace("<", "&lt;")
    inside = (
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n'
        f'<script type="importmap">{imports}</script>\n'
        f'<script type="application/json" id="report">{inert}</script>\n'
        f'<template id="licences">{licences}</template>\n'
    )
    page = (_STATIC / "index.html").read_text("utf-8")
    page = re.sub(r'(?<=")static/([\w.]+)', lambda file: _data_url(_STATIC / file[1]), page)
    return page.replace("<title>", inside + "<title>")


def _data_url(path: Path) -> str:
    kind = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}[path.suffix]
    # A data URL has no folder for "./" to mean, so modules go by their names in the import map.
    content = re.sub(rb'from "\./(?:vendor/)?', b'from "', path.read_bytes())
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
