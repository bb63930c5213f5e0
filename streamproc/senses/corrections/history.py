"""The history of a term's corrections, as the facts that each removed and added."""

import json
import time
from collections import Counter
from collections.abc import Sequence

import msgspec

from streamproc.senses.corrections.edits import Answer, Edit
from streamproc.senses.corrections.facts import TEACHING, facts_of
from streamproc.senses.corrections.record import By, Correction, Fact
from streamproc.senses.corrections.senses import changed
from streamproc.senses.corrections.toml_file import TermCorrections
from streamproc.senses.counts.timeline import iso_time
from streamproc.senses.model import Model

MOST_CORRECTIONS = 500
# Every worker loads the history with each model, so large imports leave it sooner.
_MOST_FACTS = 20_000
_LISTED = 3


def recorded(old: Model, new: Model, summary: str, by: By = "user") -> Model:
    """`new` with an entry for how it differs from `old`, if it does."""
    removed, added = difference(old, new)
    fits = None if new.fitted_at == old.fitted_at else (old.fitted_at, new.fitted_at)
    if not (removed or added or fits):
        return new
    history = old.corrections.history
    number, now = history[-1].number + 1 if history else 1, iso_time(time.time())
    entry = Correction(number, now, summary, old.version, by, False, fits, removed, added)
    kept, size = [entry], len(removed) + len(added)
    for earlier in reversed(history[1 - MOST_CORRECTIONS :]):
        if (size := size + len(earlier.removed) + len(earlier.added)) > _MOST_FACTS:
            break
        kept.append(earlier)
    return changed(new, history=kept[::-1])


def difference(old: Model, new: Model) -> tuple[list[Fact], list[Fact]]:
    """The facts that only `old` has, and those that only `new` has."""
    before, after = facts_of(old), facts_of(new)
    shared = set(before).intersection(after)
    return [f for f in before if f not in shared], [f for f in after if f not in shared]


def teaches(old: Model, new: Model) -> bool:
    """Whether the corrections differ in something that a refit learns from."""
    return any(fact.kind in TEACHING for facts in difference(old, new) for fact in facts)


def is_reversal(old: Model, new: Model, entry: Correction) -> bool:
    """Whether what there is to learn from is back where it was before the entry."""

    def teaching(facts: Sequence[Fact]) -> set[Fact]:
        return {fact for fact in facts if fact.kind in TEACHING}

    return [*map(teaching, difference(old, new))] == [
        teaching(entry.added),
        teaching(entry.removed),
    ]


def ever_answered(model: Model) -> set[tuple[str, int]]:
    """The id and checksum of each post that has an answer, or had one in the history."""
    removed = (fact for entry in model.corrections.history for fact in entry.removed)
    earlier = [(f.subject, json.loads(f.value)[0]) for f in removed if f.kind == "answer"]
    return {*model.corrections.answered_texts.items(), *earlier}


def summary_of(edits: Sequence[Edit]) -> str:
    """One line, in the words of the commands."""
    answers = [edit for edit in edits if isinstance(edit, Answer)]
    parts = [_words(edit) for edit in edits if not isinstance(edit, Answer)]
    if len(answers) == 1:
        parts.append(f"answer post {answers[0].post.id}: {answers[0].sense or 'taken back'}")
    elif answers:
        given = Counter(answer.sense or "taken back" for answer in answers).most_common(_LISTED)
        parts.append(f"{len(answers)} answers: " + ", ".join(f"{n} {s}" for s, n in given))
    more = f"; and {len(parts) - _LISTED} more" if len(parts) > _LISTED else ""
    return "; ".join(part[:200] for part in parts[:_LISTED]) + more


def _words(edit: Edit) -> str:
    if isinstance(edit, TermCorrections):
        return "import"
    fields = msgspec.to_builtins(edit)
    action = fields.pop("action")
    words = [{"send": "route"}.get(action, action).replace("_", " ")]
    for name, value in fields.items():
        if name == "frozen":
            words += [] if value else ["(off)"]
        elif value is True:
            words.append(f"({name.replace('_', ' ')})")
        elif value is None and name != "sense":
            words.append("(remove)")
        elif value and name != "by":
            words += [
                repr(v) if " " in v else v for v in ([value] if type(value) is str else value)
            ]
    return " ".join(words)
