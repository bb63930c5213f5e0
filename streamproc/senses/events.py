"""What changed among a term's senses from one model to the next."""

import secrets
import time
from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from streamproc.senses.corrections.applying import keywords_of
from streamproc.senses.corrections.facts import facts_of
from streamproc.senses.corrections.record import Fact
from streamproc.senses.counts.periods import iso_time
from streamproc.senses.model import Model, Sense
from streamproc.senses.settings import MIN_POSTS

Kind = Literal["birth", "split", "merge", "retirement", "rename", "topic", "rise"]


class Event(Struct, omit_defaults=True):
    """A split names the sense that it came from in `parent`, and a merge its target in `into`.

    A `topic` event says that `topics` have joined a sense that already existed. A `rise` gives
    the sense's `posts` of late, how many are `usual`, and the `words` that set them apart.
    """

    id: str
    event: Kind
    term: str
    sense: str
    name: str
    keywords: list[str]
    topics: list[str]
    model: int
    time: str
    parent: str | None = None
    into: str | None = None
    posts: int | None = None
    usual: float | None = None
    words: list[str] = []


def event_id(sense: str, kind: Kind, version: int) -> str:
    """Partly random, since a restored backup gives out its version numbers a second time."""
    return f"{sense}/{kind}/{version}/{secrets.token_hex(6)}"


def next_version(old: Model, new: Model) -> tuple[Model, list[Event]]:
    """`new` as it is to be published after `old`, with its merges recorded, and its events."""
    version, said = old.version + 1, new.corrections
    # What was said before there were posts takes its full effect only with the first fit.
    is_first_fit = old.sample_size < MIN_POSTS <= new.sample_size
    is_corrected = said.history != old.corrections.history or (is_first_fit and said.senses)
    new = replace(new, version=version, corrected_in=version if is_corrected else old.corrected_in)
    events = changes(old, new)
    return with_merges(replace(new, merged=new.merged | old.merged), events), events


def with_merges(model: Model, events: Sequence[Event]) -> Model:
    """The model with these events' merges recorded."""
    return model.with_merged({event.sense: event.into for event in events if event.into})


def changes(old: Model, new: Model) -> list[Event]:
    now = iso_time(time.time())
    events = []
    for kind, sense, other in _changes(old, new):
        holder = old if kind in ("merge", "retirement") else new
        topics = [topic for topic in holder.topics if topic.sense == sense.id]
        if kind == "topic":
            had = {topic.id for topic in old.topics if topic.sense == sense.id}
            topics = [topic for topic in topics if topic.id not in had]
            if not topics:
                continue
        events.append(
            Event(
                event_id(sense.id, kind, new.version),
                kind,
                new.term,
                sense.id,
                sense.name,
                keywords_of(topics)[:10],
                [topic.id for topic in topics],
                new.version,
                now,
                parent=other if kind == "split" else None,
                into=other if kind == "merge" else None,
            )
        )
    return events


def _changes(old: Model, new: Model) -> Iterator[tuple[Kind, Sense, str | None]]:
    before = {sense.id: sense for sense in old.senses}
    for sense in new.senses:
        if sense.id not in before:
            parent = _counterpart(sense, new, old)
            yield "split" if parent else "birth", sense, parent
            continue
        was = before[sense.id]
        if sense.named != was.named or (sense.named and sense.name != was.name):
            yield "rename", sense, None
        yield "topic", sense, None
    after = {sense.id for sense in new.senses}
    for sense in old.senses:
        if sense.id not in after:
            heir = new.heir(sense.id)
            into = heir if heir in after else _counterpart(sense, old, new)
            yield "merge" if into else "retirement", sense, into


def _counterpart(sense: Sense, own: Model, other: Model) -> str | None:
    """The sense that, in the other model, has this one's largest topic, or else its rules."""
    there = {topic.id: topic.sense for topic in other.topics}
    shared = [topic for topic in own.topics if topic.sense == sense.id and topic.id in there]
    if shared:
        return there[max(shared, key=lambda topic: topic.share).id]
    if any(topic.sense == sense.id for topic in own.topics):
        return None
    holders = {_identity(fact): fact.sense for fact in facts_of(other)}
    rules = [_identity(fact) for fact in facts_of(own) if fact.sense == sense.id]
    return next(filter(None, map(holders.get, rules)), None)


def _identity(fact: Fact) -> tuple[str, str]:
    """What stays of a fact when it passes to another sense."""
    return fact.kind, fact.value if fact.subject == fact.sense else fact.subject
