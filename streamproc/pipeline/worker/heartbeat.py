"""Tells Redis, and now and then the user, how a worker is getting on."""

import logging
import os
import socket
import time
from collections import deque
from contextlib import suppress

from redis import RedisError

from streamproc.pipeline.worker.health import Health
from streamproc.senses.settings import MIN_POSTS
from streamproc.store.database import Database
from streamproc.store.monitoring.status import (
    Status,
    WorkerReport,
    read_status,
    report_worker,
    retire_worker,
)

log = logging.getLogger(__name__)
_TERMS_SHOWN = 5
_LONGEST_SILENCE = 300


class Heartbeat:
    def __init__(self, database: Database, health: Health) -> None:
        self._database, self._health = database, health
        self._id = f"{socket.gethostname()}/{os.getpid()}"
        self._recent = deque([(time.monotonic(), 0)], maxlen=10)
        self._silence = 3.0
        self._speak_at = time.monotonic() + self._silence

    def beat(self) -> None:
        now, health = time.monotonic(), self._health
        then, posts = self._recent[0]
        self._recent.append((now, health.posts))
        rate = round((health.posts - posts) / (now - then), 1)
        with suppress(RedisError):  # the worker says what is wrong
            report = WorkerReport(self._id, time.time(), health.state, rate, health.lag)
            report_worker(self._database, report)
            if now >= self._speak_at:
                self._silence = min(1.5 * self._silence, _LONGEST_SILENCE)
                self._speak_at = now + self._silence
                self._speak(rate)

    def retire(self) -> None:
        with suppress(RedisError):
            retire_worker(self._database, self._id)

    def sum_up(self) -> None:
        """The last line of a run."""
        line = f"Stopped after {self._health.posts:,} posts"
        with suppress(RedisError):
            line += self._losses(read_status(self._database))
        log.log(logging.WARNING if self._health.dead_letters else logging.INFO, "%s", line)

    def _losses(self, status: Status) -> str:
        lost = status.totals["lost"] and f"{status.totals['lost']:,} messages in all expired unread"
        terms = [each.term for each in status.terms if each.set_aside]
        failed = terms and f"Labelling fails for {', '.join(terms[:_TERMS_SHOWN])}"
        losses = lost, self._health.describe_dead_letters(), failed
        return "".join(f". {each}" for each in losses if each)

    def _speak(self, rate: float) -> None:
        status = read_status(self._database)
        line = f"{status.totals['posts']:,} posts read, {rate:,.0f} a second"
        unlearnt = [f"{each.term} has {each.posts}" for each in status.terms if each.model is None]
        if self._health.state != "running":
            line += f". Now {self._health.state}"
            line += f"; terms with no model yet: {len(unlearnt):,}" if unlearnt else ""
        elif unlearnt:
            more = len(unlearnt) - _TERMS_SHOWN
            line += f". Waiting for at least {MIN_POSTS} different posts a term to learn from: "
            line += ", ".join(unlearnt[:_TERMS_SHOWN]) + (f" and {more} more" if more > 0 else "")
        log.info("%s", line + self._losses(status))
