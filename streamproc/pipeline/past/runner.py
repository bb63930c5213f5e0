"""Works through an input's open requests, a moment at a time."""

import logging
import time
from collections.abc import Callable, Sequence
from contextlib import closing, nullcontext

from confluent_kafka import KafkaException
from redis import RedisError

from streamproc.errors import StreamprocError
from streamproc.pipeline.past.job import Current, PastJob, Steps
from streamproc.pipeline.past.source import PastInput
from streamproc.pipeline.transport import (
    Delivery,
    InterruptionError,
    OutOfStepError,
    UnavailableError,
)
from streamproc.senses.events import Event
from streamproc.senses.labelling.labeller import Labeller
from streamproc.senses.labelling.routes import Router
from streamproc.store.models.outbox import announce
from streamproc.store.models.repository import RedisRepository
from streamproc.store.past.requests import Progress, Request, Requests

log = logging.getLogger(__name__)
_TURN_SECONDS, _RETRY_SECONDS = 0.3, 2


class PastRunner:
    """`input` is as requests name it. Where that is a topic, runners take turns by a lease."""

    def __init__(
        self,
        repository: RedisRepository,
        input: str,
        source: Callable[[], PastInput],
        current: Current,
    ) -> None:
        self._repository, self._input, self._current = repository, input, current
        self._requests, self._new_source = Requests(repository.database), source
        self._source: PastInput | None = None
        self._steps: Steps | None = None
        self._retry_at = 0.0

    def step(self) -> bool:
        """Blocks for about a third of a second at most. False if no request is open.

        Raises RedisError or OutOfStepError. Any other fault is waited out, or fails its request.
        """
        started = time.monotonic()
        if not self._steps:
            if not self._requests.next_open(self._input):
                return False
            if started < self._retry_at:
                return True
            self._steps = self._meet_next()
        try:
            while next(self._steps) and time.monotonic() - started < _TURN_SECONDS:
                pass
        except StopIteration:
            self._steps = None
        except BaseException:
            self._steps = None
            raise
        return True

    def note(self, delivery: Delivery) -> None:
        """For each batch that the worker has read."""
        if self._source:
            self._source.note(delivery)

    def close(self) -> None:
        """Leaves the request in hand to be taken up again."""
        if self._steps:
            self._steps.close()
            self._steps = None

    def _meet_next(self) -> Steps:
        requests, input = self._requests, self._input
        with requests.lease(input, wait=False) if input else nullcontext("ours") as token:
            if not (token and (request := requests.next_open(input))):
                return
            try:
                yield from self._meet(
                    request, lambda: not input or requests.is_leased(input, token)
                )
            except (RedisError, OutOfStepError):
                raise
            except InterruptionError:
                pass
            except (KafkaException, UnavailableError) as error:
                reason = error.args[0].str() if isinstance(error, KafkaException) else error
                log.warning("The past of %s has to wait: %s", request.terms[0], reason)
                self._retry_at = time.monotonic() + _RETRY_SECONDS
            except Exception as error:  # one term's past must not stop the others' present
                is_foreseen = isinstance(error, StreamprocError)
                log.error("The past of %s: %s", request.terms[0], error, exc_info=not is_foreseen)
                request.progress = Progress("failed", 0, request.progress.labels, str(error))
                requests.report(request)

    def _meet(self, request: Request, is_ours: Callable[[], bool]) -> Steps:
        try:
            with closing(source := self._new_source()):
                self._source = source
                job = PastJob(request, source, self._repository, self._current, is_ours)
                if request.relabels:  # its command has ended, or it would have the lease
                    return job.close()
                yield from job.steps()
                if request.progress.gap:
                    log.warning("%s", request.progress.gap)
                log.info(
                    "%s: %s labels of past posts", request.terms[0], f"{request.progress.labels:,}"
                )
        finally:
            self._source = None


def own_models(
    repository: RedisRepository, unsure_below: float, publish: Callable[[Sequence[Event]], None]
) -> Current:
    """For a process that is no worker."""
    labeller = Labeller([], unsure_below)

    def current() -> tuple[Labeller, Router]:
        labeller.follow(repository.tracked(), repository.model)
        announce(repository.database, publish)
        return labeller, Router.of(labeller.models)

    return current
