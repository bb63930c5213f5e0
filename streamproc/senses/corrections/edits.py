"""Each thing that a user can say about a term, and what it does to the record of corrections.

A `sense` is a sense's id or its user-given name. Where the docstring says that an edit declares a
sense, a new name makes a new sense.
"""

import re
from collections.abc import Iterable
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from streamproc.errors import StreamprocError
from streamproc.posts.record import Post
from streamproc.senses.corrections.applying import claim_on, correct
from streamproc.senses.corrections.record import Phrase, Route, SenseCorrections, checksum
from streamproc.senses.labelling.matches import spellings
from streamproc.senses.labelling.rules import author_key
from streamproc.senses.model import Model, Topic
from streamproc.senses.summary import UNSURE
from streamproc.text.terms import check_phrase

LONGEST_NAME = 100
MOST_SENSES = 100
MOST_ANSWERS = 5_000
_ROUTE = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,199}")
Item = TypeVar("Item")


class Edit(Struct, frozen=True, tag=str.lower, tag_field="action", forbid_unknown_fields=True):
    def apply(self, model: Model) -> Model:
        raise NotImplementedError


class Name(Edit, frozen=True):
    """Names a sense. Giving it the name of another merges it into that one."""

    sense: str
    name: str

    def apply(self, model: Model) -> Model:
        name, sense = _checked_name(model, self.name), _corrected(model, self.sense)
        namesake = _named(model, name)
        if namesake and namesake.id != sense.id:
            return Merge([self.sense], name).apply(model)
        return _claim(model, replace(sense, name=name), _topics(model, sense))


class Merge(Edit, frozen=True):
    """Merges senses into another, which keeps its id and name."""

    senses: list[str]
    into: str

    def apply(self, model: Model) -> Model:
        target = _corrected(model, self.into)
        found = [_corrected(model, sense) for sense in self.senses]
        parts = list({sense.id: sense for sense in [target, *found]}.values())
        routes = {sense.route for sense in parts if sense.route}
        if len(routes) > 1:
            raise StreamprocError("These senses have different routes: remove one before merging.")
        merged = replace(
            target,
            name=next((sense.name for sense in parts if sense.name), None),
            route=next(iter(routes), None),
            **{
                field: [item for sense in parts for item in getattr(sense, field)]
                for field in ("topics", "pins", "excludes", "aliases", "answers")
            },
        )
        topics = [topic for sense in parts for topic in _topics(model, sense)]
        others = [sense for sense in model.corrections.senses if sense not in parts[1:]]
        return _claim(_with(model, senses=others), merged, topics)


class Move(Edit, frozen=True):
    """Moves a topic to a sense, or declares one for it."""

    topic: str
    sense: str

    def apply(self, model: Model) -> Model:
        topics = [topic for topic in model.topics if topic.id == self.topic]
        if not topics:
            known = ", ".join(topic.id for topic in model.topics) or "none yet"
            raise StreamprocError(f"{model.term} has no topic {self.topic!r}. It has: {known}.")
        return _claim(model, _declared(model, self.sense), topics)


class Pin(Edit, frozen=True):
    """Gives every post with the phrase a sense, or declares one for them."""

    sense: str
    phrase: str
    match_case: bool = False
    remove: bool = False

    def apply(self, model: Model) -> Model:
        sense = _declared(model, self.sense)
        return _put(model, replace(sense, pins=self._applied_to(sense.pins)))

    def _applied_to(self, phrases: list[Phrase]) -> list[Phrase]:
        check_phrase(self.phrase)
        others = [phrase for phrase in phrases if phrase.text != self.phrase]
        if self.remove and others == phrases:
            raise StreamprocError(f"{self.sense} has no phrase {self.phrase!r} to remove.")
        return others if self.remove else [*others, Phrase(self.phrase, self.match_case)]


class Exclude(Pin, frozen=True):
    """Keeps every post with the phrase out of a sense, which it declares if need be."""

    def apply(self, model: Model) -> Model:
        sense = _declared(model, self.sense)
        return _put(model, replace(sense, excludes=self._applied_to(sense.excludes)))


class Alias(Edit, frozen=True):
    """Adds another spelling of the term. With a sense, which it may declare, that is certain."""

    alias: str
    sense: str | None = None
    remove: bool = False

    def apply(self, model: Model) -> Model:
        check_phrase(self.alias)
        said = model.corrections
        if self.remove and self.alias not in spellings(model)[1:]:
            raise StreamprocError(f"{model.term} has no alias {self.alias!r} to remove.")
        senses = [replace(each, aliases=_without(each.aliases, self.alias)) for each in said.senses]
        model = _with(model, senses=senses, aliases=_without(said.aliases, self.alias))
        if self.remove:
            return model
        if self.sense is None:
            return _with(model, aliases=[*model.corrections.aliases, self.alias])
        sense = _declared(model, self.sense)
        return _put(model, replace(sense, aliases=[*sense.aliases, self.alias]))


class Mute(Edit, frozen=True):
    """Makes an author's posts `unsure`, and keeps them out of routes and of learning."""

    author: str
    remove: bool = False

    def apply(self, model: Model) -> Model:
        muted, key = model.corrections.muted, author_key(self.author)
        others = [author for author in muted if author_key(author) != key]
        if not key or (self.remove and others == muted):
            raise StreamprocError(f"{self.author!r} is no author that {model.term} has muted.")
        return _with(model, muted=others if self.remove else [*others, self.author])


