"""The methods of Habib and van Keulen (2012): lookup, then dropping isolated mentions."""

import numpy as np

from streamproc.entities.kb.knowledge_base import KnowledgeBase
from streamproc.entities.linking.clusters import fewest_clusters
from streamproc.entities.linking.coherence import adjacency
from streamproc.entities.linking.lookup import FUNCTION_WORD, Found, Lookup, Spans, count
from streamproc.text.arrays import Bools, Ints, firsts

_MOST_CANDIDATES = 100
# The paper's posts have about seven. A long text is clustered in stretches of this many.
_MOST_MENTIONS = 40


def longest_matches(lookup: Lookup) -> Spans:
    """Section 2.1: from left to right, the longest alias that is more than function words."""
    spans = lookup.aliases()
    telling = (lookup.zipf <= FUNCTION_WORD) & ~lookup.is_number
    spans = spans[count(telling, spans.first, spans.after) > 0]
    spans = spans[firsts(spans.first[::-1])[::-1]]
    kept, free = np.zeros(len(spans), bool), 0
    for at, (first, after) in enumerate(zip(spans.first, spans.after, strict=True)):
        if first >= free:
            kept[at], free = True, after
    return spans[kept]


def look_up(lookup: Lookup) -> Found:
    """Each longest match, as its candidate with the highest prior."""
    spans = longest_matches(lookup)
    entities = lookup.kb.candidate["entity"][lookup.kb.candidates_of(spans.alias, 1)[1]]
    return Found(spans, entities, np.ones(len(spans)))


def drop_isolated(lookup: Lookup, depth: int) -> Found:
    """Section 2.2: the longest matches whose entities fall into a cluster with another."""
    kb, spans = lookup.kb, longest_matches(lookup)
    kept, entities = np.zeros(len(spans), bool), np.zeros(len(spans), np.int64)
    places = np.arange(len(spans))
    opens = (places - np.searchsorted(spans.post, spans.post)) % _MOST_MENTIONS == 0
    for mentions in np.split(places, np.flatnonzero(opens)[1:]):
        if len(mentions) < 2:
            continue
        sizes, rows = kb.candidates_of(spans.alias[mentions], _MOST_CANDIDATES)
        candidates, owners = kb.candidate["entity"][rows], np.repeat(mentions, sizes)
        related = _related(kb, candidates, depth) & (owners[:, None] != owners)
        packed = np.packbits(related, axis=1, bitorder="little")
        bits = [int.from_bytes(row.tobytes(), "little") for row in packed]
        for cluster in fewest_clusters(sizes.tolist(), bits):
            entities[owners[cluster]] = candidates[cluster]
            kept[owners[cluster]] = len(cluster) > 1
    return Found(spans[kept], entities[kept], np.ones(kept.sum()))


def _related(kb: KnowledgeBase, entities: Ints, depth: int) -> Bools:
    """Which two of the entities a path of at most `depth` relations joins."""
    lists = adjacency(kb, entities, len(kb))
    # Only the columns in use, or each product would cost as much as the knowledge base is large.
    used, columns = np.unique(np.append(lists.indices, entities), return_inverse=True)
    lists = type(lists)(
        (lists.data, columns[: lists.nnz], lists.indptr), (len(entities), len(used))
    )
    related: Bools = lists[:, columns[lists.nnz :]].toarray()
    if depth == 2:
        related |= (lists @ lists.T).toarray()
    related &= entities[:, None] != entities
    return related
