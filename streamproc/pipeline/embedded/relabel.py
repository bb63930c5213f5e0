"""Labels an embedded run's past posts again, from its archive, and counts nothing.

Only the process that holds the folder's files may write to them. A live run does the work between
its own batches, so that it never puts old text over an edit. Otherwise the caller does it.
"""

import os
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from pathlib import Path

from streamproc.archive import inbox
from streamproc.archive.archive import Archive
from streamproc.archive.rows import posts_of
from streamproc.archive.search import Query
from streamproc.errors import StreamprocError
from streamproc.pipeline.archiving.present import require_archive
from streamproc.pipeline.embedded.outputs import Outputs, holding_files, last_output
from streamproc.pipeline.transport import Results
from streamproc.pipeline.worker.withdrawals import place_again
from streamproc.posts.record import Post
from streamproc.senses.labelling.label import Label
from streamproc.senses.labelling.labeller import Labeller
from streamproc.senses.labelling.routes import Router
from streamproc.store.database import Database
from streamproc.store.ledger.ledger import EMBEDDED_BATCH, Entry, Ledger
from streamproc.store.ledger.remembered import RememberedPosts
from streamproc.store.models.outbox import announce
from streamproc.store.models.repository import RedisRepository
from streamproc.store.relabelling import Reply, Request, Requests
from streamproc.store.setup import read_setup

# Gives the current labeller and router, once their senses have been announced.
Current = Callable[[], tuple[Labeller, Router]]
_PAGE, _WAIT_SECONDS = 2_000, 0.05


def relabel_embedded(
    state: Path, database: Database, terms: Sequence[str] = (), since: str | None = None
) -> Iterator[int]:
    """Blocks, and yields each batch's label count. `terms` are spelt as tracked; none means all.

    Raises StreamprocError if the run has kept no archive.
    """
    require_archive(state)
    requests = Requests(database)
    requests.send(request := Request([*(terms or RedisRepository(database).tracked())], since))
    with closing(_work(state, database)) as work:
        while True:
            while not (reply := requests.next_reply(request)):
                next(work)
            if reply.error:
                raise StreamprocError(reply.error)
            if reply.done:
                return
            yield reply.labels


def _work(state: Path, database: Database) -> Generator[None]:
    """Waits while another process holds the files, and otherwise does the work itself."""
    while True:
        with holding_files(state, wait=False) as is_held:
            if is_held:
                relabeller = _own_relabeller(state, database)
                while relabeller.step():
                    yield
                yield  # for a last reply from the process before
                raise StreamprocError("The run ended before all was relabelled: do it again.")
        time.sleep(_WAIT_SECONDS)
        yield


class Relabeller:
    def __init__(
        self, outputs: Outputs, ledger: Ledger, remembered: RememberedPosts, current: Current
    ) -> None:
        self._outputs, self._ledger, self._remembered = outputs, ledger, remembered
        self._requests, self._current = Requests(ledger.database), current
        self._job: tuple[Request, Iterator[int]] | None = None

    def step(self) -> bool:
        """Blocks for one page of the request in hand. False if there is no request."""
        if not self._job:
            if not (request := self._requests.take()):
                return False
            self._job = request, self._pages(request)
        request, pages = self._job
        try:
            count = next(pages, None)
            reply = Reply(count or 0, done=count is None)
        except StreamprocError as error:
            reply = Reply(done=True, error=str(error))
        self._job = None if reply.done else self._job
        self._requests.reply(request, reply)
        return True

    def _pages(self, request: Request) -> Iterator[int]:
        with closing(Archive(self._outputs.state)) as archive:
            for term in request.terms:
                for query in _queries(term, request.since):
                    # Each page is read after all that the run has published, edits above all.
                    inbox.take_in(self._outputs.state, archive)
                    for labels in archive.export(query, at_once=_PAGE):
                        yield self._publish(term, posts_of(labels)) if labels else 0
                        inbox.take_in(self._outputs.state, archive)

    def _publish(self, term: str, posts: Sequence[Post]) -> int:
        labeller, router = self._current()
        self._remembered.refresh(placements=True)
        matches = labeller.matcher.match(posts)
        labels = labeller.label_matches(matches).labels
        placed = place_again(self._remembered.placements, matches, labels, router, [term])
        self._ledger.stage(EMBEDDED_BATCH, Entry({}, additions=[placed.addition]))
        self._outputs.publish(Results(placed.labels, routed=placed.routed))
        self._ledger.apply(EMBEDDED_BATCH)
        return sum(isinstance(each, Label) and each.term == term for each in placed.labels)


def _own_relabeller(state: Path, database: Database) -> Relabeller:
    repository, ledger, setup = RedisRepository(database), Ledger(database), read_setup(database)
    output = last_output(state, database)
    outputs = Outputs(state, output or os.devnull, ledger, setup.reading.keep, archive=True)
    outputs.journal.undo()
    models = [repository.model(term) for term in repository.tracked()]
    announce(database, outputs.announce)
    current = Labeller(models, setup.unsure_below), Router.of(models)
    return Relabeller(outputs, ledger, RememberedPosts(database), lambda: current)


def _queries(term: str, since: str | None) -> Iterator[Query]:
    yield Query(term, since=since, order="oldest", with_absent=True)
    if since:
        yield Query(term, only_undated=True, order="oldest", with_absent=True)
