"""Corrections as one TOML file, which holds on any system: it leans on names and keywords."""

from collections.abc import Iterator, Mapping, Sequence

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from streamproc.errors import StreamprocError
from streamproc.posts.record import Post
from streamproc.senses.corrections.applying import claim_on, correct, resembles
from streamproc.senses.corrections.edits import (
    Alias,
    Answer,
    Edit,
    Exclude,
    Mute,
    Name,
    Pin,
    Send,
    edited,
)
from streamproc.senses.corrections.record import (
    Corrections,
    Phrase,
    Route,
    SenseCorrections,
    TopicClaim,
)
from streamproc.senses.model import Model

FORMAT = 1


class _Answer(Struct, forbid_unknown_fields=True):
    id: str
    text: str


class _Sense(Struct, omit_defaults=True, forbid_unknown_fields=True):
    name: str | None = None
    aliases: list[str] = []
    pins: list[str | Phrase] = []
    excludes: list[str | Phrase] = []
    route: Route | None = None
    topics: list[TopicClaim] = []
    answers: list[_Answer] = []


class TermCorrections(Edit, frozen=True, omit_defaults=True, tag=False, tag_field=None):
    """One term's part of the file. As an edit, it replaces all that was said of the term."""

    aliases: list[str] = []
    muted: list[str] = []
    frozen: bool = False
    senses: list[_Sense] = []

    def apply(self, model: Model) -> Model:
        ids = {sense.name: sense.id for sense in model.corrections.senses if sense.name}
        senses = [
            SenseCorrections(
                id=ids.pop(sense.name or "", None),
                topics=[_still_valid(claim, model) for claim in sense.topics],
            )
            for sense in self.senses
        ]
        model = correct(replace(model, corrections=Corrections(frozen=self.frozen, senses=senses)))
        return edited(model, self._edits([sense.id or "" for sense in model.corrections.senses]))

    def answered_posts(self) -> list[Post]:
        return [Post(answer.id, answer.text) for sense in self.senses for answer in sense.answers]

    def _edits(self, ids: list[str]) -> Iterator[Edit]:
        yield from map(Alias, self.aliases)
        yield from map(Mute, self.muted)
        for its_id, sense in zip(ids, self.senses, strict=True):
            yield from (Alias(alias, its_id) for alias in sense.aliases)
            for kind, phrases in ((Pin, sense.pins), (Exclude, sense.excludes)):
                for each in phrases:
                    phrase = Phrase(each) if isinstance(each, str) else each
                    yield kind(its_id, phrase.text, phrase.match_case)
            yield from (Answer(Post(answer.id, answer.text), its_id) for answer in sense.answers)
            if sense.name is not None:
                yield Name(its_id, sense.name)
            if sense.route:
                yield Send(sense.name or its_id, sense.route.to, sense.route.with_unsure)


class _File(Struct, forbid_unknown_fields=True):
    format: int = FORMAT
    terms: dict[str, TermCorrections] = {}


def export_corrections(models: Sequence[Model], posts: Mapping[str, Mapping[str, Post]]) -> str:
    """`posts` has each term's answered posts by id. Those that were deleted are left out."""
    terms = {model.term: _exported(model, posts[model.term]) for model in models}
    return msgspec.toml.encode(_File(FORMAT, terms)).decode()


def parse_corrections(text: str) -> dict[str, TermCorrections]:
    try:
        parsed = msgspec.toml.decode(text, type=_File)
    except (msgspec.DecodeError, RecursionError) as error:
        raise StreamprocError(f"Cannot read the corrections: {error}.") from error
    if parsed.format != FORMAT:
        raise StreamprocError(f"Corrections of format {parsed.format} need a newer streamproc.")
    return parsed.terms


def _exported(model: Model, posts: Mapping[str, Post]) -> TermCorrections:
    said = model.corrections
    senses = [
        _Sense(
            sense.name,
            sense.aliases,
            [phrase if phrase.match_case else phrase.text for phrase in sense.pins],
            [phrase if phrase.match_case else phrase.text for phrase in sense.excludes],
            sense.route,
            [claim_on(topic) for topic in model.topics if topic.sense == sense.id]
            + [claim for claim in sense.topics if claim.id is None],
            [_Answer(post, posts[post].text) for post in sense.answers if post in posts],
        )
        for sense in said.senses
    ]
    return TermCorrections(said.aliases, said.muted, said.frozen, senses)


def _still_valid(claim: TopicClaim, model: Model) -> TopicClaim:
    """On another system the same id is another topic."""
    same = any(topic.id == claim.id and resembles(claim, topic) for topic in model.topics)
    return claim if same else TopicClaim(claim.keywords)
