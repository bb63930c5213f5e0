"""Undo what spreadsheets, R and Python do to a value when they save it in a table."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any
from uuid import UUID

_NO_VALUE = {"", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "-", "<na>"}
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d\d")
# As in '17, ="17", 17.0 and "17". rtweet puts an x before a long one, and some tools "ID:".
_DRESSED_NUMBER = re.compile(r"""(?:'|="|"|(?:x|ID: ?)(?=\d{10}))?(\d+)(?:[.,]0|["'])?""")
# snscrape's author, once pandas has written it: a Python dict, or a link to the profile.
_USER = re.compile(r"(?:\{.{0,80}'username': '|https://(?:twitter|x)\.com/)(\w+)")
_BYTES = re.compile(r"""b(['"])((?:(?!\1)[ -\[\]-~]|\\[\\'nrt]|\\x[0-9a-f]{2})*+)\1""")
_R_ESCAPE = re.compile(r"<U\+([0-9A-F]{4}|00(?:0[0-9A-F]|10)[0-9A-F]{4})>|<([89a-f][0-9a-f])>")
_R_ESCAPES = re.compile(f"(?:{_R_ESCAPE.pattern})++")


def is_blank(cell: Any) -> bool:
    """Whether the cell is empty, or holds a tool's word for that."""
    return cell is None or (isinstance(cell, str) and cell.strip().lower() in _NO_VALUE)


def is_empty(cells: Sequence[Any]) -> bool:
    for cell in cells:
        if cell is not None and (not isinstance(cell, str) or cell.strip()):
            return False
    return True


def without_bytes(values: list[Any]) -> list[Any]:
    """A column's values. Some writers store text as bytes, and a UUID is 16 of them."""
    if not isinstance(next(filter(None, values), None), bytes):
        return values
    sizes = {len(each) for each in values if isinstance(each, bytes)}
    are_uuids = sizes == {16} and any(_is_binary(each) for each in values)
    return [
        (str(UUID(bytes=each)) if are_uuids else each.decode(errors="replace"))
        if isinstance(each, bytes)
        else each
        for each in values
    ]


def exact_id(cell: Any) -> Any:
    """An id without what tools put around it. A rounded one becomes the float that it is."""
    if not isinstance(cell, str) or cell.isdecimal():
        return cell
    cell = cell.strip()
    if number := _DRESSED_NUMBER.fullmatch(cell):
        return number[1]
    if _ROUNDED.fullmatch(cell):
        return max(float(cell.replace(",", ".")), 1e15)
    return None if is_blank(cell) else _unquoted(cell)


def exact_author(cell: str) -> str:
    if user := _USER.match(cell):
        return user[1]
    # Other words for nothing, such as "Nan", are also people's names.
    return "" if cell in ("NA", "nan") else exact_text(_unquoted(cell.strip()))


def exact_text(cell: str) -> str:
    """Resolves R's `<U+2764>` and `<f0><U+009F>`, and Python's `b'...'`."""
    if "<" in cell:
        cell = _R_ESCAPES.sub(_from_r, cell)
    if literal := _BYTES.fullmatch(cell):
        with suppress(UnicodeError):
            return literal[2].encode().decode("unicode_escape").encode("latin-1").decode()
    return cell


def _is_binary(value: Any) -> bool:
    return isinstance(value, bytes) and "\ufffd" in value.decode(errors="replace")


def _unquoted(cell: str) -> str:
    return cell[1:-1] if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell


def _from_r(run: re.Match[str]) -> str:
    """R writes a character by its number, or each of its bytes in one of two ways."""
    escapes = _R_ESCAPE.findall(run[0])
    has_bytes = any(byte for _, byte in escapes)
    numbers = [int(character or byte, 16) for character, byte in escapes]
    data = b"".join(
        bytes([number])
        if has_bytes and number < 256
        else chr(number).encode(errors="surrogatepass")
        for number in numbers
    )
    try:  # An emoji may come as its two surrogates.
        halves = data.decode(errors="surrogatepass")
        return halves.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    except UnicodeError:
        return run[0]
