"""Labels batches of posts with the tracked terms' models."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from msgspec import Struct

from streamproc.posts.record import Post
from streamproc.senses.labelling.matches import Matches, TermMatcher, spellings
from streamproc.senses.labelling.rules import Rules
from streamproc.senses.labelling.scoring import Scores, evidence, score
from streamproc.senses.labelling.table import ModelTable
from streamproc.senses.model import Model

UNSURE_BELOW = 0.0
_STATUSES = np.array(["unsure", "labelled"], object)
_UNANIMOUS = 0.999


class Label(Struct, omit_defaults=True, gc=False):
    """The sense that one term has in one post."""

    id: str
    term: str
    status: Literal["labelled", "unsure"]
    sense: str | None
    name: str | None
    confidence: float
    evidence: list[str]
    model: int | None
    text: str
    author: str | None = None
    time: str | None = None
    lang: str | None = None
    url: str | None = None
    fields: dict[str, Any] | None = None
    author_id: str | None = None
    muted: bool = False
    truncated: bool = False


LABEL_COLUMNS = Label.__struct_fields__[: Label.__struct_fields__.index("fields")]


@dataclass(frozen=True, slots=True)
class Labelling:
    """A label for each row of `matches`, and the scores behind them."""

    labels: list[Label]
    matches: Matches
    scores: Scores


class Labeller:
    """Holds the current models. A label less confident than `unsure_below` is `unsure`."""

    models: list[Model]
    matcher: TermMatcher
    table: ModelTable

    def __init__(self, models: Iterable[Model], unsure_below: float = UNSURE_BELOW) -> None:
        self._unsure_below = unsure_below
        self._start_over(list(models))

    def update(self, models: Iterable[Model]) -> None:
        """Makes these the tracked terms' models. Only those that changed cost any time."""
        old, new = self.models, list(models)
        if [model.term for model in new] != self.matcher.terms:
            self._start_over(new)
            return
        self.models = new
        changed = [slot for slot, model in enumerate(new) if model is not old[slot]]
        for slot in changed:
            self.table.put(slot, new[slot])
        if any(spellings(new[slot]) != spellings(old[slot]) for slot in changed):
            self.matcher = TermMatcher(new)
        if any(
            new[slot].corrections.senses or new[slot].corrections != old[slot].corrections
            for slot in changed
        ):
            self._rules = Rules(new)

    def label(self, posts: Sequence[Post]) -> list[Label]:
        return self.label_matches(self.matcher.match(posts)).labels

    def label_matches(self, matches: Matches) -> Labelling:
        table, slots = self.table, matches.term
        scores = score(table, matches)
        rulings = self._rules.apply(matches)
        for row, ruling in rulings.items():
            for place, sense_id in enumerate(table.sense_ids[slots[row]]):
                if sense_id in ruling.barred:
                    scores.senses[row, place] = 0
            if (left := scores.senses[row].sum()) > 1e-15:
                scores.senses[row] /= left

        sense = scores.senses.argmax(axis=1)
        confidence = scores.senses[np.arange(len(sense)), sense].astype(np.float64).round(3)
        needed = np.where(table.is_paper.take(slots), _UNANIMOUS, self._unsure_below)
        sure = (confidence > 0) & (confidence >= needed)
        chosen = np.where(sure, sense, -1)
        columns = zip(
            matches.row_posts,
            table.terms.take(slots).tolist(),
            _STATUSES.take(sure).tolist(),
            table.sense_ids[slots, chosen].tolist(),
            table.sense_names[slots, chosen].tolist(),
            confidence.tolist(),
            evidence(table, matches, scores, chosen),
            table.versions.take(slots).tolist(),
            strict=True,
        )
        # fmt: off
        labels = [
            Label(post.id, term, status, sense_id, name, likelihood, words, version,
                  post.text, post.author, post.time, post.lang, post.url, post.fields,
                  post.author_id)
            for post, term, status, sense_id, name, likelihood, words, version in columns
        ]
        # fmt: on

        for row, ruling in rulings.items():
            label = labels[row]
            if ruling.muted:
                label.status, label.sense, label.name = "unsure", None, None
                label.confidence, label.evidence, label.muted = 0.0, [], True
            elif ruling.sense:
                label.status, label.sense, label.name = (
                    "labelled",
                    ruling.sense.id,
                    ruling.sense.name,
                )
                label.confidence, label.evidence = 1.0, ruling.evidence
                label.model = self.models[slots[row]].version
        return Labelling(labels, matches, scores)

    def _start_over(self, models: list[Model]) -> None:
        self.models = models
        self.matcher = TermMatcher(models)
        self._rules = Rules(models)
        self.table = ModelTable(len(models))
        for slot, model in enumerate(models):
            self.table.put(slot, model)
