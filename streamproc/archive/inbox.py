"""How an embedded run's labels reach its archive: a file a batch, removed once it is in.

The output itself will not do, since it may be a pipe or a table, and is the user's to move.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from streamproc.archive.database import has_archive, locked
from streamproc.posts.output import replacing

if TYPE_CHECKING:
    from streamproc.archive.archive import Archive

_FOLDER = "archive-inbox"
_BYTES_AT_ONCE = 8_000_000


def deliver(state: Path, records: Sequence[msgspec.Struct]) -> None:
    """Leaves a batch's labels and deletions, in their order, safe on disk. Raises OSError.

    Only the process that writes the folder's results may call it. Call it before the batch is
    committed: one that is delivered twice does no harm.
    """
    if records:
        (state / _FOLDER).mkdir(exist_ok=True)
        for draft in (state / _FOLDER).glob(".*.part"):  # left by a kill, with texts in it
            draft.unlink()
        number = max((int(path.stem) for path in waiting(state)), default=0) + 1
        with replacing(state / _FOLDER / f"{number:012}.jsonl") as file:
            file.write(msgspec.json.Encoder().encode_lines(records))


def waiting(state: Path) -> list[Path]:
    return sorted((state / _FOLDER).glob("[0-9]*.jsonl"))


def expects_archive(state: Path) -> bool:
    """Whether the folder has an archive, or labels that are waiting for one."""
    return has_archive(state) or bool(waiting(state))


def take_in(state: Path, archive: "Archive") -> None:
    """Moves what is waiting now into the archive. Waits for any other process that is at it."""
    if not (paths := waiting(state)):
        return
    with locked(state / _FOLDER):
        paths = [path for path in waiting(state) if path <= paths[-1]]
        while paths:
            taken, lines, size = [], [], 0
            while paths and size < _BYTES_AT_ONCE:
                taken.append(paths.pop(0))
                size += len(data := taken[-1].read_bytes())
                lines += data.split(b"\n")[:-1]
            archive.add(lines)
            for path in taken:
                path.unlink()
