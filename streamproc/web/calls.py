"""The JSON API. Each call is a struct, whose fields are its query parameters or its JSON body."""

from functools import lru_cache
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct
from redis import RedisError

from streamproc.errors import StreamprocError
from streamproc.senses.corrections.edits import AnyEdit
from streamproc.text.terms import check_terms
from streamproc.web.live import Live
from streamproc.web.timeline import Span
from streamproc.web.views import marked

MOST_POSTS = 10_000
MOST_CHANGES = 1_000

# The Redis URL, the key prefix, and the confidence below which a label is unsure.
Source = tuple[str, str, float]
# An HTTP status, and JSON.
Reply = tuple[int, bytes]


class Call(Struct, forbid_unknown_fields=True):
    def answer(self, live: Live) -> object:
        raise NotImplementedError


class Overview(Call):
    search: str = ""
    offset: Annotated[int, Meta(ge=0)] = 0
    limit: Annotated[int, Meta(ge=0, le=100)] = 12
    span: Span = "all"

    def answer(self, live: Live) -> object:
        return live.views.overview(self.search, self.offset, self.limit, self.span)


class Term(Call):
    term: str
    span: Span = "all"

    def answer(self, live: Live) -> object:
        return live.views.term(self.term, self.span)


class Graph(Call):
    term: str

    def answer(self, live: Live) -> object:
        return live.views.graph(self.term)


class Posts(Call):
    term: str

    def answer(self, live: Live) -> object:
        return live.views.posts(self.term)


class Questions(Call):
    term: str
    count: Annotated[int, Meta(ge=1, le=100)] = 10

    def answer(self, live: Live) -> object:
        return {"posts": live.senses.questions(self.term, self.count)}


class Entities(Call):
    def answer(self, live: Live) -> object:
        return live.entities()


class Profile(Call):
    of: str

    def answer(self, live: Live) -> object:
        return live.profile(self.of)


class Label(Call):
    posts: Annotated[list[str | dict[str, Any]], Meta(max_length=MOST_POSTS)]
    term: str | None = None
    marks: bool = False

    def answer(self, live: Live) -> object:
        senses = live.senses if self.term is None else live.views.alone(self.term)
        labels = senses.label(self.posts)
        return {"labels": marked(labels) if self.marks else labels}


class Correct(Call):
    term: str
    edits: Annotated[list[AnyEdit], Meta(min_length=1, max_length=MOST_CHANGES)]
    dry_run: bool = False

    def answer(self, live: Live) -> object:
        return live.senses.correct(self.term, *self.edits, dry_run=self.dry_run)


class Terms(Call):
    add: Annotated[list[str], Meta(max_length=MOST_CHANGES)] = []
    remove: Annotated[list[str], Meta(max_length=MOST_CHANGES)] = []

    def answer(self, live: Live) -> object:
        # Every mistake is found before anything changes.
        leaving = {live.senses.model(term).term for term in self.remove}
        coming = [term.strip() for term in self.add]
        check_terms({*live.senses.terms(), *coming} - leaving.difference(coming))
        for term in leaving:
            live.senses.remove_term(term)
        for term in coming:
            live.senses.repository.track(term)
        return {"terms": live.senses.terms()}


GETS = (Overview, Term, Graph, Posts, Questions, Entities, Profile)
POSTS = (Label, Correct, Terms)
# These can take seconds, and must not hold up the views or each other.
LANES: dict[type[Call], str] = {Label: "labelling", Questions: "learning", Correct: "learning"}

_live = lru_cache(1)(Live)


def reply(source: Source, kind: type[Call], given: dict[str, str] | bytes) -> Reply:
    """`given` is the query or the body. This runs in a process that does nothing else."""
    try:
        return 200, msgspec.json.encode(_parsed(kind, given).answer(_live(*source)))
    except StreamprocError as error:
        return failure(400, str(error))
    except RedisError as error:
        return failure(503, f"Redis is not answering: {error}")


def failure(status: int, message: str) -> Reply:
    return status, msgspec.json.encode({"error": message})


def _parsed(kind: type[Call], given: dict[str, str] | bytes) -> Call:
    try:
        if isinstance(given, bytes):
            return msgspec.json.decode(given.removeprefix(b"\xef\xbb\xbf"), type=kind)
        return msgspec.convert(given, kind, strict=False)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise StreamprocError(f"Cannot read the request: {error}") from error
