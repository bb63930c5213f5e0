"""Read the formats that have one post, or one message, a line."""

from collections.abc import Callable, Iterator

from streamproc.posts.checks import NOT_UTF8, checked
from streamproc.posts.formats.json.decoding import decode
from streamproc.posts.formats.source import Source
from streamproc.posts.messages import read_messages
from streamproc.posts.platforms.mastodon import ServerSentEvents
from streamproc.posts.record import Batch, DeadLetter, Post, ReadOptions, UnreadableError

LineReader = Callable[[list[bytes], ReadOptions], Batch]


def read_lines(
    source: Source, read: LineReader, options: ReadOptions, start: int
) -> Iterator[Batch]:
    """Yield a batch for each block of lines after `start`. Positions count bytes."""
    resuming = start > 0
    for block in source.lines(start, _is_object):
        if block.end <= start:
            continue
        if resuming:
            block, resuming = block.after(start), False
        batch = read(block.lines, options)
        batch.position = block.end
        batch.dead_letters = [
            DeadLetter(block.first + letter.place, letter.reason, letter.raw.rstrip(b"\r\n"))
            for letter in batch.dead_letters
            if letter.raw.strip()
        ]
        yield batch


def _is_object(line: bytes) -> bool:
    try:
        return isinstance(decode(line), dict)
    except UnreadableError:
        return False


def read_text(lines: list[bytes], options: ReadOptions) -> Batch:
    """Plain text: each line that is not blank is a post."""
    batch = Batch()
    for index, line in enumerate(lines):
        try:
            if text := line.decode().rstrip():
                batch.posts.append(checked(Post("", text), None))
        except UnicodeDecodeError:
            batch.dead_letters.append(DeadLetter(index, NOT_UTF8, line))
        except UnreadableError as error:
            batch.dead_letters.append(DeadLetter(index, str(error), line))
    return batch


def event_reader() -> LineReader:
    """A reader for Mastodon's HTTP stream, as curl saves it."""
    events = ServerSentEvents()
    return lambda lines, options: read_messages([events.read(line) for line in lines], options)
