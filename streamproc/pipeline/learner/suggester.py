"""Autocomplete suggestions for the learner, which never waits long for them."""

import logging
import queue
import threading
from collections.abc import Sequence
from concurrent.futures import Future, wait

from streamproc.pipeline.options import WorkerOptions
from streamproc.store.database import Database
from streamproc.store.models.suggestions import RedisCache

log = logging.getLogger("streamproc.learner")

_SUGGESTION_SECONDS = 3


class Suggester:
    """Asks for suggestions on a thread of its own: a term takes half a minute of paced requests."""

    def __init__(self, database: Database, options: WorkerOptions) -> None:
        self._source, self._cache = options.autocomplete, RedisCache(database)
        self._asked: dict[str, Future[list[str]]] = {}
        self._known: dict[str, list[str]] = {}
        self._queue = queue.SimpleQueue[str]()
        threading.Thread(target=self._fetch, daemon=True).start()

    def suggestions(self, term: str) -> Sequence[str] | None:
        """None until the first have come."""
        if not self._source:
            return ()
        if term not in self._asked:
            idle = all(asked.done() for asked in self._asked.values())
            self._asked[term] = Future()
            self._queue.put(term)
            wait([self._asked[term]], _SUGGESTION_SECONDS if idle else 0)
        if self._asked[term].done():
            self._known[term] = self._asked.pop(term).result()
        return self._known.get(term)

    def _fetch(self) -> None:
        while self._source:
            from streamproc.services.autocomplete import suggestions

            term, found = self._queue.get(), []
            try:
                found = suggestions(term, self._source, self._cache)
            except Exception as error:
                log.warning("%s: learning without autocomplete: %s", term, error)
            self._asked[term].set_result(found)
