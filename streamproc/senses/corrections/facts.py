"""A term's corrections as a flat list of facts, so that any change can be kept and reversed."""

import json
from collections.abc import Iterable, Iterator

import msgspec
from msgspec.structs import replace

from streamproc.senses.corrections.record import (
    Corrections,
    Fact,
    Phrase,
    Route,
    SenseCorrections,
    TopicClaim,
)
from streamproc.senses.model import Model

# Refits change facts of these kinds too, so a later difference in them is no one's correction.
LEARNT = ("topic", "claim", "found")
# The learner can do more with facts of these kinds than the labeller does by itself.
TEACHING = ("answer", "pin", "exclude", "mute", "description")


def facts_of(model: Model) -> list[Fact]:
    return list(dict.fromkeys(_facts(model)))


def _facts(model: Model) -> Iterator[Fact]:
    said = model.corrections
    yield from (Fact("alias", alias) for alias in said.aliases)
    yield from (Fact("mute", author) for author in said.muted)
    if said.frozen:
        yield Fact("frozen", "")
    for sense in said.senses:
        yield from _facts_of_sense(sense.id or "", sense)
    teachers = set(said.teacher_answers)
    for post, place in said.answers().items():
        value = json.dumps([said.answered_texts.get(post), post in teachers])
        yield Fact("answer", post, None if place is None else said.senses[place].id, value)
    yield from (Fact("overruled", post) for post in said.overruled)
    yield from (Fact("topic", t.id, t.sense, json.dumps(t.found)) for t in model.topics)
    for found in model.senses:
        if not found.named:
            yield Fact("found", found.id, found.id, msgspec.json.encode(found).decode())


def _facts_of_sense(its_id: str, sense: SenseCorrections) -> Iterator[Fact]:
    if sense.name:
        yield Fact("name", its_id, its_id, json.dumps([sense.name, sense.named_by]))
    if sense.description:
        value = json.dumps([sense.description, sense.described_by])
        yield Fact("description", its_id, its_id, value)
    if sense.route:
        yield Fact("route", its_id, its_id, json.dumps([sense.route.to, sense.route.with_unsure]))
    yield from (Fact("alias", alias, its_id) for alias in sense.aliases)
    for pin in sense.pins:
        yield Fact("pin", json.dumps([pin.text, pin.match_case]), its_id)
    for phrase in sense.excludes:
        yield Fact("exclude", json.dumps([phrase.text, phrase.match_case, its_id]), its_id)
    for claim in sense.topics:
        words = json.dumps([claim.keywords, claim.phrases])
        yield Fact("claim", claim.id or words, its_id, words)


def without_facts(said: Corrections) -> Corrections:
    return Corrections(history=said.history, started_with=said.started_with)


def corrections_from(facts: Iterable[Fact], like: Corrections) -> Corrections:
    """The record that holds these facts, with the order of senses and the history of `like`."""
    senses = {sense.id: SenseCorrections(id=sense.id) for sense in like.senses}
    said, spoken_of = without_facts(like), set()
    lists = {
        "alias": said.aliases,
        "mute": said.muted,
        "answer": said.others,
        "overruled": said.overruled,
    }
    for fact in facts:
        if fact.kind in ("topic", "found"):
            continue
        if fact.kind == "answer":
            text, is_teachers = json.loads(fact.value)
            said.answered_texts[fact.subject] = text
            said.teacher_answers.extend([fact.subject] if is_teachers else [])
        if fact.sense is not None:
            spoken_of.add(fact.sense)
            senses[fact.sense] = _with(
                senses.get(fact.sense, SenseCorrections(id=fact.sense)), fact
            )
        elif fact.kind == "frozen":
            said = replace(said, frozen=True)
        else:
            lists[fact.kind].append(fact.subject)
    return replace(said, senses=[sense for its_id, sense in senses.items() if its_id in spoken_of])


def _with(sense: SenseCorrections, fact: Fact) -> SenseCorrections:
    match fact.kind:
        case "name":
            name, by = json.loads(fact.value)
            return replace(sense, name=name, named_by=by)
        case "description":
            text, by = json.loads(fact.value)
            return replace(sense, description=text, described_by=by)
        case "route":
            return replace(sense, route=Route(*json.loads(fact.value)))
        case "claim":
            topic = None if fact.subject == fact.value else fact.subject
            keywords, phrases = json.loads(fact.value)
            sense.topics.append(TopicClaim(keywords, topic, phrases))
        case "pin" | "exclude":
            own = sense.pins if fact.kind == "pin" else sense.excludes
            own.append(Phrase(*json.loads(fact.subject)[:2]))
        case _:
            (sense.aliases if fact.kind == "alias" else sense.answers).append(fact.subject)
    return sense
