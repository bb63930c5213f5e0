"""A Redis connection with its key prefix."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from streamproc.errors import StreamprocError
from streamproc.store.keys import KeyFamily, SharedKey

FORMAT = 2
PREFIX = "streamproc"
_TIMEOUT = 5


class Database:
    def __init__(self, url: str, prefix: str = PREFIX) -> None:
        self.url, self.prefix = url if "://" in url else f"redis://{url}", prefix
        try:
            # The client's types cover its asyncio twin too, which makes every reply ambiguous.
            self.redis: Any = redis.Redis.from_url(
                self.url,
                socket_timeout=_TIMEOUT,
                socket_connect_timeout=_TIMEOUT,
                # A blind retry could repeat a write. Callers know what is safe to do again.
                retry=Retry(NoBackoff(), 0),
            )
        except ValueError as error:
            raise StreamprocError("The Redis URL should look like redis://HOST:PORT.") from error

    def key(self, name: SharedKey) -> str:
        return f"{self.prefix}:{name}"

    def key_of(self, family: KeyFamily, member: str) -> str:
        return f"{self.prefix}:{family}:{member}"

    def numbers(self, key: str) -> dict[str, int]:
        return as_numbers(self.redis.hgetall(key))

    def address(self) -> str:
        """The URL without its password."""
        parts = urlsplit(self.url)
        return parts.netloc.rpartition("@")[2] or parts.path

    def check(self) -> bool:
        """`has_state` for the start of a command, where a Redis that is down is a mistake."""
        try:
            return self.has_state()
        except redis.BusyLoadingError:
            return True
        except redis.RedisError as error:
            raise StreamprocError(f"Cannot use Redis at {self.address()}: {error}") from error

    def has_state(self) -> bool:
        """Whether the prefix holds any state. Upgrades an older format, and refuses a newer."""
        found = self.redis.get(self.key("format"))
        if found not in (None, b"%d" % FORMAT):
            from streamproc.store.migration import migrate

            migrate(self)
        return found is not None

    def reconnect(self) -> None:
        """After a failover, the open connections lead to a server that takes no writes."""
        self.redis.connection_pool.disconnect(inuse_connections=False)

    def server_id(self) -> str:
        """Changes when Redis restarts or fails over, which is when it can lose data."""
        return str(self.redis.info("server").get("run_id", ""))

    def verification(self) -> str | None:
        """A token that lasts until Redis restarts or is emptied. None until a worker renews it."""
        token = (self.redis.get(self.key("verified")) or b"").decode()
        return token if token and token.startswith(self.server_id()) else None


def as_numbers(fields: Mapping[bytes, bytes]) -> dict[str, int]:
    return {field.decode(): int(value) for field, value in fields.items()}
