"""What `terms` and `relabel` do to bring in the posts that a term has missed."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from streamproc.cli.options import common
from streamproc.cli.options.kafka import naming_refusals
from streamproc.cli.printing import Progress

if TYPE_CHECKING:
    from streamproc.pipeline.kafka.client.cluster import Cluster
    from streamproc.store.database import Database
    from streamproc.store.past.requests import Request


def wait_for_past(
    database: "Database",
    asked: Sequence["Request"],
    place: common.Place,
    connect: Callable[[], "Cluster"] | None,
) -> int:
    """Shows the progress until all is done, and returns the number of labels published."""
    from streamproc.pipeline.catching_up import see_through

    progress, labels = Progress(), {}
    try:
        with naming_refusals():
            for request in see_through(
                database, asked, place.state or common.DEFAULT_STATE, connect
            ):
                now, labels[request.id] = request.progress, request.progress.labels
                progress.show("Taking in the past", f"{now.state}, {now.share:.0%}")
    finally:
        progress.end()
    return sum(labels.values())
