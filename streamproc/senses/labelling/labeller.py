"""Labels batches of posts with the tracked terms' models."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from streamproc.posts.record import Post
from streamproc.senses.labelling.label import UNSURE_BELOW, Label
from streamproc.senses.labelling.matches import Matches, TermMatcher, spellings
from streamproc.senses.labelling.rules import Rule, Rules
from streamproc.senses.labelling.scoring import Scores, evidence, score
from streamproc.senses.labelling.table import ModelTable
from streamproc.senses.model import Graph, Model
from streamproc.text.arrays import largest_rows

_STATUSES = np.array(["unsure", "labelled"], object)
_UNANIMOUS = 0.999


@dataclass(frozen=True, slots=True)
class Labelling:
    """A label for each row of `matches`, and the scores and rules behind them."""

    labels: list[Label]
    matches: Matches
    scores: Scores
    rules: Mapping[int, Rule] = field(default_factory=dict)


class Labeller:
    """Holds the current models. A label less confident than `unsure_below` is `unsure`.

    The table has their weights, so `models` has only their outlines: term, version, senses,
    corrections and keywords. With thousands of terms, whole models would be most of the memory.
    """

    def __init__(self, models: Iterable[Model], unsure_below: float = UNSURE_BELOW) -> None:
        self._unsure_below = unsure_below
        self.models: list[Model] = []
        self.table, self.matcher, self._rules = ModelTable(), TermMatcher([]), Rules([])
        self.update(models)

    def update(self, models: Iterable[Model]) -> None:
        """Makes these the tracked terms' models."""
        by_term = {model.term: model for model in models}
        self._take_up(list(by_term), by_term.__getitem__)

    def follow(self, versions: Mapping[str, int], load: Callable[[str, int], Model]) -> None:
        """Tracks these terms, loading one at a time those that it does not hold at that version."""
        held = {each.term: each for each in self.models if each.version == versions.get(each.term)}
        self._take_up(list(versions), lambda term: held.get(term) or load(term, versions[term]))

    def label(self, posts: Sequence[Post]) -> list[Label]:
        return self.label_matches(self.matcher.match(posts)).labels

    def label_matches(self, matches: Matches) -> Labelling:
        table, slots = self.table, matches.term
        scores, sense_ids = score(table, matches), table.slots["sense_ids"]
        rules = self._rules.apply(matches)
        for row, rule in rules.items():
            if not rule.barred:
                continue
            for place, sense_id in enumerate(sense_ids[slots[row]]):
                if sense_id in rule.barred:
                    scores.senses[row, place] = 0
            if (left := scores.senses[row].sum()) > 1e-15:
                scores.senses[row] /= left

        sense = largest_rows(scores.senses.T)
        confidence = scores.senses[np.arange(len(sense)), sense].astype(np.float64)
        confidence = (confidence * table.slots["confidence_factor"][slots, sense]).round(3)
        needed = np.where(table.of_slots("is_paper", slots), _UNANIMOUS, self._unsure_below)
        sure = (confidence > 0) & (confidence >= needed)
        chosen = np.where(sure, sense, -1)
        columns = zip(
            matches.row_posts,
            table.of_slots("term", slots).tolist(),
            _STATUSES.take(sure).tolist(),
            sense_ids[slots, chosen].tolist(),
            table.slots["sense_names"][slots, chosen].tolist(),
            confidence.tolist(),
            evidence(table, matches, scores, chosen),
            table.of_slots("version", slots).tolist(),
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
        for row, post in enumerate(matches.row_posts):
            if post.attached:
                labels[row].attached, labels[row].found_in = post.attached, matches.part(row)

        for row, rule in rules.items():
            label = labels[row]
            if rule.muted:
                label.status, label.sense, label.name = "unsure", None, None
                label.confidence, label.evidence, label.muted = 0.0, [], True
            elif rule.sense:
                label.status, label.sense, label.name = (
                    "labelled",
                    rule.sense.id,
                    rule.sense.name,
                )
                label.confidence, label.evidence = 1.0, rule.evidence
                label.model = self.models[slots[row]].version
        return Labelling(labels, matches, scores, rules)

    def likelihoods(self, labelling: Labelling) -> list[dict[str, float]]:
        """For each label, the confidence that each sense of its term has."""
        slots, senses = labelling.matches.term, labelling.scores.senses
        width = senses.shape[1]
        ids = self.table.of_slots("sense_ids", slots)[:, :width].tolist()
        shown = senses * self.table.of_slots("confidence_factor", slots)[:, :width]
        found = [
            {sense: value for sense, value in zip(*row, strict=True) if sense and any(row[1])}
            for row in zip(ids, shown.astype(np.float64).round(3).tolist(), strict=True)
        ]
        for row, rule in labelling.rules.items():
            if rule.muted or rule.sense:
                found[row] = {rule.sense.id: 1.0} if rule.sense else {}
        return found

    def _take_up(self, terms: list[str], model_of: Callable[[str], Model]) -> None:
        old, new = {model.term: model for model in self.models}, []
        if is_rearranged := terms != self.matcher.terms:
            self.table.arrange(terms)
        try:
            for slot, term in enumerate(terms):
                if (model := model_of(term)) is not old.get(term):
                    self.table.put(slot, model)
                    model = _outline(model)
                new.append(model)
        except BaseException:
            # The table is half way between two sets of models, so the next call starts afresh.
            self.models, self.table, self.matcher = [], ModelTable(), TermMatcher([])
            raise
        self.models = new
        changed = [(old.get(each.term), each) for each in new if each is not old.get(each.term)]
        if is_rearranged or any(was and spellings(was) != spellings(now) for was, now in changed):
            self.matcher = TermMatcher(new)
        if is_rearranged or any(
            now.corrections.senses or (was and was.corrections != now.corrections)
            for was, now in changed
        ):
            self._rules = Rules(new)


def _outline(model: Model) -> Model:
    return Model(
        model.term,
        model.version,
        model.method,
        senses=model.senses,
        graph=Graph(list(map(sys.intern, model.graph.keywords))),
        corrections=model.corrections,
    )
