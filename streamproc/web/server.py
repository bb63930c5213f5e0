"""The web server: the page, its JSON API, metrics and probes."""

import logging
import os
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from aiohttp import web
from yarl import URL

from streamproc.errors import StreamprocError
from streamproc.pipeline.health import Health
from streamproc.store.database import Database
from streamproc.web.guard import LARGEST_BODY, check_exposure, guard
from streamproc.web.health import add_health
from streamproc.web.routes import add_api, add_page

if TYPE_CHECKING:
    from streamproc.pipeline.run import Serve

log = logging.getLogger(__name__)


@dataclass(frozen=True, repr=False)
class Server:
    host: str
    port: int
    token: str | None
    unsure_below: float

    def __post_init__(self) -> None:
        check_exposure(self.host, self.token)

    @asynccontextmanager
    async def serving(
        self, database: Callable[[], Database], health: Health | None = None
    ) -> AsyncIterator[str]:
        """Yields the page's address. `database` is asked for each request, as Redis may move."""
        app = web.Application(middlewares=[guard(self.token)], client_max_size=LARGEST_BODY)
        add_health(app, database, health)
        add_page(app)
        add_api(app, lambda: (database().url, database().prefix, self.unsure_below))
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
        await runner.setup()
        try:
            await self._listen(runner)
            url = URL.build(scheme="http", host=self.host, port=runner.addresses[0][1], path="/")
            log.info("Dashboard at %s", url)
            yield str(url)
        finally:
            await runner.cleanup()

    async def _listen(self, runner: web.AppRunner) -> None:
        try:
            await web.TCPSite(runner, self.host, self.port).start()
        except OSError as error:
            reason = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
            raise StreamprocError(
                f"Cannot listen on {self.host}:{self.port}: {reason}. Change --host or --port."
            ) from error


def server_for(host: str, port: int, token: str | None, unsure_below: float) -> "Serve":
    """The server that runs beside a worker."""
    server = Server(host, port, token, unsure_below)
    return lambda database, health: server.serving(lambda: database, health)
