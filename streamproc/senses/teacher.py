"""What a teacher is: anything that says which meaning each of some posts carries."""

from collections.abc import Callable, Mapping, Sequence

from msgspec import Struct

from streamproc.errors import StreamprocError
from streamproc.posts.record import Post

QUESTIONS = 100

Teacher = Callable[[str, Mapping[str, str], Sequence[Post]], Sequence[str | None]]
"""Takes a term, the descriptions of its known meanings by name, and posts.

For each post it returns a known name, a new one (alone, or as `NAME = DESCRIPTION`), `other` for
a meaning not worth a name, or None if it cannot tell. It may block. If it raises `TeacherError`,
the answers so far are kept; any other exception reaches the caller.
"""


class TeacherError(StreamprocError):
    """`is_free` says that the questions were turned away unread, so that they cost nothing."""

    def __init__(self, message: str, is_free: bool = False) -> None:
        super().__init__(message)
        self.is_free = is_free


class Usage(Struct):
    """What a teacher has been asked. `ignored` says that its answers looked random, and `error`
    is why the last request failed, if it did."""

    posts: int = 0
    requests: int = 0
    failures: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    ignored: bool = False
    error: str | None = None
