"""The first look at a Redis, which brings an earlier release's state up to today's format."""

import redis

from streamproc.errors import StreamprocError
from streamproc.store.database import FORMAT, NO_CLUSTER, Database


def upgrade(database: Database) -> bool:
    """Whether the prefix holds any state. Upgrades an older format, and refuses a newer."""
    if (found := database.stored_format()) not in (None, str(FORMAT)):
        from streamproc.store.recovery.migration import migrate  # slow to import

        migrate(database)
    return found is not None


def check_state(database: Database) -> bool:
    """`upgrade` for the start of a command, where a Redis that is down is a mistake."""
    try:
        return upgrade(database)
    except redis.BusyLoadingError:
        return True
    except (redis.exceptions.ClusterDownError, redis.exceptions.AskError) as error:
        raise StreamprocError(NO_CLUSTER) from error
    except redis.RedisError as error:
        raise StreamprocError(f"Cannot use Redis at {database.address()}: {error}") from error


def require_state(database: Database) -> Database:
    """For anything but a worker. Refuses a Redis that no worker has used."""
    if not check_state(database):
        raise StreamprocError(
            f"Redis at {database.address()} holds nothing under the prefix {database.prefix!r}."
        )
    return database
