"""Reads the texts of the index's candidates, to tell which of them a query really finds.

The index knows no order of words, so it cannot decide a phrase or NEAR, and only nearly a prefix.
"""

import sqlite3
from collections.abc import Iterator
from itertools import compress

from streamproc.archive.rows import decode_label, join_matches
from streamproc.archive.word_tokens import TEXTS_AT_ONCE
from streamproc.text.searching import Searcher

_CANDIDATES = "SELECT place, sense, record FROM {} CROSS JOIN labels USING (arrival) ORDER BY 1 "


class Checker:
    """Good for one transaction."""

    def __init__(self, database: sqlite3.Connection, searcher: Searcher) -> None:
        self._database, self._searcher = database, searcher

    def matches(
        self, expression: str, low: int, high: int, direction: str, wanted: int = TEXTS_AT_ONCE
    ) -> Iterator[tuple[int, int]]:
        """The place and the sense's number of each, in the `direction` of places, ASC or DESC.

        It reads as many texts as are `wanted` at first, and more at a time as it goes on.
        """
        found = join_matches(self._database, _CANDIDATES + direction, expression, low, high)
        while some := found.fetchmany(size := min(wanted, TEXTS_AT_ONCE)):
            places, senses, records = zip(*some, strict=True)
            labels = list(map(decode_label, records))
            holds = self._searcher.finds([x.whole_text for x in labels], [x.author for x in labels])
            yield from compress(zip(places, senses, strict=True), holds.tolist())
            wanted = 4 * size
