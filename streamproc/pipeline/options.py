"""How a worker is set up."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from streamproc.posts.record import ReadOptions
from streamproc.senses.labelling.label import UNSURE_BELOW
from streamproc.senses.settings import Settings

if TYPE_CHECKING:
    from streamproc.services.teacher import TeacherOptions

REFIT_EVERY = 300.0


@dataclass(frozen=True, slots=True)
class WorkerOptions:
    """`autocomplete` is a source of suggestions, and `kb` a knowledge base's folder.

    `meanings` are descriptions by term and name, and `model` is a saved model's path.
    `file` is the absolute path of an embedded run's input, if that can be read again.
    """

    terms: tuple[str, ...] = ()
    learning: Settings = field(default_factory=Settings)
    reading: ReadOptions = field(default_factory=ReadOptions)
    unsure_below: float = UNSURE_BELOW
    refit_every: float = REFIT_EVERY
    autocomplete: str | None = None
    kb: str | None = None
    drain: bool = False
    json_logs: bool = False
    meanings: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    model: str | None = None
    teacher: "TeacherOptions | None" = None
    file: str | None = None
