"""What all calls have in common."""

from typing import ClassVar, Literal

from msgspec import Struct

from streamproc.senses.counts.periods import Period, Span
from streamproc.web.live import Live

Process = Literal["viewing", "searching", "labelling", "learning", "relabelling"]


class Call(Struct, forbid_unknown_fields=True, kw_only=True):
    # Calls that can take seconds have processes of their own, where they hold up no view.
    process: ClassVar[Process] = "viewing"

    def answer(self, live: Live) -> object:
        """Blocks on Redis and the archive. Raises StreamprocError for the caller's mistake."""
        raise NotImplementedError


class PeriodCall(Call, kw_only=True):
    span: Span = "all"
    since: str | None = None
    until: str | None = None
    undated: bool = False

    def period(self) -> Period:
        return Period.of(self.span, self.since, self.until, self.undated)
