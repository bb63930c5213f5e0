"""Loopback servers that speak each service's documented protocol, faults included.

    with JetstreamServer(version=2, faults=[Drop(after=10), Stall(after=5)]) as server:
        server.post("an apple a day")
        feed = Feed("bluesky", server.url, None)

Each connection takes the next of `faults`, and is sound once they have run out. A connection
without a cursor gets all that has not been sent yet, so a test may post before it connects.
"""

import asyncio
import json
import threading
import time
from collections import deque
from dataclasses import dataclass
from datetime import UTC, datetime
from html import escape

from aiohttp import web

TOKEN = "test-token-4711"
TIME = "2026-05-01T12:00:00.000Z"


@dataclass
class Drop:
    """Cut the connection after so many events, in the middle of a line where there are lines."""

    after: int = 0


@dataclass
class Stall:
    """Stay connected but send nothing, not even heartbeats, after so many events."""

    after: int = 0


@dataclass
class Complain:
    """Accept, send a heartbeat and this line, and hang up."""

    line: dict


@dataclass
class Refuse:
    status: int


class Server:
    """An aiohttp application in a thread. `requests` holds every request that it was sent."""

    heartbeat = 0.05

    def __init__(self, faults=()):
        self.faults = deque(faults)
        self.events = []
        self.requests = []
        self.sent = 0

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._call(self._start())
        return self

    def __exit__(self, *_):
        self._call(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _call(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(10)

    async def _start(self):
        app = web.Application()
        app.router.add_route("*", "/{path:.*}", self._receive)
        self._runner = web.AppRunner(
            app, handler_cancellation=True, shutdown_timeout=0.01, access_log=None
        )
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.host = f"127.0.0.1:{self._runner.addresses[0][1]}"

    async def _receive(self, request):
        self.requests.append(request)
        return await self.answer(request)

    def next_fault(self):
        return self.faults.popleft() if self.faults else None

    async def pump(self, request, fault, index, send, idle=None, cut=None):
        """Send the events from `index` on, as they are posted, until the fault strikes."""
        stop = index + fault.after if fault else None
        while index != stop:
            if index < len(self.events):
                await send(self.events[index])
                index += 1
                self.sent = max(self.sent, index)
            else:
                await asyncio.sleep(self.heartbeat)
                if idle:
                    await idle()
        if isinstance(fault, Stall):
            await asyncio.Event().wait()
        if cut:
            await cut()
        await asyncio.sleep(self.heartbeat)
        request.transport.close()


class JetstreamServer(Server):
    """`floor` is the index of the oldest event that is still kept.

    The `newer` server numbers version 1's events too, and starts a time cursor far too early.
    """

    def __init__(self, version=1, faults=(), first_seq=1, newer=False):
        super().__init__(faults)
        self.version = version
        self.newer = newer
        self.floor = 0
        self._first_seq = first_seq
        self._times = []
        self._posts = 0

    @property
    def url(self):
        path = "subscribe" if self.version == 1 else "xrpc/network.bsky.jetstream.subscribeEvents"
        return f"ws://{self.host}/{path}"

    def post(self, text, did="did:plc:sample"):
        """Publish a post, and return its id."""
        self._posts += 1
        rkey = f"3k{self._posts}"
        record = {"$type": "app.bsky.feed.post", "text": text, "createdAt": TIME, "langs": ["en"]}
        self._commit(did, rkey, operation="create", record=record)
        return f"at://{did}/app.bsky.feed.post/{rkey}"

    def delete(self, id):
        did, _, rkey = id.removeprefix("at://").split("/")
        self._commit(did, rkey, operation="delete")

    def identity(self, did="did:plc:sample"):
        self._add(did, "identity", {"identity": {"did": did, "handle": "sample.example.com"}})

    def account(self, status, did="did:plc:sample"):
        self._add(did, "account", {"account": {"did": did, "active": False, "status": status}})

    def _commit(self, did, rkey, **parts):
        commit = {"rev": "3r", "collection": "app.bsky.feed.post", "rkey": rkey, **parts}
        self._add(did, "commit", {"commit": commit} if self.version == 1 else commit)

    def _add(self, did, kind, parts):
        time_us = max([time.time_ns() // 1000, *(last + 1 for last in self._times[-1:])])
        event = {"did": did, "time_us": time_us, "kind": kind, **parts}
        if self.newer:
            event["cursor"] = self._first_seq + len(self.events)
        if self.version == 2:
            moment = datetime.fromtimestamp(time_us // 10**6, UTC)
            event = self._frame(
                kind,
                seq=self._first_seq + len(self.events),
                did=did,
                time=f"{moment:%Y-%m-%dT%H:%M:%S}.{time_us % 10**6:06}Z",
                **parts,
            )
        self._times.append(time_us)
        self.events.append(json.dumps(event))

    def _frame(self, kind, **payload):
        name = f"network.bsky.jetstream.subscribeEvents#{kind}"
        return {"$type": "message", "payload": {"$type": name, **payload}}

    async def answer(self, request):
        if not self.url.endswith(request.path):
            return web.Response(status=404)
        if self.version == 2 and "wantedCollections" in request.query:
            return web.json_response({"error": "InvalidRequest"}, status=400)
        index = self.sent
        if cursor := int(request.query.get("cursor", 0)):
            if self.newer and cursor >= 10**15:
                index = 0
            elif (self.version == 1 and not self.newer) or cursor >= 10**15:
                index = sum(moment < cursor for moment in self._times)
            elif (index := cursor - self._first_seq) < self.floor:
                return web.json_response({"error": "CursorTooOld"}, status=400)
        if isinstance(fault := self.next_fault(), Refuse):
            return web.Response(status=fault.status)
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        if self.version == 2 and index < self.floor:
            await socket.send_json(self._frame("info", name="OutdatedCursor"))
        await self.pump(request, fault, max(index, self.floor), socket.send_str)
        return socket


class _LineServer(Server):
    """An endless HTTP response, for holders of TOKEN."""

    @property
    def url(self):
        return f"http://{self.host}"

    async def stream(self, request, heartbeat):
        if (given := request.headers.get("Authorization")) != f"Bearer {TOKEN}":
            return web.json_response({"error": f"Invalid token: {given}"}, status=401)
        if isinstance(fault := self.next_fault(), Refuse):
            return web.json_response({"detail": "Not now"}, status=fault.status)
        response = web.StreamResponse()
        await response.prepare(request)
        if isinstance(fault, Complain):
            await response.write(heartbeat + json.dumps(fault.line).encode() + b"\r\n")
            return response
        await self.pump(
            request,
            fault,
            self.sent,
            send=lambda event: response.write(event.encode()),
            idle=lambda: response.write(heartbeat),
            cut=lambda: response.write(b'data: {"id": "1", "conte'),
        )
        return response


class MastodonServer(_LineServer):
    """Wants MASTODON_ACCESS_TOKEN set to TOKEN. `streaming` is another server to send users to."""

    streaming = None
    access = None

    def __init__(self, faults=(), timeline_faults=()):
        super().__init__(faults)
        self.timeline_faults, self.statuses = deque(timeline_faults), []

    def post(self, text, author="sample@example.com", streamed=True):
        """A post that is not `streamed` is only in the timeline, as one in a gap is."""
        status = {
            "id": str(110_000_000_000_000_000 + len(self.statuses)),
            "created_at": TIME,
            "language": "en",
            "content": f"<p>{escape(text)}</p>",
            "reblog": None,
            "account": {"acct": author},
        }
        self.statuses.append(status)
        if streamed:
            self.events.append(f"event: update\ndata: {json.dumps(status)}\n\n")
        return status["id"]

    def delete(self, id):
        self.events.append(f"event: delete\ndata: {id}\n\n")

    async def answer(self, request):
        if request.path == "/api/v2/instance":
            urls = {"streaming": f"ws://{(self.streaming or self).host}"}
            access = {"timelines_access": self.access} if self.access else {}
            return web.json_response({"configuration": {"urls": urls, **access}})
        if request.path.startswith("/api/v1/streaming/") and not self.streaming:
            return await self.stream(request, b":thump\n")
        if request.path.startswith("/api/v1/timelines/"):
            return self._timeline(request)
        return web.Response(status=404)

    def _timeline(self, request):
        if request.headers.get("Authorization") != f"Bearer {TOKEN}":
            return web.Response(status=401)
        if self.timeline_faults and (fault := self.timeline_faults.popleft()):
            return web.Response(status=fault.status)
        after, before = int(request.query["since_id"]), int(request.query.get("max_id", 2**63))
        found = [each for each in reversed(self.statuses) if after < int(each["id"]) < before]
        return web.json_response(found[: min(int(request.query.get("limit", 20)), 40)])


class XServer(_LineServer):
    """Wants X_BEARER_TOKEN set to TOKEN."""

    def post(self, text, author="sample"):
        id = str(1_800_000_000_000_000_000 + len(self.events))
        line = {
            "data": {"id": id, "text": escape(text, False), "author_id": "7", "created_at": TIME},
            "includes": {"users": [{"id": "7", "username": author}]},
            "matching_rules": [{"id": "1", "tag": ""}],
        }
        self.events.append(json.dumps(line) + "\r\n")
        return id

    def error(self):
        self.events.append(json.dumps({"errors": [{"title": "operational-disconnect"}]}) + "\r\n")

    async def answer(self, request):
        if request.path != "/2/tweets/search/stream":
            return web.Response(status=404)
        return await self.stream(request, b"\r\n")


class SuggestionServer(Server):
    """Completes a query from a list. Each request takes the next fault, where None is no fault."""

    def __init__(self, completions, faults=(), charset="utf-8"):
        super().__init__(faults)
        self.completions = completions
        self.charset = charset

    @property
    def url(self):
        return f"http://{self.host}/complete?q={{query}}"

    async def answer(self, request):
        if isinstance(fault := self.next_fault(), Refuse):
            return web.Response(status=fault.status, text="<html>Unusual traffic</html>")
        if fault:
            await self.pump(request, fault, 0, None)
        query = request.query["q"]
        reply = [query, [text for text in self.completions if text.startswith(query)], [], {}]
        return web.Response(text=json.dumps(reply, ensure_ascii=False), charset=self.charset)
