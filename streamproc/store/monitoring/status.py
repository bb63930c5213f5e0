"""What workers and learners report about themselves, for `status`, metrics and the dashboard."""

import time
from collections.abc import Mapping

import msgspec
from msgspec import Struct

from streamproc.store.database import Database, as_numbers
from streamproc.store.monitoring.dead_letters import commonest_reason

_SILENT_SECONDS, _GONE_SECONDS = 5, 30
_TERMS_NAMED = 3
TOTALS = ("posts", "unmatched", "labels", "deletions", "dead_letters", "suppressed", "lost")


class WorkerReport(Struct):
    """`lag` is in messages, and None where the input cannot tell."""

    id: str
    time: float
    state: str
    posts_per_second: float
    lag: int | None


class TermStatus(Struct):
    """`waiting` counts the posts that have come since the learner last looked.

    A term that is `set_aside` gets no labels, because labelling with its model fails.
    """

    term: str
    posts: int
    waiting: int
    model: int | None
    model_age: float | None
    set_aside: bool = False


class Status(Struct):
    totals: dict[str, int]
    workers: list[WorkerReport]
    terms: list[TermStatus]
    fits: int
    learning_seconds: float
    dead_letter_reason: str | None = None


def report_worker(database: Database, report: WorkerReport) -> None:
    database.redis.hset(database.key("workers"), report.id, msgspec.json.encode(report))


def retire_worker(database: Database, worker: str) -> None:
    database.redis.hdel(database.key("workers"), worker)


def report_set_aside(database: Database, versions: Mapping[str, int]) -> None:
    """Each term has the version of its model that failed. A later version ends the report."""
    for term, version in versions.items():
        database.redis.hset(database.key("set-aside"), term, version)


def forget_set_aside(database: Database) -> None:
    """For a new worker, which may be mended. Those that still fail report again."""
    database.redis.delete(database.key("set-aside"))


def report_fit(database: Database, cpu_seconds: float) -> None:
    writes = database.redis.pipeline().hincrby(database.key("learning"), "fits", 1)
    writes.hincrby(database.key("learning"), "milliseconds", round(cpu_seconds * 1000)).execute()


def read_status(database: Database) -> Status:
    reads = database.redis.pipeline().smembers(database.key("terms"))
    reads.hvals(database.key("workers"))
    for name in ("totals", "posts", "waiting", "versions", "fitted-at", "learning", "set-aside"):
        reads.hgetall(database.key(name))
    terms, reports, *hashes = reads.execute()
    totals, posts, waiting, versions, fitted, learning, failed = map(as_numbers, hashes)
    terms = sorted(map(bytes.decode, terms))
    set_aside = [term for term in terms if failed.get(term) == versions.get(term, 0)]

    now, workers = time.time(), []
    for report in (msgspec.json.decode(each, type=WorkerReport) for each in reports):
        if now - report.time > _SILENT_SECONDS:
            report.state, report.posts_per_second = "silent", 0
        elif set_aside and report.state == "running":
            report.state = f"running without {', '.join(set_aside[:_TERMS_NAMED])}"
        if now - report.time < _GONE_SECONDS:
            workers.append(report)
        else:
            retire_worker(database, report.id)
    return Status(
        dict.fromkeys(TOTALS, 0) | totals,
        sorted(workers, key=lambda report: report.id),
        [
            TermStatus(
                term,
                posts.get(term, 0),
                waiting.get(term, 0),
                versions[term] if fitted.get(term) else None,
                round(now - fitted[term]) if fitted.get(term) else None,
                term in set_aside,
            )
            for term in terms
        ],
        learning.get("fits", 0),
        learning.get("milliseconds", 0) / 1000,
        commonest_reason(database) if totals.get("dead_letters") else None,
    )


def has_worker(database: Database, state: str | None = None) -> bool:
    """Whether one has been heard from just now, in this state if one is given."""
    found = database.redis.hvals(database.key("workers"))
    reports = [msgspec.json.decode(each, type=WorkerReport) for each in found]
    return any(
        time.time() - x.time <= _SILENT_SECONDS and state in (None, x.state) for x in reports
    )
