"""Finds the files that a state folder's runs have read, so that they can be read again."""

import glob
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import chain
from os.path import getsize, isfile, splitext
from typing import BinaryIO, NamedTuple

from streamproc.pipeline.embedded.progress import Progress, of_files, path_of
from streamproc.posts.record import ReadOptions


class EarlierFile(NamedTuple):
    path: str
    reading: ReadOptions
    progress: Progress


def earlier_files(
    checkpoints: Mapping[str, str], last_path: str, last_reading: ReadOptions
) -> tuple[list[EarlierFile], str | None]:
    """Oldest first, and the path of the latest file that is gone or has changed, if one is.

    The files before that one are left out, since it may have edited their posts.
    """
    found: dict[str, EarlierFile] = {}
    for path, progress in reversed(_in_turn(checkpoints, last_path)):
        if progress.stream in found:  # under the path that it was moved to
            continue
        # Of a file that only 0.2.0 has read, the options are known only if it was the last.
        places = chain([last_path], _places(path, progress.size) if progress.reading else ())
        if not (place := next((x for x in places if is_at(x, progress)), None)):
            return [*reversed(found.values())], path
        found[progress.stream] = EarlierFile(place, progress.reading or last_reading, progress)
    return [*reversed(found.values())], None


def rotated_from(path: str, file: BinaryIO, checkpoints: Mapping[str, str]) -> str | None:
    """Where the file that was last read under this path is now, if `file` has taken its place."""
    own = [progress for known, progress in _in_turn(checkpoints, path) if known == path]
    if not own or own[-1].has_ends_of(file):
        return None
    return next((place for place in _places(path, own[-1].size) if is_at(place, own[-1])), None)


def is_at(path: str, progress: Progress) -> bool:
    """Whether this path leads to the file that the checkpoint is of."""
    with suppress(OSError):
        if isfile(path):
            with open(path, "rb") as file:
                return progress.is_of(file)
    return False


def _in_turn(checkpoints: Mapping[str, str], last_path: str) -> list[tuple[str, Progress]]:
    """Each file's path and progress, in the order in which they were last read."""
    known = [(path_of(name), each) for name, each in of_files(checkpoints).items() if each.size]
    return sorted(known, key=lambda x: (x[1].last_turn(), x[0] == last_path, x[1].position))


def _places(path: str, size: int) -> Iterator[str]:
    """The path, then the names that a rotation gives, such as posts.jsonl.1 or posts-1.jsonl."""
    yield path
    rotated = filter(isfile, glob.glob(f"{glob.escape(splitext(path)[0])}*"))
    yield from sorted(rotated, key=lambda each: abs(getsize(each) - size))
