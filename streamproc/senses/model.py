"""A term's model: everything needed to label its posts, and to learn its next model."""

from collections.abc import Mapping
from typing import Literal

import numpy as np
from msgspec import Struct, field
from msgspec.structs import replace
from numpy.typing import NDArray

from streamproc.senses.corrections.record import Corrections
from streamproc.text.arrays import Keys

MethodName = Literal["refined", "paper"]

# The labeller sets this much room aside for every term.
MAX_TOPICS = 32
MAX_FEATURES = 16_383
MAX_KEYWORDS = 1_024
MIXED_CONFIDENCE = 0.5


class Topic(Struct, frozen=True):
    """A cluster of posts that the learner found. `examples` are post ids, the best first.

    Where answers, pins or a description gave it its sense, `found` is the sense that it would
    have had without them, or "" for none. `phrases` are those whose posts it has, each as its side
    and word: `left:megan`.
    """

    id: str
    sense: str
    keywords: list[str]
    share: float
    examples: list[str]
    found: str | None = None
    phrases: list[str] = []


class Sense(Struct, frozen=True):
    """One meaning: the topics that point to it. `named` says that a user chose the name.

    `mixed` says that its posts have no meaning in common, as far as the learner can tell. Unless
    it is named, its labels' confidence is scaled by `MIXED_CONFIDENCE`.
    """

    id: str
    name: str
    named: bool = False
    entity: str | None = None
    mixed: bool = False


class Graph(Struct, frozen=True):
    """The keyword graph. Workers count its keywords, which are all features, and their pairs.

    `topics` gives each keyword's place in `Model.topics`, or -1. An edge is two places in
    `keywords` and a weight.
    """

    keywords: list[str] = []
    topics: list[int] = []
    edges: list[tuple[int, int, float]] = []


class Model(Struct, frozen=True, eq=False):
    """Never changed: a refit or a correction makes the next version.

    A term starts with `Model(term)`, which has no topics.

    - `features` are keys, since thousands of strings would be slow to load. `weights` has a row
      for each, and a column for each of `topics`.
    - `senses_made` and `topics_made` only grow, so that no id is used twice.
    - `learnt_from` has two bytes of each sampled post's checksum, by which the next fit tells the
      posts that have come since. `memory` has the direction of each topic's posts, by which it
      knows a topic whose own have left the sample.
    - `suggestions` are the completions that the last fit was given.
    - `related_words` has, for each description that is an entity's title, words that the knowledge
      base has about it.
    - `merged` has the id of each sense that was merged away, with the id that it went into.
    - `corrected_in` is the last version that put earlier labels out of date, as a correction does.
    """

    term: str
    version: int = 0
    method: MethodName = "refined"
    fitted_at: float = 0.0
    sample_size: int = 0
    senses: list[Sense] = []
    topics: list[Topic] = []
    graph: Graph = Graph()
    features: Keys = field(default_factory=lambda: np.zeros(0, np.uint64))
    weights: NDArray[np.float16] = field(default_factory=lambda: np.zeros((0, 0), np.float16))
    bias: list[float] = []
    senses_made: int = 0
    topics_made: int = 0
    corrections: Corrections = Corrections()
    memory: bytes = b""
    suggestions: list[str] = []
    related_words: dict[str, str] = {}
    learnt_from: bytes = b""
    merged: dict[str, str] = {}
    corrected_in: int = 0

    def heir(self, sense: str) -> str:
        """The id that this id's past labels count towards: itself, unless it was merged away."""
        for _ in self.merged:
            if sense not in self.merged:
                break
            sense = self.merged[sense]
        return sense

    def with_merged(self, merges: Mapping[str, str] = {}) -> "Model":
        """Records these merges too, and forgets those of the senses that have come back."""
        merged, current = {**self.merged, **merges}, {sense.id for sense in self.senses}
        return replace(self, merged={was: to for was, to in merged.items() if was not in current})


def sense_id(term: str, number: int) -> str:
    return f"{term}-{number}"


def topic_id(term: str, number: int) -> str:
    return f"{term}-t{number}"
