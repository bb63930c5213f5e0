"""From one model to the next: learn, obey the corrections, and check the result."""

import logging
import time
from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path

from msgspec.structs import replace

from streamproc.entities.kb.knowledge_base import KnowledgeBase
from streamproc.learning.learner import learn
from streamproc.learning.naming.entity_names import Namer, named_after_entities
from streamproc.learning.teaching.entity_descriptions import related_words
from streamproc.posts.record import Post
from streamproc.senses.corrections.agreement import agreed_answers
from streamproc.senses.corrections.applying import correct
from streamproc.senses.counts.stream import KeywordCounts
from streamproc.senses.model import Model, Sense
from streamproc.senses.settings import Settings

log = logging.getLogger(__name__)


def refit(
    model: Model,
    sample: Sequence[Post],
    settings: Settings,
    counts: KeywordCounts | None = None,
    suggestions: Sequence[str] | None = None,
    *,
    corrected: bool = False,
) -> Model:
    """The one refit, for the learner and for a model that has just been `corrected`.

    With no `suggestions` it uses those of the last fit. Returns `model` itself if it is frozen or
    has nothing to learn from, or if it was not just corrected and is clearly the better one.
    """
    if model.corrections.frozen:
        return model
    suggestions = model.suggestions if suggestions is None else list(suggestions)
    # A correction may be made on a machine without the folder. What it gave before then stays.
    kb = _opened(settings.kb) if settings.kb and Path(settings.kb).is_dir() else None
    informed = replace(
        model,
        senses=_with_taken_senses(model),
        suggestions=suggestions,
        related_words=related_words(model, kb),
    )
    learnt = learn(informed, sample, settings, counts, suggestions)
    if learnt is informed:
        return model
    learnt = correct(replace(learnt, fitted_at=time.time()))
    learnt = named_after_entities(learnt, model, sample, _namer(kb) if kb else None)
    answered = len(model.corrections.answered_texts)
    if answered and not corrected:
        before, after = (len(agreed_answers(each, sample)) for each in (model, learnt))
        if after < before - max(2, answered // 10):
            log.warning(
                "%s: keeping the current model, which gets %d of %d answers right; a refit got %d",
                *(model.term, before, answered, after),
            )
            return model
    return learnt


def check_knowledge_base(settings: Settings) -> None:
    """Raises if the settings name one that cannot be opened."""
    if settings.kb:
        _opened(settings.kb)


_opened = lru_cache(1)(KnowledgeBase)


def _namer(kb: KnowledgeBase) -> Namer:
    from streamproc.entities.linking.naming import name_sense  # slow to import

    return partial(name_sense, kb)


def _with_taken_senses(model: Model) -> list[Sense]:
    """A sense whose posts corrections have all taken gets its id back when those are removed."""
    taken = {topic.found for topic in model.topics} - {sense.id for sense in model.senses}
    return [*model.senses, *(Sense(each, each) for each in sorted(filter(None, taken)))]
