"""Readies Redis for a worker: at its start, and whenever Redis may have lost data."""

import logging
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from uuid import uuid4

from msgspec.structs import replace
from redis import ResponseError

from streamproc.senses.events import Event
from streamproc.senses.model import Model
from streamproc.senses.packing import pack
from streamproc.senses.settings import Settings
from streamproc.store.database import FORMAT, Database
from streamproc.store.repository import RedisRepository

log = logging.getLogger(__name__)


def claim(database: Database) -> bool:
    """Whether the prefix held any state. Raises while Redis takes no writes."""
    database.reconnect()
    known = database.has_state()
    database.redis.set(database.key("format"), FORMAT)
    return known


def configure(
    repository: RedisRepository, terms: Sequence[str], settings: Settings, reserved: Collection[str]
) -> None:
    """Applies only the difference from the last start's terms, so that live changes outlast it."""
    redis, key = repository.database.redis, repository.database.key
    before = set(map(bytes.decode, redis.smembers(key("configured"))))
    writes = redis.pipeline().set(key("settings"), pack(settings))
    if reserved:
        writes.delete(key("reserved")).sadd(key("reserved"), *reserved)
    if terms:
        for term in before.difference(terms):
            log.info("No longer tracking %s, which is not among the terms given", term)
            repository.untrack(term)
        if added := set(terms) - before:
            writes.sadd(key("terms"), *added).incr(key("revision"))
        writes.delete(key("configured")).sadd(key("configured"), *terms)
    writes.execute()


def restore_terms(repository: RedisRepository, terms: Collection[str], revision: int) -> None:
    """For a Redis that has gone back to before `revision`, when these terms were tracked."""
    for term in repository.tracked().keys() ^ set(terms):
        (repository.track if term in terms else repository.untrack)(term)
    repository.database.redis.incrby(repository.database.key("revision"), revision)


def restore_models(repository: RedisRepository, held: Mapping[str, Model]) -> None:
    """Puts back those of a worker's models that Redis has lost, corrections and all."""

    def restored(stored: Model) -> Model | None:
        own = held[stored.term]
        if own.version < stored.version or pack(own) == pack(stored):
            return None
        # Another worker may hold a different model under the stored number.
        newer = replace(own, version=max(own.version, stored.version + 1))
        return _beyond(newer, stored.senses_made, stored.topics_made)

    if lost := [term for term in held if repository.overwrite(term, restored)]:
        log.warning("Redis had lost the models of %s: they are back", _some(lost))


def verify(repository: RedisRepository, announced: Callable[[], Iterable[Event]]) -> str:
    """Sees to it that no announced id is used again. Returns the database's `verification`."""
    database, server = repository.database, repository.database.server_id()
    if token := database.verification():
        return token

    highest: dict[str, tuple[int, int, int]] = {}
    for event in announced():
        version, senses, topics = highest.get(event.term, (0, 0, 0))
        highest[event.term] = (
            max(version, event.model),
            max(senses, _number(event.sense, "-")),
            max([topics, *(_number(topic, "-t") for topic in event.topics)]),
        )

    def advanced(stored: Model) -> Model | None:
        version, senses, topics = highest[stored.term]
        behind = stored.version < version
        return _beyond(replace(stored, version=version), senses, topics) if behind else None

    if lost := [term for term in highest if repository.overwrite(term, advanced)]:
        log.warning("Redis had lost senses of %s: new ones get new ids", _some(lost))
    # Whoever holds a lock took it before the restart, on what Redis held then.
    leases = [database.key_of("lease", term) for term in repository.tracked()]
    database.redis.delete(database.key("announcing"), *leases)
    token = database.verification() or f"{server} {uuid4().hex}"
    database.redis.set(database.key("verified"), token)
    return token


def warn_if_forgetful(database: Database) -> None:
    with suppress(ResponseError):
        info = database.redis.info()
        if not info.get("aof_enabled", 1):
            log.warning("Redis has no append-only file: a restart of it means a recount")
        if info.get("maxmemory") and info.get("maxmemory_policy") != "noeviction":
            log.warning("Redis may evict counters: set maxmemory-policy to noeviction")


def _beyond(model: Model, senses: int, topics: int) -> Model:
    senses, topics = max(senses, model.senses_made), max(topics, model.topics_made)
    return replace(model, senses_made=senses, topics_made=topics)


def _number(name: str, separator: str) -> int:
    digits = name.rpartition(separator)[2]
    return int(digits) if digits.isdecimal() else 0


def _some(terms: Sequence[str]) -> str:
    return ", ".join(terms) if len(terms) <= 5 else f"{len(terms)} terms"
