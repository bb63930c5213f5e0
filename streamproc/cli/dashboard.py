"""The `dashboard` command."""

import os

import click

from streamproc.cli import options
from streamproc.logs import start_logging


@click.command()
@options.live_options
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8080,
    show_default=True,
    help="0 takes any free port.",
)
@click.option(
    "--host", default="127.0.0.1", show_default=True, help="Any other needs STREAMPROC_TOKEN."
)
@options.unsure_option
@click.option("--json-logs", is_flag=True, help="Log one JSON object a line.")
def dashboard(
    place: options.Place, port: int, host: str, unsure_below: float, json_logs: bool
) -> None:
    """Serve a page to see and correct the senses, and its JSON API."""
    import asyncio
    import signal
    from functools import lru_cache

    from streamproc.store.database import Database
    from streamproc.store.repository import open_repository
    from streamproc.web.server import Server

    start_logging(json_logs)
    server = Server(host, port, os.environ.get("STREAMPROC_TOKEN"), unsure_below)
    connect = lru_cache(1)(Database)

    def current() -> Database:
        # Each start of an embedded run gives its Redis a new socket.
        address = (place.state or options.DEFAULT_STATE) / "redis.url"
        return connect(place.redis or address.read_text(), place.prefix)

    async def serve() -> None:
        stopping = asyncio.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stopping.set)
        async with server.serving(current):
            await stopping.wait()

    with place.database() as database:
        open_repository(database)
        asyncio.run(serve())
