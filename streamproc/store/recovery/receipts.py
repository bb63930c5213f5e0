"""Redis's account of what a changelog holds, which tells each of them what the other lacks."""

from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec import Struct

from streamproc.store.database import FORMAT, Database

_SERIAL = b"\0serial"  # no term has this name


class Receipt(Struct, array_like=True, frozen=True, gc=False):
    """For one snapshot's last write.

    `serial` is stored before the write, so the changelog has a higher one only if Redis has lost
    data. `parts` is the most messages that the snapshot has taken. `stamp` is that of what was
    written, and empty until the write is known to be the latest.
    """

    serial: int = 0
    parts: int = 0
    stamp: str = ""


_decode = msgspec.msgpack.Decoder(Receipt).decode


class Receipts:
    def __init__(self, database: Database, changelog_id: str) -> None:
        self._database, self._redis = database, database.redis
        self._key = database.key_of("changelog", changelog_id)

    def exist(self) -> bool:
        return bool(self._redis.exists(self._key))

    def read(self) -> dict[str, Receipt]:
        found = self._redis.hgetall(self._key)
        return {name.decode(): _decode(each) for name, each in found.items() if name != _SERIAL}

    def serial(self) -> int:
        """That of the last write that was begun."""
        return int(self._redis.hget(self._key, _SERIAL) or 0)

    def write(
        self, receipts: Mapping[str, Receipt], token: str | None, serial: int, after: int | None
    ) -> bool:
        """Refuses if Redis's verification is no longer `token`, or its serial not `after`."""
        fields = {name.encode(): msgspec.msgpack.encode(each) for name, each in receipts.items()}

        def attempt(writes: Any) -> bool:
            database, last = self._database, self.serial()
            if database.verification() != token or database.stored_format() != str(FORMAT):
                return False
            writes.multi()
            if after in (None, last):
                writes.hset(self._key, mapping={**fields, _SERIAL: max(serial, last)})
            return after in (None, last)

        watched = self._database.key("verified"), self._database.key("format"), self._key
        return bool(self._redis.transaction(attempt, *watched, value_from_callable=True))
