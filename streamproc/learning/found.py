"""Finds a term's senses without what descriptions, pins and answers teach.

These are Erdmann's keywords, graph and CNM, and then the steps from topics to meanings.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from streamproc.learning.clusters import renumbered
from streamproc.learning.continuity.margins import carried_topics, ties_of
from streamproc.learning.continuity.votes import count_votes
from streamproc.learning.corpus import Corpus
from streamproc.learning.topics.closeness import Closeness, closeness_of
from streamproc.learning.topics.communities import find_topics, keyword_graph, with_phrases
from streamproc.learning.topics.grouping import group_topics
from streamproc.learning.topics.keywords import extract_keywords
from streamproc.learning.topics.mixed import mixed_posts
from streamproc.learning.topics.phrases import RecurringPhrases, recurring_phrases
from streamproc.learning.topics.space import Space, place_posts
from streamproc.senses.counts.stream import KeywordCounts
from streamproc.senses.model import Model
from streamproc.senses.settings import Settings
from streamproc.text.arrays import Bools, Floats, Ints

KEYWORDS = 150


@dataclass(frozen=True, slots=True)
class Found:
    """`keywords` are columns of the corpus, and `graph` joins them.

    The arrays from `topic` on have an entry for each post. A `group` of topics is a sense, except
    that the groups marked `is_mixed` are shown as one. `claimed` is the place in `model.senses` of
    the sense that the user has put the post's group in, or -1. `origin` is the place of its topic
    in the last model, or past them all for a new one.
    """

    keywords: Ints
    graph: Floats
    space: Space
    phrases: RecurringPhrases
    closeness: Closeness
    topic: Ints
    group: Ints
    is_mixed: Bools
    claimed: Ints
    origin: Ints


def find_senses(
    model: Model,
    corpus: Corpus,
    settings: Settings,
    counts: KeywordCounts | None = None,
    suggestions: Sequence[str] = (),
) -> Found | None:
    """None if the posts have no keywords."""
    # 1. Find topics, as if nothing had been learnt before.
    keywords = extract_keywords(corpus, settings.keywords or KEYWORDS, settings, suggestions)
    if not len(keywords):
        return None
    space, phrases = place_posts(corpus, settings.seed), recurring_phrases(corpus)
    graph = keyword_graph(corpus, space, keywords, counts)
    found = with_phrases(space, find_topics(corpus, space, keywords, graph), phrases.of_post)
    closeness = closeness_of(corpus, space, phrases, found)

    # 2. Keep the last model's topics, and add the new ones.
    votes = count_votes(model, corpus, space, found)
    origin = carried_topics(model, votes, closeness)
    topic = renumbered(origin)

    # 3. Group the topics into senses.
    ties = ties_of(model, votes, origin, topic)
    group, claimed = (each[topic] for each in group_topics(closeness, topic, ties))
    is_mixed = mixed_posts(space, group, phrases.of_post >= 0) & (claimed < 0)
    return Found(
        keywords, graph, space, phrases, closeness, topic, group, is_mixed, claimed, origin
    )
