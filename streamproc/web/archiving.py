"""What the process beside the dashboard does: it relabels the archive, and on Kafka fills it."""

import logging
import threading
import time
from collections.abc import Callable
from pathlib import Path

from streamproc.archive.inbox import expects_archive
from streamproc.errors import StreamprocError
from streamproc.pipeline.archiving.follower import follow_embedded
from streamproc.pipeline.archiving.topic import follow_topic
from streamproc.pipeline.kafka.client.cluster import Cluster
from streamproc.store.database import Database


def follow_folder(state: Path, database: Database) -> None:
    """With no run alive, nothing else would relabel a large term after a correction."""
    while not expects_archive(state):
        time.sleep(1)
    follow_embedded(state, database)


def follow_kafka(
    state: Path, database: Database, connect: Callable[[], Cluster], topic: str, group: str
) -> None:
    try:
        follow_topic(state, connect(), topic, group, database, threading.Event())
    except StreamprocError as error:
        logging.getLogger("streamproc.archive").error("%s", error)
