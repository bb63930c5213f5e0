"""The history of a term's corrections, as the facts that each removed and added."""

import json
import time
from collections.abc import Callable, Mapping, Sequence

from msgspec.structs import replace

from streamproc.posts.record import Post
from streamproc.senses.corrections.facts import TEACHING, facts_of
from streamproc.senses.corrections.record import By, Correction, Fact
from streamproc.senses.corrections.senses import changed, claim
from streamproc.senses.counts.periods import iso_time
from streamproc.senses.model import Model

MOST_CORRECTIONS = 500
# Every worker loads the history with each model, so large imports leave it sooner.
_MOST_FACTS = 20_000
_POSTS_SHOWN = 3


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
    """Whether the corrections differ in something that a refit learns from.

    All of it counts when a freeze ends, since nothing was learnt meanwhile.
    """
    changes = [fact for facts in difference(old, new) for fact in facts]
    if old.corrections.frozen and not new.corrections.frozen:
        changes += facts_of(new)
    return any(fact.kind in TEACHING for fact in changes)


def was_learnt_upon(entry: Correction, model: Model) -> bool:
    """Whether it placed topics, and a later correction was learnt with them in that place."""
    later = (each for each in model.corrections.history if each.number > entry.number)
    has_placed = any(fact.kind == "claim" for fact in (*entry.removed, *entry.added))
    return has_placed and any(each.fits and not each.undone for each in later)


def is_reversal(old: Model, new: Model, entry: Correction) -> bool:
    """Whether what there is to learn from is back where it was before the entry."""

    def teaching(facts: Sequence[Fact]) -> set[Fact]:
        return {fact for fact in facts if fact.kind in TEACHING}

    return [*map(teaching, difference(old, new))] == [
        teaching(entry.added),
        teaching(entry.removed),
    ]


def with_ended_claims(model: Model, fit: Model) -> Model:
    """Claims again the topics of an earlier fit that the user placed, and that have ended since."""
    added = (fact for entry in model.corrections.history for fact in entry.added)
    placed = {fact.subject: model.heir(fact.sense or "") for fact in added if fact.kind == "claim"}
    current = {topic.id for topic in model.topics}
    for topic in fit.topics:
        owner = next((x for x in model.corrections.senses if x.id == placed.get(topic.id)), None)
        if owner and topic.id not in current:
            model = claim(model, owner, [topic])
    return model


def ever_answered(model: Model) -> set[tuple[str, int]]:
    """The id and checksum of each post that has an answer, or had one in the history."""
    removed = (fact for entry in model.corrections.history for fact in entry.removed)
    earlier = [(f.subject, json.loads(f.value)[0]) for f in removed if f.kind == "answer"]
    return {*model.corrections.answered_texts.items(), *earlier}


def shown(model: Model, posts_by_id: Callable[[set[str]], Mapping[str, Post]]) -> list[Correction]:
    """The history as users see it: with the first posts that each entry answered, and no facts."""
    history = model.corrections.history
    answered = [
        list(dict.fromkeys(f.subject for f in (*entry.added, *entry.removed) if f.kind == "answer"))
        for entry in history
    ]
    posts = posts_by_id({post for ids in answered for post in ids[:_POSTS_SHOWN]})
    return [
        replace(
            entry, removed=[], added=[], posts=[posts[p] for p in ids[:_POSTS_SHOWN] if p in posts]
        )
        for entry, ids in zip(history, answered, strict=True)
    ]
