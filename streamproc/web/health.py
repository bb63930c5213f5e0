"""The endpoints for probes and for Prometheus. All of them answer while Redis is down."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from aiohttp import web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from redis import RedisError

from streamproc.pipeline.worker.health import Health
from streamproc.store.database import Database
from streamproc.web.metrics import exposition, shared_metrics

PROBES = ("/healthz", "/livez", "/readyz")
_REDIS_SECONDS = 2


def add_health(
    app: web.Application, database: Callable[[], Database], health: Health | None
) -> None:
    # Its own thread, so that a paused Redis holds up nothing else.
    thread = ThreadPoolExecutor(1, "metrics")

    def verdict(good: bool) -> web.Response:
        state = health.state if health else "serving"
        return web.json_response({"ok": good, "state": state}, status=200 if good else 503)

    async def healthy(_: web.Request) -> web.Response:
        return verdict(not (health and health.is_stuck()))

    async def alive(_: web.Request) -> web.Response:
        return verdict(not (health and health.is_hung()))

    async def ready(_: web.Request) -> web.Response:
        return verdict(not health or health.is_ready())

    async def metrics(_: web.Request) -> web.Response:
        shared = None
        reading = asyncio.wrap_future(thread.submit(shared_metrics, database()))
        with suppress(RedisError, TimeoutError):
            shared = await asyncio.wait_for(reading, _REDIS_SECONDS)
        body = await asyncio.to_thread(exposition, health, shared)
        return web.Response(body=body, headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})

    async def stop(_: web.Application) -> None:
        thread.shutdown(wait=False, cancel_futures=True)

    app.router.add_get("/healthz", healthy)
    app.router.add_get("/livez", alive)
    app.router.add_get("/readyz", ready)
    app.router.add_get("/metrics", metrics)
    app.on_cleanup.append(stop)
