"""Reverses one entry of the history, and leaves the others standing."""

import json
from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from streamproc.errors import StreamprocError
from streamproc.senses.corrections.applying import on_fit
from streamproc.senses.corrections.facts import LEARNT, corrections_from, facts_of
from streamproc.senses.corrections.record import Correction, Fact
from streamproc.senses.corrections.senses import name_key
from streamproc.senses.model import Model, Sense, Topic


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
    # The entry may have touched the claim on a topic in passing, and a later move outranks that.
    moves = {key: facts[key] for key in _claims_moved_by(later) if key in facts}
    for fact in entry.added:
        facts.pop(_key(fact), None)
    # The teacher's later answers and the learner's later claims go with a sense that goes.
    gone, names = _declared_by(entry), _names_in(entry.removed)
    facts = {
        key: fact
        for key, fact in facts.items()
        if not (fact.sense in gone or _names_in([fact]) & names)
    }
    facts |= {_key(fact): fact for fact in entry.removed}
    facts |= {key: fact for key, fact in moves.items() if fact.sense not in gone}
    for sense in current.corrections.senses:
        if ("name", sense.id) not in facts:
            facts.pop(("description", sense.id or ""), None)

    undone = replace(entry, undone=True, removed=[], added=[])
    said = corrections_from(facts.values(), current.corrections)
    said = replace(said, history=[undone if each is entry else each for each in history])
    return on_fit(_regrouped(fit, entry), replace(current, corrections=said))


def _regrouped(model: Model, entry: Correction) -> Model:
    """Puts the topics back in the senses that they had, under the names that those had."""
    facts = entry.removed
    was = {fact.subject: fact for fact in facts if fact.kind == "topic"}
    placed = {fact.subject: fact.sense for fact in entry.added if fact.kind == "topic"}

    def put_back(topic: Topic) -> Topic:
        if (fact := was.get(topic.id)) is None:
            return topic
        found = json.loads(fact.value)
        # A later description, pin or answer has won it, and that still stands.
        if topic.found is not None and topic.sense not in (placed.get(topic.id), fact.sense):
            return replace(topic, found=fact.sense if found is None else found)
        return replace(topic, sense=fact.sense, found=found)

    topics = list(map(put_back, model.topics))
    senses = {sense.id: sense for sense in model.senses}
    for topic in topics:
        senses.setdefault(topic.sense, Sense(topic.sense, topic.sense))
    for fact in facts:
        if fact.kind == "found" and fact.subject in senses:
            senses[fact.subject] = msgspec.json.decode(fact.value, type=Sense)
    return replace(model, topics=topics, senses=list(senses.values()))


def _builds_on(later: Correction, entry: Correction) -> bool:
    said = [fact for fact in (*entry.removed, *entry.added) if _was_said(fact, entry)]
    removed, added = (
        [f for f in part if _was_said(f, later)] for part in (later.removed, later.added)
    )
    newly_named = _named_in(entry.added) - _named_in(entry.removed)
    # A sense that only the later refit ended does not count, unless something was said of it.
    ended = (_senses_in(later.removed) - _senses_in(later.added)) & {f.sense for f in removed}
    return bool(
        # It changed the same thing again,
        {_key(f) for f in said if f.kind != "claim"} & {*map(_key, removed + added)}
        # or used a sense or a name that would go,
        or _declared_by(entry) & {fact.sense for fact in added}
        or newly_named & {fact.sense for fact in added if fact.kind in ("route", "description")}
        # or took away a sense or a name that would be needed again.
        or ended & {fact.sense for fact in entry.removed}
        or _names_in(added) & _names_in(entry.removed)
    )


def _claims_moved_by(entries: Sequence[Correction]) -> list[tuple[str, str]]:
    return [
        ("claim", fact.subject)
        for entry in entries
        for fact in entry.added
        if fact.kind == "topic" and _was_said(fact, entry)
    ]


def _was_said(fact: Fact, entry: Correction) -> bool:
    """And not brought about by the refit that followed."""
    return fact.kind not in LEARNT or not entry.fits


def _declared_by(entry: Correction) -> set[str]:
    """The ids of the named senses that did not exist before it."""
    return _named_in(entry.added) - _senses_in(entry.removed)


def _senses_in(facts: Sequence[Fact]) -> set[str]:
    return {fact.subject for fact in facts if fact.kind in ("name", "found")}


def _names_in(facts: Sequence[Fact]) -> set[str]:
    return {name_key(json.loads(fact.value)[0]) for fact in facts if fact.kind == "name"}


def _named_in(facts: Sequence[Fact]) -> set[str]:
    return {fact.subject for fact in facts if fact.kind == "name"}


def _key(fact: Fact) -> tuple[str, str]:
    return fact.kind, fact.subject
