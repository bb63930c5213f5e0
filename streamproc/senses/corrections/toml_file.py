"""Corrections as one TOML file, which holds on any system: it leans on names and keywords."""

from collections.abc import Iterator, Mapping, Sequence

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from streamproc.errors import StreamprocError
from streamproc.posts.record import Attached, Post
from streamproc.senses.corrections.answering import with_others
from streamproc.senses.corrections.applying import claim_on, correct, resembles
from streamproc.senses.corrections.edits import (
    Alias,
    Answer,
    Describe,
    Edit,
    Exclude,
    Merge,
    Mute,
    Pin,
    Send,
    edited,
)
from streamproc.senses.corrections.facts import without_facts
from streamproc.senses.corrections.record import (
    By,
    Phrase,
    Route,
    SenseCorrections,
    TopicClaim,
)
from streamproc.senses.corrections.senses import (
    MOST_DECLARED_SENSES,
    changed,
    checked_name,
    name_key,
)
from streamproc.senses.model import Model

FORMAT = 3


class _Answer(Struct, omit_defaults=True, forbid_unknown_fields=True):
    id: str
    text: str
    by: By = "user"
    attached: Attached | None = None
    overruled: bool = False

    def post(self) -> Post:
        return Post(self.id, self.text, attached=self.attached)


class _Sense(Struct, omit_defaults=True, forbid_unknown_fields=True):
    name: str | None = None
    named_by: By = "user"
    description: str | None = None
    described_by: By = "user"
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
    others: list[_Answer] = []

    def apply(self, model: Model) -> Model:
        old = model.corrections
        ids = {name_key(sense.name): sense.id for sense in old.senses if sense.name}
        senses, seen = [], set()
        for sense in self.senses:
            name = None if sense.name is None else checked_name(model, sense.name)
            key = name_key(name or "")
            topics = [_still_valid(claim, model) for claim in sense.topics]
            # A second sense of the same name is merged into the first below.
            own = None if key in seen else name
            senses.append(
                SenseCorrections(own, ids.pop(key, None), topics, named_by=sense.named_by)
            )
            seen.add(key)
        if len(senses) > MOST_DECLARED_SENSES:
            raise StreamprocError(
                f"{model.term} cannot have more than {MOST_DECLARED_SENSES} senses."
            )
        new = replace(without_facts(old), frozen=self.frozen, senses=senses)
        model = correct(replace(model, corrections=new))
        model = with_others(model, [(each.post(), each.by) for each in self.others])
        model = edited(model, self._edits(model.corrections.senses))
        overruled = {answer.id for answer in self._answers() if answer.overruled}
        return changed(model, overruled=sorted(overruled))

    def answered_posts(self) -> list[Post]:
        return [answer.post() for answer in self._answers()]

    def beside(self, other: "TermCorrections") -> "TermCorrections":
        """Both together. Senses with one name become one, and where they differ these hold."""
        answered = {post.id for post in self.answered_posts()}
        theirs = [
            replace(sense, answers=[each for each in sense.answers if each.id not in answered])
            for sense in other.senses
        ]
        return replace(
            self,
            aliases=[*other.aliases, *self.aliases],
            muted=[*other.muted, *self.muted],
            senses=[*theirs, *self.senses],
            others=[*(each for each in other.others if each.id not in answered), *self.others],
        )

    def _answers(self) -> list[_Answer]:
        return [*self.others, *(answer for sense in self.senses for answer in sense.answers)]

    def _edits(self, stored: list[SenseCorrections]) -> Iterator[Edit]:
        yield from map(Alias, self.aliases)
        yield from map(Mute, self.muted)
        for own, sense in zip(stored, self.senses, strict=True):
            if sense.name and not own.name:
                yield Merge([own.id or ""], sense.name)
            handle = sense.name or own.id or ""
            if sense.description is not None:
                yield Describe(handle, sense.description, sense.described_by)
            yield from (Alias(alias, handle) for alias in sense.aliases)
            for kind, phrases in ((Pin, sense.pins), (Exclude, sense.excludes)):
                for each in phrases:
                    phrase = Phrase(each) if isinstance(each, str) else each
                    yield kind(handle, phrase.text, phrase.match_case)
            yield from (Answer(each.post(), handle, each.by) for each in sense.answers)
            if sense.route:
                yield Send(handle, sense.route.to, sense.route.with_unsure)


class _File(Struct, forbid_unknown_fields=True):
    format: int = FORMAT
    terms: dict[str, TermCorrections] = {}


def export_corrections(models: Sequence[Model], posts: Mapping[str, Mapping[str, Post]]) -> str:
    """`posts` has each term's answered posts by id. Those that were deleted are left out."""
    terms = {model.term: exported(model, posts[model.term]) for model in models}
    return msgspec.toml.encode(_File(FORMAT, terms)).decode()


def parse_corrections(text: str) -> dict[str, TermCorrections]:
    try:
        parsed = msgspec.toml.decode(text, type=_File)
    except (msgspec.DecodeError, RecursionError) as error:
        raise StreamprocError(f"Cannot read the corrections: {error}.") from error
    if not 1 <= parsed.format <= FORMAT:
        raise StreamprocError(f"Corrections of format {parsed.format} need a newer streamproc.")
    return parsed.terms


def exported(model: Model, posts: Mapping[str, Post]) -> TermCorrections:
    said = model.corrections
    teachers, overruled = set(said.teacher_answers), set(said.overruled)

    def answers(ids: list[str]) -> list[_Answer]:
        return [
            _Answer(
                post,
                posts[post].text,
                "teacher" if post in teachers else "user",
                posts[post].attached,
                post in overruled,
            )
            for post in ids
            if post in posts
        ]

    senses = [
        _Sense(
            sense.name,
            sense.named_by,
            sense.description,
            sense.described_by,
            sense.aliases,
            [phrase if phrase.match_case else phrase.text for phrase in sense.pins],
            [phrase if phrase.match_case else phrase.text for phrase in sense.excludes],
            sense.route,
            _claims(model, sense),
            answers(sense.answers),
        )
        for sense in said.senses
    ]
    return TermCorrections(said.aliases, said.muted, said.frozen, senses, answers(said.others))


def _claims(model: Model, sense: SenseCorrections) -> list[TopicClaim]:
    """A topic that the sense has only from its rules is left for them to find again."""
    claimed = {claim.id for claim in sense.topics}
    own = [t for t in model.topics if t.sense == sense.id and (t.found is None or t.id in claimed)]
    return [*map(claim_on, own), *(claim for claim in sense.topics if claim.id is None)]


def _still_valid(claim: TopicClaim, model: Model) -> TopicClaim:
    """On another system the same id is another topic."""
    same = any(topic.id == claim.id and resembles(claim, topic) for topic in model.topics)
    return claim if same else replace(claim, id=None)
