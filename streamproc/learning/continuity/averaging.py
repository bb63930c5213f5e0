"""Averages a new model's weights with the last one's.

Votes steady the sampled posts. This steadies the others, of which those near the border of two
senses would cross it at every refit.
"""

from dataclasses import replace

import numpy as np

from streamproc.learning.continuity.votes import MATURE_FROM
from streamproc.learning.fit import Fit
from streamproc.senses.model import Model

KEPT = 0.8  # the share of its weights that a topic keeps


def averaged(fit: Fit, model: Model) -> Fit:
    """Each topic is mixed with those that its posts come from."""
    if model.sample_size < MATURE_FROM or not fit.descent.any():
        return fit
    descent = fit.descent + 1e-6
    parents = descent / descent.sum(axis=1, keepdims=True)
    kept = KEPT * fit.descent.sum(axis=1) / fit.membership.sum(axis=0)
    keys = fit.features, model.features
    _, new, old = np.intersect1d(*keys, assume_unique=True, return_indices=True)
    weights = fit.weights.copy()
    weights[new] += kept * (model.weights[old].astype(np.float32) @ parents.T - weights[new])
    # The parts of a divided topic share its likelihood, and merged topics add theirs up.
    parts = descent / descent.sum(axis=0)
    bias = parents @ model.bias + (parents * np.log(parts / parents)).sum(axis=1)
    return replace(fit, weights=weights, bias=fit.bias + kept * (bias - fit.bias))
