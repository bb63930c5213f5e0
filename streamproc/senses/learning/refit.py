"""From one model to the next: learn, obey the corrections, and check the result."""

import logging
import time
from collections.abc import Sequence

from msgspec.structs import replace

from streamproc.posts.record import Post
from streamproc.senses.corrections.applying import correct
from streamproc.senses.corrections.record import Corrections
from streamproc.senses.labelling.labeller import Labeller
from streamproc.senses.learning.counts import KeywordCounts
from streamproc.senses.learning.entity_names import Namer, named_after_entities
from streamproc.senses.learning.learner import learn
from streamproc.senses.model import Model
from streamproc.senses.settings import Settings

log = logging.getLogger(__name__)


def refit(
    model: Model,
    sample: Sequence[Post],
    settings: Settings,
    counts: KeywordCounts | None = None,
    suggestions: Sequence[str] = (),
    namer: Namer | None = None,
) -> Model:
    """Returns `model` itself if it is frozen, has too few posts, or is clearly the better one."""
    if model.corrections.frozen:
        return model
    learnt = learn(model, sample, settings, counts, suggestions)
    if learnt is model:
        return model
    learnt = correct(replace(learnt, fitted_at=time.time()))
    learnt = named_after_entities(learnt, model, sample, namer)
    answered = len(model.corrections.answers())
    if answered:
        before, after = (_answers_right(each, sample) for each in (model, learnt))
        if after < before - max(2, answered // 10):
            log.warning(
                "%s: keeping the current model, which gets %d of %d answers right; a refit got %d",
                *(model.term, before, answered, after),
            )
            return model
    return learnt


def _answers_right(model: Model, sample: Sequence[Post]) -> int:
    """How many answers the weights alone agree with."""
    said = model.corrections
    answers = {post: said.senses[place].id for post, place in said.answers().items()}
    unaided = replace(model, corrections=Corrections(aliases=said.aliases))
    labels = Labeller([unaided]).label([post for post in sample if post.id in answers])
    return sum(label.sense == answers[label.id] for label in labels)
