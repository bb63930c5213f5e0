"""The fitted weights of descriptions. `benchmarks/fit_descriptions.py` makes them."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from streamproc.text.arrays import Floats

Clues = dict[str, NDArray[Any]]


class WeightsFile(msgspec.Struct):
    about: str
    steps: dict[str, dict[str, float]]


@cache
def shipped_weights() -> dict[str, dict[str, float]]:
    """For each step, a weight for each of its clues."""
    text = files("streamproc.learning.teaching").joinpath("weights.json").read_bytes()
    return msgspec.json.decode(text, type=WeightsFile).steps


def with_rivals(clues: Mapping[str, Any], descriptions: int) -> Clues:
    """Among several descriptions it matters more which fits best, and less whether any does, so
    each clue has a second weight for that."""
    rivalry = 1 - 1 / descriptions
    return {**clues, **{f"{name}, with rivals": rivalry * clue for name, clue in clues.items()}}


def weigh(step: str, clues: Mapping[str, Any]) -> Floats:
    weights = shipped_weights()[step]
    return np.asarray(sum(weights[name] * clue for name, clue in clues.items()), np.float32)
