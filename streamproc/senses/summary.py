"""A model as people read it."""

from collections.abc import Mapping
from itertools import zip_longest

from msgspec import Struct
from msgspec.structs import replace

from streamproc.posts.record import Post
from streamproc.senses.corrections.applying import keywords_of
from streamproc.senses.corrections.record import Corrections
from streamproc.senses.model import MethodName, Model, Topic

UNSURE = "unsure"
_KEYWORDS = 15
_EXAMPLES = 3


class TopicSummary(Struct):
    id: str
    share: float
    keywords: list[str]
    examples: list[Post]


class SenseSummary(Struct):
    """`share` is of the posts that the model learnt from. `labels` counts those published."""

    id: str
    name: str
    named: bool
    entity: str | None
    share: float
    labels: int
    keywords: list[str]
    examples: list[Post]
    topics: list[TopicSummary]
    description: str | None = None


class TermSummary(Struct):
    """`model` is None until the term has had enough posts to learn from.

    A live system counts labels as they were published, so its `counts_predate_corrections`.
    `passed_over` has the commonest longer words that hold the term, such as #fordfiesta, each with
    the number of posts that had it and got no label.
    """

    term: str
    model: int | None
    method: MethodName
    fitted_at: float | None
    sample_size: int
    posts: int
    unsure: int
    senses: list[SenseSummary]
    corrections: Corrections
    counts_predate_corrections: bool = False
    passed_over: dict[str, int] = {}


def summarise(
    model: Model,
    posts: Mapping[str, Post],
    labels: Mapping[str, int],
    shares: Mapping[str, float] | None = None,
    is_live: bool = False,
) -> TermSummary:
    """`posts` has the examples that still exist, and `labels` the count for each sense id.

    Without `shares`, a sense's is that of its topics.
    """

    def summary_of(topic: Topic) -> TopicSummary:
        examples = [posts[post] for post in topic.examples if post in posts][:_EXAMPLES]
        return TopicSummary(topic.id, round(topic.share, 3), topic.keywords[:_KEYWORDS], examples)

    senses, descriptions = [], {each.id: each.description for each in model.corrections.senses}
    for sense in model.senses:
        own = sorted((t for t in model.topics if t.sense == sense.id), key=lambda t: -t.share)
        topics = [summary_of(topic) for topic in own]
        examples = [post for row in zip_longest(*(t.examples for t in topics)) for post in row]
        senses.append(
            SenseSummary(
                sense.id,
                sense.name,
                sense.named,
                sense.entity,
                round(sum(t.share for t in own) if shares is None else shares.get(sense.id, 0), 3),
                labels.get(sense.id, 0),
                keywords_of(own)[:_KEYWORDS],
                [post for post in examples if post][:_EXAMPLES],
                topics,
                descriptions.get(sense.id),
            )
        )
    return TermSummary(
        model.term,
        model.version if model.topics else None,
        model.method,
        model.fitted_at or None,
        model.sample_size,
        sum(labels.values()),
        labels.get(UNSURE, 0),
        sorted(senses, key=lambda sense: -sense.share),
        replace(model.corrections, history=[]),
        is_live and bool(model.corrections.senses),
    )
