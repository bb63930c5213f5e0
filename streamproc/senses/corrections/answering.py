"""Puts answers into the record and takes them out, any number in one pass."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from streamproc.errors import StreamprocError
from streamproc.posts.record import Post
from streamproc.senses.corrections.record import OTHER, By, checksum
from streamproc.senses.corrections.senses import (
    changed,
    name_key,
    named,
    with_declared,
)
from streamproc.senses.model import Model

MOST_ANSWERS = 5_000


def with_answers(model: Model, answers: Iterable[tuple[Post, str | None, By]]) -> Model:
    """A post's last answer holds, except that the teacher's never replaces the user's."""
    users = model.corrections.answered_texts.keys() - model.corrections.teacher_answers
    last: dict[str, tuple[Post, str | None, By]] = {}
    for post, sense, by in answers:
        if by == "user" or post.id not in users:
            last[post.id] = post, sense, by
        if by == "user":
            users.add(post.id)
    model = without_answers(model, last)
    given = [(post, sense, by) for post, sense, by in last.values() if sense is not None]
    ids: dict[tuple[str, By], str | None] = {}
    posts: dict[str | None, list[str]] = {}
    for post, sense, by in given:
        if (sense, by) not in ids:
            model, ids[sense, by] = _sense_for(model, sense, by)
        posts.setdefault(ids[sense, by], []).append(post.id)
    senses = [replace(s, answers=s.answers + posts.get(s.id, [])) for s in model.corrections.senses]
    model = changed(model, senses=senses, others=model.corrections.others + posts.get(None, []))
    return _marked(model, [(post, by) for post, _, by in given])


def with_others(model: Model, answers: Sequence[tuple[Post, By]]) -> Model:
    """Says of posts with no answer yet that they have none of the named meanings."""
    others = [*model.corrections.others, *(post.id for post, _ in answers)]
    return _marked(changed(model, others=others), answers)


def without_answers(model: Model, post_ids: Iterable[str]) -> Model:
    said, gone = model.corrections, set(post_ids)

    def left(posts: list[str]) -> list[str]:
        return [post for post in posts if post not in gone]

    return changed(
        model,
        senses=[replace(sense, answers=left(sense.answers)) for sense in said.senses],
        others=left(said.others),
        teacher_answers=left(said.teacher_answers),
        overruled=left(said.overruled),
        answered_texts={
            post: text for post, text in said.answered_texts.items() if post not in gone
        },
    )


def _marked(model: Model, answers: Sequence[tuple[Post, By]]) -> Model:
    said = model.corrections
    texts = said.answered_texts | {post.id: checksum(post.text) for post, _ in answers}
    if len(texts) > MOST_ANSWERS:
        raise StreamprocError(f"{model.term} cannot have more than {MOST_ANSWERS:,} answers.")
    teachers = said.teacher_answers + [post.id for post, by in answers if by == "teacher"]
    return changed(model, answered_texts=texts, teacher_answers=teachers)


def _sense_for(model: Model, sense: str, by: By) -> tuple[Model, str | None]:
    """The id that an answer means, declared if need be. None is none of the named meanings.

    Where no meaning is described, `other` is a name like any other for a user to give.
    """
    said = model.corrections
    is_open = by == "teacher" or said.others or any(each.description for each in said.senses)
    if is_open and name_key(sense) == OTHER and not named(model, OTHER):
        return model, None
    return with_declared(model, sense, by)
