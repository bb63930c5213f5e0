"""What a changelog keeps of Redis: a snapshot of each term, and one of what belongs to none."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from streamproc.posts.record import Post
from streamproc.senses.model import Model
from streamproc.senses.packing import pack
from streamproc.store.database import as_numbers
from streamproc.store.models.repository import RedisRepository
from streamproc.store.past.requests import Request, Requests
from streamproc.store.recovery.format_2 import with_correction_noted
from streamproc.store.recovery.preparation import past_ids

TOPICS = ""  # names the snapshot of the reserved topics, since no term is empty


class TermSnapshot(Struct, tag="term"):
    """A removed term has one too. `configured` says that a worker was once given the term."""

    tracked: bool
    configured: bool
    model: Model
    answered: list[Post]
    audits: dict[str, bytes] = {}


class TopicsSnapshot(Struct, tag="topics"):
    """`pasts` are the requests for a term's past that have not been met yet."""

    reserved: list[str]
    pasts: list[Request] = []


Snapshot = TermSnapshot | TopicsSnapshot


class Snapshots:
    def __init__(self, repository: RedisRepository) -> None:
        self._repository, self._database = repository, repository.database

    def stamps(self, names: Sequence[str] = ()) -> dict[str, str]:
        """For each snapshot, a short text that changes when it does. `names` may be gone."""
        key, reads = self._database.key, self._database.redis.pipeline()
        reads.smembers(key("terms")).smembers(key("configured")).scard(key("reserved"))
        reads.hgetall(key("versions")).hgetall(key("answered-changes"))
        tracked, configured, reserved, *hashes = reads.execute()
        tracked, configured = set(map(bytes.decode, tracked)), set(map(bytes.decode, configured))
        versions, changes = map(as_numbers, hashes)
        return {
            term: f"{term in tracked:d} {term in configured:d} "
            f"{versions.get(term, 0)} {changes.get(term, 0)}"
            for term in {*tracked, *configured, *versions, *names}
        } | {TOPICS: " ".join([str(reserved), *(each.id for each in self._pasts())])}

    def take(self, name: str) -> Snapshot:
        repository, key = self._repository, self._database.key
        if name == TOPICS:
            return TopicsSnapshot(sorted(repository.reserved_routes()), self._pasts())
        reads = self._database.redis.pipeline().sismember(key("terms"), name)
        tracked, configured = reads.sismember(key("configured"), name).execute()
        kept = repository.model(name), repository.answered(name), repository.audits(name)
        return TermSnapshot(bool(tracked), bool(configured), *kept)

    def put_back(self, snapshot: Snapshot) -> None:
        """For a Redis that has lost this snapshot's changes. A later model there stays."""
        redis, key = self._database.redis, self._database.key
        if isinstance(snapshot, TopicsSnapshot):
            if snapshot.reserved:
                redis.sadd(key("reserved"), *snapshot.reserved)
            for request in snapshot.pasts:
                Requests(self._database).put_back(request)
            return
        saved, term = with_correction_noted(snapshot.model), snapshot.model.term

        def restored(stored: Model) -> Model | None:
            if saved.version < stored.version or pack(saved) == pack(stored):
                return None
            # A correction made since Redis went back may have taken the same number.
            newer = replace(saved, version=max(saved.version, stored.version + 1))
            newer = replace(newer, merged=newer.merged or stored.merged)  # 0.2.0 saved none
            return past_ids(newer.with_merged(), stored.senses_made, stored.topics_made)

        self._repository.overwrite(term, restored, snapshot.answered)
        if snapshot.audits:
            self._repository.keep_audits(term, snapshot.audits)
        if snapshot.configured:
            redis.sadd(key("configured"), term)
        if snapshot.tracked:
            redis.pipeline().sadd(key("terms"), term).incr(key("revision")).execute()
        elif redis.sismember(key("terms"), term):
            self._repository.untrack(term)

    def _pasts(self) -> list[Request]:
        """A relabelling ends with its command, so it is not kept."""
        return [each for each in Requests(self._database).open() if not each.relabels]
