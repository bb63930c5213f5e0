"""A described term's model while it has too few posts to learn from: word vectors alone."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from streamproc.learning.classifier import FEATURES, unseen_words
from streamproc.learning.corpus import Corpus, read_corpus
from streamproc.learning.fit import topics_by
from streamproc.learning.teaching.clues import term_columns, word_clues
from streamproc.learning.teaching.descriptions import Description, descriptions_of
from streamproc.learning.teaching.weights import Clues, shipped_weights, weighted_sum
from streamproc.posts.record import Post
from streamproc.senses.model import (
    MAX_FEATURES,
    MAX_TOPICS,
    Graph,
    Model,
    Sense,
    Topic,
    sense_id,
    topic_id,
)
from streamproc.senses.settings import MIN_POSTS
from streamproc.text.arrays import Floats, Keys
from streamproc.text.vectors import rarity, unit, word_vectors

REST = "not described"
_KEYWORDS, _EXAMPLES = 10, 5


def first_model(model: Model, sample: Sequence[Post]) -> Model:
    """A topic for each described sense, and one for the rest.

    It is `model` itself if that was learnt from enough posts, or has never been described.
    """
    descriptions = dict(list(descriptions_of(model).items())[: MAX_TOPICS - 1])
    if model.memory or model.sample_size >= MIN_POSTS or not (descriptions or _is_first(model)):
        return model
    if not descriptions:
        empty = Model(model.term)
        return replace(model, topics=[], features=empty.features, weights=empty.weights, bias=[])

    corpus = with_descriptions(model, sample)
    features, vectors = vocabulary(corpus, list(descriptions.values()))
    fitted, count, weights, bias = shipped_weights().first_model, len(descriptions), [], []
    for each in descriptions.values():
        by_feature = feature_clues(each, features, vectors)
        weights.append(weighted_sum(fitted, with_rivals(by_feature, count)))
        bias.append(float(weighted_sum(fitted, with_rivals(bias_clues(corpus, each), count))))
    model = replace(
        _with_topics(model, descriptions),
        method="refined",
        graph=Graph(),
        features=features,
        weights=np.stack([*weights, np.zeros(len(features))], axis=1).astype(np.float16),
        bias=[*bias, 0.0],
    )
    return _with_examples(model, sample) if sample else model


def with_descriptions(model: Model, sample: Sequence[Post]) -> Corpus:
    """The descriptions count as posts, since they may be all that shows the language."""
    texts = [f"{model.term} {sense.description or ''}" for sense in model.corrections.senses]
    return read_corpus(model, [*sample, *(Post(f" {at}", t) for at, t in enumerate(texts))])


def vocabulary(corpus: Corpus, descriptions: Sequence[Description]) -> tuple[Keys, Floats]:
    """The features in order, with each word's vector at the length of its rarity.

    They are the descriptions' words and phrases, the sample's words, and of the other words in
    their languages the commonest and those most like a description.
    """
    own = [keys for each in descriptions for keys in (each.keys, each.phrases)]
    own_keys = np.unique(np.concatenate(own))
    vectors = word_vectors(corpus.keys) * rarity(corpus.background)[:, None]
    seen = np.flatnonzero(corpus.can_be_keyword & vectors.any(axis=1))[: FEATURES // 2]
    common, common_vectors = unseen_words(corpus, MAX_FEATURES)
    likeness = (unit(common_vectors) @ np.stack([d.direction for d in descriptions], 1)).max(axis=1)
    alike = np.argsort(-likeness, kind="stable")[: FEATURES // 4]
    kept = np.union1d(alike, np.arange(min(len(common), FEATURES - len(seen) - len(alike))))
    common, common_vectors = common[kept], common_vectors[kept]
    # The term weighs nothing. It is there so that a post of nothing else is not `unsure`.
    term = term_columns(corpus)
    keys = np.concatenate([corpus.keys[term], corpus.keys[seen], common, own_keys])
    vectors = np.concatenate(
        [0 * vectors[term], vectors[seen], common_vectors, word_vectors(own_keys)]
    )
    keys, first = np.unique(keys, return_index=True)
    return keys, vectors[first]


def feature_clues(description: Description, features: Keys, vectors: Floats) -> Clues:
    """A feature that fits a negated meaning better than the described one counts against it."""
    own, *negated = (
        {
            "cosine": vectors @ each.direction,
            "closest word": (each.closeness(features, unit(vectors)) * each.weights).max(
                axis=1, initial=0
            ),
            "phrase": np.isin(features, each.phrases).astype(np.float32),
        }
        for each in (description, *description.negated)
    )
    for name, values in own.items() if negated else ():
        own[name] = values - (np.max([x[name] for x in negated], axis=0) - values).clip(0)
    return {"word": np.linalg.norm(vectors, axis=1), **own}


def bias_clues(corpus: Corpus, description: Description) -> Clues:
    return {"constant": 1, **word_clues(corpus, description)}


def with_rivals(clues: Clues, descriptions: int) -> Clues:
    """Among several descriptions it matters more which fits best, and less whether any does, so
    each clue has a second weight for that."""
    rivalry = 1 - 1 / descriptions
    return clues | {f"{name}, with rivals": rivalry * clue for name, clue in clues.items()}


def _is_first(model: Model) -> bool:
    return any(sense.name == REST and not sense.named for sense in model.senses)


def _with_topics(model: Model, descriptions: dict[int, Description]) -> Model:
    """The ids of an earlier first model stay."""
    corrected, made = {sense.id for sense in model.corrections.senses}, model.senses_made
    rest = next((each for each in model.senses if each.name == REST and not each.named), None)
    if rest is None:
        rest = Sense(sense_id(model.term, made := made + 1), REST)
    keywords = {model.senses[at].id: each.words[:_KEYWORDS] for at, each in descriptions.items()}
    old, topics, topics_made = {t.sense: t.id for t in model.topics}, [], model.topics_made
    for sense, words in {**keywords, rest.id: []}.items():
        topics_made += sense not in old
        its_id = old.get(sense) or topic_id(model.term, topics_made)
        topics.append(Topic(its_id, sense, words, 0.0, [], found=""))
    senses = [sense for sense in model.senses if sense.id in corrected and sense is not rest]
    return replace(
        model, senses=[*senses, rest], topics=topics, senses_made=made, topics_made=topics_made
    )


def _with_examples(model: Model, sample: Sequence[Post]) -> Model:
    corpus = read_corpus(model, sample)
    likelihoods, topics = topics_by(model, corpus), []
    for at, topic in enumerate(model.topics):
        rows = np.flatnonzero(likelihoods.argmax(axis=1) == at)
        best = rows[np.argsort(-likelihoods[rows, at], kind="stable")[:_EXAMPLES]]
        examples = [corpus.posts[row].id for row in best.tolist()]
        share = len(rows) / max(len(corpus.posts), 1)
        topics.append(replace(topic, share=share, examples=examples))
    return replace(model, topics=topics, sample_size=min(len(corpus.posts), MIN_POSTS - 1))
