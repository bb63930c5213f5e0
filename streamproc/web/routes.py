"""The page's files and the JSON API, over HTTP."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

from aiohttp import web

from streamproc.web.call_process import CallProcess
from streamproc.web.calls import GETS, LANES, POSTS, Call, Label, Reply, Source

STATIC = Path(__file__).parent / "static"
_SHARED_SECONDS = 2
# Where no core is free, the views get a twentieth of a worker's time, and pages slow down instead.
_VIEWS_NICENESS = 14


def add_page(app: web.Application) -> None:
    async def page(_: web.Request) -> web.FileResponse:
        return web.FileResponse(STATIC / "index.html")

    app.router.add_get("/", page)
    app.router.add_static("/static", STATIC)


def add_api(app: web.Application, source: Callable[[], Source]) -> None:
    """A GET's reply is shared for a moment, so a hundred open pages cost little more than one."""
    lanes = defaultdict(CallProcess, views=CallProcess(_VIEWS_NICENESS))
    shared: dict[str, asyncio.Task[Reply]] = {}

    def ask(kind: type[Call], given: dict[str, str] | bytes) -> asyncio.Task[Reply]:
        return asyncio.create_task(lanes[LANES.get(kind, "views")].ask(source(), kind, given))

    def expire(path: str, task: asyncio.Task[Reply]) -> None:
        task.get_loop().call_later(_SHARED_SECONDS, shared.pop, path, None)

    async def get(kind: type[Call], request: web.Request) -> web.Response:
        path = request.path_qs
        if path not in shared:
            shared[path] = ask(kind, dict(request.query))
            shared[path].add_done_callback(partial(expire, path))
        return _response(await shared[path])

    async def post(kind: type[Call], request: web.Request) -> web.Response:
        reply = await ask(kind, await request.read())
        if kind is not Label:
            shared.clear()
        return _response(reply)

    async def stop(_: web.Application) -> None:
        for lane in lanes.values():
            lane.close()

    for method, handler, kinds in (("GET", get, GETS), ("POST", post, POSTS)):
        for kind in kinds:
            app.router.add_route(method, f"/api/{kind.__name__.lower()}", partial(handler, kind))
    app.on_cleanup.append(stop)


def _response(reply: Reply) -> web.Response:
    return web.Response(status=reply[0], body=reply[1], content_type="application/json")
