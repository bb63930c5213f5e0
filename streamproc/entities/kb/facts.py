"""What every source of a knowledge base is read into. Entities go by their titles."""

from typing import NamedTuple


class Alias(NamedTuple):
    """A name for an entity. `uses` is how often it was seen as link text, 0 where unknown."""

    alias: str
    entity: str
    uses: int = 0


class Relation(NamedTuple):
    """Two related entities. Neither the kind nor the direction plays a part in linking."""

    subject: str
    object: str


class Redirect(NamedTuple):
    """Whatever is said of `source` holds for `target`."""

    source: str
    target: str


class Language(NamedTuple):
    """The language that a source says it is in."""

    code: str


Fact = Alias | Relation | Redirect | Language
