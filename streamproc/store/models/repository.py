"""The terms, models and samples of a live system."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar, Protocol

import msgspec

from streamproc.errors import StreamprocError
from streamproc.posts.record import Post
from streamproc.senses.counts.stream import KeywordCounts
from streamproc.senses.events import Event
from streamproc.senses.model import Model
from streamproc.senses.packing import pack, unpack
from streamproc.senses.repository import MOST_EVENTS, as_known
from streamproc.senses.settings import Settings
from streamproc.senses.versions import versions_to_keep
from streamproc.store.database import Database, as_numbers
from streamproc.store.keys import KeyFamily
from streamproc.store.ledger.keywords import as_weights, read_keyword_counts
from streamproc.store.ledger.names import follow_names
from streamproc.store.models.passed_over import PassedOver
from streamproc.store.models.posts import StoredPosts
from streamproc.store.models.routes import reserved_routes

_DROPPED_WITH_A_TERM: list[KeyFamily] = [
    "sample", "admitted", "arrivals", "weights", "words", "pairs", "phrases", "since",
]  # fmt: skip
_decode_event = msgspec.json.Decoder(Event).decode


class Observer(Protocol):
    """Is told of each change to the terms, models and audits that a repository makes."""

    def before_change(self) -> None:
        """May itself change what is stored, or raise StreamprocError to refuse."""

    def after_change(self) -> None: ...


class RedisRepository(StoredPosts):
    """A `Repository`. Every change raises the revision, which is how workers notice it."""

    is_live: ClassVar[bool] = True

    def __init__(self, database: Database, observer: Observer | None = None) -> None:
        super().__init__(database)
        self._observer = observer

    def before_change(self) -> None:
        if self._observer:
            self._observer.before_change()

    @contextmanager
    def _changing(self) -> Iterator[None]:
        self.before_change()
        yield
        if self._observer:
            self._observer.after_change()

    def settings(self) -> Settings:
        packed = self._redis.get(self._key("settings"))
        return unpack(packed, Settings) if packed else Settings()

    def tracked(self) -> dict[str, int]:
        reads = self._redis.pipeline().smembers(self._key("terms")).hgetall(self._key("versions"))
        terms, found = reads.execute()
        versions = as_numbers(found)
        return {term: versions.get(term, 0) for term in sorted(map(bytes.decode, terms))}

    def is_tracked(self, term: str) -> bool:
        return bool(self._redis.sismember(self._key("terms"), term))

    def track(self, term: str) -> str:
        return self.track_all([term])[0]

    def track_all(self, spellings: Sequence[str]) -> list[str]:
        """`track` for many terms, in one exchange."""

        def attempt(writes: Any) -> list[str]:
            tracked = sorted(map(bytes.decode, self._redis.smembers(self._key("terms"))))
            removed = sorted(map(bytes.decode, self._redis.hkeys(self._key("versions"))))
            terms = as_known(spellings, [*tracked, *removed])
            writes.multi()
            if new := set(terms).difference(tracked):
                writes.sadd(self._key("terms"), *new).incr(self._key("revision"))
            return terms

        with self._changing():
            return list(
                self._redis.transaction(attempt, self._key("terms"), value_from_callable=True)
            )

    def untrack(self, term: str) -> None:
        writes = self._redis.pipeline().srem(self._key("terms"), term).incr(self._key("revision"))
        writes.delete(*(self._key_of(family, term) for family in _DROPPED_WITH_A_TERM))
        for name in ("waiting", "reviewed", "looked", "sample-notes"):
            writes.hdel(self._key(name), term)
        with self._changing():
            writes.execute()
        PassedOver(self.database).forget(term)

    def forget(self, term: str) -> None:
        self.untrack(term)
        writes = self._redis.pipeline().hdel(self._key("versions"), term)
        writes.hdel(self._key("fitted-at"), term).incr(self._key("revision"))
        families: list[KeyFamily] = ["models", "answered", "index", "audits"]
        writes.delete(*(self._key_of(family, term) for family in families)).execute()

    def model(self, term: str, version: int | None = None) -> Model:
        packed = (
            None if version is None else self._redis.hget(self._key_of("models", term), version)
        )
        while packed is None:
            # The version asked for may just have been replaced; the current one stands in.
            current = self._redis.hget(self._key("versions"), term)
            if current is None or int(current) == version:
                # A restored backup may lack a term whose ids have been announced.
                skipped = int(self._redis.get(self._key("skipped-ids")) or 0)
                return Model(term, senses_made=skipped, topics_made=skipped)
            version = int(current)
            packed = self._redis.hget(self._key_of("models", term), version)
        return unpack(packed, Model)

    def versions(self, term: str) -> list[int]:
        return sorted(map(int, self._redis.hkeys(self._key_of("models", term))))

    def publish(
        self,
        model: Model,
        events: Sequence[Event],
        answered: Sequence[Post] = (),
        lease: str | None = None,
    ) -> bool:
        """A learner gives the token of its `lease`, and is refused if that has lapsed."""
        term, lease_key = model.term, self._key_of("lease", model.term)

        def attempt(writes: Any) -> bool:
            versions = self.versions(term)
            lapsed = lease and self._redis.get(lease_key) != lease.encode()
            if lapsed or model.version != max(versions, default=0) + 1:
                return False
            self._put(writes, model, answered)
            kept = versions_to_keep(versions, model)
            for dropped in set(versions).difference(kept):
                writes.hdel(self._key_of("models", term), dropped)
            for event in events:
                writes.rpush(self._key_of("history", term), msgspec.json.encode(event))
                writes.rpush(self._key("outbox"), msgspec.json.encode(event))
            writes.ltrim(self._key_of("history", term), -MOST_EVENTS, -1)
            return True

        watched = (self._key_of("models", term), self._key_of("answered", term), lease_key)
        with self._changing():
            if not lease and any(event.event in ("birth", "split") for event in events):
                self._refuse_unchecked_ids()
            return bool(self._redis.transaction(attempt, *watched, value_from_callable=True))

    def overwrite(
        self, term: str, change: Callable[[Model], Model | None], answered: Sequence[Post] = ()
    ) -> bool:
        """Makes current what `change` makes of the stored model, if anything. For repairs."""

        def attempt(writes: Any) -> bool:
            if model := change(self.model(term)):
                self._put(writes, model, answered)
            return model is not None

        watched = self._key_of("models", term)
        return bool(self._redis.transaction(attempt, watched, value_from_callable=True))

    def _refuse_unchecked_ids(self) -> None:
        # Only workers on Kafka reserve names. A private Redis cannot go back in time by itself.
        if self.reserved_routes() and not self.database.verification():
            raise StreamprocError(
                "Redis has restarted, so a new sense could get an old one's id: "
                "start a worker first."
            )

    def _put(self, writes: Any, model: Model, answered: Sequence[Post]) -> None:
        """Begins a transaction with the writes that make this model current."""
        self._begin_with_posts(writes, model, answered)
        follow_names(writes, self.database, model)
        writes.hset(self._key_of("models", model.term), model.version, pack(model))
        writes.hset(self._key("fitted-at"), model.term, int(model.fitted_at))
        writes.hset(self._key("versions"), model.term, model.version).incr(self._key("revision"))

    def keyword_counts(self, term: str) -> KeywordCounts:
        return read_keyword_counts(self.database, term)

    def weights(self, term: str) -> dict[str, float]:
        return as_weights(self._redis.hgetall(self._key_of("weights", term)))

    def label_counts(self, term: str) -> dict[str, int]:
        return self.database.numbers(self._key_of("senses", term))

    def passed_over(self, term: str) -> dict[str, int]:
        return PassedOver(self.database).counts(term)

    def history(self, term: str) -> list[Event]:
        return list(map(_decode_event, self._redis.lrange(self._key_of("history", term), 0, -1)))

    def audits(self, term: str) -> dict[str, bytes]:
        found = self._redis.hgetall(self._key_of("audits", term))
        return {name.decode(): record for name, record in found.items()}

    def keep_audits(self, term: str, records: Mapping[str, bytes | None]) -> None:
        writes, key = self._redis.pipeline(), self._key_of("audits", term)
        for name, record in records.items():
            if record is None:
                writes.hdel(key, name)
            else:
                writes.hset(key, name, record)
        writes.hincrby(self._key("answered-changes"), term).incr(self._key("revision"))
        with self._changing():
            writes.execute()

    def reserved_routes(self) -> set[str]:
        return reserved_routes(self.database)

    def revision(self) -> int:
        return int(self._redis.get(self._key("revision")) or 0)
