"""What linking takes and gives."""

from collections.abc import Mapping
from typing import Any

from streamproc.posts.mappings import Row

METHODS = ("default", "lookup", "depth1", "depth2")

# How often each entity was mentioned under a key such as "#egypt", "@author" or "post:17".
Profiles = Mapping[str, Mapping[str, float]]


class Mention(Row, gc=False):
    """A name in a post. Offsets count code points; `entity` is None for an unknown name."""

    start: int
    end: int
    text: str
    entity: str | None
    confidence: float


class Links(Row, omit_defaults=True, gc=False):
    """The mentions of one post, in order and apart. `fields` is as in the post."""

    id: str
    mentions: list[Mention]
    fields: dict[str, Any] | None = None
