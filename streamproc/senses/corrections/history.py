"""The history of a term's corrections: writing an entry, and reversing one."""

import json
import time
from collections import Counter
from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from streamproc.errors import StreamprocError
from streamproc.senses.corrections.applying import correct
from streamproc.senses.corrections.edits import Answer, Edit
from streamproc.senses.corrections.facts import LEARNT, TEACHING, corrections_from, facts_of
from streamproc.senses.corrections.record import By, Correction, Fact
from streamproc.senses.corrections.senses import changed
from streamproc.senses.corrections.toml_file import TermCorrections
from streamproc.senses.model import Model, Sense
from streamproc.senses.timeline import iso_time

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


def entry_to_undo(model: Model, number: int | None) -> Correction:
    """By default the user's last that still stands."""
    standing = [entry for entry in model.corrections.history if not entry.undone]
    for entry in reversed(standing):
        if entry.number == number or (number is None and entry.by == "user"):
            return entry
    wanted = "correction" if number is None else f"correction {number}"
    raise StreamprocError(f"{model.term} has no {wanted} to undo.")


def reversed_on(fit: Model, current: Model, entry: Correction) -> Model:
    """`fit`, with all of the `current` corrections but those of the entry.

    Raises if a later correction of the user's builds on it.
    """
    history = current.corrections.history
    later = [e for e in history if e.number > entry.number and not e.undone and e.by == "user"]
    for each in reversed(later):
        if _builds_on(each, entry):
            raise StreamprocError(
                f"Correction {each.number} ({each.summary}) builds on correction {entry.number}: "
                "undo that one first."
            )
    facts = {_key(fact): fact for fact in facts_of(current)}
    for fact in entry.added:
        facts.pop(_key(fact), None)
    # The teacher's later answers and the learner's later claims go with a sense that goes.
    gone = _declared_by(entry)
    facts = {key: fact for key, fact in facts.items() if fact.sense not in gone}
    facts |= {_key(fact): fact for fact in entry.removed}

    undone = replace(entry, undone=True, removed=[], added=[])
    said = corrections_from(facts.values(), current.corrections)
    said = replace(said, history=[undone if each is entry else each for each in history])
    counters = {"senses_made": current.senses_made, "topics_made": current.topics_made}
    return correct(replace(_regrouped(fit, entry.removed), corrections=said, **counters))


def _regrouped(model: Model, facts: Sequence[Fact]) -> Model:
    """Puts the topics back in the senses that they had, under the names that those had."""
    was = {fact.subject: fact for fact in facts if fact.kind == "topic"}
    topics = [
        replace(topic, sense=fact.sense, found=json.loads(fact.value))
        if (fact := was.get(topic.id))
        else topic
        for topic in model.topics
    ]
    senses = {sense.id: sense for sense in model.senses}
    for topic in topics:
        senses.setdefault(topic.sense, Sense(topic.sense, topic.sense))
    for fact in facts:
        if fact.kind == "found" and fact.subject in senses:
            senses[fact.subject] = msgspec.json.decode(fact.value, type=Sense)
    return replace(model, topics=topics, senses=list(senses.values()))


def _builds_on(later: Correction, entry: Correction) -> bool:
    said = {_key(fact) for fact in (*entry.removed, *entry.added) if fact.kind not in LEARNT}
    placed = {fact.subject for fact in entry.added if fact.kind == "topic" and not entry.fits}
    names = {fact.value for fact in entry.removed if fact.kind == "name"}
    unnamed = _named_in(entry.added) - _named_in(entry.removed)
    declared = _declared_by(entry)
    return any(_key(fact) in said for fact in (*later.removed, *later.added)) or any(
        (fact.sense in declared and (fact.kind not in LEARNT or not later.fits))
        or (fact.kind in ("route", "description") and fact.sense in unnamed)
        or (fact.kind == "name" and fact.value.casefold() in map(str.casefold, names))
        or (fact.kind == "topic" and fact.subject in placed and not later.fits)
        for fact in later.added
    )


def _declared_by(entry: Correction) -> set[str]:
    """The ids of the named senses that did not exist before it."""
    existed = {fact.subject for fact in entry.removed if fact.kind in ("name", "found")}
    return _named_in(entry.added) - existed


def _named_in(facts: Sequence[Fact]) -> set[str]:
    return {fact.subject for fact in facts if fact.kind == "name"}


def _key(fact: Fact) -> tuple[str, str]:
    return fact.kind, fact.subject