class Answer(Edit, frozen=True):
    """Says which sense a post carries, and may declare it. None takes the answer back."""

    post: Post
    sense: str | None

    def apply(self, model: Model) -> Model:
        model = without_answers(model, [self.post.id])
        if self.sense is None:
            return model
        if len(model.corrections.answered_texts) >= MOST_ANSWERS:
            raise StreamprocError(f"{model.term} cannot have more than {MOST_ANSWERS:,} answers.")
        texts = model.corrections.answered_texts | {self.post.id: checksum(self.post.text)}
        sense = _declared(model, self.sense)
        model = _with(model, answered_texts=texts)
        return _put(model, replace(sense, answers=[*sense.answers, self.post.id]))


class Send(Edit, frozen=True):
    """Routes a named sense's labels to a place of their own. None ends the route."""

    sense: str
    to: str | None
    with_unsure: bool = False

    def apply(self, model: Model) -> Model:
        sense = _corrected(model, self.sense)
        if sense.name is None:
            raise StreamprocError(f"Name {self.sense} first: only a named sense can be routed.")
        if self.to is not None and not _ROUTE.fullmatch(self.to):
            raise StreamprocError(
                f"Cannot route to {self.to!r}: use a name of letters, digits, '.', '_' and '-'."
            )
        route = None if self.to is None else Route(self.to, self.with_unsure)
        return _put(model, replace(sense, route=route))


class Freeze(Edit, frozen=True):
    """Stops refits, or lets them go on."""

    frozen: bool = True

    def apply(self, model: Model) -> Model:
        return _with(model, frozen=self.frozen)


AnyEdit = Name | Merge | Move | Pin | Exclude | Alias | Mute | Answer | Send | Freeze


def edited(model: Model, edits: Iterable[Edit]) -> Model:
    for edit in edits:
        model = correct(edit.apply(model))
    return model


def teaches(edit: Edit) -> bool:
    """Whether the learner can do more with the edit than the labeller does by itself."""
    return isinstance(edit, Answer | Pin | Mute)


def without_answers(model: Model, post_ids: Iterable[str]) -> Model:
    said, gone = model.corrections, set(post_ids)
    senses = [
        replace(sense, answers=[post for post in sense.answers if post not in gone])
        for sense in said.senses
    ]
    texts = {post: text for post, text in said.answered_texts.items() if post not in gone}
    return _with(model, senses=senses, answered_texts=texts)


def find_sense(model: Model, sense: str) -> str:
    """The id of the sense that a user has given this name, or else `sense` itself."""
    named = _named(model, sense)
    return (named and named.id) or sense


def _named(model: Model, name: str) -> SenseCorrections | None:
    key, senses = name.strip().casefold(), model.corrections.senses
    return next((sense for sense in senses if sense.name and sense.name.casefold() == key), None)


def _corrected(model: Model, sense: str) -> SenseCorrections:
    if any(each.id == sense for each in model.senses):
        said = (each for each in model.corrections.senses if each.id == sense)
        return next(said, SenseCorrections(id=sense))
    if named := _named(model, sense):
        return named
    known = ", ".join(each.name if each.named else each.id for each in model.senses) or "none yet"
    raise StreamprocError(f"{model.term} has no sense {sense!r}. It has: {known}.")


def _declared(model: Model, sense: str) -> SenseCorrections:
    if _is_id(model, sense) or _named(model, sense):
        return _corrected(model, sense)
    if len(model.senses) >= MOST_SENSES:
        raise StreamprocError(f"{model.term} cannot have more than {MOST_SENSES} senses.")
    return SenseCorrections(name=_checked_name(model, sense))


def _is_id(model: Model, sense: str) -> bool:
    return bool(re.fullmatch(rf"{re.escape(model.term)}-\d+", sense))


def _checked_name(model: Model, name: str) -> str:
    name = name.strip()
    if not 0 < len(name) <= LONGEST_NAME or _is_id(model, name) or name == UNSURE:
        raise StreamprocError(
            f"{name[:LONGEST_NAME]!r} cannot be a name: use 1 to {LONGEST_NAME} characters, "
            f"and neither a sense id nor {UNSURE!r}."
        )
    return name


def _topics(model: Model, sense: SenseCorrections) -> list[Topic]:
    return [topic for topic in model.topics if topic.sense == sense.id]


def _claim(model: Model, sense: SenseCorrections, topics: list[Topic]) -> Model:
    ids = {topic.id for topic in topics}

    def released(each: SenseCorrections) -> SenseCorrections:
        return replace(each, topics=[claim for claim in each.topics if claim.id not in ids])

    model = _with(model, senses=[released(each) for each in model.corrections.senses])
    return _put(model, replace(sense, topics=[*released(sense).topics, *map(claim_on, topics)]))


def _put(model: Model, sense: SenseCorrections) -> Model:
    senses = {each.id: each for each in model.corrections.senses} | {sense.id: sense}
    return _with(model, senses=list(senses.values()))


def _with(model: Model, **changes: Any) -> Model:
    return replace(model, corrections=replace(model.corrections, **changes))


def _without(items: list[Item], item: Item) -> list[Item]:
    return [each for each in items if each != item]
