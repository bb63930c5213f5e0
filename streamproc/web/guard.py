"""Decides who may ask: anyone on this machine, or whoever has the token. Never another site."""

import hmac
import re
import secrets
import time

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from streamproc.errors import StreamprocError
from streamproc.services.addresses import is_loopback
from streamproc.web.health import PROBES

SHORTEST_TOKEN = 16
LARGEST_BODY = 8_000_000
EXPORT = "/api/export"
_TICKET_SECONDS = 60
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def check_exposure(host: str, token: str | None) -> None:
    if not (token or is_loopback(host)):
        raise StreamprocError(
            f"Other machines can reach {host or 'that address'}: set STREAMPROC_TOKEN to a secret, "
            "or leave --host at 127.0.0.1."
        )
    if token and not (len(token) >= SHORTEST_TOKEN and all("!" <= each <= "~" for each in token)):
        raise StreamprocError(
            f"STREAMPROC_TOKEN needs at least {SHORTEST_TOKEN} ASCII characters, without spaces: "
            "`openssl rand -hex 16` makes one."
        )


def refusal(status: int, message: str) -> web.Response:
    return web.json_response({"error": message}, status=status)


class Tickets:
    """A browser's download cannot send the token. A ticket stands in for it, for one export."""

    def __init__(self) -> None:
        self._ends: dict[str, float] = {}

    def issue(self) -> str:
        now, ticket = time.monotonic(), secrets.token_urlsafe()
        self._ends = {each: end for each, end in self._ends.items() if end > now}
        self._ends[ticket] = now + _TICKET_SECONDS
        return ticket

    def admits(self, request: web.Request) -> bool:
        ticket = request.query.get("ticket", "") if request.path == EXPORT else ""
        return self._ends.pop(ticket, 0) > time.monotonic()


def guard(token: str | None, tickets: Tickets) -> Middleware:
    """There is no cookie, so a browser never adds the token to another site's request."""

    def objection(request: web.Request) -> web.Response | None:
        if request.path in PROBES:
            return None
        # A site whose name has been pointed at 127.0.0.1 still sends that name.
        if not token and not is_loopback(re.sub(r":\d+$", "", request.host).strip("[]").lower()):
            return refusal(403, "Use 127.0.0.1 or localhost, or set STREAMPROC_TOKEN.")
        if request.path == "/" or request.path.startswith("/static/"):
            return None  # the same for everyone, and what asks for the token
        if request.headers.get("Sec-Fetch-Site", "none") not in ("same-origin", "none"):
            return refusal(403, "Other sites may not use this server.")
        if token and not (_bears(request, token) or tickets.admits(request)):
            answer = refusal(401, "Send STREAMPROC_TOKEN as 'Authorization: Bearer TOKEN'.")
            answer.headers["WWW-Authenticate"] = "Bearer"
            return answer
        # Browsers send this type to another site only if that site agrees, and this one never does.
        if request.method == "POST" and request.content_type != "application/json":
            return refusal(415, "Send JSON, with 'Content-Type: application/json'.")
        return None

    @web.middleware
    async def middleware(request: web.Request, handler: Handler) -> web.StreamResponse:
        refused = objection(request)
        try:
            return await handler(request) if refused is None else refused
        except web.HTTPRequestEntityTooLarge:
            return refusal(413, f"Send at most {LARGEST_BODY:,} bytes at a time.")
        except web.HTTPClientError as error:
            return refusal(error.status, f"{error.reason}.")

    return middleware


async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
    static = request.path.startswith("/static/")
    response.headers["Cache-Control"] = "no-cache" if static else "no-store"


def _bears(request: web.Request, token: str) -> bool:
    scheme, _, given = request.headers.get("Authorization", "").partition(" ")
    return scheme.lower() == "bearer" and given.isascii() and hmac.compare_digest(given, token)
