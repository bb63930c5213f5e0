"""What the archive knows of a term: its senses' names and merges, and how far it is relabelled."""

import sqlite3
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from msgspec import Struct

from streamproc.errors import StreamprocError
from streamproc.senses.labelling.label import UNSURE

if TYPE_CHECKING:
    from streamproc.senses.model import Model

# In place of a sense, for a post that had the term only by a spelling that has been removed.
# It is kept out of sight, for an undo and for `relabel` to withdraw.
ABSENT = ""


class ArchiveStatus(Struct):
    """Of a term's `posts`, so many are `waiting` to be relabelled after a correction, and so many
    are `differing` in sense from what subscribers were sent. `revision` rises with any change."""

    posts: int
    waiting: int
    differing: int
    revision: int


class KnownSense(NamedTuple):
    number: int
    name: str | None
    heir: str | None


class Term:
    """Good for one transaction. Its `number` is 0 while the archive does not know it.

    `model` is the version that it has followed. Labels from before `corrected_in` are waiting.
    """

    def __init__(self, database: sqlite3.Connection, term: str) -> None:
        self._database, self.term = database, term
        columns = "number, model, corrected_in, waiting, revision"
        found = database.execute(f"SELECT {columns} FROM terms WHERE term = ?", (term,)).fetchone()
        numbers: Sequence[int] = found or [0] * 5
        self.number, self.model, self.corrected_in, self.waiting, self.revision = numbers
        rows = database.execute("SELECT id, number, name, heir FROM senses WHERE term = ?", (term,))
        self.senses = {sense: KnownSense(*rest) for sense, *rest in rows}

    def register(self) -> None:
        if not self.number:
            added = self._database.execute("INSERT INTO terms (term) VALUES (?)", (self.term,))
            self.number = added.lastrowid or 0

    def sense_number(self, sense: str, name: str | None) -> int:
        """Adds the sense if it is new."""
        if sense not in self.senses:
            self.put_sense(sense, name, None)
        return self.senses[sense].number

    def put_sense(self, sense: str, name: str | None, heir: str | None) -> None:
        self._database.execute(
            "INSERT INTO senses (term, id, name, heir) VALUES (?1, ?2, ?3, ?4)"
            " ON CONFLICT (term, id) DO UPDATE SET name = ?3, heir = ?4",
            (self.term, sense, name, heir),
        )
        query = "SELECT number FROM senses WHERE term = ? AND id = ?"
        (number,) = self._database.execute(query, (self.term, sense)).fetchone()
        self.senses[sense] = KnownSense(number, name, heir)

    def ids(self) -> dict[int, str]:
        return {known.number: sense for sense, known in self.senses.items()}

    def heirs(self) -> dict[int, str]:
        """For each sense's number, the id that its posts count towards."""
        return {known.number: known.heir or sense for sense, known in self.senses.items()}

    def named(self, wanted: str) -> set[str]:
        """The ids that an id, a name or `unsure` stands for. Empty if the term has none such."""
        if wanted in self.senses.keys() - {ABSENT}:
            return {self.senses[wanted].heir or wanted}
        key = wanted.strip().casefold()
        names = {sense: known.name for sense, known in self.senses.items() if not known.heir}
        found = {sense for sense, name in names.items() if name and name.casefold() == key}
        return found or ({UNSURE} if key == UNSURE else set())

    def numbers(self, wanted: Sequence[str]) -> dict[int, str]:
        """The part of `heirs` that is about these senses, or about all if none is given."""
        heirs = {number: heir for number, heir in self.heirs().items() if heir != ABSENT}
        for each in wanted:
            if not self.named(each):
                names = sorted({self.senses[heir].name or heir for heir in heirs.values()})
                listed = ", ".join(names[:20])
                raise StreamprocError(f"{self.term} has no sense {each!r}. It has: {listed}.")
        chosen = set[str]().union(*map(self.named, wanted))
        return {number: heir for number, heir in heirs.items() if heir in chosen or not wanted}

    def totals(self) -> tuple[dict[str, int], int]:
        """Each sense's posts, and how many of all were last sent with another sense."""
        heirs, ids, totals, differing = self.heirs(), self.ids(), dict[str, int](), 0
        own = "SELECT number FROM senses WHERE term = ?"
        rows = self._database.execute(f"SELECT * FROM sent WHERE sense IN ({own})", (self.term,))
        for sense, sent, posts in rows:
            totals[heirs[sense]] = totals.get(heirs[sense], 0) + posts
            differing += posts * (heirs[sense] != ids[sent])
        totals.pop(ABSENT, None)
        return totals, differing

    def status(self) -> ArchiveStatus:
        totals, differing = self.totals()
        return ArchiveStatus(sum(totals.values()), self.waiting, differing, self.revision)

    def note_change(self, more_waiting: int) -> None:
        self._database.execute(
            "UPDATE terms SET waiting = waiting + ?, revision = revision + 1 WHERE number = ?",
            (more_waiting, self.number),
        )

    def has_followed(self, model: "Model") -> bool:
        versions = model.version, model.corrected_in
        return (self.model, self.corrected_in) == versions and not self._news(model)

    def follow(self, model: "Model") -> None:
        """Takes up names and merges at once, and notes which labels are out of date."""
        self.register()
        for sense, (name, heir) in self._news(model).items():
            self.put_sense(sense, name, heir)
        execute = self._database.execute
        if model.version < self.model:  # a backup has been restored, and versions will come again
            later = self.number, model.version
            execute("UPDATE present SET model = 0 WHERE term = ? AND model > ?", later)
        if model.version < self.model or model.corrected_in != self.corrected_in:
            count = "SELECT count(*) FROM present WHERE term = ? AND model < ?"
            (self.waiting,) = execute(count, (self.number, model.corrected_in)).fetchone()
        self.model, self.corrected_in = model.version, model.corrected_in
        execute(
            "UPDATE terms SET model = ?, corrected_in = ?, waiting = ?, revision = revision + 1"
            " WHERE number = ?",
            (self.model, self.corrected_in, self.waiting, self.number),
        )

    def _news(self, model: "Model") -> dict[str, tuple[str | None, str | None]]:
        """The name and heir of each sense for which the model has others."""
        known = {sense: (each.name, each.heir) for sense, each in self.senses.items()}
        wanted: dict[str, tuple[str | None, str | None]] = {}
        for sense in {*known, *model.merged, *model.merged.values()}:
            name, heir = known.get(sense, (None, None))
            heir = model.heir(sense if sense in model.merged else heir or sense)
            wanted[sense] = name, None if heir == sense else heir
        wanted |= {sense.id: (sense.name, None) for sense in model.senses}
        return {sense: state for sense, state in wanted.items() if known.get(sense) != state}
