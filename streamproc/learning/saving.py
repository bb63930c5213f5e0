"""A saved model: one file with every term's models, corrections and sample."""

import zlib
from pathlib import Path

import msgspec

from streamproc.errors import StreamprocError
from streamproc.learning.transfer import join_spellings
from streamproc.posts.output import replacing
from streamproc.posts.zstandard import zstd
from streamproc.senses.events import with_merges
from streamproc.senses.memory import MemoryRepository
from streamproc.senses.packing import pack, unpack

FORMAT = 3
_MAGIC = b"streamproc model "


def save(repository: MemoryRepository, path: str | Path) -> None:
    with replacing(str(path)) as file:
        file.write(dumps(repository))


def load(path: str | Path) -> MemoryRepository:
    with open(path, "rb") as file:
        # The wrong file may be a very large one.
        start = file.read(len(_MAGIC))
        return loads(start + file.read() if start == _MAGIC else start, str(path))


def dumps(repository: MemoryRepository) -> bytes:
    body = zstd.compress(pack(repository), options={zstd.CompressionParameter.checksum_flag: 1})
    return b"%s%d\n%s" % (_MAGIC, FORMAT, body)


def loads(saved: bytes, name: str) -> MemoryRepository:
    header, _, body = saved.partition(b"\n")
    if not header.startswith(_MAGIC):
        raise StreamprocError(f"{name} is not a saved model.")
    found = header.removeprefix(_MAGIC).strip()
    if found not in [b"%d" % (each + 1) for each in range(FORMAT)]:
        raise StreamprocError(f"{name} was saved by a newer streamproc: upgrade to open it.")
    try:
        packed = zlib.decompress(body) if int(found) < 3 else zstd.decompress(body)
        repository = unpack(packed, MemoryRepository)
    except (zlib.error, zstd.ZstdError, msgspec.DecodeError) as error:
        raise StreamprocError(f"{name} is damaged: {error}.") from error
    if int(found) < 3:  # merges were only among the events
        for state in repository.terms.values():
            state.models[-1] = with_merges(state.models[-1], state.history)
    if found == b"1":
        join_spellings(repository)
    return repository
