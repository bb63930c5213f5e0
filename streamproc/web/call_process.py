"""Answers API calls in another process, where they cannot hold a worker's interpreter lock."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from streamproc.child import ChildEndedError, ChildProcess
from streamproc.web.calls.replies import Reply, failure

MOST_WAITING = 64


class CallProcess:
    """One process, which starts with the first call and answers one at a time."""

    def __init__(self, niceness: int = 0) -> None:
        self._child = ChildProcess("calls", niceness=niceness)
        self._turns, self._waiting = ThreadPoolExecutor(1, "calls"), 0

    async def ask(self, call: Callable[[], Reply]) -> Reply:
        """`call` is pickled. An overloaded or ended process gives a failure, and raises nothing."""
        if self._waiting >= MOST_WAITING:
            return failure(429, "The server is busy. Try again shortly.")
        self._waiting += 1
        try:
            return await asyncio.wrap_future(
                self._turns.submit(self._child.call, "operator:call", call)
            )
        except ChildEndedError:
            return failure(503, "The server was interrupted. Try again.")
        finally:
            self._waiting -= 1

    def close(self) -> None:
        self._child.stop()
        self._turns.shutdown(cancel_futures=True)
