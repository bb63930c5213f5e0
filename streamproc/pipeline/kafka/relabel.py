"""Labels past posts again with today's models, and counts nothing.

Workers go on meanwhile. So that an old text never lands on an edit, a transaction is committed only
if, once Kafka has its labels, the input still has nothing newer on their posts. The labels of any
later edit then lie behind them.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from datetime import datetime

from confluent_kafka import OFFSET_END, Message

from streamproc.errors import StreamprocError
from streamproc.pipeline.kafka.client.cluster import TIMEOUT, Cluster, Topics
from streamproc.pipeline.kafka.client.reading import committed_offsets
from streamproc.pipeline.kafka.client.sender import Headers
from streamproc.pipeline.kafka.client.transactions import Transactions
from streamproc.pipeline.kafka.consuming.publisher import Publisher
from streamproc.pipeline.kafka.decoding.reader import MessageReader
from streamproc.pipeline.kafka.latest import LatestMessages
from streamproc.pipeline.kafka.recovery.published import RELABEL_HEADER
from streamproc.pipeline.transport import Results
from streamproc.pipeline.worker.models import announce
from streamproc.pipeline.worker.screening import screen
from streamproc.pipeline.worker.withdrawals import Placed, place_again
from streamproc.posts.record import Batch, Post
from streamproc.senses.labelling.labeller import Label, Labeller
from streamproc.senses.labelling.routes import Router
from streamproc.store.database import Database
from streamproc.store.ledger.ledger import Ledger
from streamproc.store.ledger.remembered import RememberedPosts
from streamproc.store.models.repository import RedisRepository
from streamproc.store.setup import Setup, read_setup

_NOT_KNOWN = 1  # as a placement, it has the post withdrawn whatever comes next
_MOST_POSTS = 4_000
Sourced = list[tuple[Post, Message]]


class _OvertakenError(Exception):
    pass


def relabel(
    database: Database,
    cluster: Cluster,
    terms: Sequence[str] = (),
    since: str | None = None,
    setup: Setup | None = None,
) -> Iterator[int]:
    """Goes from `since` up to what the workers have committed. Yields each batch's label count.

    `terms` are spelt as tracked, and none means all. The `setup` is the last worker's by default.
    Blocks. Raises KafkaException, or StreamprocError if no message could be read as a post.
    """
    setup = setup or read_setup(database)
    if not setup.kafka:
        raise StreamprocError("No worker on Kafka has used this Redis: start one first.")
    topics, group = Topics(**setup.kafka.topics), setup.kafka.group
    # The address in Redis gets no credentials, since they may be meant for another.
    stored = {"url": setup.kafka.schema_registry} if setup.kafka.schema_registry else {}
    reader = MessageReader(setup.reading, cluster.registry_settings or stored)
    cluster.require(topics.input, "Read")

    # No message is older than its post, so starting by the messages' times misses none.
    start = int(datetime.fromisoformat(since).timestamp() * 1000) if since else 0
    ends = cluster.ends(cluster.describe(topics.input)[1], committed=True)
    starts = cluster.offsets_since(topics.input, start)
    for each in starts:
        each.offset = ends[each.partition] if each.offset == OFFSET_END else each.offset
    with closing(cluster.consumer(group)) as consumer:
        done = committed_offsets(consumer, cluster.describe(topics.input)[1], 3 * TIMEOUT)

    publisher = Publisher(cluster, topics, Transactions(cluster, group), database)
    publisher.prepare()
    reason, has_read = None, False
    with closing(LatestMessages(cluster, group, starts, reader)) as latest:
        relabeller = _Relabeller(database, publisher, latest, terms, setup.unsure_below)
        for messages in cluster.read(starts, group, {x.partition: x.offset for x in done}):
            batch, places, headers = reader.read(messages)
            has_read = has_read or bool(batch.posts)
            reason = reason or next((letter.reason for letter in batch.dead_letters), None)
            posts = [
                (post, messages[at])
                for post, at in zip(batch.posts, places, strict=True)
                if not (since and post.time) or post.time >= since
            ]
            yield relabeller.publish(posts, headers)
    if reason and not has_read:
        raise StreamprocError(f"No message of {topics.input} could be read as a post: {reason}.")


class _Relabeller:
    def __init__(
        self,
        database: Database,
        publisher: Publisher,
        latest: LatestMessages,
        terms: Sequence[str],
        unsure_below: float,
    ) -> None:
        repository = RedisRepository(database)
        self._labeller = Labeller([], unsure_below)
        self._labeller.follow(repository.tracked(), repository.model)
        announce(repository, publisher.announce)  # no worker may be running to do it
        self._router = Router.of(self._labeller.models)
        self._ledger, self._remembered = Ledger(database), RememberedPosts(database)
        self._publisher, self._latest, self._terms = publisher, latest, terms
        self._most = _MOST_POSTS

    def publish(self, posts: Sourced, headers: Mapping[str, Headers]) -> int:
        """Leaves out the posts that have been edited or deleted since. Returns the label count."""
        matches = self._labeller.matcher.match([post for post, _ in posts])
        found = matches.by_term()
        places = {at for term in self._terms or found for at in found.get(term, ())}
        posts = [posts[at] for at in sorted(places)]
        marked = {post.id: [*headers.get(post.id, ()), RELABEL_HEADER] for post, _ in posts}
        self._remembered.refresh(placements=True)
        count = 0
        while posts:
            # An attempt that fails leaves out one more post, and makes the next a smaller target.
            part, posts = self._split(posts[: self._most])[0], posts[self._most :]
            try:
                count += self._attempt(part, marked) if part else 0
                self._most = min(self._most * 3 // 2 + 1, _MOST_POSTS)
            except _OvertakenError:
                posts, self._most = part + posts, max(len(part) // 2, 1)
        return count

    def _attempt(self, posts: Sourced, headers: Mapping[str, Headers]) -> int:
        def check() -> None:
            if self._split(posts)[1]:
                raise _OvertakenError

        placed, placements = self._place(posts), self._remembered.placements
        # A worker that meets an edit cannot tell, for now, in which routes these posts are.
        self._ledger.remember([placements.changes(placed.addition, _NOT_KNOWN)])
        results = Results(labels=placed.labels, routed=placed.routed)
        self._publisher.publish(results, headers, before_commit=check)
        self._ledger.remember([placements.changes(placed.addition)])
        if edited := self._split(posts)[1]:  # that may have overwritten what a worker noted
            self._ledger.remember([placements.changes(self._place(edited).addition, _NOT_KNOWN)])
        return sum(isinstance(each, Label) for each in placed.labels)

    def _place(self, posts: Sourced) -> Placed:
        batch, labeller = Batch([post for post, _ in posts]), self._labeller
        screened = screen(batch, labeller.matcher, self._remembered, every_post=False)
        labels = [label for part in screened.parts for label in labeller.label_matches(part).labels]
        placements = self._remembered.placements
        return place_again(placements, screened.matches, labels, self._router, self._terms)

    def _split(self, posts: Sourced) -> tuple[Sourced, Sourced]:
        """Those that are still the last word, and the others."""
        split: tuple[Sourced, Sourced] = [], []
        if posts:
            self._latest.catch_up()
        for post, message in posts:
            split[not self._latest.is_latest(post, message)].append((post, message))
        return split
