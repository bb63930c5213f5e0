"""Sets feeds side by side: their posts, their share of voice, and the period before."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec import Struct

from streamproc.archive.archive import Archive
from streamproc.archive.search import Query
from streamproc.archive.terms import ArchiveStatus
from streamproc.audit.stored import latest_audit, true_posts
from streamproc.errors import StreamprocError
from streamproc.senses.counts.periods import Moments, Period, Step, in_steps, iso_time
from streamproc.senses.repository import Repository

MOST_FEEDS = 20
# The share of a period that may precede the first post, which comes after collecting starts.
_MOST_MISSING = 0.1


class TruePosts(Struct):
    """A feed's true number of posts with its 95% interval, and the audit that measured it."""

    value: float
    low: float
    high: float
    judge: str
    since: str | None
    until: str | None


class Feed(Struct):
    """One sense of a term, or all of it. A `share` is of the posts of all the feeds compared.

    `change` is 0.25 for a quarter more posts than `before`. `counts` and `shares` go by step.
    """

    term: str
    sense: str | None
    name: str | None
    posts: int
    share: float | None
    before: int | None
    share_before: float | None
    change: float | None
    counts: list[int]
    shares: list[float | None]
    true_posts: TruePosts | None
    archive: ArchiveStatus


class Comparison(Struct):
    """Its times are Unix times, and its steps those in which any feed has a post.

    `before` is None for a period with no start, and where the archive does not go back so far.
    """

    since: int | None
    until: int | None
    before: tuple[int | None, int | None] | None
    step: int
    starts: list[int]
    ends: list[int]
    feeds: list[Feed]


class TableRow(Struct):
    """A feed's `total` for the period, or one `step` of it. Only a total has the last columns."""

    row: str
    since: str | None
    until: str | None
    term: str
    sense: str | None
    name: str | None
    posts: int
    share: float | None
    posts_before: int | None = None
    share_before: float | None = None
    change: float | None = None
    true_posts: float | None = None
    true_low: float | None = None
    true_high: float | None = None


def compare(
    archive: Archive,
    queries: Sequence[Query],
    period: Period,
    by: Step | None = None,
    audits: Repository | None = None,
) -> Comparison:
    """Each query is a feed, with at most one sense. A period with no end goes to the newest."""
    if not 0 < len(queries) <= MOST_FEEDS:
        raise StreamprocError(f"Choose from 1 to {MOST_FEEDS} feeds to compare.")
    terms = [query.term for query in queries]
    period = archive.settled(period, terms)
    if period.since is not None and period.until is None:
        period = period._replace(until=max(archive.newest(terms), period.since) + 1)

    found = archive.moments([query.during(period) for query in queries], by)
    together: Moments = defaultdict(dict)
    for at, moments in enumerate(found):
        for moment, counts in moments.items():
            together[moment][str(at)] = sum(counts.values())
    timeline = period.clipped(in_steps(together, str, by))
    rows = [timeline.labels.get(str(at), [0] * len(timeline.starts)) for at in range(len(found))]
    heights, posts = list(map(sum, zip(*rows, strict=True))), list(map(_total, found))
    earlier = _held_before(archive, terms, period)
    before = earlier and [
        *map(_total, archive.moments([x.during(earlier) for x in queries], "day"))
    ]

    feeds = []
    for at, query in enumerate(queries):
        sense, name = _sense_of(archive, query)
        was = before[at] if before else None
        feeds.append(
            Feed(
                query.term,
                sense,
                name,
                posts[at],
                _ratio(posts[at], sum(posts)),
                was,
                None if was is None else _ratio(was, sum(before or ())),
                None if was is None else _ratio(posts[at] - was, was),
                rows[at],
                list(map(_ratio, rows[at], heights)),
                _audited(archive, audits, query, sense, period) if audits and sense else None,
                archive.status(query.term),
            )
        )
    ends = earlier and (earlier.since, earlier.until)
    return Comparison(
        period.since, period.until, ends, timeline.step, timeline.starts, timeline.ends, feeds
    )


def table_rows(comparison: Comparison) -> Iterator[TableRow]:
    """The totals first."""
    since, until = (
        None if at is None else iso_time(at) for at in (comparison.since, comparison.until)
    )
    for feed in comparison.feeds:
        own = feed.term, feed.sense, feed.name, feed.posts, feed.share
        row = TableRow("total", since, until, *own, feed.before, feed.share_before, feed.change)
        if true := feed.true_posts:
            row.true_posts, row.true_low, row.true_high = true.value, true.low, true.high
        yield row
    for at, step in enumerate(zip(comparison.starts, comparison.ends, strict=True)):
        since, until = map(iso_time, step)
        for feed in comparison.feeds:
            own = feed.term, feed.sense, feed.name, feed.counts[at], feed.shares[at]
            yield TableRow("step", since, until, *own)


def _held_before(archive: Archive, terms: Sequence[str], period: Period) -> Period | None:
    """The period before, unless the archive starts too late for it: any feed would seem to rise."""
    if period.since is None or period.until is None:
        return None
    length, held = period.until - period.since, period.since - archive.oldest(terms)
    return period.before() if held >= (1 - _MOST_MISSING) * length else None


def _sense_of(archive: Archive, query: Query) -> tuple[str | None, str | None]:
    """Its id and name. A sense that is gone may have had the same name, but has fewer posts."""
    if not query.senses:
        return None, None
    term, totals = archive.term(query.term), archive.totals(query.term)
    sense = max(sorted(term.named(query.senses[0])), key=lambda each: totals.get(each, 0))
    return sense, term.senses[sense].name if sense in term.senses else None


def _audited(
    archive: Archive, audits: Repository, query: Query, sense: str, period: Period
) -> TruePosts | None:
    """An audit is of a whole feed, and says nothing of the part that a search finds."""
    model = audits.model(query.term)
    if query != Query(query.term, query.senses) or all(sense != each.id for each in model.senses):
        return None
    if not (audit := latest_audit(audits, model, sense)):
        return None
    whole = Query(query.term).during(period)
    posts = _total(archive.moments([whole], "day")[0])
    if not (true := true_posts(audit, whole.since, whole.until, posts)):
        return None
    return TruePosts(true.value, true.low, true.high, audit.judge, audit.since, audit.until)


def _total(moments: Moments) -> int:
    return sum(sum(counts.values()) for counts in moments.values())


def _ratio(part: int, whole: int) -> float | None:
    return round(part / whole, 4) if whole else None
