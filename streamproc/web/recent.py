"""Keeps what was dear to work out, for a time in proportion to its cost."""

import time
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

Value = TypeVar("Value")
# So working one value out again and again takes at most this small a part of a core.
_KEPT_FOR_COSTS = 100


class Recent(Generic[Value]):
    def __init__(self) -> None:
        self._kept: dict[Hashable, tuple[Value, float]] = {}

    def get(self, key: Hashable, work_out: Callable[[], Value]) -> Value:
        now = time.monotonic()
        self._kept = {each: kept for each, kept in self._kept.items() if kept[1] > now}
        if key not in self._kept:
            started = time.process_time()
            value = work_out()
            self._kept[key] = value, now + _KEPT_FOR_COSTS * (time.process_time() - started)
        return self._kept[key][0]
