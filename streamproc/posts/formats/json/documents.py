"""Read JSON that is not one value a line: arrays, indented objects, the archive's tweets.js."""

import codecs
import json
import re
from collections.abc import Iterator
from typing import Any

from streamproc.posts.checks import BATCH_POSTS, MAX_MESSAGE_BYTES, NOT_UTF8, TOO_LARGE
from streamproc.posts.formats.json.decoding import TOO_DEEP, not_json
from streamproc.posts.formats.json.objects import WRAPPERS, Collector
from streamproc.posts.formats.source import Source
from streamproc.posts.record import Batch, DeadLetter, ReadOptions, UnreadableError

ASSIGNMENT = r"(?:window\.YTD\.|Grailbird\.data\.)[\w.]+\s*="
FENCE = r"```\w*"  # around what was copied from a chat or a page

# An array is never decoded whole: its brackets count as space between the values.
_BETWEEN = re.compile(rf"(?:[\s\[\],;]+|{ASSIGNMENT}|{FENCE})*+")
_WRAPPED = re.compile(
    rf'\{{.{{0,4096}}?"(?:{"|".join(WRAPPERS)}|children|comments)"\s*:\s*\[(?=\s*\{{)', re.S
)
_OTHER_KEY = re.compile(r'"[^"]*"\s*:\s*')
_OPENING = re.compile(r'\{(?:[ \r]*\n\s*"|\s*"[^"]{0,50}")')
_MARGIN = 200  # An error this near the end of the text may come from the rest not being here yet.
_decode = json.JSONDecoder(strict=False).raw_decode


def read_documents(source: Source, options: ReadOptions, start: int) -> Iterator[Batch]:
    """Yield the posts of each value, holding one at a time. Positions count characters."""
    scanner = Scanner(source)
    collector = Collector(options, Batch())
    for step in scanner.values():
        batch = collector.batch
        if step is not None and step[1] > start:
            line, batch.position, value, raw = step
            try:
                if isinstance(value, UnreadableError):
                    raise value
                collector.add(value)
            except UnreadableError as error:
                batch.dead_letters.append(DeadLetter(line, str(error), raw))
        if batch.position and (step is None or batch.size() >= BATCH_POSTS):
            collector.keeper.warn_of_missing()
            yield batch
            collector.batch = Batch()
    if collector.batch.position:
        collector.keeper.warn_of_missing()
        yield collector.batch


class Scanner:
    """A window on the text, which moves on as values are taken from it."""

    def __init__(self, source: Source) -> None:
        self._parts = codecs.iterdecode(source.chunks(), "utf-8", "surrogateescape")
        self._is_growing = source.is_growing
        self._text = ""
        self._at = 0
        self._dropped = 0
        self._line = 1
        self._ended = False

    def values(self) -> Iterator[tuple[int, int, Any, bytes] | None]:
        """Yield (line, end, value or error, bytes), and None before waiting for more input."""
        first, wrapped = True, False
        depth = 0  # of the arrays that are open
        while True:
            if (between := _BETWEEN.match(self._text, self._at)) and (marks := between[0]):
                depth += marks.count("[") - marks.count("]")
                self._move(between.end())
            if wrapped and self._text.startswith("}", self._at):
                self._move(self._at + 1)
                first, wrapped = True, False
                continue
            key = _OTHER_KEY.match(self._text, self._at) if wrapped else None
            found = self._next_value(key.end() if key else self._at)
            if found is None:
                if self._ended:
                    if depth > 0 and not self._is_growing:
                        cut = UnreadableError("the file is cut off before its array ends")
                        yield self._line, self._dropped + self._at, cut, b""
                    return
                yield None
                self._read_more()
                continue
            value, end = found
            line = self._line
            if end is not None:
                raw = self._text[self._at : end]
                self._move(end)
                if key is None:
                    yield (line, self._dropped + end, *_with_bytes(value, raw))
            elif first and (wrapper := _WRAPPED.match(self._text, self._at)):
                # An object too large or too broken to decode whole: go through its list of posts.
                self._move(wrapper.end())
                wrapped, depth = True, depth + 1
            else:
                sample = self._text[self._at : self._at + 1000].encode(errors="surrogateescape")
                self._skip_broken_value()
                depth *= self._at < len(self._text)  # It took the rest with it, and says so itself.
                yield line, self._dropped + self._at, value, sample
            first = False

    def _next_value(self, start: int) -> tuple[Any, int | None] | None:
        """A value and its end, an error and None, or None if the text so far does not tell."""
        if self._at == len(self._text):
            return None
        try:
            value, end = _decode(self._text, start)
        except RecursionError:
            return UnreadableError(TOO_DEEP), None
        except json.JSONDecodeError as error:
            cut = error.pos > len(self._text) - _MARGIN or error.msg.startswith("Unterminated")
            if not cut or (self._ended and not self._is_growing):
                return UnreadableError(not_json(error)), None
            too_large = len(self._text) - start > MAX_MESSAGE_BYTES
            return (UnreadableError(TOO_LARGE), None) if too_large else None
        except ValueError as error:
            return UnreadableError(not_json(error)), None
        # A number or a key may go on in the next chunk.
        may_go_on = not isinstance(value, dict) and end > len(self._text) - _MARGIN
        return None if may_go_on and not self._ended else (value, end)

    def _skip_broken_value(self) -> None:
        """Move to the next object that is laid out like this one."""
        before = self._text[max(0, self._at - _MARGIN) : self._at]
        _, newline, indent = before.rpartition("\n")
        if self._text[self._at] == "{" and newline and not indent.strip():
            sign = f"\n{indent}{{"
        else:
            opening = _OPENING.match(self._text, self._at)
            sign = opening[0] if opening else "{"
        self._move(self._at + 1)
        while (found := self._text.find(sign, self._at)) < 0 and not self._ended:
            self._move(max(self._at, len(self._text) - len(sign)))
            self._read_more()
        self._move(found if found >= 0 else len(self._text))
        if self._at > 2**13:  # Each error counts the lines before it, so keep those few.
            self._drop_read_text()

    def _move(self, to: int) -> None:
        self._line += self._text.count("\n", self._at, to)
        self._at = to

    def _read_more(self) -> None:
        part = next(self._parts, "")
        self._ended = not part
        self._drop_read_text()
        self._text += part

    def _drop_read_text(self) -> None:
        done = max(0, self._at - _MARGIN)
        self._text = self._text[done:]
        self._dropped += done
        self._at -= done


def _with_bytes(value: Any, raw: str) -> tuple[Any, bytes]:
    try:
        return value, raw.encode()
    except UnicodeEncodeError:
        return UnreadableError(NOT_UTF8), raw.encode(errors="surrogateescape")
