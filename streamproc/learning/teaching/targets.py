"""Turns what the corrections teach into each post's sense, and into the classifier's targets.

Everything is taught afresh at each fit, on top of the senses that were found without it. So a
description, pin or answer that is removed leaves nothing behind.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from streamproc.learning.classifier import Classifier, fit_classifier
from streamproc.learning.clusters import one_hot
from streamproc.learning.corpus import Corpus
from streamproc.learning.teaching.beliefs import Beliefs, found_senses
from streamproc.learning.teaching.clues import SampleClues, term_columns
from streamproc.learning.topics.space import Space
from streamproc.senses.model import MAX_TOPICS, Model
from streamproc.senses.settings import SMALLEST_TOPIC
from streamproc.text.arrays import Floats, Ints
from streamproc.text.vectors import unit

# Without it, a sense with no description would keep a part of every post, however unlike its own.
SHARPNESS = 2.3
# These make up for the classifier's smoothing, so that a described sense's confidence is calibrated
# where it is the only one, and where there are several.
SHARPNESS_ALONE, SHARPNESS_WITH_RIVALS = 1.2, 1.9
LEANING = 0.1  # log-odds in a described sense's favour: a lost post costs more than a stray one
MOST_TAUGHT = MAX_TOPICS - 2  # classes; smaller ones wait, so that found senses have topics too

# A found topic counts for at least this share, or the model would give a rare one no post at all.
LEAST_SHARE = 1 / 200


@dataclass(frozen=True, slots=True)
class Taught:
    """`owner` and `held` give a place in `model.senses` for each post, or -1: the sense that the
    corrections give it, and the one that it has without what they teach.

    `likelihoods` has a column for each of `senses`, where -1 is the rest. `position` and `group`
    are each post's place in the space and its found sense.
    """

    owner: Ints
    held: Ints
    senses: Ints
    likelihoods: Floats
    position: Floats
    group: Ints
    is_active: bool
    is_described: bool = False

    def targets(self, membership: Floats, owners: Ints) -> tuple[Floats, Floats]:
        """Each post's likelihood of each topic, and its importance. `owners` is by topic.

        A sense's likelihood goes to the post's own topic, or else to that sense's nearest.
        """
        targets, rows = np.zeros_like(membership), np.arange(len(membership))
        nearness = self.position @ unit(membership.T @ self.position).T + 2 * membership
        for sense, likelihoods in zip(self.senses, self.likelihoods.T, strict=True):
            if (owners == sense).any():
                nearest = np.where(owners == sense, nearness, -np.inf).argmax(axis=1)
                targets[rows, nearest] += likelihoods
        targets += membership * (1 - targets.sum(axis=1, keepdims=True))
        boost = (LEAST_SHARE * len(targets) / membership.sum(axis=0).clip(1)).clip(1)
        return targets, np.asarray(membership @ np.where(owners < 0, boost, 1), np.float32)

    def classifier(
        self, corpus: Corpus, space: Space, keywords: Ints, membership: Floats, owners: Ints
    ) -> Classifier:
        """Fits the topics, and then shifts each class's topics together.

        A label goes to the likeliest sense, and the rest is divided among several. Without the
        shift, a described sense would win posts that are more likely not to have it.
        """
        if self.is_described:
            # With the term as a feature, a post of nothing else is labelled, and is not `unsure`.
            keywords = np.union1d(keywords, term_columns(corpus))
        train = partial(fit_classifier, corpus, space, keywords)
        plain = train(*self.targets(membership, owners))
        present, of_topic = np.unique(owners, return_inverse=True)
        if not self.is_active or len(present) < 2:
            return plain
        # The topics of a class are one sense, and those of the rest keep their found senses.
        group = (membership.T @ one_hot(self.group)).argmax(axis=1)
        sense = np.where(owners < 0, group, group.max() + 1 + owners)
        by_sense = (plain.likelihoods @ one_hot(sense))[:, sense]
        best = [by_sense[:, owners == each].max(axis=1) for each in present]
        targets = self.likelihoods @ (self.senses[:, None] == present) + np.float32(1e-9)
        targets /= targets.sum(axis=1, keepdims=True)
        importance = np.ones(len(targets), np.float32)
        shift = train(targets, importance, np.log(np.stack(best, axis=1) + 1e-20))
        return plain._replace(
            weights=plain.weights + shift.weights[:, of_topic],
            bias=plain.bias + shift.bias[of_topic],
        )

    def found(self, membership: Floats) -> Ints:
        """For each topic, the sense that holds most of its posts, or -1."""
        return np.asarray((membership.T @ one_hot(self.held + 1)).argmax(axis=1) - 1)


def teach(
    model: Model, corpus: Corpus, space: Space, topic: Ints, group: Ints, claimed: Ints
) -> Taught:
    """`group` is each post's group of topics, and `claimed` the sense that the user has put that
    group in, or -1."""
    described = {sense.id for sense in model.corrections.senses if sense.description}
    held = _held(model, corpus, group, claimed)
    if not (corpus.rules or described):
        senses, certain = np.unique(claimed, return_inverse=True)
        return Taught(claimed, held, senses, one_hot(certain), space.position, group, False)

    sharpness = SHARPNESS_WITH_RIVALS if len(described) > 1 else SHARPNESS_ALONE
    beliefs = Beliefs(model, SampleClues(corpus, space, group), corpus.rules, held)
    likelihoods = beliefs.likelihoods(SHARPNESS, sharpness, LEANING)
    senses = np.append(beliefs.senses, -1)
    largest = np.argsort(-np.concatenate([likelihoods.sum(axis=0)[:-1], [np.inf]]), kind="stable")
    senses, likelihoods = senses[largest[:MOST_TAUGHT]], likelihoods[:, largest[:MOST_TAUGHT]]
    chosen = _without_scraps(likelihoods.argmax(axis=1), senses, group)
    # A class with no topic could never be predicted, so each described one, and the rest, gets
    # its likeliest post. That post's target stays as it is.
    for at, place in enumerate(senses.tolist()):
        if described and at not in chosen and (place < 0 or model.senses[place].id in described):
            is_spare = np.bincount(chosen)[chosen] > 1
            chosen[(likelihoods[:, at] * is_spare).argmax()] = at
    return Taught(
        senses[chosen], held, senses, likelihoods, space.position, group, True, bool(described)
    )


def _without_scraps(chosen: Ints, senses: Ints, group: Ints) -> Ints:
    """The last few posts of a group go with its others, since they would make no sense alone.

    Their targets stay as they are, so they are still labelled as the rest.
    """
    sizes = one_hot(group).T @ one_hot(chosen, len(senses))
    is_scrap = (senses[chosen] < 0) & (sizes[group, chosen] < SMALLEST_TOPIC)
    return np.where(is_scrap, sizes.argmax(axis=1)[group], chosen)


def _held(model: Model, corpus: Corpus, group: Ints, claimed: Ints) -> Ints:
    """A sense that claims no topics holds the group that has most of its posts."""
    if not model.topics:
        return claimed
    from scipy.optimize import linear_sum_assignment  # slow to import

    is_free = claimed < 0
    shared = one_hot(np.where(is_free, group, -1), group.max() + 1).T @ one_hot(
        found_senses(model, corpus), len(model.senses)
    )
    shared[:, claimed[~is_free]] = 0
    groups, senses = linear_sum_assignment(shared, maximize=True)
    heir = np.full(len(shared), -1)
    is_mostly = shared[groups, senses] > np.bincount(group)[groups] / 2
    heir[groups] = np.where(is_mostly, senses, -1)
    return np.where(is_free, heir[group], claimed)
