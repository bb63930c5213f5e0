"""A live system's repository for commands, the dashboard and Python programs."""

from collections.abc import Callable
from concurrent.futures import Executor
from functools import cached_property
from typing import TYPE_CHECKING

from streamproc.store.database import Database
from streamproc.store.models.repository import RedisRepository
from streamproc.store.monitoring.status import has_worker
from streamproc.store.setup import read_setup

if TYPE_CHECKING:
    from streamproc.pipeline.kafka.client.cluster import Cluster
    from streamproc.pipeline.kafka.recovery.observer import ChangelogObserver


def observed_repository(
    database: Database,
    connect: Callable[[], "Cluster"] | None = None,
    saver: Executor | None = None,
) -> RedisRepository:
    """On Kafka, its changes build on all that the changelog has, and reach it with no worker.

    `connect` leads to Kafka, by default as the workers' address or the environment says. With a
    `saver` of one thread, a change does not wait for its copy.
    """
    return RedisRepository(database, _Observer(database, connect, saver))


class _Observer:
    """Loads Kafka's client only when there is work for it."""

    def __init__(
        self, database: Database, connect: Callable[[], "Cluster"] | None, saver: Executor | None
    ) -> None:
        self._database, self._connect, self._saver = database, connect, saver

    def before_change(self) -> None:
        if (setup := read_setup(self._database).kafka) and not self._database.verification():
            if self._saver:
                self._saver.submit(self._changelog.restore, setup).result()
            else:
                self._changelog.restore(setup)

    def after_change(self) -> None:
        if (setup := read_setup(self._database).kafka) and not has_worker(
            self._database, "running"
        ):
            if self._saver:
                self._saver.submit(self._changelog.save, setup)
            else:
                self._changelog.save(setup)

    @cached_property
    def _changelog(self) -> "ChangelogObserver":
        from streamproc.pipeline.kafka.recovery.observer import ChangelogObserver

        return ChangelogObserver(self._database, self._connect)
