"""A draw as a spreadsheet for colleagues to fill in, and the reading of their answers.

A row's `key` names the draw and the row's place in it. No spreadsheet takes it for a number or a
date, so rows may be sorted, dropped or shared out, and the other columns may come back changed.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct

from streamproc.audit.draw import Draw
from streamproc.audit.stored import keep_draw, kept_draw
from streamproc.errors import StreamprocError
from streamproc.posts.formats.rows import read_rows
from streamproc.posts.output import open_output
from streamproc.posts.record import Post
from streamproc.senses.repository import Repository

_KEY = re.compile(r"row-([0-9a-f]{8})-([0-9]{1,6})")
_YES = "yes y true t 1 1.0 ✓ ✔ ja j oui si sí sì sim да wahr vrai verdadero"
_NO = "no n false f 0 0.0 ✗ ✘ nein nee non não нет falsch faux falso"
_WORDS = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)
_UNANSWERED = {"", "?", "-", "skip", "unsure", "n/a", "na", "nan"}


class _Row(Struct):
    key: str
    id: str
    text: str
    question: str
    answer: str = ""


class Filled(NamedTuple):
    drawn: Draw
    answers: dict[str, bool]
    posts: list[Post]


def write_sheet(
    repository: Repository, drawn: Draw, posts: Sequence[Post], path: str, inputs: Sequence[str]
) -> None:
    """Keeps the draw in the repository, where `read_sheet` finds it."""
    with open_output(path, _Row.__struct_fields__, inputs) as writer:
        key, question = keep_draw(repository, drawn), drawn.question()
        rows = [
            _Row(f"row-{key}-{number:03}", post.id, post.whole_text, question)
            for number, post in enumerate(posts, 1)
        ]
        writer.write(rows)


def read_sheet(repository: Repository, term: str, path: str) -> Filled:
    """Raises StreamprocError, with the line, for whatever could make the figures wrong."""
    drawn, first_key, answers, posts = None, "", dict[str, bool](), dict[str, Post]()
    for line, row in read_rows(path, ("key", "answer"), ignored=("id",)):
        where, said = f"{path}:{line}", row["answer"].casefold().strip().rstrip(".!\ufe0f")
        if not (found := _KEY.fullmatch(row["key"].strip().lower())):
            if said in _WORDS:
                raise StreamprocError(f"{where}: this answer's key is missing or has been changed.")
            continue  # a note, or a total
        key, number = found.groups()
        if drawn is None:
            drawn, first_key = kept_draw(repository, term, key), key
        if key != first_key or not 0 < int(number) <= len(drawn.drawn):
            raise StreamprocError(f"{where}: this row is not from the same sheet as the first.")
        if said in _UNANSWERED:
            continue
        if said not in _WORDS:
            raise StreamprocError(f"{where}: write yes, no or nothing, not {row['answer'][:40]!r}.")
        post = drawn.drawn[int(number) - 1][0]
        if answers.setdefault(post, _WORDS[said]) != _WORDS[said]:
            raise StreamprocError(f"{where}: this post has both a yes and a no. Keep one.")
        posts[post] = Post(post, row.get("text", ""))
    if drawn is None or not answers:
        raise StreamprocError(f"{path} has no answers: write yes or no in the column `answer`.")
    return Filled(drawn, answers, [posts[post] for post, _ in drawn.drawn if post in posts])
