"""How good the feed of a wanted meaning is likely to be, going by the model's own beliefs."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from streamproc.learning.corpus import read_corpus
from streamproc.learning.teaching.answers import Beliefs
from streamproc.learning.teaching.beliefs import beliefs_of
from streamproc.learning.teaching.prior import RARE
from streamproc.learning.teaching.questions import best_questions, open_posts
from streamproc.learning.topics.space import place_posts
from streamproc.posts.record import Post
from streamproc.senses.corrections.senses import existing
from streamproc.senses.model import Model
from streamproc.senses.settings import MIN_POSTS
from streamproc.senses.wanted import wanted_sense as wanted_sense
from streamproc.text.arrays import Bools, Floats

LITTLE = 0.01  # of F1
_MORE_ANSWERS, _TRIALS = 10, 12


class FeedQuality(Struct, frozen=True):
    """`share` is the feed's part of the term's posts. `precision` and `recall` are expected values.

    `gain` is the rise in F1 to expect from ten more answers, and `enough` says that it is little.
    """

    sense: str
    name: str
    share: float
    precision: float
    recall: float
    answers: int
    gain: float
    enough: bool


def feed_quality(
    model: Model, sample: Sequence[Post], sense: str | None = None
) -> FeedQuality | None:
    """For the sense with this id or name, by default the wanted one. None if there is no wanted
    sense, nothing has been said of this one, or there are too few posts to tell."""
    wanted = wanted_sense(model) if sense is None else existing(model, sense)
    corpus = read_corpus(model, sample)
    said = {each.id for each in model.corrections.senses}
    if wanted is None or wanted.id not in said or len(corpus.posts) < MIN_POSTS:
        return None
    place = [each.id for each in model.senses].index(wanted.id or "")
    beliefs = beliefs_of(model, corpus, place_posts(corpus))
    likelihoods, column = beliefs.likelihoods(), beliefs.senses.tolist().index(place)
    in_feed, is_wanted = likelihoods.argmax(axis=1) == column, likelihoods[:, column]
    gain, right = _gain(beliefs, likelihoods, open_posts(corpus), column), is_wanted[in_feed].sum()
    answers = len(model.corrections.answered_texts)
    return FeedQuality(
        sense=model.senses[place].id,
        name=model.senses[place].name,
        share=round(float(in_feed.mean()), 3),
        precision=round(float(right / max(in_feed.sum(), 1)), 2),
        recall=round(float(right / max(is_wanted.sum(), 1)), 2),
        answers=answers,
        gain=round(gain, 3),
        # Before any answers, the beliefs have not been put to a test.
        enough=gain < LITTLE and answers >= _MORE_ANSWERS,
    )


def _gain(beliefs: Beliefs, likelihoods: Floats, is_open: Bools, column: int) -> float:
    """Answers the next questions as the beliefs expect, many times over, and sees how much better
    the new feed is than this one in the light of those answers."""
    asked = best_questions(beliefs, likelihoods, is_open, _MORE_ANSWERS)
    rows = np.concatenate([beliefs.rows, asked])
    weights = np.concatenate([beliefs.weights, np.ones(len(asked), np.float32)])
    random, gains, allowed = np.random.default_rng(0), [], beliefs.allowed.copy()
    odds, likelihoods_if = np.log(likelihoods[asked] + 1e-30), beliefs.given(rows, weights)
    for _ in range(_TRIALS):
        answers = (odds + random.gumbel(size=odds.shape)).argmax(axis=1)
        allowed[asked] = answers[:, None] == np.arange(allowed.shape[1])
        later = likelihoods_if(allowed)
        now, then = (
            _expected_f1(each.argmax(axis=1) == column, later[:, column])
            for each in (likelihoods, later)
        )
        gains.append(then - now)
    return max(float(np.mean(gains)), 0.0)


def _expected_f1(in_feed: Bools, is_wanted: Floats) -> float:
    """Smoothed, so that one post does not swing the figure of a meaning that is nearly absent."""
    spare = 2 * RARE * len(in_feed)
    return float((2 * is_wanted[in_feed].sum() + spare) / (in_feed.sum() + is_wanted.sum() + spare))
