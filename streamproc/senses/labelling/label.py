"""The label record. Commands that only read labels import this, and so need no numpy."""

from typing import Any, Literal

from streamproc.posts.mappings import Row
from streamproc.posts.record import Attached, Attachment, whole_text

UNSURE = "unsure"  # the name under which labels with no sense are counted
UNSURE_BELOW = 0.0


class Label(Row, omit_defaults=True, gc=False):
    """The sense that one term has in one post.

    `found_in` says which of the `attached` texts holds the term, if the post's own does not.
    """

    id: str
    term: str
    status: Literal["labelled", "unsure"]
    sense: str | None
    name: str | None
    confidence: float
    evidence: list[str]
    model: int | None
    text: str
    author: str | None = None
    time: str | None = None
    lang: str | None = None
    url: str | None = None
    fields: dict[str, Any] | None = None
    author_id: str | None = None
    muted: bool = False
    truncated: bool = False
    attached: Attached | None = None
    found_in: Attachment | None = None

    @property
    def whole_text(self) -> str:
        return whole_text(self.text, self.attached)


_FIELDS = Label.__struct_fields__
LABEL_COLUMNS = (*_FIELDS[: _FIELDS.index("fields")], "attached", "found_in")


def author_key(author: str) -> str:
    return author.removeprefix("@").casefold()
