"""Bounds work that a fast stream needs no more of than a slow one."""


class Allowance:
    """A token bucket that starts full. A batch spends at most half, so that the next has some too.

    >>> allowance = Allowance(most=100, each_second=10)
    >>> allowance.share(40, now=0), allowance.share(300, now=0), allowance.share(50, now=60)
    (1.0, 0.1, 1.0)
    """

    def __init__(self, most: int, each_second: int) -> None:
        self._most, self._each_second = most, each_second
        self._left, self._last = float(most), 0.0

    def share(self, wanted: float, now: float) -> float:
        """The share of this work that may be done. It is never zero."""
        gained, self._last = self._each_second * max(now - self._last, 0), now
        self._left = min(self._left + gained, self._most)
        granted = min(wanted, max(self._left / 2, 1))
        self._left -= granted
        return granted / wanted if wanted else 1.0
