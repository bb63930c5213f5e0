"""Sorts labels into the routes of their senses."""

from collections.abc import Iterable, Sequence

from streamproc.posts.record import Deletion
from streamproc.senses.corrections.record import Route
from streamproc.senses.labelling.label import Label
from streamproc.senses.model import Model


class Withdrawal(Deletion):
    """Takes a post's labels out of one place. Unlike after a deletion, new ones may follow."""

    withdrawn: bool = True


class Router:
    def __init__(self, routes: Iterable[tuple[str, str | None, Route]]) -> None:
        """Each route comes with its term and its sense's id."""
        self._places: dict[tuple[str, str | None], set[str]] = {}
        for term, sense, route in routes:
            for wanted in (sense, None) if route.with_unsure else (sense,):
                self._places.setdefault((term, wanted), set()).add(route.to)
        self._names = set[str]().union(*self._places.values())

    @classmethod
    def of(cls, models: Iterable[Model]) -> "Router":
        return cls(
            (model.term, sense.id, sense.route)
            for model in models
            for sense in model.corrections.senses
            if sense.route
        )

    def rows(self, labels: Sequence[Label]) -> dict[str, list[int]]:
        """For every route, the places in `labels` of those that go to it."""
        rows: dict[str, list[int]] = {name: [] for name in self._names}
        for row, label in enumerate(labels if rows else ()):
            if not label.muted:
                for name in self._places.get((label.term, label.sense), ()):
                    rows[name].append(row)
        return rows

    def route(self, labels: Sequence[Label]) -> dict[str, list[Label]]:
        return {name: [labels[row] for row in rows] for name, rows in self.rows(labels).items()}
