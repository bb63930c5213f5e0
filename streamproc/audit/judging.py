"""Has a teacher judge the drawn posts."""

import logging
from collections.abc import Sequence

from streamproc.audit.draw import Draw, meaning_of
from streamproc.posts.record import Post
from streamproc.senses.corrections.senses import is_users, name_key
from streamproc.senses.model import Model
from streamproc.senses.teacher import BATCH, MOST_FAILURES, Teacher, TeacherError, replies_of

log = logging.getLogger(__name__)


def judged_by(judge: Teacher, model: Model, drawn: Draw, posts: Sequence[Post]) -> dict[str, bool]:
    """Whether each post has the meaning, by id. Raises `TeacherError` only if no answer came."""
    meanings = {**meanings_of(model), drawn.name: drawn.meaning}
    answers, failures = dict[str, bool](), 0
    for start in range(0, len(posts), BATCH):
        batch = posts[start : start + BATCH]
        try:
            replies, failures = replies_of(judge, drawn.term, meanings, batch), 0
        except TeacherError as error:
            failures += 1
            is_over = failures == MOST_FAILURES or start + BATCH >= len(posts)
            if is_over and not answers:
                raise
            log.warning("%s: %s. Those posts stay unjudged.", drawn.term, error)
            if is_over:
                break
            continue
        for post, reply in zip(batch, replies, strict=True):
            if reply and reply.strip():
                answers[post.id] = says(reply, drawn.name) or reply == drawn.sense
    return answers


def named_senses(model: Model) -> dict[str, str]:
    """The user's names, by id. One that only a teacher has used may be part of another meaning."""
    said = model.corrections.senses
    return {each.id: each.name for each in said if each.id and each.name and is_users(model, each)}


def meanings_of(model: Model) -> dict[str, str]:
    return {name: meaning_of(model, sense) for sense, name in named_senses(model).items()}


def says(reply: str, name: str) -> bool:
    """Whether a teacher's reply is this name, alone or with a description."""
    return name_key(name) in (name_key(reply), name_key(reply.partition(" = ")[0]))


def name_of(judge: Teacher) -> str:
    if isinstance(model := getattr(judge, "model", None), str):
        return f"the language model {model}"
    return f"the teacher {getattr(judge, '__name__', type(judge).__name__)}"
