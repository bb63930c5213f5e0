"""Turn bytes into JSON values, or into the reason why they are none."""

import json
from contextlib import suppress
from typing import Any

import msgspec

from streamproc.posts.checks import NOT_UTF8
from streamproc.posts.record import UnreadableError

TOO_DEEP = "nested too deeply"


def decode(message: bytes | str) -> Any:
    """Decode JSON, bearing with the faults that collectors' files are known for."""
    try:
        try:
            return msgspec.json.decode(message)
        except (msgspec.DecodeError, UnicodeError):
            # The standard decoder takes half a surrogate pair, NaN and a raw tab.
            text = message if isinstance(message, str) else message.decode("utf-8-sig")
            return json.loads(text.rstrip().removesuffix(","), strict=False)
    except UnicodeError:
        raise UnreadableError(NOT_UTF8) from None
    except RecursionError:
        raise UnreadableError(TOO_DEEP) from None
    except ValueError as error:
        raise UnreadableError(not_json(error)) from None


def not_json(error: ValueError) -> str:
    """The reason to give for a decoder's error."""
    detail = error.msg if isinstance(error, json.JSONDecodeError) else "a number is too long"
    return f"not valid JSON: {detail[0].lower()}{detail[1:].removesuffix(' starting at')}"


def embedded(value: Any) -> Any:
    """The object or array that a string holds as JSON. Any other value is given back as it is."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[{")):
        with suppress(UnreadableError):
            return decode(value)
    return value
