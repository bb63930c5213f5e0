"""Says what set a period's posts apart from those before it."""

from msgspec import Struct

from streamproc.archive.archive import Archive
from streamproc.archive.rows import posts_of
from streamproc.archive.search import Query
from streamproc.errors import StreamprocError
from streamproc.learning.topics.contrast import Phrase, contrast
from streamproc.senses.counts.periods import Period
from streamproc.senses.labelling.label import Label
from streamproc.senses.model import Model

_MOST_READ, _FEWEST_EARLIER = 2_000, 500


class Why(Struct):
    """`posts` counts the period's, and `before` those of the equally long time before it.

    The shares in `words` are of at most 2,000 posts of each. Where the time before has under 500,
    the last 500 stand in for them.
    """

    since: int
    until: int
    posts: int
    before: int
    words: list[Phrase]
    typical: list[Label]


def why(archive: Archive, model: Model, query: Query, period: Period) -> Why:
    """Of the posts that pass the query's other filters. A period with no end goes to the newest."""
    period = archive.settled(period, [query.term])
    if period.since is None:
        raise StreamprocError("Give the time at which the period starts.")
    until = period.until or max(archive.newest([query.term]), period.since) + 1
    whole = Period(since=period.since, until=until)
    during, before = (
        archive.draw(query.during(each or whole), _MOST_READ, 0) for each in (whole, whole.before())
    )
    earlier = before.labels
    if len(earlier) < _FEWEST_EARLIER:
        earlier = next(archive.export(query.during(Period(until=period.since)), _FEWEST_EARLIER))
    found = contrast(model, posts_of(during.labels), posts_of(earlier))
    labels = {label.id: label for label in during.labels}
    typical = [labels[post] for post in found.typical]
    return Why(period.since, until, during.total, before.total, found.phrases, typical)
