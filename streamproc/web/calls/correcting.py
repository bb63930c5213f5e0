"""The calls that correct a term, review it, and say what has been done to it."""

from typing import Annotated, ClassVar

from msgspec import Meta
from msgspec.structs import replace

from streamproc.errors import StreamprocError
from streamproc.posts.times import parse_time
from streamproc.senses.corrections.edits import Answer, AnyEdit, Describe, edited
from streamproc.senses.corrections.effect import Effect
from streamproc.senses.corrections.record import OTHER
from streamproc.senses.labelling.matches import spellings
from streamproc.senses.model import Model
from streamproc.senses.wanted import wanted_sense
from streamproc.store.past.requests import ask_for_past
from streamproc.text.terms import check_terms, distinct_terms
from streamproc.web.calls.call import Call, Process
from streamproc.web.highlights import highlights
from streamproc.web.live import Live

MOST_CHANGES = 1_000
_POSTS_PER_SHIFT, _POSTS_PER_ENTRY = 20, 3


class _Learning(Call):
    process: ClassVar[Process] = "learning"


class Correct(_Learning):
    term: str
    edits: Annotated[list[AnyEdit], Meta(min_length=1, max_length=MOST_CHANGES)]
    dry_run: bool = False

    def answer(self, live: Live) -> object:
        # An answer would bring a deleted post's text back into the sample.
        posts = [edit.post for edit in self.edits if isinstance(edit, Answer) and edit.sense]
        if posts and live.deleted(posts):
            raise StreamprocError("That post has been deleted, so it cannot be answered.")
        return _shortened(live.senses.correct(self.term, *self.edits, dry_run=self.dry_run))


class Undo(_Learning):
    term: str
    number: int | None = None
    dry_run: bool = False

    def answer(self, live: Live) -> object:
        return _shortened(live.senses.undo(self.term, self.number, dry_run=self.dry_run))


class Terms(_Learning):
    add: Annotated[list[str], Meta(max_length=MOST_CHANGES)] = []
    remove: Annotated[list[str], Meta(max_length=MOST_CHANGES)] = []
    meanings: Annotated[dict[str, dict[str, str]], Meta(max_length=MOST_CHANGES)] = {}
    past: bool = False
    since: str | None = None

    def answer(self, live: Live) -> object:
        senses = live.senses
        # Every mistake is found before anything changes.
        since = parse_time(self.since) if self.since else None
        leaving = {senses.model(term).term for term in self.remove}
        coming = [term.strip() for term in (*self.add, *self.meanings)]
        check_terms(distinct_terms([*(set(senses.terms()) - leaving), *coming]))
        edits = {
            term.strip(): [Describe(name, description) for name, description in described.items()]
            for term, described in self.meanings.items()
        }
        for term, own in edits.items():
            edited(Model(term), own)

        for term in leaving:
            senses.remove_term(term)
        tracked = list(dict.fromkeys(map(senses.add_term, coming)))
        for term, own in edits.items():
            senses.correct(term, *own)
        if tracked and (self.past or since):
            ask_for_past(live.database, tracked, since)
        return {"terms": senses.terms()}


class Questions(_Learning):
    term: str
    count: Annotated[int, Meta(ge=1, le=100)] = 10

    def answer(self, live: Live) -> object:
        model, posts = live.senses.model(self.term), live.senses.questions(self.term, self.count)
        found = highlights([post.whole_text for post in posts], [spellings(model)] * len(posts))
        marks = {post.id: own for post, own in zip(posts, found, strict=True)}
        wanted = wanted_sense(model)
        return {"posts": posts, "marks": marks, "wanted": wanted and wanted.id}


class Quality(_Learning):
    term: str
    sense: str | None = None

    def answer(self, live: Live) -> object:
        return {"quality": live.senses.quality(self.term, self.sense)}


class Answers(Call):
    term: str
    limit: Annotated[int, Meta(ge=1)] = 100

    def answer(self, live: Live) -> object:
        model = live.senses.model(self.term)
        said = model.corrections
        places, teachers = said.answers(), set(said.teacher_answers)
        latest = list(said.answered_texts)[: -self.limit - 1 : -1]
        answers = [
            {
                "post": post,
                "sense": OTHER if (at := places[post.id]) is None else said.senses[at].id,
                "by": "teacher" if post.id in teachers else "user",
            }
            for post in live.senses.repository.posts(model.term, latest).values()
        ]
        return {"answers": answers, "total": len(places)}


class History(Call):
    term: str

    def answer(self, live: Live) -> object:
        return {"corrections": live.senses.corrections(self.term)}


def _shortened(effect: Effect) -> Effect:
    """A shift's posts are taken evenly from first to last, so that they show its whole range."""
    shifts = [
        replace(each, changed=each.changed[:: -(-each.posts // _POSTS_PER_SHIFT)])
        for each in effect.shifts
    ]
    return replace(effect, shifts=shifts)
