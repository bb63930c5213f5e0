"""How the workers were started, for commands that have to read and label posts as they do."""

import time

import msgspec
from msgspec import Struct, field

from streamproc.posts.record import ReadOptions
from streamproc.store.database import Database


class KafkaSetup(Struct, frozen=True):
    """Names and addresses only. Passwords are never stored."""

    servers: str
    group: str
    topics: dict[str, str]
    schema_registry: str | None = None
    is_secured: bool = False


class Setup(Struct, frozen=True):
    reading: ReadOptions = field(default_factory=ReadOptions)
    unsure_below: float = 0.0
    kafka: KafkaSetup | None = None
    started_at: float = field(default_factory=time.time)


def save_setup(database: Database, setup: Setup) -> None:
    """One is kept for each input topic."""
    name = setup.kafka.topics["input"] if setup.kafka else ""
    database.redis.hset(database.key("setups"), name, msgspec.json.encode(setup))


def read_setup(database: Database, input_topic: str | None = None) -> Setup:
    """That of the last worker to start, on this topic if one is given. The defaults if none has."""
    found = [
        msgspec.json.decode(value, type=Setup)
        for name, value in database.redis.hgetall(database.key("setups")).items()
        if input_topic in (None, name.decode())
    ]
    return max(found, key=lambda setup: setup.started_at, default=Setup())
