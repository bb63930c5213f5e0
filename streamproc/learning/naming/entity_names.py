"""Names senses after the entities of a knowledge base."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from streamproc.posts.record import Post
from streamproc.senses.corrections.applying import keywords_of
from streamproc.senses.labelling.labeller import Labeller
from streamproc.senses.model import Model, Sense
from streamproc.text.words import Words

# From a term, and a sense's keywords and texts, to the entity that clearly fits.
Namer = Callable[[str, Sequence[str], Sequence[str]], str | None]


def named_after_entities(
    model: Model, previous: Model, sample: Sequence[Post], namer: Namer | None
) -> Model:
    """With no `namer`, senses keep the entities that they had. A user's name always stays.

    Where senses share an entity, the first has its title, and the others a keyword besides.
    """
    old = {sense.id: sense for sense in previous.senses}
    labels = Labeller([model]).label(sample) if namer else []
    senses, taken = [], set[str]()
    for sense in model.senses:
        entity, last = old.get(sense.id, sense).entity, old.get(sense.id, sense).name
        keywords = keywords_of(topic for topic in model.topics if topic.sense == sense.id)
        if sense.mixed:
            entity = None
        elif namer:
            texts = [label.text for label in labels if label.sense == sense.id]
            entity = namer(model.term, keywords, texts)
            entity = None if entity and not _spells_out(entity, sense, model.term) else entity
        name = sense.name
        if entity and not sense.named:
            name = _told_apart(entity, keywords, last) if entity in taken else entity
            taken.add(entity)
        senses.append(replace(sense, name=name, entity=entity))
    return replace(model, senses=senses)


def _spells_out(entity: str, sense: Sense, term: str) -> bool:
    """A sense that is one phrase, such as "Amazon Prime", takes no entity without its words."""
    own, phrase, title = map(set, Words([term, sense.name, entity]).by_post())
    return sense.named or ", " in sense.name or not own < phrase or bool((phrase - own) & title)


def _told_apart(entity: str, keywords: Sequence[str], old_name: str) -> str:
    """The entity and a keyword that adds to it, which stays for as long as it is one."""
    names = [f"{entity}: {word}" for word in keywords if word not in entity.lower()] or [entity]
    return old_name if old_name in names else names[0]
