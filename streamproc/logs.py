"""Logs on standard error: plain lines for people, or JSON for machines."""

import json
import logging
import re
from datetime import UTC, datetime
from typing import Any

# What a terminal acts on, and what changes the direction of text.
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def escaped(text: str) -> str:
    """One line, with control characters spelt out. Messages quote posts, names and paths."""
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


class _PlainFormatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        return escaped(super().formatMessage(record))

    def formatException(self, ei: Any) -> str:
        return "\n".join(map(escaped, super().formatException(ei).split("\n")))


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        if record.exc_info:
            entry["error"] = self.formatException(record.exc_info)
        return json.dumps(entry)


def start_logging(as_json: bool = False) -> None:
    handler = logging.StreamHandler()
    plain = _PlainFormatter("%(asctime)s %(message)s", "%H:%M:%S")
    handler.setFormatter(_JsonFormatter() if as_json else plain)
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    # These warn of every start and stop, and log with a traceback the error that ends a run.
    for name in ("faust", "mode"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    logging.getLogger("streamproc").setLevel(logging.INFO)
