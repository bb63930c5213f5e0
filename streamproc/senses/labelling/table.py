"""Every tracked term's model laid out in shared arrays, so that a batch is labelled in one go.

Each term has a slot: a fixed stretch of rows, one for each feature. A new model overwrites its
slot and leaves the rest alone. Rows that no model uses are never touched and take no memory.
"""

import numpy as np

from streamproc.senses.model import MAX_FEATURES, MAX_KEYWORDS, MAX_TOPICS, Model
from streamproc.text.arrays import Ints, Keys
from streamproc.text.keys import keys_of

SLOT_ROWS = MAX_FEATURES + 1  # the last key of a slot is a stop
_BUCKET_BITS = 15
_BUCKET_SHIFT = np.uint64(64 - _BUCKET_BITS)
_STOP = np.iinfo(np.uint64).max
_ABSENT = -1e9


class ModelTable:
    """Weights are 16-bit integers, to be multiplied by their slot's `scale`."""

    def __init__(self, slots: int) -> None:
        rows = slots * SLOT_ROWS
        self._keys = np.zeros(rows, np.uint64)
        self._bucket_starts = np.zeros(slots << _BUCKET_BITS, np.uint16)
        self.weights = np.zeros((rows, MAX_TOPICS), np.int16)
        # A place in the slot's keywords, counted from 1; 0 is none.
        self.keyword = np.zeros(rows, np.int16)
        self.keyword_names = np.full(slots * MAX_KEYWORDS, None, object)
        self.scale = np.zeros(slots, np.float32)
        self.bias = np.zeros((slots, MAX_TOPICS), np.float32)
        # The senses that have topics are numbered within a slot, from 0. Number -1 is None.
        self.sense_of_topic = np.zeros((slots, MAX_TOPICS), np.int64)
        self.sense_ids = np.full((slots, MAX_TOPICS + 1), None, object)
        self.sense_names = np.full((slots, MAX_TOPICS + 1), None, object)
        self.terms = np.full(slots, None, object)
        self.versions = np.full(slots, None, object)
        self.is_paper = np.zeros(slots, bool)

    def put(self, slot: int, model: Model) -> None:
        order = np.argsort(model.features)
        keys, base, topics = model.features[order], slot * SLOT_ROWS, len(model.topics)
        rows = slice(base, base + len(keys))
        self._keys[rows], self._keys[rows.stop] = keys, _STOP
        sizes = np.bincount((keys >> _BUCKET_SHIFT).astype(np.int64), minlength=1 << _BUCKET_BITS)
        buckets = slice(slot << _BUCKET_BITS, (slot + 1) << _BUCKET_BITS)
        self._bucket_starts[buckets] = np.cumsum(sizes) - sizes

        weights = model.weights.take(order, axis=0).astype(np.float32)
        self.scale[slot] = np.abs(weights).max(initial=1e-6) / np.iinfo(np.int16).max
        self.weights[rows] = 0
        self.weights[rows, :topics] = np.trunc(weights / self.scale[slot])
        self.bias[slot] = [*model.bias, *[_ABSENT] * (MAX_TOPICS - topics)]

        self.keyword[rows] = 0
        keywords = sorted(model.graph.keywords)
        self.keyword_names[slot * MAX_KEYWORDS :][: len(keywords)] = keywords
        known, keyword_rows = self.find(np.full(len(keywords), slot), keys_of(keywords))
        self.keyword[keyword_rows] = known + 1

        names = {sense.id: sense.name for sense in model.senses}
        senses = list(dict.fromkeys(topic.sense for topic in model.topics))
        self.sense_of_topic[slot] = MAX_TOPICS - 1
        self.sense_of_topic[slot, :topics] = [senses.index(topic.sense) for topic in model.topics]
        self.sense_ids[slot, : len(senses)] = senses
        self.sense_names[slot, : len(senses)] = [names[sense] for sense in senses]
        self.terms[slot] = model.term
        self.versions[slot] = model.version if topics else None
        self.is_paper[slot] = model.method == "paper"

    def find(self, slots: Ints, keys: Keys) -> tuple[Ints, Ints]:
        """The places of the keys that their slots know, and the rows that hold them."""
        buckets = (slots << _BUCKET_BITS) + (keys >> _BUCKET_SHIFT).view(np.int64)
        rows = slots * SLOT_ROWS + self._bucket_starts.take(buckets)
        held = self._keys.take(rows)
        behind = np.flatnonzero(held < keys)
        while len(behind):
            rows[behind] += 1
            held[behind] = self._keys.take(rows[behind])
            behind = behind[held[behind] < keys[behind]]
        known = np.flatnonzero(held == keys)
        return known, rows.take(known)
