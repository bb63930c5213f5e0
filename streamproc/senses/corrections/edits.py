"""Each thing that a user can say about a term, and what it does to the record of corrections.

A `sense` is a sense's id or its user-given name. Where the docstring says that an edit declares a
sense, a new name makes a new sense.
"""

import re
from collections.abc import Iterable
from itertools import groupby
from typing import TYPE_CHECKING, Self

from msgspec import Struct
from msgspec.structs import force_setattr, replace

from streamproc.errors import StreamprocError
from streamproc.posts.record import Post
from streamproc.posts.values import PostLike, read_value
from streamproc.senses.corrections.answering import with_answers, without_answers
from streamproc.senses.corrections.applying import correct
from streamproc.senses.corrections.phrases import with_phrases
from streamproc.senses.corrections.record import By, Phrase, Route
from streamproc.senses.corrections.senses import (
    changed,
    checked_name,
    claim,
    declared,
    existing,
    is_users,
    named,
    put,
    topics_of,
)
from streamproc.senses.labelling.label import author_key
from streamproc.senses.labelling.matches import spellings
from streamproc.senses.model import Model
from streamproc.text.terms import check_phrase

LONGEST_DESCRIPTION = 2_000
_ROUTE = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,199}")


class Edit(Struct, frozen=True, tag=str.lower, tag_field="action", forbid_unknown_fields=True):
    """A kind of edit defines `apply`, or, if thousands may come at once, `apply_all`."""

    def apply(self, model: Model) -> Model:
        raise NotImplementedError

    @classmethod
    def apply_all(cls, model: Model, edits: Iterable[Self]) -> Model:
        for edit in edits:
            model = correct(edit.apply(model))
        return model


class Name(Edit, frozen=True):
    """Names a sense, or with None clears its name. The name of another merges it into that one.

    The teacher cannot rename or merge away a sense that the user has corrected, and its name
    leaves the sense's topics free to go.
    """

    sense: str
    name: str | None
    by: By = "user"

    def apply(self, model: Model) -> Model:
        sense = existing(model, self.sense)
        if self.by == "teacher" and is_users(model, sense):
            return model
        if self.name is None:
            if sense.route:
                raise StreamprocError(f"{self.sense} is routed: end the route to clear its name.")
            # Without a claim, the posts that only its description won would go with that.
            kept = topics_of(model, sense) if sense.description else []
            return claim(model, replace(sense, name=None, description=None), kept)
        name = checked_name(model, self.name)
        namesake = named(model, name)
        if namesake and namesake.id != sense.id:
            return Merge([self.sense], name).apply(model)
        topics = topics_of(model, sense) if self.by == "user" else []
        return claim(model, replace(sense, name=name, named_by=self.by), topics)


class Describe(Edit, frozen=True):
    """Says in a sentence what a named sense means, and may declare it. None takes that back."""

    sense: str
    description: str | None
    by: By = "user"

    def apply(self, model: Model) -> Model:
        if self.description is None:
            return put(model, replace(existing(model, self.sense), description=None))
        sense, text = declared(model, self.sense, self.by), " ".join(self.description.split())
        if sense.name is None:
            raise StreamprocError(f"Name {self.sense} first: only a named sense can be described.")
        if not 0 < len(text) <= LONGEST_DESCRIPTION:
            raise StreamprocError(
                f"Describe {sense.name} in 1 to {LONGEST_DESCRIPTION:,} characters."
            )
        if self.by == "teacher" and sense.description and sense.described_by == "user":
            return model
        return put(model, replace(sense, description=text, described_by=self.by))


class Delete(Edit, frozen=True):
    """Deletes a sense that has no topics, with all that was said of it."""

    sense: str

    def apply(self, model: Model) -> Model:
        sense = existing(model, self.sense)
        if topics_of(model, sense):
            raise StreamprocError(f"{self.sense} is not empty: merge it, or move its topics.")
        if sense.route:
            raise StreamprocError(f"{self.sense} is routed: end the route to delete it.")
        model = without_answers(model, sense.answers)
        return changed(model, senses=[s for s in model.corrections.senses if s.id != sense.id])


class Merge(Edit, frozen=True):
    """Merges senses into another, which keeps its id and name.

    If that has no name and one of the others has, the named one keeps its id for its subscribers.
    """

    senses: list[str]
    into: str

    def apply(self, model: Model) -> Model:
        found = [existing(model, sense) for sense in (self.into, *self.senses)]
        target = next((sense for sense in found if sense.name), found[0])
        parts = list({sense.id: sense for sense in [target, *found]}.values())
        routes = {sense.route for sense in parts if sense.route}
        if len(routes) > 1:
            raise StreamprocError("These senses have different routes: remove one before merging.")
        describer = next((sense for sense in parts if sense.description), target)
        merged = replace(
            target,
            description=describer.description,
            described_by=describer.described_by,
            route=next(iter(routes), None),
            **{
                field: [item for sense in parts for item in getattr(sense, field)]
                for field in ("topics", "pins", "excludes", "aliases", "answers")
            },
        )
        topics = [topic for sense in parts for topic in topics_of(model, sense)]
        others = [sense for sense in model.corrections.senses if sense not in parts[1:]]
        gone = {sense.id or "": target.id or "" for sense in parts[1:]}
        model = replace(changed(model, senses=others), merged=model.merged | gone)
        return claim(model, merged, topics)


