"""A Mastodon stream cannot resume, so the posts of a gap are read from the matching timeline."""

import logging
from collections.abc import AsyncGenerator, Iterable, Mapping
from typing import Any

import aiohttp
import msgspec
from yarl import URL

from streamproc.services.feeds.service import RefusedError, Token

# By default a server allows 300 requests in five minutes, and new posts wait meanwhile.
MOST_PAGES, PAGE_SIZE = 250, 40
_MOST_TRIES = 8  # about a minute of the feed's waits, in which a server may be restarting
_FILTERS = {"local": "local", "remote": "remote", "media": "only_media"}

log = logging.getLogger(__name__)


class Status(msgspec.Struct):
    id: str


def timeline_of(server: URL, stream: str, query: Mapping[str, str]) -> URL | None:
    """The address that lists a stream's posts, if there is one.

    >>> str(timeline_of(URL("https://a.example"), "hashtag/local", {"tag": "apple"}))
    'https://a.example/api/v1/timelines/tag/apple?local=true'
    """
    kind, *parts = stream.split("/")
    paths = {
        "public": "public",
        "user": "home",
        "hashtag": f"tag/{query.get('tag')}",
        "list": f"list/{query.get('list')}",
    }
    if kind not in paths or not _FILTERS.keys() >= set(parts):
        return None
    filters = {name: value for name, value in query.items() if name in _FILTERS.values()}
    filters |= {_FILTERS[part]: "true" for part in parts}
    return server.with_path(f"/api/v1/timelines/{paths[kind]}").with_query(filters)


def newest(ids: Iterable[str | None]) -> str | None:
    return max(filter(None, ids), key=_order, default=None)


class Timeline:
    def __init__(self, url: URL, token: Token) -> None:
        self.url, self._token, self._tries = url, token, 0

    async def posts_after(
        self, session: aiohttp.ClientSession, last: str
    ) -> AsyncGenerator[bytes | None, None]:
        """None for each page that it fetches, and then the statuses, oldest first.

        Raises as a stream does if trying again may help. Otherwise it warns, and gives the newest.
        """
        self._tries += 1
        found: dict[str, bytes] = {}
        query: dict[str, Any] = {"since_id": last, "limit": PAGE_SIZE}
        problem = "it keeps failing" if self._tries > _MOST_TRIES else "the gap is too long"
        try:
            for _ in range(MOST_PAGES if self._tries <= _MOST_TRIES else 0):
                page = await self._page(session, query)
                if not (new := {x for x in page if x not in found and _order(x) > _order(last)}):
                    problem = ""
                    break
                found |= {id: page[id] for id in new}
                query["max_id"] = min(new, key=_order)
                yield None
        except RefusedError as error:
            if error.status >= 500:
                raise
            problem = str(error)
        except (msgspec.DecodeError, RecursionError):
            problem = "its reply is not a list of posts"
        self._tries = 0
        if problem:
            log.warning(
                "Mastodon: posts may be missing, as the timeline was not read: %s.", problem
            )
        for id in sorted(found, key=_order):
            yield found[id]

    async def _page(
        self, session: aiohttp.ClientSession, query: dict[str, Any]
    ) -> dict[str, bytes]:
        url, headers = self.url.update_query(query), self._token.headers_for(self.url)
        async with session.get(url, headers=headers, allow_redirects=False) as response:
            if response.status != 200:
                raise RefusedError(response.status)
            statuses = msgspec.json.decode(await response.read(), type=list[msgspec.Raw])
        return {msgspec.json.decode(each, type=Status).id: bytes(each) for each in statuses}


def _order(id: str) -> tuple[int, str]:
    """Ids need not be numbers, but a later post's is longer or else sorts later."""
    return len(id), id
