"""Ends a process on a signal, by raising SystemExit so that its clean-up runs.

A library that is interrupted may raise something else in its place: regex raises
KeyboardInterrupt, and a compiled module that is being imported raises ImportError.
"""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_is_stopping = False


@contextmanager
def exit_on(*signals: signal.Signals) -> Iterator[None]:
    """For the main thread. The handlers stay until others replace them."""
    for number in signals:
        signal.signal(number, _stop)
    try:
        yield
    except BaseException:
        exit_if_stopping()
        raise


def exit_if_stopping() -> None:
    """Call this before going on after an unexpected error, which the signal may have caused."""
    if _is_stopping:
        sys.exit()


def _stop(number: int, _: object) -> None:
    global _is_stopping
    # A child gets a second SIGTERM when its parent's pipe closes, which would break the clean-up.
    if not (_is_stopping and number == signal.SIGTERM):
        _is_stopping = True
        sys.exit()