class Move(Edit, frozen=True):
    """Moves a topic to a sense, or declares one for it."""

    topic: str
    sense: str

    def apply(self, model: Model) -> Model:
        topics = [topic for topic in model.topics if topic.id == self.topic]
        if not topics:
            known = ", ".join(topic.id for topic in model.topics) or "none yet"
            raise StreamprocError(f"{model.term} has no topic {self.topic!r}. It has: {known}.")
        sense = replace(declared(model, self.sense), named_by="user")
        # A sense follows its claimed topics, so a claim on the moved one alone would lose the rest.
        staying = [t for t in topics_of(model, sense) if t.found is None and t not in topics]
        return claim(model, sense, [*staying, *topics])


class Pin(Edit, frozen=True):
    """Gives every post with the phrase a sense, which it may declare, in place of any other."""

    sense: str
    phrase: str
    match_case: bool = False
    remove: bool = False

    @classmethod
    def apply_all(cls, model: Model, edits: Iterable[Self]) -> Model:
        phrases = (
            (each.sense, Phrase(each.phrase, each.match_case), each.remove) for each in edits
        )
        return with_phrases(model, "excludes" if cls is Exclude else "pins", phrases)


class Exclude(Pin, frozen=True):
    """Keeps every post with the phrase out of a sense, which it declares if need be."""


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
        model = changed(model, senses=senses, aliases=_without(said.aliases, self.alias))
        if self.remove:
            return model
        if self.sense is None:
            return changed(model, aliases=[*model.corrections.aliases, self.alias])
        sense = declared(model, self.sense)
        return put(model, replace(sense, aliases=[*sense.aliases, self.alias]))


class Mute(Edit, frozen=True):
    """Makes an author's posts `unsure`, and keeps them out of routes and of learning."""

    author: str
    remove: bool = False

    @classmethod
    def apply_all(cls, model: Model, edits: Iterable[Self]) -> Model:
        muted = {author_key(author): author for author in model.corrections.muted}
        for edit in edits:
            key = author_key(edit.author)
            if not key or (muted.pop(key, None) is None and edit.remove):
                raise StreamprocError(f"{edit.author!r} is no author that {model.term} has muted.")
            if not edit.remove:
                muted[key] = edit.author
        return changed(model, muted=[*muted.values()])


class Answer(Edit, frozen=True):
    """Says which sense a post carries, and may declare it. None takes the answer back.

    Beside a described sense, and from the teacher, `other` is none of the named meanings.
    """

    post: Post
    sense: str | None
    by: By = "user"

    if TYPE_CHECKING:

        def __init__(self, post: PostLike, sense: str | None, by: By = "user") -> None: ...

    def __post_init__(self) -> None:
        if not isinstance(self.post, Post):
            force_setattr(self, "post", read_value(self.post))

    @classmethod
    def apply_all(cls, model: Model, edits: Iterable[Self]) -> Model:
        return with_answers(model, ((each.post, each.sense, each.by) for each in edits))


class DropTeacher(Edit, frozen=True, tag="drop_teacher"):
    """Drops the teacher's answers and descriptions, and the names that only it has used."""

    by: By = "user"

    def apply(self, model: Model) -> Model:
        model = without_answers(model, model.corrections.teacher_answers)
        senses = [
            replace(sense, description=None) if sense.described_by == "teacher" else sense
            for sense in model.corrections.senses
            if is_users(model, sense)
        ]
        return changed(model, senses=senses)


class Send(Edit, frozen=True):
    """Routes a named sense's labels to a place of their own. None ends the route."""

    sense: str
    to: str | None
    with_unsure: bool = False

    def apply(self, model: Model) -> Model:
        sense = existing(model, self.sense)
        if sense.name is None:
            raise StreamprocError(f"Name {sense.id} first: only a named sense can be routed.")
        if self.to is not None and not _ROUTE.fullmatch(self.to):
            raise StreamprocError(
                f"Cannot route to {self.to!r}: use a name of letters, digits, '.', '_' and '-'."
            )
        route = None if self.to is None else Route(self.to, self.with_unsure)
        return put(model, replace(sense, route=route))


class Freeze(Edit, frozen=True):
    """Stops refits, or lets them go on."""

    frozen: bool = True

    def apply(self, model: Model) -> Model:
        return changed(model, frozen=self.frozen)


AnyEdit = (
    Name | Describe | Delete | Merge | Move | Pin | Exclude | Alias | Mute | Answer | DropTeacher
    | Send | Freeze
)  # fmt: skip


def edited(model: Model, edits: Iterable[Edit]) -> Model:
    """The model with the edits in its record. It learns nothing: that takes a refit."""
    for kind, run in groupby(edits, lambda edit: edit.__class__):
        model = correct(kind.apply_all(model, run))
    return model


def _without(items: list[str], item: str) -> list[str]:
    return [each for each in items if each != item]
