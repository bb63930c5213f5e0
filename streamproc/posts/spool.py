"""Keeps batches on disk for a second pass, since a pipe cannot be read twice."""

import os
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from typing import Self

import msgspec

from streamproc.posts.record import Batch


class Spool:
    def __enter__(self) -> Self:
        self._file = tempfile.TemporaryFile()
        self._sizes: list[int] = []
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def add(self, batch: Batch) -> Batch:
        self._sizes.append(self._file.write(msgspec.json.encode(replace(batch, dead_letters=[]))))
        return batch

    def __iter__(self) -> Iterator[Batch]:
        self._file.seek(0, os.SEEK_SET)
        return (msgspec.json.decode(self._file.read(size), type=Batch) for size in self._sizes)
