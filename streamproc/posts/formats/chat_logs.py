"""Read chats as WhatsApp, IRC clients and the like save them: a time, a name and a message."""

import re
from collections.abc import Iterable, Iterator

from streamproc.posts.checks import MAX_TEXT, NOT_UTF8
from streamproc.posts.formats.source import Block, Source, split_lines
from streamproc.posts.formats.tables.headers import Row
from streamproc.posts.formats.tables.table import Table
from streamproc.posts.record import Batch, ReadOptions, UnreadableError

_STAMP = re.compile(
    r"\u200e?\[?(?P<time>(?P<day>\d{1,4}[./-] ?\d\d?[./-] ?\d{1,4}\.?,?[ T]+)?"
    r"\d\d?(?(day)[:.]|:)\d\d(?:[:.]\d\d)?(?:\s?[AaPp]\.?\s?[Mm]\b\.?)?(?:Z| UTC)?)(?:\] ?| - | )"
)
_SPEAKER = re.compile(r"<[ @+]?([^<>\s]{1,50})> ?|([^:\"“]{1,60}):(?:\s|$)")
# WhatsApp's words for a photo or a deleted message, in any language.
_PLACEHOLDER = re.compile(r"<[^<>]{1,60}>|\u200e.*")
_SAMPLE_BYTES = 2**16


def is_chat_log(head: bytes) -> bool:
    """Raises UnreadableError for one in which the speakers cannot be told."""
    lines = [each for each in head[:_SAMPLE_BYTES].decode(errors="replace").splitlines() if each]
    stamps = [found for found in map(_STAMP.match, lines) if found]
    if not stamps:
        return False
    share, named = len(stamps) / len(lines), sum(map(bool, map(_speaker, stamps))) / len(stamps)
    starts_with_date = stamps[0].string is lines[0] and stamps[0]["day"]
    fewest, least_share = (min(2, len(lines)), 0.05) if starts_with_date else (3, 0.25)
    if len(stamps) < fewest or share < least_share:
        return False
    if named >= 0.5:
        return True
    if share > 0.9 and named < 0.1:  # Each line is a post with its time.
        return False
    raise UnreadableError(
        "it looks like a chat log, in a form that is not read: save it as CSV or JSON, "
        "or pass --plain-text to take each line as a post"
    )


def read_chat_log(source: Source, options: ReadOptions, start: int) -> Iterator[Batch]:
    first = filter(None, _messages(split_lines(source.head_chunks())))
    table = Table(["time", "author", "text"], options, first)
    return table.read(_messages(source.lines(start, is_whole=lambda _: False)), start)


def _speaker(stamp: re.Match[str]) -> re.Match[str] | None:
    return _SPEAKER.match(stamp.string, stamp.end())


def _messages(blocks: Iterable[Block]) -> Iterator[Row | None]:
    """A message runs to the next line with a time. A time without a speaker starts a notice."""
    row = None
    for block in blocks:
        end = block.end - sum(map(len, block.lines))
        for number, raw in enumerate(block.lines, block.first):
            line, end = raw.decode(errors="replace").rstrip("\r\n"), end + len(raw)
            if stamp := _STAMP.match(line):
                yield from _finished(row)
                row = None
                if who := _speaker(stamp):
                    time = " ".join(stamp["time"].split()) if stamp["day"] else None
                    row = Row(number, end, [time, who[1] or who[2], line[who.end() :]])
            elif row and len(row.cells[2]) <= MAX_TEXT:
                row.cells[2] = f"{row.cells[2].rstrip(' ')}\n{line}"
            if row and line:
                is_damaged = "\ufffd" in line and "\ufffd".encode() not in raw
                problem = NOT_UTF8 if is_damaged else row.problem
                row = Row(row.line, end - len(raw) + len(raw.rstrip()), row.cells, problem)
        yield None
    yield from _finished(row)


def _finished(row: Row | None) -> Iterator[Row]:
    if row:
        row.cells[2] = row.cells[2].strip()
        if row.cells[2] and not _PLACEHOLDER.fullmatch(row.cells[2]):
            yield row
