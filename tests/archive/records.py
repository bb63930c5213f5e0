"""Short ways to write records, and to see what an archive holds."""

from collections import Counter

import msgspec

from streamproc import Label
from streamproc.archive.search import Query

ALL = Query("jaguar")
encode = msgspec.json.encode


def label(id, text="a jaguar", sense="jaguar-1", term="jaguar", confidence=0.9, **more):
    status = "labelled" if sense else "unsure"
    return Label(str(id), term, status, sense, sense, confidence, [], 1, text, **more)


def deletion(id, **more):
    return {"id": str(id), "status": "deleted", **more}


def add(archive, *records):
    return archive.add(map(encode, records))


def labels(archive, query=ALL):
    return [each for some in archive.export(query) for each in some]


def ids(archive, query=ALL):
    return [each.id for each in labels(archive, query)]


def by_name(archive):
    return sum((Counter({x.name: x.posts}) for x in archive.counts(ALL, "month")), Counter())


def stored_bytes(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())
