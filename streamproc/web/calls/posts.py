"""The calls that find, count, export and label posts."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, Literal

from msgspec import Meta, to_builtins

from streamproc.archive.archive import Archive
from streamproc.archive.rows import posts_of
from streamproc.archive.search import Order, Page, Query
from streamproc.errors import StreamprocError
from streamproc.posts.output import encode_records
from streamproc.senses.counts.periods import Step
from streamproc.senses.labelling.label import LABEL_COLUMNS
from streamproc.senses.labelling.label import Label as PostLabel
from streamproc.senses.model import Model
from streamproc.text.query import Text, leaves, parse
from streamproc.text.searching import Searcher
from streamproc.web.calls.call import Call, PeriodCall, Process
from streamproc.web.calls.replies import Reply
from streamproc.web.counts import RETIRED
from streamproc.web.highlights import as_highlights
from streamproc.web.live import Live
from streamproc.web.views import View, highlighted

MOST_POSTS = 10_000
EXPORTED_AT_ONCE = 5_000
_LATEST_READ, _LATEST_PER_SENSE = 500, 12
_Share = Annotated[float, Meta(ge=0, le=1)]


class Posts(Call):
    """The latest few of each sense, as the current model labels them."""

    term: str

    def answer(self, live: Live) -> object:
        alone, seen, labels = live.alone(self.term), Counter[str | None](), []
        model = alone.model(self.term)
        for label in alone.labeller().label(live.latest(model, _LATEST_READ)):
            seen[label.sense] += 1
            if seen[label.sense] <= _LATEST_PER_SENSE:
                labels.append(label)
        return {"labels": highlighted(labels)}


class Filtered(PeriodCall, kw_only=True):
    term: str
    sense: str | None = None
    search: str = ""
    author: str | None = None
    confidence_from: _Share = 0
    confidence_below: _Share | None = None

    def query(self, live: Live, order: Order = "newest") -> tuple[Archive, Query]:
        model = live.senses.model(self.term)
        query, period = (
            self.of_all_time(live, model, order),
            live.past.settled(model.term, self.period()),
        )
        return live.past.posts(model), query.during(period)

    def of_all_time(self, live: Live, model: Model, order: Order = "newest") -> Query:
        retired = live.past.retired(model) if self.sense == RETIRED else ()
        return Query(
            model.term,
            senses=retired or ((self.sense,) if self.sense else ()),
            search=self.search,
            author=self.author,
            confidence_from=self.confidence_from,
            confidence_below=self.confidence_below,
            order=order,
        )


class Search(Filtered):
    order: Order = "newest"
    after: str | None = None
    limit: Annotated[int, Meta(ge=1, le=1000)] = 50

    def answer(self, live: Live) -> object:
        archive, query = self.query(live, self.order)
        page = archive.posts(query, self.after, self.limit)
        return _shown(live, query.term, page, self.search) | {
            "total": page.total,
            "next": page.next,
        }


class Held(Call):
    """Those of a list's posts that are still there, as they are now."""

    term: str
    ids: Annotated[list[str], Meta(max_length=1000)]
    search: str = ""

    def answer(self, live: Live) -> object:
        model = live.senses.model(self.term)
        page = live.past.posts(model).held(model.term, self.ids)
        return _shown(live, model.term, page, self.search)


class Counts(Filtered):
    by: Step | None = None

    def answer(self, live: Live) -> object:
        if self.by:
            archive, query = self.query(live)
            status = live.past.status(live.senses.model(self.term))
            return {"counts": archive.counts(query, self.by), "archive": status}
        model = live.senses.model(self.term)
        return live.past.figures_for(model, self.of_all_time(live, model), self.period())


class Export(Filtered):
    """One batch of an export. The server asks for each in turn."""

    order: Order = "newest"
    format: Literal["jsonl", "csv", "tsv"] = "jsonl"
    after: str | None = None

    def answer(self, live: Live) -> Reply:
        archive, query = self.query(live, self.order)
        page = archive.posts(query, self.after, EXPORTED_AT_ONCE)
        columns = [*LABEL_COLUMNS, *archive.kept_fields()]
        body = encode_records(f"posts.{self.format}", columns, page.labels, header=not self.after)
        return Reply(200, body, page.next)


class Label(Call):
    process: ClassVar[Process] = "labelling"

    posts: Annotated[list[str | dict[str, Any]], Meta(max_length=MOST_POSTS)]
    term: str | None = None
    marks: bool = False

    def answer(self, live: Live) -> object:
        labeller = (live.senses if self.term is None else live.alone(self.term)).labeller()
        labels = [label for posts in live.read(self.posts) for label in labeller.label(posts)]
        return {"labels": highlighted(labels) if self.marks else labels}


class Explain(Call):
    process: ClassVar[Process] = "labelling"

    term: str
    post: str | dict[str, Any]

    def answer(self, live: Live) -> object:
        posts = next(live.read([self.post]))
        if not posts:
            raise StreamprocError("`post` is not a post.")
        return live.alone(self.term).explain(self.term, posts[0])


def marked(labels: Sequence[PostLabel], search: str) -> list[View]:
    """With `marks` on the words that a search asks for, or else on each label's evidence."""
    query = parse(search)
    if not (query and any(isinstance(each, Text) for each in leaves(query, negated=False))):
        return highlighted(labels)
    texts = [label.whole_text for label in labels]
    marks = map(as_highlights, Searcher(query).marks(texts), texts)
    return [to_builtins(label) | {"marks": own} for label, own in zip(labels, marks, strict=True)]


def _shown(live: Live, term: str, page: Page, search: str) -> View:
    labeller, labels = live.alone(term).labeller(), marked(page.labels, search)
    labelling = labeller.label_matches(labeller.matcher.match(posts_of(page.labels)))
    for label in labels:
        if label["id"] in page.sent:
            label["sent"] = page.sent[label["id"]]
    return {
        "labels": labels,
        "answered": [labelling.labels[at].id for at, x in labelling.rules.items() if x.answered_by],
        "sampled": not live.past.archive,
        "archive": live.past.status(live.senses.model(term)),
    }
