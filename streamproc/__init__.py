"""Finds the meanings of a name in a stream of posts. `Senses` is the way in."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from streamproc.api import Senses
    from streamproc.audit.record import Audit
    from streamproc.entities.api import Entities
    from streamproc.entities.record import Links, Mention
    from streamproc.errors import StreamprocError
    from streamproc.posts.record import Post
    from streamproc.senses.corrections import edits
    from streamproc.senses.labelling.label import Label
    from streamproc.senses.settings import Settings

__all__ = [
    "Audit",
    "Entities",
    "Label",
    "Links",
    "Mention",
    "Post",
    "Senses",
    "Settings",
    "StreamprocError",
    "edits",
]
_HOMES = {
    "Audit": "audit.record",
    "Entities": "entities.api",
    "Label": "senses.labelling.label",
    "Links": "entities.record",
    "Mention": "entities.record",
    "Post": "posts.record",
    "Senses": "api",
    "Settings": "senses.settings",
    "StreamprocError": "errors",
}


def __getattr__(name: str) -> object:
    """Imports on first use, so that the command line starts without numpy."""
    if name == "edits":
        return import_module("streamproc.senses.corrections.edits")
    if name not in _HOMES:
        raise AttributeError(name)
    return getattr(import_module(f"streamproc.{_HOMES[name]}"), name)
