"""Readies Redis for a worker: at its start, and whenever Redis may have lost data."""

import logging
import time
from collections.abc import Callable, Collection, Iterable, Sequence
from uuid import uuid4

from msgspec.structs import replace

from streamproc.senses.events import Event
from streamproc.senses.model import Model
from streamproc.senses.packing import pack
from streamproc.senses.repository import as_known
from streamproc.senses.settings import Settings
from streamproc.store.database import FORMAT, Database
from streamproc.store.models.repository import RedisRepository
from streamproc.store.recovery.opening import upgrade
from streamproc.text.terms import check_terms

log = logging.getLogger(__name__)


def claim(database: Database) -> bool:
    """Whether the prefix held any state. Raises while Redis takes no writes."""
    database.reconnect()
    known = upgrade(database)
    database.redis.set(database.key("format"), FORMAT)
    return known


def disclaim(database: Database) -> None:
    """Takes back the claim of a worker that found the prefix empty and will not start."""
    database.redis.delete(database.key("format"))


def note_loss(database: Database, token: str, revision: int) -> None:
    """For a worker that has seen a later revision than Redis has. All workers check it again."""
    if database.verification() == token:
        database.redis.delete(database.key("verified"))
    database.redis.incrby(database.key("revision"), revision)


def note_restoring(database: Database) -> None:
    """Redis has lost data, so it no longer knows which terms the posts so far were labelled for."""
    database.redis.set(database.key("restored-at"), int(time.time() * 1000))


def restored_at(database: Database) -> int:
    """When that last happened, in Unix milliseconds, or 0."""
    return int(database.redis.get(database.key("restored-at")) or 0)


def configure(
    repository: RedisRepository, terms: Sequence[str], settings: Settings, reserved: Collection[str]
) -> None:
    """Only ever adds terms and reserved names.

    A term that a worker was given before is not added again, so that a restart does not undo
    its removal.
    """
    database = repository.database
    tracked, configured = repository.tracked(), database.members(database.key("configured"))
    removed = sorted({*configured, *database.numbers(database.key("versions"))} - tracked.keys())
    given = list(dict.fromkeys(as_known(terms, [*tracked, *removed])))
    missing = [term for term in given if term not in tracked]
    added = [term for term in missing if term not in configured]
    check_terms([*tracked, *added])
    if removed := [term for term in missing if term in configured]:
        log.warning(
            "Removed earlier, and so not tracked: %s. `streamproc terms --add` brings a term back",
            listed(removed),
        )
    if added and database.redis.exists(database.key("totals")):
        log.info(
            "Only new posts of %s will count. `streamproc terms --add` with --since adds a past",
            listed(added),
        )
    if given and (others := sorted(tracked.keys() - given)):
        log.info("Also tracking, as before: %s", listed(others))

    writes = database.redis.pipeline().set(database.key("settings"), pack(settings))
    for key, members in (
        (database.key("terms"), added),
        (database.key("configured"), given),
        (database.key("reserved"), reserved),
    ):
        if members:
            writes.sadd(key, *members)
    writes.incr(database.key("revision")).execute()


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
        return past_ids(replace(stored, version=version), senses, topics) if behind else None

    if lost := [term for term in highest if repository.overwrite(term, advanced)]:
        log.warning("Redis had lost senses of %s: new ones get new ids", listed(lost))
    # Whoever holds a lock took it before the restart, on what Redis held then.
    leases = [database.key_of("lease", term) for term in repository.tracked()]
    database.redis.delete(database.key("announcing"), *leases)
    token = database.verification() or f"{server} {uuid4().hex}"
    database.redis.set(database.key("verified"), token)
    return token


def past_ids(model: Model, senses: int, topics: int) -> Model:
    """The model, with counters that will not give out these numbers again."""
    senses, topics = max(senses, model.senses_made), max(topics, model.topics_made)
    return replace(model, senses_made=senses, topics_made=topics)


def listed(terms: Sequence[str]) -> str:
    return (
        ", ".join(terms)
        if len(terms) <= 5
        else f"{', '.join(terms[:3])} and {len(terms) - 3:,} more"
    )


def _number(name: str, separator: str) -> int:
    digits = name.rpartition(separator)[2]
    return int(digits) if digits.isdecimal() else 0
