"""Read-only queries that span many terms or profiles, each in one exchange with Redis."""

from collections.abc import Sequence

from streamproc.store.database import Database, as_numbers


def label_counts(database: Database, terms: Sequence[str]) -> dict[str, dict[str, int]]:
    """For each term, its labels by sense id, and `unsure`."""
    reads = database.redis.pipeline(transaction=False)
    for term in terms:
        reads.hgetall(database.key_of("senses", term))
    return dict(zip(terms, map(as_numbers, reads.execute()), strict=True))


def sense_names(database: Database, terms: Sequence[str]) -> dict[str, dict[str, str]]:
    """For each term, today's name of the sense that each id counts towards."""
    reads = database.redis.pipeline(transaction=False)
    for term in terms:
        reads.hgetall(database.key_of("names", term))
    return {
        term: {sense.decode(): name.decode() for sense, name in names.items()}
        for term, names in zip(terms, reads.execute(), strict=True)
    }


def recent_profiles(database: Database, count: int) -> list[str]:
    """The keys of the hashtags and authors whose profiles changed last."""
    found = database.redis.zrevrange(database.key_of("ages", "tags"), 0, count - 1)
    return list(map(bytes.decode, found))


def named_counts(database: Database, terms: Sequence[str]) -> dict[str, dict[str, int]]:
    """For each term, its labels under today's names and merges."""
    reads = database.redis.pipeline(transaction=False)
    for term in terms:
        reads.hgetall(database.key_of("named", term))
    return dict(zip(terms, map(as_numbers, reads.execute()), strict=True))
