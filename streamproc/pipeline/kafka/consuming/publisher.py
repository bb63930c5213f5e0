"""Publishes a batch's results, and its input offsets, in one transaction."""

import logging
import time
from collections.abc import Callable, Iterable, Mapping, Sequence

from confluent_kafka import KafkaException, TopicPartition

from streamproc.errors import StreamprocError
from streamproc.pipeline.kafka.client.cluster import Cluster, Topics
from streamproc.pipeline.kafka.client.errors import is_refusal, reason_of
from streamproc.pipeline.kafka.client.sender import Headers, Record, send
from streamproc.pipeline.kafka.client.transactions import Transactions
from streamproc.pipeline.transport import DeadLetterRecord, Results
from streamproc.senses.events import Event
from streamproc.store.database import Database
from streamproc.store.models.routes import report_route, reserved_routes

log = logging.getLogger(__name__)
_ROUTE_RETRY_SECONDS = 5
# The senses topic is the record of which ids have been used, so it is kept for good.
_SENSES_CONFIG = {"retention_ms": "-1"}


class Publisher:
    """Its methods block and raise as those of `Transactions` do."""

    def __init__(
        self, cluster: Cluster, topics: Topics, transactions: Transactions, database: Database
    ) -> None:
        self._cluster, self._topics = cluster, topics
        self._transactions, self._database = transactions, database
        # Why each route was last refused, if it was, and when to ask about it again.
        self._refusals: dict[str, str | None] = {}
        self._retry_at: dict[str, float] = {}

    def prepare(self, with_entities: bool = False) -> None:
        """Makes sure of the topics that every batch may need, and of the right to write them."""
        output, self._refusals, self._retry_at = self._topics.output, {}, {}
        self.add_senses_topic()
        self._transactions.add_topic(output)
        self._transactions.add_topic(self._topics.dead_letters)
        if with_entities:
            self._transactions.add_topic(self._topics.entities)
        if "compact" in (self._cluster.topic_setting(output, "cleanup.policy") or ""):
            raise StreamprocError(
                f"{output} is compacted, which would keep only one of a post's labels: "
                "set its cleanup.policy to delete."
            )
        self._transactions.producer()

    def add_senses_topic(self) -> int:
        return self._transactions.add_topic(self._topics.senses, 1, **_SENSES_CONFIG)

    def announce(self, events: Sequence[Event]) -> None:
        size = self.add_senses_topic()
        with self._transactions.begin() as producer:
            send(producer, self._topics.senses, events, size, {})

    def publish(
        self,
        results: Results,
        headers: Mapping[str, Headers],
        offsets: Sequence[TopicPartition] = (),
        member: object = None,
        before_commit: Callable[[], None] | None = None,
    ) -> None:
        """`headers` are by post id.

        `before_commit` runs once Kafka has the records, and may raise.
        """
        topics, transactions = self._topics, self._transactions
        parts: list[tuple[str, Sequence[Record]]] = [
            *((route, results.routed[route]) for route in self._open_routes(results.routed)),
            (topics.output, results.labels),
            (topics.entities, results.mentions),
            (topics.dead_letters, results.dead_letters),
        ]
        sized = [(topic, each, transactions.add_topic(topic)) for topic, each in parts if each]
        if not (sized or offsets):
            return
        letter_bytes = transactions.add_topic(topics.dead_letters)
        with transactions.begin(offsets, member) as producer:
            for topic, records, size in sized:
                unsent = send(producer, topic, records, size, headers)
                reason = f"too large for {topic}, even with no text"
                letters = [DeadLetterRecord(name[:50], reason, name, 0) for name in unsent]
                send(producer, topics.dead_letters, letters, letter_bytes, {})
            if before_commit:
                producer.flush()
                before_commit()

    def _open_routes(self, routes: Iterable[str]) -> list[str]:
        """A route that is refused is reported and left out, so that it holds up nothing else."""
        routes, now = list(routes), time.monotonic()
        reserved = reserved_routes(self._database) if routes else set()
        for route in routes:
            if route in reserved:
                self._report(route, "a worker has read this topic, or uses it for its own output")
            elif now >= self._retry_at.get(route, 0):
                try:
                    self._transactions.add_topic(route)
                    self._report(route, None)
                except KafkaException as error:
                    if not is_refusal(error):
                        raise
                    self._retry_at[route] = now + _ROUTE_RETRY_SECONDS
                    self._report(route, f"Kafka refused {reason_of(error)}")
        return [route for route in routes if not self._refusals[route]]

    def _report(self, route: str, refusal: str | None) -> None:
        is_news = self._refusals.get(route, "") != refusal
        if refusal or is_news:
            report_route(self._database, route, refusal)
        if refusal and is_news:
            log.warning("Nothing goes to the route %s: %s", route, refusal)
        elif is_news and self._refusals.get(route):
            log.warning("The route %s works now. `streamproc relabel` sends what it missed", route)
        self._refusals[route] = refusal
