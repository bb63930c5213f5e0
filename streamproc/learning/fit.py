"""What either method finds, before it is given ids and names."""

from dataclasses import dataclass

from streamproc.learning.corpus import Corpus
from streamproc.learning.naming.names import Vocabulary
from streamproc.senses.labelling.scoring import topic_likelihoods
from streamproc.senses.model import Model
from streamproc.text.arrays import Bools, Floats, Ints, Keys


@dataclass(frozen=True, slots=True)
class Fit:
    """`membership` has a row for each post, with a 1 for its topic if it has one, and
    `typicality` says how good an example of each topic it is.

    `descent` counts the posts that each topic has from each of the last model's. `groups` says
    which topics belong together, and `owners` which sense the corrections give each, or -1, and
    `found` which they would give it without what they teach. `keywords` are columns of the corpus,
    with their `communities` (topics, or -1) and the `graph` between them. With no
    `topic_keywords`, those are the words that tell each topic's posts apart. `memory` is for
    the model's field of that name.
    """

    vocabulary: Vocabulary
    membership: Floats
    typicality: Floats
    descent: Floats
    groups: Ints
    owners: Ints
    is_mixed: Bools
    topic_phrases: list[list[str]]
    keywords: Ints
    communities: Ints
    graph: Floats
    features: Keys
    weights: Floats
    bias: Floats
    memory: bytes = b""
    found: Ints | None = None
    topic_keywords: list[list[str]] | None = None


def topics_by(model: Model, corpus: Corpus) -> Floats:
    """Each post's likelihood of each of this model's topics. With no known word, all are even."""
    likelihoods = topic_likelihoods(model, corpus.matches)
    if model.method != "paper":
        likelihoods[~likelihoods.any(axis=1)] = 1 / max(len(model.topics), 1)
    return likelihoods
