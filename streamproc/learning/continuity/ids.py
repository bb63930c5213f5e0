"""Gives a fit's topics and senses their ids, which last from one model to the next."""

from itertools import count

import numpy as np
from msgspec.structs import replace

from streamproc.learning.clusters import one_hot
from streamproc.learning.continuity.votes import old_senses
from streamproc.learning.fit import Fit
from streamproc.senses.corrections.applying import resembles
from streamproc.senses.corrections.record import Corrections
from streamproc.senses.model import Model, Topic, sense_id, topic_id
from streamproc.text.arrays import Bools, Floats


def sense_ids(model: Model, fit: Fit) -> tuple[list[str], int]:
    """Each topic's sense id, and how many ids have now been made."""
    ids = [sense.id for sense in model.senses]
    was, _ = old_senses(model, np.arange(len(model.topics)))
    shared = one_hot(fit.groups).T @ fit.descent @ one_hot(was, len(ids))
    # If corrections have taken most of a sense's posts, the rest are another meaning: a new id.
    is_taken = shared[fit.groups[fit.owners >= 0]].any(axis=0)
    shared *= ~is_taken | (shared >= shared.sum(axis=0) / 4)
    # A sense that the user has corrected is never the one that is merged away.
    corrected = {sense.id for sense in model.corrections.senses}
    shared *= np.where([each in corrected for each in ids], 2, 1)
    owned = fit.owners >= 0
    shared[fit.groups[owned], fit.owners[owned]] = np.inf
    heirs, numbers = _heirs(shared), count(model.senses_made + 1)
    names = [
        ids[heirs[group]] if group in heirs else sense_id(model.term, next(numbers))
        for group in range(len(shared))
    ]
    return [names[group] for group in fit.groups.tolist()], next(numbers) - 1


def without_overruled_claims(model: Model, fit: Fit, senses: list[str]) -> Model:
    """Lets go of each topic that the user placed, but whose posts answers have put elsewhere."""
    away = _taught_away(model, fit, senses)
    moved = (fit.descent * away).sum(axis=0) > fit.descent.sum(axis=0) / 2
    gone = {topic.id for topic, is_moved in zip(model.topics, moved, strict=True) if is_moved}
    kept = [
        replace(sense, topics=[claim for claim in sense.topics if claim.id not in gone])
        for sense in model.corrections.senses
    ]
    return replace(model, corrections=replace(model.corrections, senses=kept))


def without_misleading_claims(model: Model, topics: list[Topic]) -> Corrections:
    """The claim on a topic that has ended waits for one like it. It is let go if it would take one
    of these `topics` at once, which the user saw beside it and left in another sense."""
    had = {topic.id: topic.sense for topic in model.topics}
    ended, senses = had.keys() - {topic.id for topic in topics}, []
    for sense in model.corrections.senses:
        left_out = [topic for topic in topics if had.get(topic.id, sense.id) != sense.id]
        claims = [
            claim
            for claim in sense.topics
            if claim.id not in ended or not any(resembles(claim, x) for x in left_out)
        ]
        senses.append(replace(sense, topics=claims))
    return replace(model.corrections, senses=senses)


def topic_ids(model: Model, fit: Fit, senses: list[str]) -> tuple[list[str], int]:
    """Each topic's id, and how many ids have now been made."""
    # A user's claim on a topic goes with its id, so posts that answers have moved need a new id.
    _, claimed = old_senses(model, np.arange(len(model.topics)))
    shared = fit.descent * ~(_taught_away(model, fit, senses) & (claimed >= 0))
    # If they were most of the topic, it ends, since what is left may be on another subject.
    shared *= shared.sum(axis=0) >= fit.descent.sum(axis=0) / 2
    heirs, numbers = _heirs(shared), count(model.topics_made + 1)
    ids = [
        model.topics[heirs[at]].id if at in heirs else topic_id(model.term, next(numbers))
        for at in range(len(shared))
    ]
    return ids, next(numbers) - 1


def _taught_away(model: Model, fit: Fit, senses: list[str]) -> Bools:
    """For each new topic and old one, whether corrections give the new one another sense."""
    differs = np.array([[sense != old.sense for old in model.topics] for sense in senses], bool)
    return np.asarray(differs & (fit.owners >= 0)[:, None])


def _heirs(shared: Floats) -> dict[int, int]:
    """Pairs rows with columns, those that share the most first."""
    heirs: dict[int, int] = {}
    for cell in np.argsort(-shared, axis=None, kind="stable")[: np.count_nonzero(shared)].tolist():
        row, column = divmod(cell, shared.shape[1])
        if row not in heirs and column not in heirs.values():
            heirs[row] = column
    return heirs
