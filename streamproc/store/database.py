"""A Redis connection with its key prefix."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qs, urlsplit

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from streamproc.errors import StreamprocError
from streamproc.store.keys import KeyFamily, SharedKey

FORMAT = 3
PREFIX = "streamproc"
NO_CLUSTER = "A Redis Cluster cannot be used, because one script changes many keys: use one Redis."
_TIMEOUT = 5
# The client takes any name in a URL for an argument of its own, and fails at its first command.
_PARAMETERS = {
    "db", "username", "password", "client_name", "protocol", "max_connections",
    "health_check_interval", "retry_on_timeout", "socket_timeout", "socket_connect_timeout",
    "socket_keepalive", "ssl_ca_certs", "ssl_ca_data", "ssl_ca_path", "ssl_cert_reqs",
    "ssl_certfile", "ssl_check_hostname", "ssl_ciphers", "ssl_keyfile", "ssl_min_version",
    "ssl_password",
}  # fmt: skip


class Database:
    """Connects at its first command. Methods that reach Redis block, and raise RedisError."""

    def __init__(self, url: str, prefix: str = PREFIX) -> None:
        """Raises StreamprocError for a bad URL."""
        self.url, self.prefix = url if "://" in url else f"redis://{url}", prefix
        try:
            _check_parameters(self.url)
            # The client's types cover its asyncio twin too, which makes every reply ambiguous.
            self.redis: Any = redis.Redis.from_url(
                self.url,
                socket_timeout=_TIMEOUT,
                socket_connect_timeout=_TIMEOUT,
                # A blind retry could repeat a write. Callers know what is safe to do again.
                retry=Retry(NoBackoff(), 0),
            )
            self.new_connection()
        except (ValueError, TypeError, redis.RedisError):
            # The client's own message could quote the password.
            raise StreamprocError(
                "The Redis URL should look like redis://[USER:PASSWORD@]HOST:PORT[/DB], with "
                "rediss:// for TLS. Check the value of each parameter too."
            ) from None

    def __reduce__(self) -> tuple[type["Database"], tuple[str, str]]:
        """A child process makes its own connections."""
        return Database, (self.url, self.prefix)

    def new_connection(self) -> Any:
        """Outside the pool, and not yet open."""
        pool = self.redis.connection_pool
        return pool.connection_class(**pool.connection_kwargs)

    def key(self, name: SharedKey) -> str:
        return f"{self.prefix}:{name}"

    def key_of(self, family: KeyFamily, member: str) -> str:
        return f"{self.prefix}:{family}:{member}"

    def numbers(self, key: str) -> dict[str, int]:
        return as_numbers(self.redis.hgetall(key))

    def members(self, key: str) -> set[str]:
        return set(map(bytes.decode, self.redis.smembers(key)))

    def address(self) -> str:
        """The URL without its password."""
        parts = urlsplit(self.url)
        return parts.netloc.rpartition("@")[2] or parts.path

    def stored_format(self) -> str | None:
        """None if the prefix holds no state."""
        found = self.redis.get(self.key("format"))
        return None if found is None else found.decode(errors="replace")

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


def _check_parameters(url: str) -> None:
    query = urlsplit(url).query
    for name, values in parse_qs(query).items():
        if name not in _PARAMETERS and "@" not in query:
            raise StreamprocError(f"The Redis URL has an unknown parameter, {name!r}.")
        if name not in _PARAMETERS or (
            name.endswith("t_timeout") and not 0 < float(values[0]) < 1e6
        ):
            raise ValueError(name)


def as_numbers(fields: Mapping[bytes, bytes]) -> dict[str, int]:
    return {field.decode(): int(value) for field, value in fields.items()}
