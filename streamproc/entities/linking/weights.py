"""The fitted weights of the default method: for each of its steps, one weight a clue."""

from importlib.resources import files

import msgspec
import numpy as np

from streamproc.entities.linking.clues import Clues
from streamproc.entities.linking.coherence import Reals
from streamproc.entities.linking.lookup import Lookup, Spans
from streamproc.text.arrays import Ints


class WeightsFile(msgspec.Struct):
    about: str
    steps: dict[str, dict[str, float]]


class Weights:
    """Gives log-odds. It is told what the clues are about so that a subclass can fit itself."""

    def __init__(self, steps: dict[str, dict[str, float]]) -> None:
        self.steps = steps

    def weigh(
        self, step: str, clues: Clues, lookup: Lookup, spans: Spans, entities: Ints | None = None
    ) -> Reals:
        """A score for each span or, with `entities`, for each span as that entity."""
        scores = np.zeros(len(spans))
        for name, weight in self.steps[step].items():
            scores += clues[name] * np.float64(weight)
        return scores


def shipped_weights() -> Weights:
    text = files("streamproc.entities.linking").joinpath("weights.json").read_bytes()
    return Weights(msgspec.json.decode(text, type=WeightsFile).steps)
