"""The fitted weights of descriptions and answers. `benchmarks/fit_descriptions.py` makes them."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any

import msgspec
import numpy as np

from streamproc.text.arrays import Floats

Clues = dict[str, Any]  # by name, a number or an array with a number for each post
MOST_DEVIATIONS = 5  # a clue is cut off here, so that an unusual sample gives no wild result


class Network(msgspec.Struct):
    """A neural network with one hidden layer of rectified linear units.

    Each of `clues` has its mean, its standard deviation, and then its weight for each unit.
    """

    clues: dict[str, list[float]]
    hidden_bias: list[float]
    output: list[float]
    bias: float

    def log_odds(self, clues: Clues) -> Floats:
        table = np.array(list(self.clues.values()), np.float32)
        values = np.stack([clues[name] for name in self.clues], axis=1, dtype=np.float32)
        values = ((values - table[:, 0]) / table[:, 1]).clip(-MOST_DEVIATIONS, MOST_DEVIATIONS)
        hidden = (values @ table[:, 2:] + np.array(self.hidden_bias, np.float32)).clip(0)
        return np.asarray(hidden @ self.output + self.bias, np.float32)


class Weights(msgspec.Struct):
    """`alone` and `with_rivals` serve `prior.py`, `first_model` serves `first_model.py`, and
    `variances` serves `beliefs.py`."""

    about: str
    alone: Network
    with_rivals: Network
    first_model: dict[str, float]
    variances: dict[str, float]


@cache
def shipped_weights() -> Weights:
    text = files("streamproc.learning.teaching").joinpath("weights.json").read_bytes()
    return msgspec.json.decode(text, type=Weights)


def weighted_sum(weights: Mapping[str, float], clues: Clues) -> Floats:
    return np.asarray(sum(weights[name] * clue for name, clue in clues.items()), np.float32)
