"""The page's files and the JSON API, over HTTP."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from urllib.parse import quote

from aiohttp import web

from streamproc.web.call_process import CallProcess
from streamproc.web.calls import GETS, POSTS
from streamproc.web.calls.analysing import Compare
from streamproc.web.calls.call import Call, Process
from streamproc.web.calls.posts import Export, Filtered
from streamproc.web.calls.replies import Reply, reply
from streamproc.web.calls.viewing import FileName
from streamproc.web.guard import EXPORT, Tickets
from streamproc.web.live import Source

STATIC = Path(__file__).parent / "static"
_CONTENT_TYPES = {
    "jsonl": "application/jsonl",
    "csv": "text/csv",
    "tsv": "text/tab-separated-values",
}
_SHARED_SECONDS = 2
_POLL = f"max-age={_SHARED_SECONDS}"
# Where no core is free, the views get a twentieth of a worker's time, and pages slow down instead.
_VIEWS_NICENESS = 14


def add_page(app: web.Application) -> None:
    async def page(_: web.Request) -> web.FileResponse:
        return web.FileResponse(STATIC / "index.html")

    app.router.add_get("/", page)
    app.router.add_static("/static", STATIC)


def add_api(
    app: web.Application, source: Callable[[], Source], tickets: Tickets, beside_worker: bool
) -> None:
    """Equal GETs share a reply that is under way. Those that allow it, as the page's polls do,
    also share one that is a moment old, so a hundred open pages cost little more than one."""
    view = partial(CallProcess, _VIEWS_NICENESS * beside_worker)
    processes = defaultdict(CallProcess, viewing=view(), searching=view())
    shared: dict[str, asyncio.Task[Reply]] = {}

    def ask(kind: type[Call], given: dict[str, str] | bytes) -> asyncio.Task[Reply]:
        call = partial(reply, source(), kind, given)
        return asyncio.create_task(processes[_process(kind, given)].ask(call))

    def forget(path: str, task: asyncio.Task[Reply]) -> None:
        if shared.get(path) is task:
            del shared[path]

    def expire(path: str, task: asyncio.Task[Reply]) -> None:
        task.get_loop().call_later(_SHARED_SECONDS, forget, path, task)

    async def get(kind: type[Call], request: web.Request) -> web.Response:
        path, polled = request.path_qs, request.headers.get("Cache-Control") == _POLL
        if path not in shared or (shared[path].done() and not polled):
            shared[path] = ask(kind, dict(request.query))
            shared[path].add_done_callback(partial(expire, path))
        return _response(await shared[path])

    async def post(kind: type[Call], request: web.Request) -> web.Response:
        answer = await ask(kind, await request.read())
        if kind.process not in ("viewing", "labelling"):
            shared.clear()
        return _response(answer)

    async def export(request: web.Request) -> web.StreamResponse:
        """A batch at a time, and no faster than it is read."""
        query = {name: value for name, value in request.query.items() if name != "ticket"}
        if (batch := await ask(Export, query)).status != 200:
            return _response(batch)
        named = await ask(FileName, {key: query[key] for key in query.keys() & {"term", "sense"}})
        if named.status != 200:
            return _response(named)
        response = _download(named.body.decode(), query.get("format", "jsonl"))
        with suppress(ConnectionError):  # the download was cancelled
            await response.prepare(request)
            await response.write(batch.body)
            while batch.next:
                if (batch := await ask(Export, query | {"after": batch.next})).status != 200:
                    request.protocol.force_close()  # so that the part is not taken for the whole
                    break
                await response.write(batch.body)
        return response

    async def ticket(_: web.Request) -> web.Response:
        return web.json_response({"ticket": tickets.issue()})

    async def stop(_: web.Application) -> None:
        for process in processes.values():
            process.close()

    for method, handler, kinds in (("GET", get, GETS), ("POST", post, POSTS)):
        for kind in kinds:
            app.router.add_route(method, f"/api/{kind.__name__.lower()}", partial(handler, kind))
    app.router.add_get(EXPORT, export, allow_head=False)
    app.router.add_post("/api/ticket", ticket)
    app.on_cleanup.append(stop)


def _process(kind: type[Call], given: dict[str, str] | bytes) -> Process:
    """A query can take seconds in a large archive, and the same view without one does not."""
    has_query = isinstance(given, dict) and given.get("search")
    return "searching" if has_query and issubclass(kind, Filtered | Compare) else kind.process


def _response(answer: Reply) -> web.Response:
    return web.Response(status=answer.status, body=answer.body, content_type="application/json")


def _download(stem: str, suffix: str) -> web.StreamResponse:
    name = quote(f"{stem}.{suffix}", safe="")
    response = web.StreamResponse(
        headers={"Content-Disposition": f"attachment; filename*=UTF-8''{name}"}
    )
    response.content_type = _CONTENT_TYPES[suffix]
    response.charset = "utf-8"
    return response
