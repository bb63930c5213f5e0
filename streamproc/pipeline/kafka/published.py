"""Reads labels back, so that a recount agrees with them although the models have changed since."""

import sqlite3
from collections.abc import Sequence
from contextlib import suppress

import msgspec

from streamproc.pipeline.kafka.cluster import Cluster
from streamproc.senses.labelling.labeller import Label


class _Published(msgspec.Struct, gc=False):
    id: str
    term: str
    sense: str | None


_decode = msgspec.json.Decoder(_Published).decode


class LabelsReadBack:
    """The labels since a time, in milliseconds. They may be too many for memory."""

    def __init__(self, cluster: Cluster, topic: str, group: str, since: int) -> None:
        self.since = since
        self._chunks = cluster.read(cluster.offsets_since(topic, since), group)
        # With no name, it is a temporary file that not even `kill -9` leaves behind.
        self._table = sqlite3.connect("", check_same_thread=False)
        self._table.execute("CREATE TABLE labels (id, term, sense)")
        self._table.execute("CREATE INDEX by_post ON labels (id, term)")

    def load_more(self) -> bool:
        messages, rows = next(self._chunks, None), []
        for message in messages or ():
            with suppress(ValueError):  # a deletion
                rows.append(msgspec.structs.astuple(_decode(message.value() or b"")))
        self._table.executemany("INSERT INTO labels VALUES (?, ?, ?)", rows)
        return messages is not None

    def restore(self, labels: Sequence[Label]) -> None:
        """A post that came twice has two labels, which are used in their order."""
        first = "SELECT rowid, sense FROM labels WHERE id = ? AND term = ? ORDER BY rowid LIMIT 1"
        for label in labels:
            if found := self._table.execute(first, (label.id, label.term)).fetchone():
                row, label.sense = found
                self._table.execute("DELETE FROM labels WHERE rowid = ?", (row,))

    def close(self) -> None:
        self._chunks.close()
        self._table.close()
