"""The Faust app: every job of a worker, as an agent, a timer or a service.

    read -> announce -> label -> commit -> read ...

Agents pass whole batches over channels, since Faust's own Kafka transport is far slower and has no
transactions that span Redis. One batch is in hand at a time, so the agents form a ring.
"""

import asyncio
import gc
import logging
import signal
import tempfile
import threading
from collections.abc import AsyncIterable, Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import dataclass
from typing import Any

import faust
from faust.app.base import BootStrategy
from mode import CrashingSupervisor
from redis import RedisError

from streamproc.child import ChildProcess, Job
from streamproc.pipeline.transport import Delivery
from streamproc.pipeline.worker.heartbeat import Heartbeat
from streamproc.pipeline.worker.worker import Labelled, Worker
from streamproc.store.monitoring.rises import CHECK_SECONDS, RiseWatcher

_COMPACT_SECONDS = 600
_READY = "ready"


@dataclass(frozen=True)
class Parts:
    """What the app runs.

    `children` are the learner and the archive's follower. `services` are open for as long as the
    app runs: the web server, and a live feed. `stop` is called at SIGINT or SIGTERM.
    If the input ends by itself, `at_end` may block for work that is left, until its event is set.
    """

    worker: Worker
    heartbeat: Heartbeat
    rises: RiseWatcher
    children: Mapping[ChildProcess, Job]
    services: Sequence[AbstractAsyncContextManager[object]]
    stop: Callable[[], None]
    at_end: Callable[[threading.Event], None]
    compact: Callable[[], None] | None = None


class _WithoutKafka(BootStrategy):
    enable_kafka = enable_web = enable_sensors = False


class _App(faust.App):
    logger = logging.getLogger("faust")
    BootStrategy = _WithoutKafka


def run_app(parts: Parts) -> None:
    """Blocks until the worker stops and its last batch is committed. Raises what a job raised."""
    gc.freeze()  # start-up objects never die, so the collector need not scan them
    # The steps block, and the Kafka clients are not for sharing between threads.
    with ThreadPoolExecutor(1, "worker") as thread, tempfile.TemporaryDirectory() as unused:
        try:
            asyncio.run(_run(parts, thread, unused))
        finally:
            parts.worker.stopping.set()


async def _run(parts: Parts, thread: ThreadPoolExecutor, folder: str) -> None:
    # By default Faust would restart an agent that fails, and so skip its batch.
    app = _App("streamproc", datadir=folder, agent_supervisor=CrashingSupervisor)
    loop, worker, finished = asyncio.get_running_loop(), parts.worker, asyncio.Event()
    interrupted = threading.Event()
    ready, fetched, announced, labelled = (app.channel() for _ in range(4))

    async def step(work: Callable[..., Any], *arguments: object, then: Any) -> None:
        """A step with nothing to pass on, as after a fault, sends the ring back to its start."""
        result = await loop.run_in_executor(thread, work, *arguments)
        await (ready.put(_READY) if result is None else then.put(result))  # type: ignore[arg-type]

    @app.agent(ready)
    async def read(signals: AsyncIterable[str]) -> None:
        async for _ in signals:
            if worker.stopping.is_set():
                app.add_future(finish())
            else:
                await step(worker.read, then=fetched)

    @app.agent(fetched)
    async def announce(deliveries: AsyncIterable[Delivery]) -> None:
        async for delivery in deliveries:
            await step(worker.announce, delivery, then=announced)

    @app.agent(announced)
    async def label(deliveries: AsyncIterable[Delivery]) -> None:
        async for delivery in deliveries:
            await step(worker.label, delivery, then=labelled)

    @app.agent(labelled)
    async def commit(batches: AsyncIterable[Labelled]) -> None:
        async for batch in batches:
            await step(worker.commit, batch, then=ready)

    @app.timer(1.0)  # type: ignore[untyped-decorator]
    async def supervise() -> None:
        for child, job in parts.children.items():
            child.keep_running(*job)

    @app.timer(1.0)  # type: ignore[untyped-decorator]
    async def heartbeat() -> None:
        await _aside(parts.heartbeat.beat)

    @app.timer(CHECK_SECONDS)  # type: ignore[untyped-decorator]
    async def watch_for_rises() -> None:
        await _aside(parts.rises.check)

    @app.timer(_COMPACT_SECONDS)  # type: ignore[untyped-decorator]
    async def compact() -> None:
        if parts.compact:
            await _aside(parts.compact)

    @app.service
    class Connections(faust.Service):
        logger = app.logger

        async def on_start(self) -> None:
            for service in parts.services:
                await self.add_async_context(service)

    async def finish() -> None:
        if not interrupted.is_set():
            await asyncio.to_thread(parts.at_end, interrupted)
        for child in parts.children:
            await asyncio.to_thread(child.stop)
        await loop.run_in_executor(thread, worker.finish)
        finished.set()

    def stop() -> None:
        interrupted.set()
        parts.stop()
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a second Ctrl-C does not wait

    for number in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(number, stop)
    app.finalize()
    try:
        await app.start()
        app.flow_control.resume()
        await ready.put(_READY)  # type: ignore[arg-type]
        await app.wait(finished.wait())
        if app.crash_reason:
            raise app.crash_reason
    finally:
        await app.stop()


async def _aside(job: Callable[[], None]) -> None:
    """Runs a timer's job off the event loop. When Redis is down, the worker says so."""
    with suppress(RedisError):
        await asyncio.to_thread(job)
