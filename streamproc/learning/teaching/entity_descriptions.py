"""Lets an entity's title do as a description, by adding what the knowledge base knows of it."""

from collections import Counter

import numpy as np

from streamproc.entities.kb.knowledge_base import NONE, KnowledgeBase
from streamproc.senses.corrections.negation import split_negation
from streamproc.senses.model import Model
from streamproc.text.frequencies import word_list
from streamproc.text.keys import keys_of
from streamproc.text.vectors import unit, word_vectors
from streamproc.text.words import Words

_MOST_NEIGHBOURS, _WORDS = 200, 10


def related_words(model: Model, kb: KnowledgeBase | None) -> dict[str, str]:
    """Words about the entity of each description that is a title; with no `kb`, the known ones."""
    said = model.corrections.senses
    texts = [split_negation(sense.description)[0] for sense in said if sense.description]
    found = {text: words_about(kb, text) if kb else model.related_words.get(text) for text in texts}
    return {text: words for text, words in found.items() if words}


def words_about(kb: KnowledgeBase, title: str) -> str:
    """Of the words in its neighbours' titles, those most typical of them all and of its own."""
    spellings = title, title.replace("_", " "), title[:1].upper() + title[1:]
    entity = next((each for each in map(kb.entity_named, spellings) if each != NONE), NONE)
    if entity == NONE:
        return ""
    _, neighbours = kb.neighbours_of(np.array([entity]), _MOST_NEIGHBOURS)
    own, *titles = Words([title, *map(kb.title, neighbours.tolist())]).by_post()
    counts = Counter(word for each in titles for word in dict.fromkeys(each) if word.isalpha())
    words = [word for word in counts if word not in own]
    keys, listed = keys_of(words), word_list(kb.language)
    vectors = word_vectors(keys) * ~np.isin(keys, listed.keys[listed.is_function])[:, None]
    weights = np.sqrt(np.array([counts[word] for word in words], np.float32))
    centre = unit(np.stack([weights @ vectors, word_vectors(keys_of(own)).sum(axis=0)])).sum(axis=0)
    worth = weights * (vectors @ centre)
    return " ".join(words[at] for at in np.argsort(-worth)[:_WORDS].tolist() if worth[at] > 0)
