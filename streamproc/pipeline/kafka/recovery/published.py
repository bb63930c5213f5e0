"""Reads labels and events back, so that a recount and new ids agree with what went out."""

import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Literal

import msgspec
from confluent_kafka import OFFSET_END

from streamproc.pipeline.kafka.client.cluster import Cluster
from streamproc.pipeline.transport import RELABEL_HEADER
from streamproc.posts.record import Post
from streamproc.senses.corrections.record import checksum
from streamproc.senses.events import Event
from streamproc.senses.labelling.label import Label

# Producers' clocks, which stamp the posts, may be ahead of the workers', which stamp the labels.
CLOCK_SLACK_MS = 600_000


class _Published(msgspec.Struct, gc=False):
    id: str
    term: str
    sense: str | None
    name: str | None
    text: str


_decode = msgspec.json.Decoder(_Published).decode


def announced_events(cluster: Cluster, topic: str, group: str) -> Iterator[Event]:
    """Every event of the senses topic. Blocks while they are read."""
    cluster.require(topic, "Read")
    for messages in cluster.read_all(topic, group):
        for message in messages:
            with suppress(ValueError):
                yield msgspec.json.decode(message.value() or b"", type=Event)


class PublishedLabels:
    """The labels since a time. They may be too many for memory. Times are in milliseconds.

    `posts_time` is when the first of the posts that are being recounted reached Kafka.
    """

    def __init__(self, cluster: Cluster, topic: str, group: str, since: int) -> None:
        self.since = self.posts_time = since
        starts = cluster.offsets_since(topic, since)
        firsts, ends = cluster.starts(starts), cluster.ends(starts, committed=False)
        # For each partition that may have lost labels since then, the time of its oldest.
        self._oldest = {
            each.partition: int(time.time() * 1000)
            for each in starts
            if 0
            < firsts[each.partition]
            == (ends[each.partition] if each.offset == OFFSET_END else each.offset)
        }
        self._chunks = cluster.read(starts, group)
        # With no name, it is a temporary file that not even `kill -9` leaves behind.
        self._table = sqlite3.connect("", check_same_thread=False)
        self._table.execute("CREATE TABLE labels (id, term, sense, name, checksum)")
        self._table.execute("CREATE INDEX by_post ON labels (id, term)")

    def load_more(self) -> bool:
        messages, rows = next(self._chunks, None), []
        for message in messages or ():
            if (at := message.partition()) in self._oldest:
                self._oldest[at] = min(self._oldest[at], message.timestamp()[1])
            if RELABEL_HEADER not in (message.headers() or ()):
                with suppress(ValueError):  # a deletion
                    x = _decode(message.value() or b"")
                    rows.append((x.id, x.term, x.sense, x.name, checksum(x.text)))
        self._table.executemany("INSERT INTO labels VALUES (?, ?, ?, ?, ?)", rows)
        return messages is not None

    def restore(self, labels: Sequence[Label]) -> list[bool]:
        """A post that came twice has two labels, which are used in their order.

        A label that is not found was never published, as for a term that was added later. Only
        where it may have expired does it count all the same.
        """
        first = "SELECT rowid, sense, name FROM labels WHERE id = ? AND term = ? ORDER BY rowid"
        may_have_expired, counted = self._may_have_expired(self.posts_time), []
        for label in labels:
            if found := self._table.execute(f"{first} LIMIT 1", (label.id, label.term)).fetchone():
                row, label.sense, label.name = found
                self._table.execute("DELETE FROM labels WHERE rowid = ?", (row,))
            counted.append(bool(found) or may_have_expired)
        return counted

    def others(self, posts: Sequence[Post], labels: Sequence[Label]) -> list[Label]:
        """What these posts were labelled with and are no longer, as for a term since removed."""
        firsts = "SELECT min(rowid), term, sense, name FROM labels WHERE id = ? AND checksum = ?"
        now, others = {(label.id, label.term) for label in labels}, []
        for post in posts:
            found = self._table.execute(f"{firsts} GROUP BY term", (post.id, checksum(post.text)))
            for row, term, sense, name in found.fetchall():
                if (post.id, term) not in now:
                    self._table.execute("DELETE FROM labels WHERE rowid = ?", (row,))
                    status: Literal["labelled", "unsure"] = "labelled" if sense else "unsure"
                    others.append(
                        Label(post.id, term, status, sense, name, 0, [], None, "", time=post.time)
                    )
        return others

    def lacks(self, post: str, term: str, time: int) -> bool:
        """Whether a post that reached Kafka at this time has never had a label for the term."""
        found = self._table.execute("SELECT 1 FROM labels WHERE id = ? AND term = ?", (post, term))
        return not (found.fetchone() or self._may_have_expired(time))

    def close(self) -> None:
        self._chunks.close()
        self._table.close()

    def _may_have_expired(self, time: int) -> bool:
        return time < max(self._oldest.values(), default=0)
