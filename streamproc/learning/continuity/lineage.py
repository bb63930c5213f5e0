"""Carries the last model's topics over to a new sample, and adds those that are really new."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from streamproc.learning.corpus import Corpus
from streamproc.learning.fit import Fit, means, one_hot, topics_by
from streamproc.learning.topics.space import Space
from streamproc.senses.model import Model
from streamproc.text.arrays import Floats, Ints
from streamproc.text.vectors import DIMENSIONS, unit

# How much nearer, by cosine, another topic must be for a post to leave its own, and the share of
# its weights that a topic keeps.
LOYALTY = 2 / 3
NEW_FROM = 0.2  # how much nearer its posts must be to a new topic than to any old one
SAME_FROM = 0.5  # the cosine between a topic's meanings then and now
MATURE_FROM = 120  # what was learnt from fewer posts is given up more readily


@dataclass(frozen=True, slots=True)
class Lineage:
    """Each post's `topic`, and how firmly the last model gives it each of its senses.

    The topics are numbered as in the last model, with the new ones after them. `outgrown` says
    how many times its present share the post's sense had before others outgrew it.
    """

    topic: Ints
    old_senses: Floats
    outgrown: Floats


class _Memory(NamedTuple):
    """Each topic's direction and size, and the share that it had before others outgrew it."""

    meanings: Floats
    sizes: Floats
    peaks: Floats

    @classmethod
    def of(cls, model: Model) -> Self:
        rows = _rows(model.memory, len(model.topics))
        if rows.shape[1] == DIMENSIONS:  # format 1, whose samples were even
            shares = np.array([topic.share for topic in model.topics], np.float32)
            return cls(rows, shares * model.sample_size, shares)
        return cls(rows[:, :-2], rows[:, -2], rows[:, -1])

    def packed(self) -> bytes:
        return np.column_stack(self).clip(max=np.finfo(np.float16).max).astype("<f2").tobytes()


def remember(space: Space, membership: Floats, lineage: Lineage) -> bytes:
    """For the next fit to know each topic by."""
    peaks = (lineage.outgrown @ membership / len(membership)).clip(max=1)
    return _Memory(unit(membership.T @ space.meaning), membership.sum(axis=0), peaks).packed()


def carry_over(model: Model, corpus: Corpus, space: Space, found: Ints) -> Lineage:
    """`found` is each post's topic in a fit that knew nothing of the last model."""
    old, position = len(model.topics), space.position
    ones = np.ones(len(found), np.float32)
    afresh = Lineage(old + found, np.zeros((len(found), len(model.senses)), np.float32), ones)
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
    is_new = (means(found, gains) > maturity * NEW_FROM)[found] & (gains > 0)
    stays = (nearness + maturity * LOYALTY * one_hot(was, old)).argmax(axis=1)
    topic = np.where(is_new, old + found, stays)

    # Beside a burst all the old senses look alike, so the more it outgrows them, the more firmly
    # they hold together and apart. The burst's own posts are held to them no more than before.
    senses = one_hot(old_senses(model, np.arange(old))[0], len(model.senses))
    outgrown = _outgrown(_Memory.of(model), senses, topic)[was]
    firmness = maturity * np.where(is_new, outgrown**-0.5, outgrown**0.5)
    return Lineage(topic, firmness[:, None] * senses[was], np.where(is_new, ones, outgrown))


def steadied(fit: Fit, model: Model) -> Fit:
    """Mixes each topic's weights with those of the topics that it comes from.

    Otherwise the posts near the border of two senses would cross it on every refit.
    """
    if model.sample_size < MATURE_FROM or not fit.descent.any():
        return fit
    descent = fit.descent + 1e-6
    parents = descent / descent.sum(axis=1, keepdims=True)
    kept = LOYALTY * fit.descent.sum(axis=1) / fit.membership.sum(axis=0)
    keys = fit.features, model.features
    _, new, old = np.intersect1d(*keys, assume_unique=True, return_indices=True)
    weights = fit.weights.copy()
    weights[new] += kept * (model.weights[old].astype(np.float32) @ parents.T - weights[new])
    # The parts of a divided topic share its likelihood, and merged topics add theirs up.
    parts = descent / descent.sum(axis=0)
    bias = parents @ model.bias + (parents * np.log(parts / parents)).sum(axis=1)
    bias = fit.bias + kept * (bias - fit.bias)
    # A burst says nothing of a corrected sense's own posts, but would win those that have few
    # clues. So that sense keeps the odds that it had, of which the old bias brings the rest.
    *_, sizes, peaks = _rows(fit.memory, len(kept)).T
    outgrown = np.where(fit.owners >= 0, peaks / sizes * sizes.sum(), 1).clip(1)
    bias += (1 - LOYALTY) * np.log(outgrown)
    return replace(fit, weights=weights, bias=bias)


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


def _outgrown(memory: _Memory, senses: Floats, topic: Ints) -> Floats:
    """`Lineage.outgrown` for each old topic, less the growth of its own sense."""
    same = senses @ senses.T
    sizes = (same @ np.bincount(topic, minlength=len(same))[: len(same)]).clip(1)
    growth = (sizes / (same @ memory.sizes).clip(1)).clip(1)
    return np.asarray((same @ memory.peaks / growth / (sizes / len(topic))).clip(1), np.float32)


def _rows(memory: bytes, topics: int) -> Floats:
    return np.frombuffer(memory, "<f2").reshape(topics, -1).astype(np.float32)


def _cores(model: Model, space: Space, topic: Ints) -> Ints:
    """For the posts that together are most like what their topic was, that topic; else -1.

    The others may be a burst that the model took for the topic, and must not carry it off.
    """
    meanings = _Memory.of(model).meanings
    resemblance = unit(space.meaning + space.neighbours @ space.meaning) @ meanings.T
    cores = np.full(len(topic), -1)
    for at in np.unique(topic).tolist():
        own = np.flatnonzero(topic == at)
        own = own[np.argsort(-resemblance[own, at], kind="stable")]
        likeness = unit(space.meaning[own].cumsum(axis=0)) @ meanings[at]
        if likeness.max() >= SAME_FROM:
            cores[own[: likeness.argmax() + 1]] = at
    return cores
