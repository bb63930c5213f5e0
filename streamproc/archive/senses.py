"""What the archive knows of a term's senses: their names, merges and answers.

Rows keep their labels as published. These are laid over them, so a merge or its undoing changes
one row here and none of the posts.
"""

import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from streamproc.errors import StreamprocError
from streamproc.senses.corrections.record import checksum
from streamproc.senses.events import Event
from streamproc.senses.labelling.labeller import Label
from streamproc.senses.model import Model
from streamproc.senses.summary import UNSURE

# For each answered post, its sense and the checksum of the text that was answered.
Answers = dict[str, tuple[str, int | None]]


class KnownSense(NamedTuple):
    number: int
    name: str | None
    heir: str | None


class TermSenses:
    """Good for one transaction."""

    def __init__(self, database: sqlite3.Connection, term: str) -> None:
        self._database, self.term = database, term
        rows = database.execute("SELECT id, number, name, heir FROM senses WHERE term = ?", (term,))
        self.known = {sense: KnownSense(*rest) for sense, *rest in rows}
        rows = database.execute("SELECT post, sense, checksum FROM answers WHERE term = ?", (term,))
        self.answers: Answers = {post: (sense, text) for post, sense, text in rows}

    def answer(self, post: str, text: str) -> str | None:
        sense, answered = self.answers.get(post, (None, None))
        return sense if sense and answered in (None, checksum(text)) else None

    def number(self, sense: str, name: str | None) -> int:
        """Adds the sense if it is new."""
        if sense not in self.known:
            self._put(sense, name, None)
        return self.known[sense].number

    def counted_as(self, sense: str) -> str:
        """The sense that this one has been merged into, or else itself."""
        for _ in self.known:  # bounded, in case two models disagree on which way a merge went
            heir = self.known[sense].heir
            if not heir or heir not in self.known:
                break
            sense = heir
        return sense

    def numbers(self, wanted: Sequence[str]) -> dict[int, str]:
        """The numbers of these senses, given by id or name, with the id that each counts as."""
        heirs = {sense: self.counted_as(sense) for sense in self.known}
        chosen: set[str] = set() if wanted else set(heirs)
        for each in wanted:
            key = each.strip().casefold()
            named = {h for h in heirs.values() if (self.known[h].name or "").casefold() == key}
            if not (each in heirs or named or key == UNSURE):
                listed = ", ".join(sorted({self.known[h].name or h for h in heirs.values()})[:20])
                raise StreamprocError(f"{self.term} has no sense {each!r}. It has: {listed}.")
            chosen |= {heirs[each]} if each in heirs else named
        return {self.known[sense].number: heir for sense, heir in heirs.items() if heir in chosen}

    def differences(
        self, model: Model, history: Sequence[Event]
    ) -> dict[str, tuple[str, str | None]]:
        """The name and heir of each sense for which the model has others."""
        wanted = {event.sense: (event.name, event.into) for event in history}
        wanted |= {sense.id: (sense.name, None) for sense in model.senses}
        known = {sense: (each.name, each.heir) for sense, each in self.known.items()}
        return {sense: state for sense, state in wanted.items() if known.get(sense) != state}

    def follow(self, model: Model, history: Sequence[Event]) -> None:
        for sense, state in self.differences(model, history).items():
            self._put(sense, *state)

    def set_answers(self, answers: Answers) -> None:
        self._database.execute("DELETE FROM answers WHERE term = ?", (self.term,))
        rows = [(self.term, post, *answer) for post, answer in answers.items()]
        self._database.executemany("INSERT INTO answers VALUES (?, ?, ?, ?)", rows)
        self.answers = answers

    def _put(self, sense: str, name: str | None, heir: str | None) -> None:
        (number,) = self._database.execute(
            "INSERT INTO senses (term, id, name, heir) VALUES (?1, ?2, ?3, ?4)"
            " ON CONFLICT (term, id) DO UPDATE SET name = ?3, heir = ?4 RETURNING number",
            (self.term, sense, name, heir),
        ).fetchone()
        self.known[sense] = KnownSense(number, name, heir)


def answers_of(model: Model, senses: TermSenses, labels: Sequence[Label]) -> Answers:
    """`labels` are those of the posts answered `other`, which must leave any named sense."""
    said, named = model.corrections, {sense.id for sense in model.senses if sense.named}
    found = {post: sense.id for sense in said.senses for post in sense.answers if sense.id}
    for label in labels:
        if label.sense and senses.counted_as(label.sense) in named:
            found[label.id] = UNSURE
    return {post: (sense, said.answered_texts.get(post)) for post, sense in found.items()}
