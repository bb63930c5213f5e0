"""Labels archived posts again after a correction, with the workers' labeller."""

import sqlite3

from streamproc.archive.database import LISTED, as_list, transaction
from streamproc.archive.rows import Row, details_of, posts_of, stored_at
from streamproc.archive.terms import ABSENT, Term
from streamproc.archive.writing import Writer
from streamproc.senses.labelling.labeller import Labeller

POSTS_AT_ONCE = 5_000


def relabel_some(database: sqlite3.Connection, labeller: Labeller) -> bool:
    """Some of the posts that wait for the labeller's one model, the latest to arrive first.

    It labels between two transactions, so that other writers get their turn. False if none waits.
    """
    (model,) = labeller.models
    with transaction(database):
        term = Term(database, model.term)
        waiting = database.execute(
            "SELECT arrival FROM present WHERE term = ? AND model < ?"
            " ORDER BY model DESC, arrival DESC LIMIT ?",
            (term.number, min(term.corrected_in, model.version), POSTS_AT_ONCE),
        )
        stored = stored_at(database, [arrival for (arrival,) in waiting])
    if not stored:
        return False
    labels = {each.id: each for each in labeller.label(posts_of([each.label for each in stored]))}
    with transaction(database, writes=True):
        writer, arrivals = Writer(database), as_list(each.row.arrival for each in stored)
        term = writer.term(model.term)
        unchanged = set(
            database.execute(f"SELECT * FROM present WHERE arrival IN {LISTED}", arrivals)
        )
        old, new = [], []
        now: tuple[int, float, int, bytes | None]
        for row, was in stored:
            if row not in unchanged:
                continue
            if label := labels.get(was.id):
                now = writer.sense_of(label), label.confidence, model.version, details_of(label)
            elif was.truncated:  # the term may stand in the part that was cut off
                now = row.sense, row.confidence, model.version, row.details
            else:
                now = term.sense_number(ABSENT, None), 0.0, model.version, None
            old.append(row)
            new.append(Row(*row[:5], *now))
        writer.change(old, new)
    return True
