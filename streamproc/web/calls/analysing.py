"""The calls that compare feeds, and that say why one rose."""

from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import asdict

from streamproc.archive.comparing import TableRow, compare, table_rows
from streamproc.archive.search import Query
from streamproc.archive.why import why
from streamproc.errors import StreamprocError
from streamproc.posts.output import encode_records
from streamproc.senses.counts.periods import Step
from streamproc.web.calls.call import PeriodCall
from streamproc.web.calls.posts import Filtered, marked
from streamproc.web.live import Live


class _Feed(Struct, forbid_unknown_fields=True):
    term: str
    sense: str | None = None


class Compare(PeriodCall, kw_only=True):
    feeds: str
    search: str = ""
    by: Step | None = None
    format: Literal["csv"] | None = None

    def answer(self, live: Live) -> object:
        try:
            feeds = msgspec.json.decode(self.feeds, type=list[_Feed])
        except msgspec.MsgspecError as error:
            example = '[{"term": "apple", "sense": "company"}, {"term": "samsung"}]'
            raise StreamprocError(f"`feeds` must be JSON such as {example}.") from error
        if not (archive := live.past.archive):
            raise StreamprocError("Feeds are compared in the archive, and this server has none.")
        queries = []
        for feed in feeds:
            live.past.posts(model := live.senses.model(feed.term))
            queries.append(Query(model.term, (feed.sense,) if feed.sense else (), self.search))
        comparison = compare(archive, queries, self.period(), self.by, live.senses.repository)
        if not self.format:
            return comparison
        rows = list(table_rows(comparison))
        table = encode_records("table.csv", TableRow.__struct_fields__, rows, header=True)
        return asdict(comparison) | {"table": table.decode()}


class Why(Filtered):
    def answer(self, live: Live) -> object:
        model = live.senses.model(self.term)
        query, period = self.of_all_time(live, model), live.past.settled(model.term, self.period())
        found = why(live.past.posts(model), model, query, period)
        search = " OR ".join(phrase.search for phrase in found.words)
        return asdict(found) | {
            "typical": marked(found.typical, search),
            "sampled": not live.past.archive,
            "archive": live.past.status(model),
        }
