"""Moved to `senses.counts.periods`."""

from streamproc.senses.counts.periods import Period, Span

__all__ = ["Period", "Span"]
