"""Answers API calls in another process, where they cannot hold a worker's interpreter lock."""

import asyncio
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from multiprocessing.connection import Connection

from streamproc.web.calls.replies import Reply, failure

MOST_WAITING = 64


class CallProcess:
    """One process, which starts with the first call and answers one at a time."""

    def __init__(self, niceness: int = 0) -> None:
        self._niceness = niceness
        self._pool: ProcessPoolExecutor | None = None
        self._lifeline, self._held = multiprocessing.Pipe(duplex=False)
        self._waiting = 0

    async def ask(self, call: Callable[[], Reply]) -> Reply:
        """`call` is pickled. An overloaded or ended process gives a failure, and raises nothing."""
        if self._waiting >= MOST_WAITING:
            return failure(429, "The server is busy. Try again shortly.")
        self._pool = pool = self._pool or ProcessPoolExecutor(
            1,
            multiprocessing.get_context("spawn"),
            _end_with_server,
            (self._lifeline, self._niceness),
        )
        self._waiting += 1
        try:
            return await asyncio.wrap_future(pool.submit(call))
        except BrokenProcessPool:
            if self._pool is pool:
                self._pool = None
            return failure(503, "The server was interrupted. Try again.")
        finally:
            self._waiting -= 1

    def close(self) -> None:
        self._held.close()
        if self._pool:
            self._pool.shutdown(cancel_futures=True)


def _end_with_server(lifeline: Connection, niceness: int) -> None:
    """The process ends when the server lets go of the line, which it does even if it is killed."""

    def watch() -> None:
        lifeline.poll(None)
        os._exit(0)

    os.nice(niceness)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
