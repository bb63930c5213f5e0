"""The one record of what a user has said about a term."""

import zlib

from msgspec import Struct


class Phrase(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Words to look for in a post, by the rules that find terms."""

    text: str
    match_case: bool = False


class TopicClaim(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A topic that belongs to a sense. Its keywords find it again where the id is unknown."""

    keywords: list[str]
    id: str | None = None


class Route(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Where a sense's labels are also sent: a Kafka topic, or a file of that name when embedded."""

    to: str
    with_unsure: bool = False


class SenseCorrections(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """What makes up one sense. `answers` are the ids of posts that carry it."""

    name: str | None = None
    id: str | None = None
    topics: list[TopicClaim] = []
    pins: list[Phrase] = []
    excludes: list[Phrase] = []
    aliases: list[str] = []
    answers: list[str] = []
    route: Route | None = None


class Corrections(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A term's other spellings, muted authors and corrected senses.

    `answered_texts` has a checksum for each answer, since another file may use the same ids.
    """

    aliases: list[str] = []
    muted: list[str] = []
    frozen: bool = False
    senses: list[SenseCorrections] = []
    answered_texts: dict[str, int] = {}

    def answers(self) -> dict[str, int]:
        """Each answered post's id, with the place of its sense in `senses`."""
        return {post: at for at, sense in enumerate(self.senses) for post in sense.answers}


def checksum(text: str) -> int:
    return zlib.crc32(text.encode())
