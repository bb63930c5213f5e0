"""What a teacher is: anything that says which meaning each of some posts carries."""

from collections.abc import Callable, Mapping, Sequence

from msgspec import Struct

from streamproc.errors import StreamprocError
from streamproc.posts.record import Post

QUESTIONS = 100
BATCH = 10  # posts in one call
MOST_FAILURES = 3  # in a row, after which a teacher is given up or left to rest

Teacher = Callable[[str, Mapping[str, str], Sequence[Post]], Sequence[str | None]]
"""Takes a term, the descriptions of its known meanings by name, and posts.

For each post it returns a known name, a new one (alone, or as `NAME = DESCRIPTION`), `other` for
a meaning not worth a name, or None if it cannot tell. It may block. If it raises `TeacherError`,
those posts are passed over; any other exception reaches the caller.
"""


class TeacherError(StreamprocError):
    """`is_free` says that the questions were turned away unread, so that none is to blame."""

    def __init__(self, message: str, is_free: bool = False) -> None:
        super().__init__(message)
        self.is_free = is_free


class Usage(Struct):
    """`posts` are those that a teacher has replied about. `error` is why the last request failed,
    if it did."""

    posts: int = 0
    requests: int = 0
    failures: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    error: str | None = None


def replies_of(
    teacher: Teacher, term: str, meanings: Mapping[str, str], posts: Sequence[Post]
) -> list[str | None]:
    """Calls the teacher, and raises StreamprocError unless it has one reply for each post."""
    replies = list(teacher(term, meanings, posts))
    if len(replies) != len(posts):
        raise StreamprocError(f"The teacher gave {len(replies)} answers for {len(posts)} posts.")
    for reply in replies:
        if not (reply is None or isinstance(reply, str)):
            raise StreamprocError(f"A teacher answers with a name or None, not {reply!r}.")
    return replies
