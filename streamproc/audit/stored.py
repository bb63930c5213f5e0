"""Keeps each sense's latest audit, the draws that wait for their answers, and a term's watch.

They lie beside the model and not in it, so an audit changes no label and no version. They hold
ids but no text, so a deleted post leaves nothing in them.
"""

import time
from dataclasses import replace
from typing import Generic, TypeVar

import msgspec
from msgspec import Struct
from xxhash import xxh3_64_hexdigest

from streamproc.audit.draw import Draw, audited_sense, corrections_stamp
from streamproc.audit.intervals import Estimate
from streamproc.audit.record import Audit
from streamproc.audit.watch import Watch
from streamproc.errors import StreamprocError
from streamproc.senses.model import Model
from streamproc.senses.repository import Repository
from streamproc.senses.wanted import wanted_sense

FORMAT = 1
MOST_DRAWS = 20  # of a term; the oldest make room
_AUDIT, _DRAW, _WATCH = "audit:", "draw:", "watch"
_MOST_UNAUDITED = 0.1

Content = TypeVar("Content")


class _Header(Struct):
    format: int
    time: float


class _Record(_Header, Generic[Content]):
    content: Content


def _packed(content: object) -> bytes:
    return msgspec.msgpack.encode(_Record(FORMAT, time.time(), content))


def _unpacked(record: bytes, kind: type[Content]) -> Content:
    if _header(record).format > FORMAT:
        raise StreamprocError("An audit was stored by a newer streamproc: upgrade to read it.")
    return msgspec.msgpack.decode(record, type=_Record[kind]).content  # type: ignore[valid-type]


def keep_audit(repository: Repository, audit: Audit, drawn: Draw) -> Audit:
    """Makes it the sense's latest. Returns it, marked if it is outdated already."""
    bare = replace(audit, wrong=[], missed=[], rightly_in=[], rightly_out=[])
    repository.keep_audits(audit.term, {_AUDIT + audit.sense: _packed((drawn.corrections, bare))})
    is_outdated = drawn.corrections != corrections_stamp(repository.model(audit.term))
    return replace(audit, outdated=is_outdated)


def latest_audit(repository: Repository, model: Model, sense: str | None = None) -> Audit | None:
    """Of the sense with this id or name. By default of the described one, or else of any."""
    records = {k: x for k, x in repository.audits(model.term).items() if k.startswith(_AUDIT)}
    names = [_AUDIT + audited_sense(model, sense)] if sense or wanted_sense(model) else records
    found = [records[name] for name in names if name in records]
    if not found:
        return None
    stamp, audit = _unpacked(max(found, key=lambda each: _header(each).time), tuple[int, Audit])
    return replace(audit, outdated=stamp != corrections_stamp(model))


def true_posts(
    audit: Audit | None, since: str | None, until: str | None, posts: int
) -> Estimate | None:
    """The true number of the feed's posts among all `posts` of the term in a period, if the audit
    was of nearly all of those. The others may or may not belong, so they widen the interval."""
    if audit is None or not 0 <= (others := posts - audit.posts) <= _MOST_UNAUDITED * posts:
        return None
    if (since and (audit.since or "") < since) or (until and (audit.until or until) >= until):
        return None
    ends = audit.count.low, audit.count.high + others
    return Estimate(*map(round, (audit.share.value * posts, *ends)))


def keep_draw(repository: Repository, drawn: Draw) -> str:
    """Returns the key that finds it again."""
    key, records = (
        xxh3_64_hexdigest(msgspec.msgpack.encode(drawn))[:8],
        repository.audits(drawn.term),
    )
    others = [name for name in records if name.startswith(_DRAW) and name != _DRAW + key]
    others.sort(key=lambda name: -_header(records[name]).time)
    changes = {**dict.fromkeys(others[MOST_DRAWS - 1 :]), _DRAW + key: _packed(drawn)}
    repository.keep_audits(drawn.term, changes)
    return key


def kept_draw(repository: Repository, term: str, key: str) -> Draw:
    if not (record := repository.audits(term).get(_DRAW + key)):
        raise StreamprocError(
            f"These posts were not drawn for {term!r} here, or {MOST_DRAWS} draws have been made "
            "since. Name the same term, and the same state, Redis or model, as for the draw."
        )
    return _unpacked(record, Draw)


def keep_watch(repository: Repository, term: str, watch: Watch) -> None:
    repository.keep_audits(term, {_WATCH: _packed(watch)})


def kept_watch(repository: Repository, term: str) -> Watch | None:
    record = repository.audits(term).get(_WATCH)
    return _unpacked(record, Watch) if record else None


def _header(record: bytes) -> _Header:
    return msgspec.msgpack.decode(record, type=_Header)
