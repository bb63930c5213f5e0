"""Which message of the input topic is the last word on each post."""

import sqlite3
from contextlib import closing

from confluent_kafka import Message, TopicPartition

from streamproc.pipeline.kafka.client.cluster import Cluster
from streamproc.pipeline.kafka.decoding.reader import MessageReader
from streamproc.posts.record import Post

# Offsets order one partition. Only a producer that does not key by id spreads a post over several.
_NOTE = """
INSERT INTO latest VALUES (?, ?, ?, ?) ON CONFLICT (id) DO UPDATE
SET (part, place, time) = (excluded.part, excluded.place, excluded.time)
WHERE CASE WHEN excluded.part = part THEN excluded.place > place ELSE excluded.time >= time END
"""


class LatestMessages:
    """Follows the topic from `starts`. The ids may be too many for memory."""

    def __init__(
        self, cluster: Cluster, group: str, starts: list[TopicPartition], reader: MessageReader
    ) -> None:
        self._cluster, self._group, self._reader, self._next = cluster, group, reader, starts
        self._table = sqlite3.connect("")  # a temporary file
        self._table.execute("CREATE TABLE latest (id PRIMARY KEY, part, place, time) WITHOUT ROWID")

    def catch_up(self) -> None:
        """Blocks until it has seen every message that a worker can have read by now."""
        topic, ends = self._next[0].topic, self._cluster.ends(self._next, committed=True)
        with closing(self._cluster.read(self._next, self._group, ends)) as chunks:
            for messages in chunks:
                batch, places, _ = self._reader.read(messages)
                rows = [
                    (post.id, *_place(messages[at]))
                    for post, at in zip(batch.posts, places, strict=True)
                ]
                self._table.executemany(_NOTE, rows)
                # A deletion is the last word wherever it lies.
                self._table.executemany(
                    "REPLACE INTO latest VALUES (?, -1, -1, 1e18)",
                    [(x.id,) for x in batch.deletions],
                )
        self._next = [TopicPartition(topic, at, end) for at, end in ends.items()]

    def is_latest(self, post: Post, message: Message) -> bool:
        found = self._table.execute("SELECT part, place FROM latest WHERE id = ?", (post.id,))
        return bool(found.fetchone() == _place(message)[:2])

    def close(self) -> None:
        self._table.close()


def _place(message: Message) -> tuple[int | None, int | None, int]:
    return message.partition(), message.offset(), message.timestamp()[1]
