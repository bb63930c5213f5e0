"""Labels past posts again with today's models, and counts nothing."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from datetime import datetime

import msgspec
from confluent_kafka import Message

from streamproc.pipeline.kafka.cluster import TIMEOUT, Cluster, Topics, committed_offsets
from streamproc.pipeline.kafka.publisher import Publisher
from streamproc.pipeline.transport import Results
from streamproc.posts.messages import read_messages
from streamproc.posts.record import Deletion, ReadOptions
from streamproc.senses.labelling.labeller import Label, Labeller
from streamproc.senses.labelling.routes import Routed, Router
from streamproc.store.candidates import Candidates
from streamproc.store.repository import RedisRepository


class _Routed(msgspec.Struct):
    id: str
    term: str | None = None


def relabel(
    repository: RedisRepository,
    cluster: Cluster,
    topics: Topics,
    group: str,
    terms: Sequence[str],
    since: str,
    reading: ReadOptions,
    unsure_below: float,
) -> Iterator[int]:
    """Goes from `since` up to what the workers have committed. Yields each batch's label count."""
    models = [repository.model(term) for term in repository.tracked()]
    labeller, router = Labeller(models, unsure_below), Router.of(models)
    publisher, candidates = Publisher(cluster, topics, group), Candidates(repository, 0)
    publisher.reset()
    # No message is older than its post, so starting by the messages' times misses none.
    start = int(datetime.fromisoformat(since).timestamp() * 1000)
    members = {route: _members(cluster, route, group, start) for route in router.route([])}

    starts = cluster.offsets_since(topics.input, start)
    with closing(cluster.consumer(group)) as consumer:
        ends = {
            each.partition: each.offset for each in committed_offsets(consumer, starts, TIMEOUT)
        }
    for messages in cluster.read(starts, group):
        done = [each for each in messages if (each.offset() or 0) < ends[each.partition() or 0]]
        batch = read_messages(list(map(Message.value, done)), reading)
        posts = [post for post in batch.posts if (post.time or since) >= since]
        labels = labeller.label(posts)
        deleted = candidates.deleted([label.id for label in labels])
        labels = [label for label in labels if label.id not in deleted]
        wanted = [label for label in labels if not terms or label.term in terms]
        withdrawn = _withdrawn(wanted, router.route(labels), members)
        routed = router.route(wanted)
        publisher.publish(Results(wanted, batch.deletions, routed, withdrawn=withdrawn))
        yield len(wanted)


def _withdrawn(
    labels: Sequence[Label], routed: Routed, members: dict[str, set[tuple[str, str | None]]]
) -> dict[str, list[Deletion]]:
    """A route's subscribers hear that a post has left it as they hear of a deletion."""
    withdrawn = {}
    for route, before in members.items():
        staying = {label.id for label in routed[route]}
        leaving = {label.id for label in labels if (label.id, label.term) in before} - staying
        withdrawn[route] = [Deletion(post) for post in sorted(leaving)]
    return withdrawn


def _members(cluster: Cluster, route: str, group: str, start: int) -> set[tuple[str, str | None]]:
    cluster.ensure_topic(route)
    return {
        msgspec.structs.astuple(msgspec.json.decode(message.value() or b"", type=_Routed))
        for messages in cluster.read(cluster.offsets_since(route, start), group)
        for message in messages
    }
