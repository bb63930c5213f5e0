"""What has been done for each request. It is a checkpoint, so it moves only with the counts."""

import time

import msgspec
from msgspec import Struct, field

from streamproc.store.database import Database
from streamproc.store.ledger.ledger import Ledger
from streamproc.store.past.requests import Request, checkpoint_name

# For each partition or file, a first position and the one after the last.
Spans = dict[str, tuple[int, int]]


class Sweep(Struct, frozen=True):
    """One pass through `spans` with the spellings of one edition.

    The posts before `reached` are done. Of those, `changed` had gained or lost a term. `gap` says
    what `spans` had to leave out.
    """

    edition: int
    spans: Spans
    reached: dict[str, int] = {}
    labels: int = 0
    changed: int = 0
    has_learnt: bool = False
    is_over: bool = False
    gap: str | None = None
    began_at: float = field(default_factory=time.time)


class Work:
    """A request's sweeps. It needs another when its spellings or its file change under one."""

    def __init__(self, ledger: Ledger, request: Request) -> None:
        self._name = checkpoint_name(request)
        self._stored = ledger.checkpoints().get(self._name, "")
        self.sweeps = decode_sweeps(self._stored)

    def move(self, sweep: Sweep) -> dict[str, tuple[str, str]]:
        """The checkpoints of an entry that records this as the latest sweep."""
        earlier = [each for each in self.sweeps if each.began_at != sweep.began_at]
        return {self._name: (self._stored, msgspec.json.encode([*earlier, sweep]).decode())}

    def moved(self, checkpoints: dict[str, tuple[str, str]]) -> None:
        """Once the ledger has applied what `move` gave."""
        self._stored = checkpoints[self._name][1]
        self.sweeps = decode_sweeps(self._stored)


def decode_sweeps(checkpoint: str) -> list[Sweep]:
    return msgspec.json.decode(checkpoint or "[]", type=list[Sweep])


def note_learnt(database: Database, term: str, posts: int) -> None:
    """Tells the learner that a term's sample now stands for so many more posts."""
    writes = database.redis.pipeline().hincrby(database.key("reviewed"), term, posts)
    writes.hset(database.key("reviewed-at"), term, int(time.time())).execute()
