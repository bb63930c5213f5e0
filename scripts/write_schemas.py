"""Writes the JSON Schemas in streamproc/schemas from the types of the records.

python scripts/write_schemas.py
"""

import json
from pathlib import Path

import msgspec

from streamproc.entities.record import Links
from streamproc.pipeline.transport import DeadLetterRecord
from streamproc.posts.record import Deletion, Post
from streamproc.senses.events import Event
from streamproc.senses.labelling.label import Label
from streamproc.senses.labelling.routes import Withdrawal

FOLDER = Path(__file__).parents[1] / "streamproc" / "schemas"
RECORDS = {
    "posts": (Post, Deletion),
    "labels": (Label, Deletion, Withdrawal),
    "mentions": (Links, Deletion),
    "sense-events": (Event,),
    "dead-letters": (DeadLetterRecord,),
}
# These have defaults in Python, and are always written.
_ALWAYS = {"Deletion": ["status"], "Withdrawal": ["status", "withdrawn"]}


def schema(name):
    choices, types = msgspec.json.schema_components(RECORDS[name], ref_template="#/$defs/{name}")
    for title, each in types.items():
        each.pop("description", None)  # docs/reference/records.md explains the fields
        each["required"] += _ALWAYS.get(title, [])
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"streamproc {name}",
        "anyOf": list(choices),
        "$defs": types,
    }


if __name__ == "__main__":
    for name in RECORDS:
        (FOLDER / f"{name}.json").write_text(json.dumps(schema(name), indent=2) + "\n")
