"""What a worker whose input has ended waits for, before it stops its learner."""

import time
from contextlib import suppress
from threading import Event

from redis import RedisError

from streamproc.pipeline.learner.schedule import is_stale
from streamproc.pipeline.options import WorkerOptions
from streamproc.store.database import Database
from streamproc.store.samples.backlog import read_backlogs
from streamproc.store.samples.waking import wake_learner

_CHECK_SECONDS = 0.05


def finish_learning(database: Database, options: WorkerOptions, interrupted: Event) -> None:
    """Blocks for the refits and the teacher's questions that are due, or until `interrupted`."""
    with suppress(RedisError):  # they are then still due in the next run
        _wait_for_refits(database, options.refit_every, interrupted)
    if options.teacher and not interrupted.is_set():
        from streamproc.pipeline.learner.teacher import finish_teaching  # slow to import

        finish_teaching(database, options.teacher, interrupted)


def _wait_for_refits(database: Database, refit_every: float, interrupted: Event) -> None:
    """Without this, a series of short runs would each end before their learner had begun."""
    ended = int(time.time()) - 1  # rounds note whole seconds, and a later one must end the wait
    # A learner takes no term from a Redis that has restarted.
    while database.verification() and not interrupted.is_set():
        if not any(is_stale(each, ended, refit_every) for each in read_backlogs(database).values()):
            return
        wake_learner(database, is_finishing=True)
        interrupted.wait(_CHECK_SECONDS)
