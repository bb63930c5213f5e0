"""Reads posts that a program hands over as Python values."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any, Protocol, TypedDict

import msgspec

from streamproc.errors import StreamprocError
from streamproc.posts.formats.columns.choice import overrides
from streamproc.posts.messages import read_messages
from streamproc.posts.record import Batch, Post, ReadOptions, for_python

if TYPE_CHECKING:
    from streamproc.posts.frames import Frame

# A text, a post, or a dict in any format that the readers know.
PostLike = str | Post | Mapping[str, Any]
_BATCH = 4_000
_OWN_KEYS = frozenset(Post.__struct_fields__)
# By name, since pandas need not be installed.
_MISSING_TYPES = {"NoneType", "NAType", "NaTType"}


class FrameLike(Protocol):
    """A frame or series of pandas, Polars or Arrow."""

    def filter(self, *arguments: Any, **options: Any) -> Any: ...


class Columns(TypedDict, total=False):
    """Where a post's parts are among a frame's columns or a dict's keys, if not as usual."""

    text_column: str
    id_column: str
    author_column: str
    time_column: str
    day_first: bool


def options_for(columns: Columns) -> ReadOptions:
    if unknown := columns.keys() - Columns.__annotations__:
        raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")
    return ReadOptions(**columns)


def as_frame(posts: object, options: ReadOptions) -> "Frame | None":
    if isinstance(posts, str | Post | Mapping | list | tuple | Iterator):
        return None
    from streamproc.posts.frames import Frame  # slow to import

    return Frame.of(posts, options)


def read_any(posts: Any, options: ReadOptions) -> Iterator[Batch]:
    """A frame, a series, or any values, as a user of the API may give them."""
    if frame := as_frame(posts, options):
        return (batch for batch, _ in frame.batches())
    return _read_loosely(posts, options)


def read_values(posts: Iterable[PostLike], options: ReadOptions | None = None) -> Iterator[Batch]:
    """Through the readers, so that the same limits and ids hold as for files and Kafka."""
    options = options or ReadOptions()
    for records in _in_batches(posts, options):
        yield _read(records, options)


def read_value(post: PostLike | FrameLike) -> Post:
    """`post` may also be a frame of one row, or a row of a pandas frame, labelled or not."""
    source: Any = post
    if hasattr(source, "to_frame") and hasattr(source, "keys"):
        # A label's `name` would be taken for an author.
        if {"term", "sense", "evidence"}.issubset(source.keys()):
            source = source.drop(["name", "status", "evidence"], errors="ignore")
        source = source.to_frame().T.infer_objects()
    found = [each for batch in read_any(source, ReadOptions()) for each in batch.posts]
    if len(found) != 1:
        raise StreamprocError(f"Not one post: {str(post)[:60]!r}.")
    return found[0]


def _read_loosely(posts: Iterable[Any], options: ReadOptions) -> Iterator[Batch]:
    """As `read_values`, for what comes of a frame: a missing text is passed over, other missing
    values are left out, and a dict's other keys are kept in the post's `fields`."""
    if numbers := [name for name in overrides(options).values() if not isinstance(name, str)]:
        raise StreamprocError(f"Only a frame has a column {numbers[0]!r}: name a key of the posts.")
    text = options.text_column or "text"
    own = _OWN_KEYS | {text, options.id_column, options.author_column, options.time_column}
    for some in _in_batches(posts, options):
        records = [each for each in some if not _lacks_text(each, text)]
        batch = _read(records, options)
        if len(batch.posts) == len(records):
            pairs = list(zip(batch.posts, records, strict=True))
        else:  # Among them are deletions, or pages of several posts.
            alone = ((_read([record], options).posts, record) for record in records)
            sources: list[Any] = [
                each if len(found) == 1 else {} for found, each in alone for _ in found
            ]
            pairs = list(zip(batch.posts, sources, strict=True))
        for post, record in pairs:
            if isinstance(record, Post):
                post.fields = record.fields
            elif not own.issuperset(record):
                post.fields = {key: value for key, value in record.items() if key not in own}
        yield batch


def _in_batches(posts: Iterable[Any], options: ReadOptions) -> Iterator[list[Any]]:
    text = options.text_column or "text"
    remaining = iter([posts] if isinstance(posts, str | Post | Mapping) else posts)
    while some := list(islice(remaining, _BATCH)):
        yield [{text: each} if isinstance(each, str) else each for each in some]


def _read(records: Sequence[Any], options: ReadOptions) -> Batch:
    batch = read_messages(list(map(_encoded, records)), options)
    if batch.dead_letters:
        letter = batch.dead_letters[0]
        reason = for_python(letter.reason)
        raise StreamprocError(f"Not a post: {str(records[letter.place])[:60]!r}: {reason}.")
    return batch


def _encoded(record: Any) -> bytes:
    try:
        return _encode(record)
    except (UnicodeEncodeError, TypeError, OverflowError):
        # Half of a surrogate pair, which the readers mend, or a key that is no text.
        return json.dumps(record, default=_plain, skipkeys=True).encode()


def _plain(value: Any) -> object:
    if isinstance(value, Post):
        return msgspec.to_builtins(value)
    if isinstance(value, Mapping):
        return dict(value)
    return None if _is_missing(value) else str(value)


def _lacks_text(record: Any, text: str) -> bool:
    return _is_missing(record.get(text, "") if isinstance(record, dict) else record)


def _is_missing(value: object) -> bool:
    return value != value if isinstance(value, float) else type(value).__name__ in _MISSING_TYPES


_encode = msgspec.json.Encoder(enc_hook=_plain).encode
