"""The Faust app. Faust runs the agent and the timers; the transport moves the bytes."""

import asyncio
import gc
import logging
import signal
import tempfile
from collections.abc import AsyncIterable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager, nullcontext
from typing import Any

import faust
from faust.app.base import BootStrategy

from streamproc.pipeline.learner_process import LearnerProcess
from streamproc.pipeline.transport import Delivery
from streamproc.pipeline.worker import Worker

_TIMER_SECONDS = 1.0


class _WithoutKafka(BootStrategy):
    enable_kafka = enable_web = enable_sensors = False


class _App(faust.App):
    logger = logging.getLogger("faust")
    BootStrategy = _WithoutKafka


def run_app(
    worker: Worker,
    learner: LearnerProcess,
    chores: Sequence[Callable[[], None]],
    serving: AbstractAsyncContextManager[object] | None = None,
) -> None:
    """Runs until the input ends or SIGINT or SIGTERM comes, and finishes the batch in hand.

    The `chores` are done every second, and may block.
    """
    gc.freeze()  # start-up objects never die, so the collector need not scan them
    with ThreadPoolExecutor(1, "worker") as thread, tempfile.TemporaryDirectory() as unused:

        async def main() -> None:
            async with serving or nullcontext():
                await _run(_App("streamproc", datadir=unused), worker, learner, chores, thread)

        try:
            asyncio.run(main())
        finally:
            worker.stopping.set()


async def _run(
    app: faust.App,
    worker: Worker,
    learner: LearnerProcess,
    chores: Sequence[Callable[[], None]],
    thread: ThreadPoolExecutor,
) -> None:
    loop, batches = asyncio.get_running_loop(), app.channel()
    outcomes = asyncio.Queue[asyncio.Future[None]]()

    def off_loop(work: Callable[..., Any], *arguments: object) -> asyncio.Future[Any]:
        return loop.run_in_executor(thread, work, *arguments)

    @app.agent(batches, name="label")
    async def label(deliveries: AsyncIterable[Delivery]) -> None:
        # Faust would log a failure and go on to the next batch, so the outcome is handed back.
        async for delivery in deliveries:
            outcomes.put_nowait(off_loop(worker.process, delivery))

    @app.timer(_TIMER_SECONDS, name="learner")  # type: ignore[untyped-decorator]
    async def keep_learner_alive() -> None:
        learner.restart_if_dead()

    @app.timer(_TIMER_SECONDS, name="chores")  # type: ignore[untyped-decorator]
    async def do_chores() -> None:
        for chore in chores:
            await asyncio.to_thread(chore)

    def stop() -> None:
        worker.stopping.set()
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a second Ctrl-C does not wait

    for number in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(number, stop)
    app.finalize()
    await app.start()
    app.flow_control.resume()
    try:
        while not worker.stopping.is_set():
            if delivery := await off_loop(worker.fetch):
                await batches.put(delivery)
                await (await outcomes.get())
        await asyncio.to_thread(learner.stop)
        await off_loop(worker.finish)
    finally:
        await app.stop()
