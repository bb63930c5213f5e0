"""Writes `format_1.sqlite.gz`. Run it with version 0.2.0 installed."""

import gzip
import json
import tempfile
from pathlib import Path

from streamproc.archive.archive import Archive
from streamproc.senses.events import Event
from streamproc.senses.model import Model, Sense


def label(id, text, sense, **more):
    named = {"status": "labelled", "sense": sense, "name": "as published", "confidence": 0.75}
    return {"id": id, "term": "jaguar", **named, "evidence": [], "model": 1, "text": text, **more}


RECORDS = [
    label("1", "a jaguar engine", "jaguar-1", time="2026-03-01T10:00:00Z", fields={"likes": 3}),
    label("2", "the jaguar hunts at night", "jaguar-2", time="2026-03-02T10:00:00Z", author="ann"),
    label("3", "jaguar cubs", "jaguar-3"),
    label("4", "a jaguar, deleted", "jaguar-1"),
    {"id": "4", "status": "deleted"},
    {"id": "account:bob", "status": "deleted", "account": "bob", "time": "2026-03-02T00:00:00Z"},
]

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        archive = Archive(Path(folder))
        archive.add([json.dumps(each).encode() for each in RECORDS], {"topic 0": 6})
        archive.set_limits(50, 36_500)
        merge = Event("e", "merge", "jaguar", "jaguar-3", "cubs", [], [], 2, "", into="jaguar-2")
        senses = [Sense("jaguar-1", "car"), Sense("jaguar-2", "cat")]
        archive.follow_model(Model("jaguar", 2, senses=senses), [merge])
        archive.close()
        written = gzip.compress(Path(folder, "archive.sqlite").read_bytes(), mtime=0)
    Path(__file__).with_name("format_1.sqlite.gz").write_bytes(written)
