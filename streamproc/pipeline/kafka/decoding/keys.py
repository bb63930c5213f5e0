"""What a message's key says of its post."""

from typing import Any

from streamproc.posts.checks import deleted_id
from streamproc.posts.formats.json.envelopes import id_in_key
from streamproc.posts.record import UnreadableError

_INTEGER_BYTES = (4, 8)


def id_of(key: bytes | None) -> str | None:
    """A key may be text, JSON, or an integer as Kafka's own serialisers write it."""
    if not key:
        return None
    text = key.decode(errors="replace")
    found: Any = None
    if text.replace("\n", "").isprintable() and "\ufffd" not in text:
        found = id_in_key(text[1:-1] if text[0] == text[-1] == '"' else text)
    elif len(key) in _INTEGER_BYTES:
        found = int.from_bytes(key, signed=True)
    try:
        return deleted_id(found)
    except UnreadableError:
        return None
