"""What a worker knows about its own health and pace."""

import logging
import time
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence

from streamproc.errors import StreamprocError
from streamproc.store.monitoring.dead_letters import MOST_REASONS

log = logging.getLogger(__name__)

STUCK_AFTER = 60
LATENCY_BUCKETS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0, float("inf"))
_REPEAT_SECONDS = 30


class Health:
    """Written by the worker's thread and read from others."""

    def __init__(self) -> None:
        self.state = "starting"
        self.lag: int | None = None
        self.posts = self.deletions = self.dead_letters = 0
        self._reasons = Counter[str]()
        self.batch_seconds = 0.0
        self.batches = [0] * len(LATENCY_BUCKETS)
        self._progressed = self._turned = time.monotonic()
        self._complained: float | None = None

    def beat(self, state: str) -> None:
        """The worker has got somewhere."""
        if self.is_waiting():
            log.info("Carrying on")
        self.state, self._complained = state, None
        self._progressed = self._turned = time.monotonic()

    def turn(self) -> None:
        """The worker is trying, though it has got nowhere."""
        self._turned = time.monotonic()

    def wait(self, service: str, reason: str) -> None:
        state, now = f"waiting for {service}", time.monotonic()
        self.turn()
        if state != self.state or now - (self._complained or 0) > _REPEAT_SECONDS:
            log.warning("Waiting for %s: %s", service, reason)
            self.state, self._complained = state, now

    def committed(self, posts: int, seconds: float) -> None:
        self.posts += posts
        self.batch_seconds += seconds
        self.batches[bisect_left(LATENCY_BUCKETS, seconds)] += 1

    def took(self, deletions: int, reasons: Sequence[str]) -> None:
        """What a committed batch held besides posts. Each reason is a dead letter's."""
        self.deletions += deletions
        if reasons:
            counted = self._reasons + Counter(reasons)
            self._reasons = Counter(dict(counted.most_common(MOST_REASONS)))
            self.dead_letters += len(reasons)

    def describe_dead_letters(self) -> str:
        """Empty if there were none."""
        if not self.dead_letters:
            return ""
        plural, ((reason, _),) = "s" * (self.dead_letters > 1), self._reasons.most_common(1)
        return f"{self.dead_letters:,} dead letter{plural}, most often for this reason: {reason}"

    def refuse_only_dead_letters(self, advice: str) -> None:
        """Raises StreamprocError if nothing else was read."""
        if self.dead_letters and not (self.posts or self.deletions):
            raise StreamprocError(f"Read nothing but {self.describe_dead_letters()}. {advice}")

    def is_waiting(self) -> bool:
        """Whether it has got nowhere since Redis or Kafka failed."""
        return self._complained is not None

    def is_stuck(self) -> bool:
        return time.monotonic() - self._progressed > STUCK_AFTER

    def is_hung(self) -> bool:
        """Stuck in a way that a restart may mend, which an outage of Redis or Kafka is not."""
        return time.monotonic() - self._turned > STUCK_AFTER

    def is_ready(self) -> bool:
        return self.state != "starting" and not self.is_waiting() and not self.is_stuck()
