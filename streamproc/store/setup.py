"""How the workers were started, for commands that have to read and label posts as they do."""

import os
import time
from typing import NamedTuple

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
    """`file` is the path of an embedded run's input, unless that is a pipe or a feed."""

    reading: ReadOptions = field(default_factory=ReadOptions)
    unsure_below: float = 0.0
    kafka: KafkaSetup | None = None
    started_at: float = field(default_factory=time.time)
    file: str | None = None


class NotedOutput(NamedTuple):
    """An embedded run's output file. Release 0.2.0 noted no `state` folder."""

    relative: str
    absolute: str
    state: str = ""


def note_output(database: Database, output: NotedOutput | None) -> None:
    database.redis.set(database.key("output"), b"\0".join(map(os.fsencode, output or ())))


def noted_output(database: Database) -> NotedOutput | None:
    noted = database.redis.get(database.key("output"))
    return NotedOutput(*os.fsdecode(noted).split("\0")) if noted else None


def save_setup(database: Database, setup: Setup) -> None:
    """One is kept for each input topic."""
    name = setup.kafka.topics["input"] if setup.kafka else ""
    database.redis.hset(database.key("setups"), name, msgspec.json.encode(setup))


def read_setups(database: Database) -> dict[str, Setup]:
    """By input topic. An embedded run's has the name ""."""
    found = database.redis.hgetall(database.key("setups"))
    return {name.decode(): msgspec.json.decode(each, type=Setup) for name, each in found.items()}


def read_setup(database: Database, input_topic: str | None = None) -> Setup:
    """That of the last worker to start, on this topic if one is given. The defaults if none has."""
    found = [each for name, each in read_setups(database).items() if input_topic in (None, name)]
    return max(found, key=lambda setup: setup.started_at, default=Setup())
