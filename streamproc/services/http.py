"""The HTTP client that every service without an event loop uses."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import unquote
from urllib.request import getproxies, proxy_bypass

import urllib3

from streamproc.services.addresses import is_loopback

_ONLY_REDIRECTS = urllib3.Retry(
    total=None, connect=False, read=False, other=0, redirect=10, respect_retry_after_header=False
)


class StatusError(OSError):
    """The server answered with an error."""

    def __init__(self, response: urllib3.BaseHTTPResponse) -> None:
        super().__init__(f"HTTP {response.status}")
        self.status, self.headers = response.status, response.headers


@contextmanager
def fetched(
    url: str, headers: dict[str, str], seconds: float
) -> Iterator[urllib3.BaseHTTPResponse]:
    """One GET, whose body is still to be read. Raises StatusError or urllib3's HTTPError."""
    with client_for(url) as client:
        options: Any = {"timeout": seconds, "retries": _ONLY_REDIRECTS, "preload_content": False}
        with client.request("GET", url, headers=headers, **options) as response:
            if response.status >= 300:
                raise StatusError(response)
            yield response


def client_for(url: str) -> urllib3.PoolManager:
    """Goes through the proxy that the environment names for `url`, unless that is this machine."""
    address = urllib3.util.parse_url(url)
    host = (address.host or "").strip("[]")
    is_direct = is_loopback(host) or proxy_bypass(host)
    proxy = None if is_direct else getproxies().get(address.scheme or "")
    if not proxy:
        return urllib3.PoolManager()
    proxy = proxy if "://" in proxy else f"http://{proxy}"
    login = urllib3.util.parse_url(proxy).auth
    headers = urllib3.make_headers(proxy_basic_auth=login and unquote(login))
    return urllib3.ProxyManager(proxy, proxy_headers=headers)


def cause_of(error: BaseException) -> BaseException:
    """The system's own error, whose message, unlike urllib3's, does not repeat the address."""
    while inner := error.__cause__ or error.__context__:
        error = inner
    return error
