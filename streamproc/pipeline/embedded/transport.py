"""The transport of the embedded run."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import suppress

import msgspec

from streamproc.errors import StreamprocError
from streamproc.pipeline.embedded.outputs import DEAD_LETTERS, SENSES, Outputs
from streamproc.pipeline.embedded.progress import is_of_file, read_progress
from streamproc.pipeline.embedded.source import Input
from streamproc.pipeline.transport import DeadLetterRecord, Delivery, Results
from streamproc.senses.events import Event
from streamproc.store.ledger.ledger import EMBEDDED_BATCH

log = logging.getLogger(__name__)
_LETTERS_LOGGED = 5


class EmbeddedTransport:
    changelog = kafka_setup = None

    def __init__(self, source: Input, outputs: Outputs) -> None:
        self._source, self._outputs, self._started = source, outputs, False

    def resume(self) -> None:
        if self._started:
            raise StreamprocError("The private Redis was changed by something else. Run again.")
        self._started = True

    def fetch(self, limit: int) -> Delivery:
        batch, checkpoints = self._source.take(limit)
        name = self._source.name
        letters = [DeadLetterRecord.of(each, f"{name}:{each.place}") for each in batch.dead_letters]
        files = [read_progress(x, new) for x, (_, new) in checkpoints.items() if is_of_file(x)]
        starts = {each.stream: each.posts - len(batch.posts) for each in files}
        return Delivery(batch, letters, checkpoints, id=EMBEDDED_BATCH, starts=starts)

    def publish(self, delivery: Delivery, results: Results) -> None:
        self._outputs.publish(results)
        for letter in results.dead_letters[:_LETTERS_LOGGED]:
            log.warning("%s: %s (kept in %s)", letter.id, letter.reason, DEAD_LETTERS)

    def announce(self, events: Sequence[Event]) -> None:
        self._outputs.announce(events)

    def keep_alive(self) -> None:
        pass

    def handle_fault(self, fault: Exception) -> None:
        raise StreamprocError(
            f"The private Redis failed; is the disk full? See {self._outputs.state / 'redis.log'}, "
            f"then run again to go on from here. ({fault})"
        ) from fault

    def is_finished(self) -> bool:
        return self._source.has_ended

    def lag(self) -> int | None:
        return None

    def announced(self) -> Iterator[Event]:
        with suppress(FileNotFoundError), (self._outputs.state / SENSES).open("rb") as lines:
            for line in lines:
                with suppress(msgspec.DecodeError):
                    yield msgspec.json.decode(line, type=Event)

    def own_names(self) -> set[str]:
        return set()
