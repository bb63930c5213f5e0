"""Reads posts that a program hands over as Python values."""

import json
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

import msgspec

from streamproc.errors import StreamprocError
from streamproc.posts.messages import read_messages
from streamproc.posts.record import Batch, Post, ReadOptions

# A text, a post, or a dict in any format that the readers know.
PostLike = str | Post | Mapping[str, Any]
_BATCH = 4_000


def read_values(posts: Iterable[PostLike], options: ReadOptions | None = None) -> Iterator[Batch]:
    """Through the readers, so that the same limits and ids hold as for files and Kafka."""
    options = options or ReadOptions()
    text = options.text_column or "text"
    remaining = iter([posts] if isinstance(posts, str | Mapping) else posts)
    while some := list(islice(remaining, _BATCH)):
        records = [{text: each} if isinstance(each, str) else each for each in some]
        messages = [json.dumps(record, default=_plain).encode() for record in records]
        batch = read_messages(messages, options)
        if batch.dead_letters:
            letter = batch.dead_letters[0]
            raise StreamprocError(f"Not a post: {str(some[letter.place])[:60]!r}: {letter.reason}.")
        yield batch


def read_value(post: PostLike) -> Post:
    posts = next(read_values([post])).posts
    if len(posts) != 1:
        raise StreamprocError(f"Not one post: {str(post)[:60]!r}.")
    return posts[0]


def _plain(value: object) -> object:
    return msgspec.to_builtins(value) if isinstance(value, Post) else str(value)
