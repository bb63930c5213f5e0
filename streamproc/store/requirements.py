"""What a worker needs of Redis. docs/operations/deployment.md tells its operators."""

import logging
import re
from collections.abc import Iterator

import redis
from redis.exceptions import NoPermissionError

from streamproc.errors import StreamprocError
from streamproc.store.database import NO_CLUSTER, Database

log = logging.getLogger(__name__)

# Every command that workers and learners send, by a number of arguments that it accepts.
_COMMANDS = {
    0: "exec info time unwatch",
    1: "del exists get hgetall hkeys hlen hvals incr llen lpop scard smembers strlen watch zcard "
    "zpopmin",
    2: "append blpop eval evalsha hdel hget hmget incrby lpush pexpire rpush sadd set sismember "
    "srem expire zrem",
    3: "getrange hincrby hset lrange lrem ltrim setrange zadd zincrby zrange zremrangebyrank "
    "zrangebylex zrevrange",
}
COMMANDS = {name: count for count, names in _COMMANDS.items() for name in names.split()}
COMMANDS["script load"] = 1
_REFUSAL = re.compile("NOPERM|unknown command")


def check_redis(database: Database) -> None:
    """Raises StreamprocError, naming the cause, for a Redis on which a worker would go wrong."""
    try:
        if refused := list(_refused_commands(database)):
            raise StreamprocError(
                f"Redis at {database.address()} refuses {', '.join(refused).upper()}. Allow "
                f"{'that command' if len(refused) == 1 else 'those commands'} "
                f"on the keys {database.prefix}:*."
            )
        info = database.redis.info()
    except redis.BusyLoadingError:
        return
    if info.get("cluster_enabled"):
        raise StreamprocError(NO_CLUSTER)
    refuse_eviction(database)
    if not info.get("aof_enabled", 1):
        log.warning("Redis has no append-only file: a restart of it means a recount")


def refuse_eviction(database: Database) -> None:
    """The `volatile` policies evict only keys that expire, which here are locks and notices."""
    policy = str(database.redis.info("memory").get("maxmemory_policy"))
    if policy.startswith("allkeys"):
        raise StreamprocError(
            f"Redis at {database.address()} may evict counts and corrections: "
            f"change its maxmemory-policy from {policy} to noeviction."
        )


def _refused_commands(database: Database) -> Iterator[str]:
    """Redis checks a command when a transaction queues it. This one is never carried out."""
    connection = database.new_connection()

    def is_refused(*command: str) -> bool:
        try:
            connection.send_command(*command)
            connection.read_response()
        except redis.ResponseError as error:
            return isinstance(error, NoPermissionError) or bool(_REFUSAL.search(str(error)))
        return False

    try:
        yield from filter(is_refused, ["exec"])  # while there is nothing to carry out
        if is_refused("multi"):
            yield "multi"
            return
        for name, count in sorted(COMMANDS.items()):
            if name != "exec" and is_refused(*name.split(), *[f"{database.prefix}:"] * count):
                yield name
    finally:
        connection.disconnect()
