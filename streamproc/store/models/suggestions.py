"""Autocomplete replies, shared by all learners."""

from collections.abc import Iterator, MutableMapping

from streamproc.store.database import Database


class RedisCache(MutableMapping[str, bytes]):
    def __init__(self, database: Database) -> None:
        self._redis, self._key = database.redis, database.key("autocomplete")

    def __getitem__(self, name: str) -> bytes:
        value: bytes | None = self._redis.hget(self._key, name)
        if value is None:
            raise KeyError(name)
        return value

    def __setitem__(self, name: str, value: bytes) -> None:
        self._redis.hset(self._key, name, value)

    def __delitem__(self, name: str) -> None:
        self._redis.hdel(self._key, name)

    def __iter__(self) -> Iterator[str]:
        return map(bytes.decode, self._redis.hkeys(self._key))

    def __len__(self) -> int:
        return int(self._redis.hlen(self._key))
