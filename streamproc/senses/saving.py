"""A saved model: one file with every term's models, corrections and sample."""

import zlib
from pathlib import Path

import msgspec

from streamproc.errors import StreamprocError
from streamproc.posts.output import replacing
from streamproc.senses.packing import pack, unpack
from streamproc.senses.repository import MemoryRepository

FORMAT = 1
_MAGIC = b"streamproc model "


def save(repository: MemoryRepository, path: str | Path) -> None:
    with replacing(str(path)) as file:
        file.write(b"%s%d\n" % (_MAGIC, FORMAT))
        file.write(zlib.compress(pack(repository), 1))


def load(path: str | Path) -> MemoryRepository:
    with open(path, "rb") as file:
        header = file.readline(64)
        if not header.startswith(_MAGIC):
            raise StreamprocError(f"{path} is not a saved model: make one with --save-model.")
        if header.removeprefix(_MAGIC).strip() != b"%d" % FORMAT:
            raise StreamprocError(f"{path} was saved by a newer streamproc: upgrade to open it.")
        try:
            return unpack(zlib.decompress(file.read()), MemoryRepository)
        except (zlib.error, msgspec.DecodeError) as error:
            raise StreamprocError(f"{path} is damaged: {error}.") from error
