"""Where an embedded run's results go: its output, the files in its state folder, its archive."""

import fcntl
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import zip_longest
from pathlib import Path

import msgspec
import numpy as np
from msgspec import Struct

from streamproc.archive import inbox
from streamproc.archive.database import FILE
from streamproc.errors import StreamprocError
from streamproc.pipeline.embedded.journal import Journal, size_of
from streamproc.pipeline.transport import Results
from streamproc.pipeline.worker.screening import stretches
from streamproc.posts.output import columns_in, encode_records
from streamproc.posts.record import Deletion
from streamproc.senses.events import Event
from streamproc.senses.labelling.label import LABEL_COLUMNS
from streamproc.store.database import Database
from streamproc.store.ledger.ledger import Ledger
from streamproc.store.recovery.restored import was_ever_copied
from streamproc.store.setup import NotedOutput, note_output, noted_output

SENSES, DEAD_LETTERS, ENTITIES = "senses.jsonl", "dead-letters.jsonl", "entities.jsonl"
_STANDARD = ("-", "/dev/stdout")
_CHARACTERS_AT_ONCE = 16_000_000


class Outputs:
    """Labels go to `output`, or to standard output. Writes block, and raise StreamprocError."""

    def __init__(
        self, state: Path, output: str | None, ledger: Ledger, keep: Sequence[str], archive: bool
    ) -> None:
        self.state, self._columns = state.resolve(), [*LABEL_COLUMNS, *keep]
        # An archive that is no longer added to must still follow deletions.
        self._archives, self.has_archive = archive, archive or (state / FILE).exists()
        self.output = Path(output).absolute() if output and output not in _STANDARD else None
        earlier = last_output(self.state, ledger.database)
        self.journal = Journal(ledger, self.state, self.output, Path(earlier) if earlier else None)
        if self.output:
            self._encoded(self.output, [])  # refuses a kind of file that cannot be written

    def publish(self, results: Results) -> None:
        """The journal undoes this at the next start, unless the batch is applied or kept."""
        files: dict[Path, Sequence[Struct]] = {
            self.state / ENTITIES: results.mentions,
            self.state / DEAD_LETTERS: results.dead_letters,
        }
        for name, records in results.routed.items():
            (self.state / "routes").mkdir(exist_ok=True)
            files[self.state / "routes" / f"{name}.jsonl"] = records
        if self.output:
            files[self.output] = results.labels
        self.journal.append(
            {path: self._encoded(path, own) for path, own in zip(files, parts, strict=True) if own}
            for parts in zip_longest(*map(_parts, files.values()))
        )
        for part in _parts(results.labels):
            if self._archives:
                self._deliver(part)
            elif self.has_archive:
                self._deliver([each for each in part if isinstance(each, Deletion)])
            if not self.output:
                sys.stdout.buffer.write(msgspec.json.Encoder().encode_lines(part))
                sys.stdout.buffer.flush()

    def announce(self, events: Sequence[Event]) -> None:
        self.journal.append([{self.state / SENSES: msgspec.json.Encoder().encode_lines(events)}])
        self.journal.keep()

    def _deliver(self, records: Sequence[Struct]) -> None:
        try:
            inbox.deliver(self.state, records)
        except OSError as error:
            self.journal.undo()
            raise StreamprocError(
                f"Cannot write to the archive: {error.strerror}. Run again to go on from here."
            ) from error

    def _encoded(self, path: Path, records: Sequence[Struct]) -> bytes:
        columns = columns_in(path, self._columns) if path == self.output else self._columns
        return encode_records(str(path), columns, records, header=not size_of(path))


@contextmanager
def holding_files(state: Path, wait: bool) -> Iterator[bool]:
    """Whether this process is now the one that may write the folder's results."""
    with (state / "writer.lock").open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
            is_held = True
        except BlockingIOError:
            is_held = False
        yield is_held


def remember_output(state: Path, database: Database, output: Path | None) -> None:
    """By two paths, since the state folder may be moved with the output or without it."""
    folder = str(state.resolve())
    noted = NotedOutput(os.path.relpath(output, folder), str(output), folder) if output else None
    note_output(database, noted)


def last_output(state: Path, database: Database) -> str | None:
    """The file that the last run wrote its labels to, if it is still there.

    A copy of a state folder never gets the file of the original.
    """
    if not (noted := noted_output(database)):
        return None
    paths = [path for path in (state / noted.relative, Path(noted.absolute)) if path.is_file()]
    if noted.state:
        is_copy = os.path.isdir(noted.state) and not state.samefile(noted.state)
    else:
        is_copy = was_ever_copied(database)
    if is_copy and os.path.exists(noted.absolute):
        paths = [path for path in paths if not path.samefile(noted.absolute)]
    return str(paths[0]) if paths else None


def _parts(records: Sequence[Struct]) -> Iterator[Sequence[Struct]]:
    """Labels share their post's text, and may be many times as large once they are encoded."""
    if records:
        sizes = np.array([len(getattr(each, "text", "")) for each in records], np.int64)
        yield from (records[part] for part in stretches(sizes, _CHARACTERS_AT_ONCE))
