"""Carries the last model's topics over to a new sample, and adds those that are really new."""

from dataclasses import dataclass, replace

import numpy as np

from streamproc.senses.learning.corpus import Corpus
from streamproc.senses.learning.fit import Fit, means, one_hot, topics_by
from streamproc.senses.learning.space import Space
from streamproc.senses.model import Model
from streamproc.text.arrays import Floats, Ints
from streamproc.text.vectors import DIMENSIONS, unit

# How much nearer, by cosine, a new topic must be for a group of posts to leave theirs. A post on
# its own needs twice that.
LOYALTY = 0.2
SAME_FROM = 0.5  # the cosine between a topic's meanings then and now
MATURE_FROM = 170  # what was learnt from fewer posts is given up more readily


@dataclass(frozen=True, slots=True)
class Lineage:
    """Each post's `topic`, and how firmly the last model gives it each of its senses.

    The topics are numbered as in the last model, with the new ones after them.
    """

    topic: Ints
    old_senses: Floats


def remember(space: Space, membership: Floats) -> bytes:
    """For the next fit to know each topic by: a vector of what it is about, as long as its size."""
    sizes = membership.sum(axis=0).clip(max=np.finfo(np.float16).max)
    return bytes((unit(membership.T @ space.meaning) * sizes[:, None]).astype("<f2").tobytes())


def carry_over(model: Model, corpus: Corpus, space: Space, found: Ints) -> Lineage:
    """`found` is each post's topic in a fit that knew nothing of the last model."""
    old, position = len(model.topics), space.position
    afresh = Lineage(old + found, np.zeros((len(found), len(model.senses)), np.float32))
    if not (old and model.memory):
        return afresh
    was = topics_by(model, corpus).argmax(axis=1)
    centres = unit(one_hot(_cores(model, space, was), old).T @ position)
    is_alive = centres.any(axis=1)
    if not is_alive.any():
        return afresh

    maturity = min(1, model.sample_size / MATURE_FROM)
    nearness = np.where(is_alive, position @ centres.T, -np.inf)
    gains = (position * unit(means(found, position))[found]).sum(axis=1) - nearness.max(axis=1)
    is_new = (means(found, gains) > maturity * LOYALTY)[found] & (gains > 0)
    stays = (nearness + 2 * maturity * LOYALTY * one_hot(was, old)).argmax(axis=1)
    senses = one_hot(old_senses(model, was)[0], len(model.senses))
    return Lineage(np.where(is_new, old + found, stays), np.float32(maturity) * senses)


def steadied(fit: Fit, model: Model) -> Fit:
    """Averages each topic's weights with those of the topics that it comes from.

    Otherwise the posts near the border of two senses would cross it on every refit.
    """
    if model.sample_size < MATURE_FROM or not fit.descent.any():
        return fit
    descent = fit.descent + 1e-6
    parents = descent / descent.sum(axis=1, keepdims=True)
    kept = fit.descent.sum(axis=1) / fit.membership.sum(axis=0) / 2
    keys = fit.features, model.features
    _, new, old = np.intersect1d(*keys, assume_unique=True, return_indices=True)
    weights = fit.weights.copy()
    weights[new] += kept * (model.weights[old].astype(np.float32) @ parents.T - weights[new])
    # The parts of a divided topic share its likelihood.
    bias = parents @ model.bias + np.log((parents * descent / descent.sum(axis=0)).sum(axis=1))
    return replace(fit, weights=weights, bias=fit.bias + kept * (bias - fit.bias))


def old_senses(model: Model, topics: Ints) -> tuple[Ints, Ints]:
    """Each topic's place in `model.senses`, or -1 if it is new; and the same for only the topics
    that the user put there.

    A topic that was taught its sense counts for the one that it was found in, so that what a pin
    or an answer taught goes when that does.
    """
    places = {sense.id: at for at, sense in enumerate(model.senses)}
    claims = {claim.id for sense in model.corrections.senses for claim in sense.topics}
    rows = [
        (places.get(old.sense if old.found is None or is_claimed else old.found, -1), is_claimed)
        for old in model.topics
        for is_claimed in [old.id in claims]
    ]
    sense, claimed = np.array([*rows, (-1, False)])[np.minimum(topics, len(rows))].T
    return sense, np.where(claimed, sense, -1)


def _cores(model: Model, space: Space, topic: Ints) -> Ints:
    """For the posts that are most like what their topic was, that topic; -1 for the others.

    A core is no larger than its topic was, or a burst that the model took for that topic would
    carry it off.
    """
    memory = np.frombuffer(model.memory, "<f2").reshape(-1, DIMENSIONS).astype(np.float32)
    meanings, sizes = unit(memory), np.linalg.norm(memory, axis=1).round()
    if sizes.max() <= 1:  # format 1 stored directions alone, and drew its sample evenly
        sizes = np.array([old.share for old in model.topics]) * model.sample_size
    resemblance = unit(space.meaning + space.neighbours @ space.meaning) @ meanings.T
    cores = np.full(len(topic), -1)
    for at, size in enumerate(sizes.tolist()):
        own = np.flatnonzero(topic == at)
        core = own[np.argsort(-resemblance[own, at], kind="stable")[: max(round(size), 1)]]
        if unit(space.meaning[core].sum(axis=0, keepdims=True)) @ meanings[at] >= SAME_FROM:
            cores[core] = at
    return cores
