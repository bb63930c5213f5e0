"""What Kafka Connect, a database's change log and CloudEvents put around a record."""

from typing import Any, NamedTuple

from streamproc.posts.checks import MAX_NESTING
from streamproc.posts.formats.json.decoding import decode, embedded
from streamproc.posts.formats.json.shapes import columns_of, leaves
from streamproc.posts.platforms.twitter import Json

DELETED_FLAG = "__deleted"
# Every envelope has one of these keys.
SIGNS = frozenset(
    ("payload", "specversion", "after", "before", "table", "documentKey", DELETED_FLAG)
)
_DELETES = ("d", "delete", "deleted")
# Debezium writes this for a long value that an update has left as it was.
UNCHANGED = "__debezium_unavailable_value"


class Envelope(NamedTuple):
    """`time` serves for a post that has none. A row of a change log has its table's own id."""

    contents: Any
    deletes: bool = False
    is_row: bool = False
    time: Any = None


def envelope_of(item: Json) -> Envelope | None:
    """JSON in a string is decoded in its place, so that a name like `payload.text` leads in."""
    if DELETED_FLAG in item:
        return Envelope(item, str(item.pop(DELETED_FLAG)).lower() == "true", is_row=True)
    if "specversion" in item and "data" in item:
        data = _contents(item, "data")
        # The event may be about something else that has an id, such as a like.
        says_so = str(item.get("type")).lower().rpartition(".")[2] in _DELETES
        return Envelope(data, says_so and _has_text(data), time=item.get("time"))
    if item.keys() == {"schema", "payload"}:
        payload = _contents(item, "payload")
        return Envelope({}, deletes=True) if payload is None else Envelope(payload)
    if "event" in item or _has_text({key: x for key, x in item.items() if not isinstance(x, dict)}):
        return None
    if isinstance(payload := item.get("payload"), str) and embedded(payload) is not payload:
        return Envelope(_contents(item, "payload"))
    return _change_of(item)


def id_in_key(key: Any) -> Any:
    """The id in a message's key, which may be a record of the table's key columns."""
    for _ in range(MAX_NESTING):
        if not isinstance(key := embedded(key), dict):
            break
        if "schema" in key and "payload" in key:
            key = key["payload"]
        else:
            values = key if len(key) == 1 else leaves(key)
            place = 0 if len(key) == 1 else columns_of(tuple(values)).places.get("id")
            key = None if place is None else [*values.values()][place]
    return key


def _change_of(item: Json) -> Envelope | None:
    before, after = embedded(item.get("before")), embedded(item.get("after"))
    operation = item.get("op") or item.get("op_type")
    if operation and ("before" in item or "after" in item):  # Debezium and GoldenGate
        row = after or before
    elif "before" in item and "after" in item and isinstance(after or before, dict):
        row, operation = after or before, "update" if after else "delete"
    elif "documentKey" in item:  # MongoDB
        row, operation = item.get("fullDocument") or item["documentKey"], item.get("operationType")
    elif item.keys() >= {"database", "table", "type", "data"}:  # Maxwell and Canal
        row, operation = item["data"], item["type"]
    else:
        return None
    item["after"] = row  # An id that the user named there is also found in a deletion.
    if str(operation).lower() in _DELETES:
        return Envelope(row or {}, deletes=True, is_row=True)
    return Envelope(row or [], is_row=True)  # A truncation has no row.


def _has_text(item: Any) -> bool:
    return isinstance(item, dict) and "text" in columns_of(tuple(leaves(item))).places


def _contents(item: Json, key: str) -> Any:
    is_json = isinstance(item[key], str) and item[key].startswith('{"')
    item[key] = found = decode(item[key]) if is_json else embedded(item[key])
    return {"text": found} if isinstance(found, str) else found
