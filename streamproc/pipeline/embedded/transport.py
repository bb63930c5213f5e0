"""The transport of the embedded run."""

import logging
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from streamproc.errors import StreamprocError
from streamproc.pipeline.embedded.inputs import Input
from streamproc.pipeline.embedded.journal import Journal, size_of
from streamproc.pipeline.transport import DeadLetterRecord, Delivery, Results
from streamproc.posts.output import encode_records, refuse_input_as_output
from streamproc.senses.events import Event
from streamproc.senses.labelling.labeller import LABEL_COLUMNS
from streamproc.store.ledger import EMBEDDED_BATCH, Ledger

log = logging.getLogger(__name__)

SENSES, DEAD_LETTERS, ENTITIES = "senses.jsonl", "dead-letters.jsonl", "entities.jsonl"
_STANDARD = ("-", "/dev/stdout")


class EmbeddedTransport:
    """Labels go to `output`, or to standard output. All else goes to files in the state folder."""

    def __init__(
        self, source: Input, output: str | None, state: Path, ledger: Ledger, keep: Sequence[str]
    ) -> None:
        self._source, self._state, self._ledger = source, state.resolve(), ledger
        self._output = Path(output).absolute() if output and output not in _STANDARD else None
        self._columns = [*LABEL_COLUMNS, *keep]
        self._journal = Journal(ledger)
        self._mark_name, self._mark = f"input {source.name}", ""
        self._started = False
        if self._output:
            self._encoded(self._output, [])  # refuses a kind of file that cannot be written
            refuse_input_as_output(str(self._output), [source.name if source.repeatable else "-"])
            self._output.touch()

    def resume(self) -> None:
        if self._started:
            raise StreamprocError("The private Redis was changed by something else. Run again.")
        self._journal.undo()
        self._mark, self._started = self._ledger.marks().get(self._mark_name, ""), True
        self._source.start(self._mark)

    def fetch(self, limit: int) -> Delivery:
        batch, mark = self._source.take(limit)
        delivery = Delivery(batch, repeatable=self._source.repeatable, id=EMBEDDED_BATCH)
        if mark:
            delivery.checkpoints[self._mark_name], self._mark = (self._mark, mark), mark
        for letter in batch.dead_letters:
            delivery.dead_letters.append(
                DeadLetterRecord.of(letter, f"{self._source.name}:{letter.place}")
            )
        for rejection in delivery.dead_letters[:5]:
            log.warning("%s: %s (kept in %s)", rejection.id, rejection.reason, DEAD_LETTERS)
        return delivery

    def publish(self, delivery: Delivery, results: Results) -> None:
        followed: dict[Path | None, Sequence[Struct]] = {self._output: results.labels}
        for name, labels in results.routed.items():
            (self._state / "routes").mkdir(exist_ok=True)
            followed[self._state / "routes" / f"{name}.jsonl"] = labels
        if results.links is not None:
            followed[self._state / ENTITIES] = results.links
        records = {path: [*each, *results.deletions] for path, each in followed.items()}
        records[self._state / DEAD_LETTERS] = [*results.dead_letters]

        files = {path: self._encoded(path, each) for path, each in records.items() if path and each}
        if files:
            self._journal.append(files)
        if records.get(None):
            sys.stdout.buffer.write(msgspec.json.Encoder().encode_lines(records[None]))
            sys.stdout.buffer.flush()

    def announce(self, events: Sequence[Event]) -> None:
        self._journal.append({self._state / SENSES: msgspec.json.Encoder().encode_lines(events)})
        self._journal.keep()

    def keep_alive(self) -> None:
        pass

    def handle_fault(self, fault: Exception) -> None:
        raise StreamprocError(
            f"The private Redis failed; is the disk full? See {self._state / 'redis.log'}, "
            f"then run again to go on from here. ({fault})"
        ) from fault

    def is_finished(self) -> bool:
        return self._source.has_ended

    def lag(self) -> int | None:
        return None

    def announced(self) -> Iterator[Event]:
        with suppress(FileNotFoundError), (self._state / SENSES).open("rb") as lines:
            for line in lines:
                with suppress(msgspec.DecodeError):
                    yield msgspec.json.decode(line, type=Event)

    def own_names(self) -> set[str]:
        return set()

    def _encoded(self, path: Path, records: Sequence[Struct]) -> bytes:
        return encode_records(str(path), self._columns, records, header=not size_of(path))
