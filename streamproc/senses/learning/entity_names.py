"""Names senses after the entities of a knowledge base."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

from msgspec.structs import replace

from streamproc.posts.record import Post
from streamproc.senses.corrections.applying import keywords_of
from streamproc.senses.labelling.labeller import Labeller
from streamproc.senses.model import Model, Sense

# From a term, and a sense's keywords and texts, to the entity that clearly fits.
Namer = Callable[[str, Sequence[str], Sequence[str]], str | None]


def entity_namer(kb: str | None) -> Namer | None:
    if kb is None:
        return None
    from streamproc.entities.kb.knowledge_base import KnowledgeBase
    from streamproc.entities.linking.naming import name_sense

    return partial(name_sense, KnowledgeBase(kb))


def named_after_entities(
    model: Model, previous: Model, sample: Sequence[Post], namer: Namer | None
) -> Model:
    """With no `namer`, senses keep the entities that they had. A user's name always stays."""
    old = {sense.id: sense for sense in previous.senses}
    labels = Labeller([model]).label(sample) if namer else []
    senses = []
    for sense in model.senses:
        entity = old.get(sense.id, sense).entity
        if namer:
            texts = [label.text for label in labels if label.sense == sense.id]
            entity = namer(model.term, _keywords(model, sense), texts)
        senses.append(replace(sense, entity=entity))

    sharing = Counter(sense.entity for sense in senses)
    for place, sense in enumerate(senses):
        if sense.entity and not sense.named:
            name = sense.entity
            if sharing[name] > 1:
                name = _told_apart(name, _keywords(model, sense), old.get(sense.id, sense).name)
            senses[place] = replace(sense, name=name)
    return replace(model, senses=senses)


def _keywords(model: Model, sense: Sense) -> list[str]:
    return keywords_of(topic for topic in model.topics if topic.sense == sense.id)


def _told_apart(entity: str, keywords: Sequence[str], old_name: str) -> str:
    """The entity and a keyword, which stays for as long as it is one."""
    names = [f"{entity}: {keyword}" for keyword in keywords] or [entity]
    return old_name if old_name in names else names[0]
