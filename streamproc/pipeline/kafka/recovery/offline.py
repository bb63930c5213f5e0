"""Goes once its callers use `pipeline.connecting`."""

from streamproc.pipeline.kafka.recovery.observer import ChangelogObserver
from streamproc.store.database import Database


def save_without_worker(database: Database) -> None:
    ChangelogObserver(database).after_change()
