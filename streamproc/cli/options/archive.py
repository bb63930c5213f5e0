"""Where an archive is, and the Redis that has its terms' models."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from streamproc.cli.options import common
from streamproc.cli.printing import note
from streamproc.errors import StreamprocError

if TYPE_CHECKING:
    from streamproc.archive.archive import Archive
    from streamproc.store.database import Database


def archive_options(command: common.Command) -> common.Command:
    return common.stacked(
        command,
        click.option(
            "--state",
            metavar="DIR",
            type=Path,
            default=common.DEFAULT_STATE,
            show_default=True,
            help="The folder of an embedded run, or of `streamproc archive`.",
        ),
        click.option(
            "--redis", metavar="URL", help="On Kafka, the workers' Redis, for corrections."
        ),
        click.option("--prefix", default="streamproc", help="Starts every Redis key."),
    )


@contextmanager
def models_of(
    archive: "Archive", state: Path, redis: str | None, prefix: str
) -> Iterator["Database | None"]:
    """The embedded run's Redis, or else the one given, or else the one that the archive followed.

    If that last one cannot be used, it says so and gives None.
    """
    from streamproc.store.database import Database
    from streamproc.store.private import visit_state
    from streamproc.store.recovery.opening import require_state

    if (state / "redis.url").exists():
        with visit_state(state, prefix) as database:
            yield database
    elif redis:
        yield require_state(Database(redis, prefix))
    elif source := archive.source():
        try:
            if not source["redis"]:
                raise StreamprocError("The archive does not keep Redis's password: give --redis.")
            followed = require_state(Database(source["redis"], source["prefix"]))
        except StreamprocError as error:
            note(f"Corrections made while nothing followed the labels are missing. {error}")
            followed = None
        yield followed
    else:
        yield None
