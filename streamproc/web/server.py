"""The web server: the page, its JSON API, metrics and probes."""

import asyncio
import logging
import os
import signal
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from aiohttp import web
from yarl import URL

from streamproc.errors import StreamprocError
from streamproc.pipeline.worker.health import Health
from streamproc.store.database import Database
from streamproc.web.guard import LARGEST_BODY, Tickets, add_headers, check_exposure, guard
from streamproc.web.health import add_health
from streamproc.web.live import Source
from streamproc.web.routes import add_api, add_page

if TYPE_CHECKING:
    from streamproc.pipeline.kafka.client.cluster import Cluster
    from streamproc.pipeline.run import Serve

log = logging.getLogger(__name__)
_CHORE_SECONDS = 10


@dataclass(frozen=True, repr=False)
class Server:
    """`state` is the folder with the archive, and `connect` leads to the Kafka that fills it."""

    host: str
    port: int
    token: str | None
    unsure_below: float
    state: Path | None = None
    connect: Callable[[], "Cluster"] | None = None

    def __post_init__(self) -> None:
        check_exposure(self.host, self.token)

    @asynccontextmanager
    async def serving(
        self, database: Callable[[], Database], health: Health | None = None
    ) -> AsyncIterator[str]:
        """Yields the page's address. `database` is asked for each request, as Redis may move."""

        def source() -> Source:
            redis = database()
            return Source(redis.url, redis.prefix, self.unsure_below, self.state, self.connect)

        tickets = Tickets()
        app = web.Application(
            middlewares=[guard(self.token, tickets)], client_max_size=LARGEST_BODY
        )
        app.on_response_prepare.append(add_headers)
        add_health(app, database, health)
        add_page(app)
        add_api(app, source, tickets, beside_worker=health is not None)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
        await runner.setup()
        try:
            await self._listen(runner)
            url = URL.build(scheme="http", host=self.host, port=runner.addresses[0][1], path="/")
            log.info("Dashboard at %s", url)
            yield str(url)
        finally:
            await runner.cleanup()

    async def serve_until_signal(
        self, database: Callable[[], Database], chore: Callable[[], None] | None
    ) -> None:
        """`chore` is called at the start and then every few seconds, and must not block."""
        stopping = asyncio.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stopping.set)
        async with self.serving(database):
            while not stopping.is_set():
                if chore:
                    chore()
                with suppress(TimeoutError):
                    await asyncio.wait_for(stopping.wait(), _CHORE_SECONDS)

    async def _listen(self, runner: web.AppRunner) -> None:
        try:
            await web.TCPSite(runner, self.host, self.port).start()
        except OSError as error:
            reason = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
            raise StreamprocError(
                f"Cannot listen on {self.host}:{self.port}: {reason}. Change --host or --port."
            ) from error


def server_for(
    host: str, port: int, token: str | None, unsure_below: float, state: Path | None = None
) -> "Serve":
    """The server that runs beside a worker."""
    server = Server(host, port, token, unsure_below, state)
    return lambda database, health: server.serving(lambda: database, health)
