"""Finds the entity that a sense of a term stands for. No name is better than a wrong one."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from streamproc.entities.kb.knowledge_base import KnowledgeBase, Origin
from streamproc.entities.linking.coherence import Reals, are_related
from streamproc.entities.linking.linker import Linker
from streamproc.entities.linking.lookup import Lookup
from streamproc.entities.linking.paper import look_up
from streamproc.posts.record import Post
from streamproc.text.arrays import Floats, Ints, Keys
from streamproc.text.folding import fold
from streamproc.text.vectors import DIMENSIONS, unit, word_vectors
from streamproc.text.words import Words

_MOST_TEXTS, _MOST_CHARACTERS = 100, 1_000
_MOST_KEYWORDS, _MOST_CANDIDATES, _MOST_NEIGHBOURS = 20, 30, 200
_SETTLED_FROM = 0.5  # the share of the texts in which a longer name must stand
_CONSIDERED_FROM = 0.15  # the same, for it to be a candidate
_LEAST_FIT, _LEAST_LEAD = 0.28, 0.1
_ALIKE_FROM = 0.3  # the cosine between the descriptions of two entities with one meaning


def name_sense(
    kb: KnowledgeBase, term: str, keywords: Sequence[str], texts: Sequence[str]
) -> str | None:
    """The title of the entity that clearly fits a sense with these keywords and texts."""
    texts = list(dict.fromkeys(text[:_MOST_CHARACTERS] for text in texts))
    if not texts:
        return None
    texts = texts[:: -(-len(texts) // _MOST_TEXTS)]
    longer_names = _longer_names(kb, term, texts)
    for title, count in longer_names.most_common(1):
        if count >= _SETTLED_FROM * len(texts):
            return title

    own, posts = Lookup(kb, [term]), Lookup(kb, texts)
    namesakes, others = _namesakes(own, term)
    common = [
        name for name, count in longer_names.items() if count >= _CONSIDERED_FROM * len(texts)
    ]
    titles = [*namesakes, *common]
    if not titles:
        return None
    entities = np.array(list(map(kb.entity_named, [*titles, *others])))
    sense = _centre(posts, own.words.key) + _centre(
        Lookup(kb, keywords[:_MOST_KEYWORDS]), own.words.key
    )
    descriptions = _descriptions(kb, entities, own.words.key)
    fits = descriptions @ unit(sense)[0] + 0.5 * _related_shares(posts, entities, own.words.key)
    best = int(fits[: len(titles)].argmax())
    # A company's product, or a second entry for it, fits the same posts and is no other meaning.
    is_kin = are_related(kb, entities, np.full(len(entities), entities[best]))
    is_kin |= descriptions @ descriptions[best] >= _ALIKE_FROM
    is_kin[best] = True
    rival = fits[: len(titles)][~is_kin[: len(titles)]].max(initial=0)
    if fits[is_kin].max() < _LEAST_FIT or fits[best] < rival + _LEAST_LEAD:
        return None
    # Of those that fit about as well, it is the one that the term alone most often stands for.
    return titles[int((is_kin & (fits >= fits[best] - _LEAST_LEAD)).argmax())]


def _longer_names(kb: KnowledgeBase, term: str, texts: Sequence[str]) -> Counter[str]:
    """In how many texts a name of the term and other words is linked to each entity."""
    links = Linker(kb).link([Post(str(number), text) for number, text in enumerate(texts)])
    found = [(each.id, m.entity, m.text) for each in links for m in each.mentions if m.entity]
    own, *names = (
        f" {' '.join(words)} " for words in Words([term, *(text for *_, text in found)]).by_post()
    )
    holding = zip(found, names, strict=True)
    longer = {(at, title): None for (at, title, _), name in holding if own in name and own != name}
    return Counter(title for _, title in longer)


def _namesakes(lookup: Lookup, term: str) -> tuple[list[str], list[str]]:
    """The entities that the term alone is used for or is the title of, the likeliest first; and
    the others that it is an alias of. "Fred Gibson" is neither: posts would give the full name."""
    kb, spans = lookup.kb, lookup.aliases()
    whole = spans.alias[spans.after - spans.first == len(lookup.zipf)]
    _, rows = kb.candidates_of(whole, _MOST_CANDIDATES)
    is_titled = kb.candidate["origin"][rows] & (Origin.TITLE | Origin.BARE_TITLE) > 0
    is_namesake = is_titled | (kb.candidate["uses"][rows] > 0)
    found: tuple[list[str], list[str]] = [], []
    for title, is_first in zip(
        map(kb.title, kb.candidate["entity"][rows]), is_namesake, strict=True
    ):
        if not fold(title.partition(" (")[0]).endswith(f" {fold(term)}"):
            found[0 if is_first else 1].append(title)
    return found


def _related_shares(posts: Lookup, entities: Ints, term: Keys) -> Reals:
    """For each entity, the share of the posts that mention something related to it."""
    spans, mentioned, _ = look_up(posts)
    other = ~np.isin(posts.words.key[spans.first], term) | (spans.after - spans.first > len(term))
    places, mentioned = spans.post[other], mentioned[other]
    related = (are_related(posts.kb, np.full(len(places), each), mentioned) for each in entities)
    return np.array([len(set(places[which])) / posts.posts for which in related])


def _descriptions(kb: KnowledgeBase, entities: Ints, term: Keys) -> Floats:
    """A vector for each entity, from its own title and its neighbours' titles."""
    counts, neighbours = kb.neighbours_of(entities, _MOST_NEIGHBOURS)
    titles = _vectors(Lookup(kb, list(map(kb.title, [*entities, *neighbours]))), term)
    own, around = titles[: len(entities)], np.zeros((len(entities), DIMENSIONS), np.float32)
    np.add.at(around, np.repeat(np.arange(len(entities)), counts), titles[len(entities) :])
    # One or two neighbours say little about an entity.
    trust = (counts / (counts + 2)).astype(np.float32)
    return unit(own / 2 + unit(around) * trust[:, None])


def _centre(texts: Lookup, term: Keys) -> Floats:
    return unit(_vectors(texts, term).sum(axis=0, keepdims=True))


def _vectors(texts: Lookup, term: Keys) -> Floats:
    """A vector for each text, in which common words count for less and the term for nothing."""
    words = texts.words
    weights = np.clip(6 - texts.zipf, 0, 2.5) * ~(np.isin(words.key, term) | texts.is_number)
    sums = np.zeros((texts.posts, DIMENSIONS), np.float32)
    np.add.at(sums, words.post, word_vectors(words.key) * weights[:, None])
    return unit(sums)
