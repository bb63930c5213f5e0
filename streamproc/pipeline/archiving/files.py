"""Fills an archive from the JSON Lines that `run` or `label` wrote."""

from collections.abc import Iterator, Sequence

from streamproc.archive.archive import Archive
from streamproc.archive.intake import DeletedElsewhere
from streamproc.errors import StreamprocError
from streamproc.posts.files import opened
from streamproc.posts.formats.source import split_lines


def read_labels(
    paths: Sequence[str], archive: Archive, is_deleted: DeletedElsewhere
) -> Iterator[int]:
    """Yields how many records each step took in. Raises at a line that is not one of ours."""
    for path in paths:
        with opened(path) as source:
            source.decode_as("utf-8")
            for block in split_lines(source.chunks()):
                lines = [line for line in map(bytes.strip, block.lines) if line]
                if archive.add_from_file(lines, is_deleted):
                    raise StreamprocError(
                        f"{path} has a line from {block.first} on that is no label or deletion: "
                        "an archive is filled from the JSON Lines that streamproc wrote."
                    )
                yield len(lines)
            if source.damage:
                raise StreamprocError(f"{path}: {source.damage}.")
