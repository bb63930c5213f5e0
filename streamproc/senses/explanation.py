"""Why a post got its label."""

from typing import Literal

import numpy as np
from msgspec import Struct

from streamproc.errors import StreamprocError
from streamproc.posts.record import Post
from streamproc.senses.labelling.features import AUTHOR, FORM, FORMS, features_of
from streamproc.senses.labelling.label import Label
from streamproc.senses.labelling.labeller import Labeller
from streamproc.senses.labelling.matches import Matches
from streamproc.senses.labelling.rules import Rule
from streamproc.senses.model import Model
from streamproc.text.arrays import Floats

Cause = Literal["mute", "answer", "teacher", "pin", "weights", "no model", "no clue", "too unsure"]
_KEYWORDS = 8


class Candidate(Struct):
    """A sense, and its topic that is likeliest for the post, if it has topics."""

    sense: str
    name: str
    likelihood: float
    topic: str | None
    keywords: list[str]


class Weight(Struct):
    """How far a feature of the post moves the log odds of the first topic against the second."""

    feature: str
    weight: float


class Explanation(Struct):
    """`cause` is the rule that decided, or `weights`, or why the label is unsure.

    `senses` is what the weights say, before any rule: the likeliest first. `winner` is the label's
    sense, or else the likeliest, and `runner_up` the likeliest other. `weights` compares their
    topics, the strongest first. `phrases` are the pin that decided and the exclusions that hold,
    and `barred` the ids of the senses which those, or the answer `other`, rule out.
    """

    label: Label
    cause: Cause
    phrases: list[str]
    barred: list[str]
    winner: Candidate | None
    runner_up: Candidate | None
    senses: list[Candidate]
    weights: list[Weight]


def explain(model: Model, post: Post, unsure_below: float) -> Explanation:
    """Raises if the post does not hold the term."""
    labeller = Labeller([model], unsure_below)
    matches = labeller.matcher.match([post])
    if not len(matches):
        raise StreamprocError(f"That post does not hold {model.term!r}, so it gets no label.")
    labelling = labeller.label_matches(matches)
    label, rule = labelling.labels[0], labelling.rules.get(0, Rule())
    senses = _candidates(model, labelling.scores.topics[0])
    known = [each for each in senses if each.likelihood or each.sense == label.sense]
    winner, runner_up, *_ = [*sorted(known, key=lambda each: each.sense != label.sense), None, None]
    if winner and not runner_up and senses[0].likelihood:
        runner_up = next((each for each in senses if each is not winner and each.topic), None)
    return Explanation(
        label,
        _cause(model, label, rule),
        [*rule.evidence, *rule.excluded_by],
        sorted(rule.barred),
        winner,
        runner_up,
        senses,
        _weights(model, matches, winner, runner_up) if winner and runner_up else [],
    )


def _cause(model: Model, label: Label, rule: Rule) -> Cause:
    if rule.muted:
        return "mute"
    if rule.answered_by:
        return "answer" if rule.answered_by == "user" else "teacher"
    if label.sense:
        return "pin" if rule.sense else "weights"
    return "no model" if not model.topics else "too unsure" if label.confidence else "no clue"


def _candidates(model: Model, likelihoods: Floats) -> list[Candidate]:
    topics = sorted(zip(likelihoods.tolist(), model.topics, strict=False), key=lambda t: -t[0])
    found = []
    for sense in model.senses:
        own = [(likelihood, topic) for likelihood, topic in topics if topic.sense == sense.id]
        best = (own[0][1].id, own[0][1].keywords[:_KEYWORDS]) if own else (None, [])
        found.append(Candidate(sense.id, sense.name, sum(each for each, _ in own), *best))
    return sorted(found, key=lambda each: -each.likelihood)


def _weights(model: Model, matches: Matches, first: Candidate, second: Candidate) -> list[Weight]:
    columns = {topic.id: at for at, topic in enumerate(model.topics)}
    if not (first.topic and second.topic):
        return []
    one, other = columns[first.topic], columns[second.topic]
    rows = {key: row for row, key in enumerate(model.features.tolist())}
    known = {rows[key]: name for key, name in _features(matches).items() if key in rows}
    scale = 1 if model.method == "paper" else np.sqrt(max(len(known), 1))
    leads = {
        name: (float(model.weights[row, one]) - float(model.weights[row, other])) / scale
        for row, name in known.items()
    }
    leads["(any post)"] = model.bias[one] - model.bias[other]
    ranked = sorted(leads.items(), key=lambda each: -abs(each[1]))
    return [Weight(name, rounded) for name, lead in ranked if (rounded := round(float(lead), 3))]


def _features(matches: Matches) -> dict[int, str]:
    """The features of a single match, by key, as a person would say them."""
    found: dict[int, str] = {}
    for kind in features_of(matches):
        if kind.prefix == FORM:
            values = [FORMS[form] for form in kind.values.tolist()]
        elif kind.prefix == AUTHOR:
            values = [matches.row_posts[0].author or ""] * len(kind.values)
        else:
            values = matches.words.lower(kind.values)
        found |= zip(kind.keys().tolist(), [kind.prefix + value for value in values], strict=True)
    return found
