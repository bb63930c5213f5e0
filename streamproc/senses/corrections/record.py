"""The one record of what a user has said about a term."""

import zlib
from typing import Literal

from msgspec import Struct

from streamproc.posts.record import Post

By = Literal["user", "teacher"]
OTHER = "other"  # the answer for a post that has none of the named meanings


class Phrase(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Words to look for in a post, by the rules that find terms."""

    text: str
    match_case: bool = False


class TopicClaim(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A topic that belongs to a sense. Where the id is unknown, its keywords or phrases find it."""

    keywords: list[str]
    id: str | None = None
    phrases: list[str] = []


class Route(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Where a sense's labels are also sent: a Kafka topic, or a file of that name when embedded."""

    to: str
    with_unsure: bool = False


class SenseCorrections(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """What makes up one sense. `answers` are the ids of posts that carry it.

    `named_by` and `described_by` say who gave the name and the description.
    """

    name: str | None = None
    id: str | None = None
    topics: list[TopicClaim] = []
    pins: list[Phrase] = []
    excludes: list[Phrase] = []
    aliases: list[str] = []
    answers: list[str] = []
    route: Route | None = None
    description: str | None = None
    named_by: By = "user"
    described_by: By = "user"


class Fact(Struct, frozen=True, array_like=True, gc=False):
    """The smallest part of a term's corrections. No two have the same `kind` and `subject`."""

    kind: str
    subject: str
    sense: str | None = None
    value: str = ""


class Correction(Struct, frozen=True, omit_defaults=True):
    """An entry of the history: edits that were made together.

    `model` is the version that they were made to. If they changed the fit, `fits` has its
    `fitted_at` before and after. Undoing reverses the facts that they `removed` and `added`.
    `posts` are some that they answered. Those are looked up for display and never stored, so
    that a deletion reaches them.
    """

    number: int
    time: str
    summary: str
    model: int
    by: By = "user"
    undone: bool = False
    fits: tuple[float, float] | None = None
    removed: list[Fact] = []
    added: list[Fact] = []
    posts: list[Post] = []


class Corrections(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A term's other spellings, muted authors and corrected senses.

    `answered_texts` has a checksum for each answer, since another file may use the same ids.
    `others` are the posts answered with `OTHER`, and `teacher_answers` those whose answer, of
    either kind, is the teacher's. `overruled` are those whose answer a later move contradicts: it
    holds for the post, and teaches nothing. `started_with` has the descriptions that workers were
    last started with, by name.
    """

    aliases: list[str] = []
    muted: list[str] = []
    frozen: bool = False
    senses: list[SenseCorrections] = []
    answered_texts: dict[str, int] = {}
    others: list[str] = []
    teacher_answers: list[str] = []
    overruled: list[str] = []
    started_with: dict[str, str] = {}
    history: list[Correction] = []

    def answers(self) -> dict[str, int | None]:
        """Each answered post's id, with the place of its sense in `senses`; None for `OTHER`."""
        places = {post: at for at, sense in enumerate(self.senses) for post in sense.answers}
        return {**places, **dict.fromkeys(self.others)}

    def kept_posts(self) -> set[str]:
        """The ids of the posts to keep in the sample: those answered, or answered after an undo."""
        removed = (fact for entry in self.history for fact in entry.removed)
        return {*self.answered_texts, *(fact.subject for fact in removed if fact.kind == "answer")}


def checksum(text: str) -> int:
    return zlib.crc32(text.encode())
