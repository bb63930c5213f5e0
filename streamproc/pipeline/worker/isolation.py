"""Finds the term or post that makes labelling fail, so that it stops no other.

None is known to. But one that did would be met again at every restart.
"""

import logging
import time
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from confluent_kafka import KafkaException
from redis import RedisError

from streamproc.pipeline.transport import (
    DeadLetterRecord,
    Delivery,
    InterruptionError,
    OutOfStepError,
    UnavailableError,
)
from streamproc.posts.record import DeadLetter, Post
from streamproc.senses.excerpts import excerpts
from streamproc.senses.labelling.counts import BatchCounter
from streamproc.senses.labelling.labeller import Labeller

log = logging.getLogger(__name__)
Item = TypeVar("Item")
# No term or post is to blame for these.
OTHER_FAULTS = (
    RedisError, KafkaException, UnavailableError, OutOfStepError, InterruptionError,
    MemoryError, OSError,
)  # fmt: skip


def failing(
    items: Sequence[Item], attempt: Callable[[Sequence[Item]], object]
) -> dict[Item, Exception]:
    """The items on which `attempt` raises by themselves, found by halving."""
    try:
        attempt(items)
    except OTHER_FAULTS:
        raise
    except Exception as error:
        if len(items) <= 1:
            return dict.fromkeys(items, error)
        half = len(items) // 2
        return failing(items[:half], attempt) | failing(items[half:], attempt)
    return {}


def rehearse(labeller: Labeller, posts: Sequence[Post]) -> None:
    """Does all that a worker does with the text of these posts, and keeps nothing."""
    matches = labeller.matcher.match(posts)
    excerpts(matches, list(range(len(matches))))
    BatchCounter().tally(labeller.label_matches(matches), labeller.models, time.time())


def without_failing_posts(delivery: Delivery, labeller: Labeller) -> Delivery | None:
    """The delivery with those posts as dead letters, or None if there are none."""
    batch, posts = delivery.batch, delivery.batch.posts
    found = failing(
        range(len(posts)), lambda places: rehearse(labeller, [posts[at] for at in places])
    )
    if not found:
        return None
    log.error("%d posts could not be labelled", len(found), exc_info=next(iter(found.values())))
    letters = [
        DeadLetterRecord.of(
            DeadLetter(
                0,
                f"labelling it failed with {type(error).__name__}",
                posts[at].text.encode(errors="replace"),
            ),
            posts[at].id,
        )
        for at, error in found.items()
    ]
    places = sorted(found)
    rest = replace(
        batch,
        posts=[post for at, post in enumerate(posts) if at not in found],
        deleted_at=[at - bisect_left(places, at) for at in batch.deleted_at],
    )
    return replace(delivery, batch=rest, dead_letters=[*delivery.dead_letters, *letters])
