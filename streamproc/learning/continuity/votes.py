"""The posts that the last model learnt from vote for their topics, and so keep senses stable.

Every fit clusters its sample afresh. The votes then say which old topic each cluster's posts
belong to, and a cluster with few votes is new. `margins.py` says what it takes to overrule them.
"""

import zlib
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from streamproc.learning.clusters import one_hot
from streamproc.learning.corpus import Corpus
from streamproc.learning.fit import topics_by
from streamproc.learning.topics.space import Space
from streamproc.senses.model import Model
from streamproc.senses.settings import SMALLEST_TOPIC
from streamproc.text.arrays import Bools, Floats, Ints
from streamproc.text.vectors import DIMENSIONS, unit

MATURE_FROM = 120  # a model from fewer posts is given up more readily


@dataclass(frozen=True, slots=True)
class Votes:
    """For each post: its place in the last model's topics or -1, how firmly it has that topic,
    from 0 to 1, and whether the last model learnt from it."""

    old_topic: Ints
    firmness: Floats
    is_old: Bools


def count_votes(model: Model, corpus: Corpus, space: Space, cluster: Ints) -> Votes:
    """`cluster` is each post's in a fit that knew nothing of the last model."""
    if not (model.topics and model.memory):
        return Votes(np.full(len(cluster), -1), np.zeros(len(cluster), np.float32), cluster < 0)
    likelihoods = topics_by(model, corpus)
    given = likelihoods.argmax(axis=1)
    is_old = np.isin(checksums(corpus), np.frombuffer(model.learnt_from, "<u2"))
    is_voter = is_old | _stand_ins(model, space, given, is_old)
    votes = one_hot(cluster).T @ one_hot(np.where(is_voter, given, -1), len(model.topics))

    # A post on a border goes with its cluster, unless the user has put it where it is.
    old_topic = (likelihoods * (votes[cluster] + 0.1)).argmax(axis=1)
    old_topic = np.where(is_old & (old_senses(model, given)[1] >= 0), given, old_topic)

    # The last model never saw the like of a cluster that has under half its share of the voters.
    share = (votes.sum(axis=1) + 1) / (np.bincount(cluster) * is_voter.mean() + 1)
    turnout = (share.clip(max=1) * votes.any(axis=1))[cluster]
    is_new = (turnout < 1 / 2) & ~is_old
    firmness = turnout * ~is_new * min(1, model.sample_size / MATURE_FROM)
    return Votes(np.where(is_new, -1, old_topic), firmness.astype(np.float32), is_old)


def old_senses(model: Model, topics: Ints) -> tuple[Ints, Ints]:
    """Each topic's place in `model.senses`, or -1 if the topic is new; and the same for only the
    topics that the user has placed. Placing one topic in a sense places its others too.

    A topic that a pin, answer or description moved counts for the sense that it was found in, so
    that it goes back when that is removed.
    """
    places = {sense.id: at for at, sense in enumerate(model.senses)}
    claims = {claim.id for sense in model.corrections.senses for claim in sense.topics}
    placed = {old.sense for old in model.topics if old.id in claims}
    rows = [
        (places.get(old.sense, -1), old.sense in placed)
        if old.found is None or old.id in claims
        else (places.get(old.found, -1), False)
        for old in model.topics
    ]
    sense, is_placed = np.array([*rows, (-1, False)])[np.minimum(topics, len(rows))].T
    return sense, np.where(is_placed, sense, -1)


def checksums(corpus: Corpus) -> NDArray[np.uint16]:
    """For `Model.learnt_from`."""
    sums = [zlib.crc32(post.whole_text.encode(errors="replace")) for post in corpus.posts]
    return np.array(sums, np.uint32).astype("<u2")


def topic_directions(space: Space, membership: Floats) -> bytes:
    """For `Model.memory`: the mean of each topic's posts, scaled to length 1."""
    return unit(membership.T @ space.meaning).astype("<f2").tobytes()


def _stand_ins(model: Model, space: Space, given: Ints, is_old: Bools) -> Bools:
    """The posts that vote for a topic whose own have left the sample, as when Redis lost it.

    They are those of the posts that the model gives it which together are most like what it was.
    If even they are unlike it, the topic has no voters, and ends.
    """
    rows = np.frombuffer(model.memory, "<f2").reshape(len(model.topics), -1)
    directions = rows[:, :DIMENSIONS].astype(np.float32)  # format 2 had two more columns
    stands_in = np.zeros(len(given), bool)
    for at in np.unique(given).tolist():
        own = np.flatnonzero(given == at)
        # Short checksums make a few new posts look old.
        if is_old[own].sum() < max(SMALLEST_TOPIC, len(own) * len(model.learnt_from) / 2**16):
            own = own[np.argsort(-space.meaning[own] @ directions[at], kind="stable")]
            likeness = unit(space.meaning[own].cumsum(axis=0)) @ directions[at]
            stands_in[own[: likeness.argmax() + 1]] = likeness.max() >= 1 / 2
    return stands_in
