"""What it takes to overrule the votes: closeness must favour a change by a margin.

Margins are in the unit of closeness, which is one standard deviation of its scores.
"""

import numpy as np

from streamproc.learning.clusters import divided, means, one_hot
from streamproc.learning.continuity.votes import Votes, old_senses
from streamproc.learning.topics.closeness import Closeness
from streamproc.learning.topics.grouping import Linkage, Ties
from streamproc.senses.model import Model
from streamproc.senses.settings import SMALLEST_TOPIC
from streamproc.text.arrays import Ints

MARGIN = 1.0


def carried_topics(model: Model, votes: Votes, closeness: Closeness) -> Ints:
    """Each post's topic, numbered as in the last model, with the new ones after those.

    An old topic lies across several clusters. A part of it becomes a new topic if it has gained
    posts and is far from the rest: by half the margin, or all of it if the user placed the topic.
    """
    part = divided(closeness.cluster, votes.old_topic)
    first, sizes = np.unique(part, return_index=True)[1], np.bincount(part)
    old, cluster = votes.old_topic[first], closeness.cluster[first]
    margins = MARGIN * (means(part, votes.firmness) + (old_senses(model, old)[1] >= 0)) / 2
    scores = closeness.pair[np.ix_(cluster, cluster)] + np.minimum.outer(margins, margins)
    has_gained = np.bincount(closeness.cluster, ~votes.is_old)[cluster] > 0
    may_leave, old_posts = has_gained & (sizes >= SMALLEST_TOPIC), np.bincount(part, votes.is_old)

    topic = len(model.topics) + np.arange(len(first))
    for each in np.unique(old[old >= 0]):
        at = np.flatnonzero(old == each)
        linkage = Linkage(scores[np.ix_(at, at)], sizes[at])
        linkage.merge_while_close()
        group = linkage.groups()
        main = np.bincount(group, old_posts[at] + sizes[at] / len(part)).argmax()
        leaves = (np.bincount(group, may_leave[at]) > 0)[group] & (group != main)
        topic[at] = np.where(leaves, topic[at][np.unique(group, return_index=True)[1]][group], each)
    return topic[part]


def ties_of(model: Model, votes: Votes, origin: Ints, topic: Ints) -> Ties:
    """`origin` is from `carried_topics`, and `topic` is the same without gaps in its numbers."""
    senses = np.arange(len(model.senses))
    voted = one_hot(old_senses(model, votes.old_topic)[0], len(senses)) * votes.firmness[:, None]
    shares = means(topic, voted)
    together = shares @ shares.T
    apart = np.outer(shares.sum(axis=1), shares.sum(axis=1)) - together
    # Only new posts are a reason to merge two senses, so the margin rises as they have fewer.
    # Without that, senses would merge beside a burst on another subject, where they look alike.
    newness = 1 - np.bincount(topic, votes.is_old) / (np.bincount(topic) + 1)
    reluctance = (0.2 / np.maximum.outer(newness, newness)).clip(max=3)

    was, placed = old_senses(model, origin[np.unique(topic, return_index=True)[1]])
    # The user has seen the old topics, and has left those of other senses out of a placed one.
    is_open = (placed < 0)[:, None] & ((was < 0)[:, None] | ~np.isin(senses, placed))
    return Ties(
        MARGIN * (together - reluctance * apart), placed, is_open | (was[:, None] == senses)
    )
