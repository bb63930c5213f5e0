"""Every tracked term's model laid out in shared arrays, so that a batch is labelled in one go.

Each term has a slot, which says where its features and its weights are. A model takes the room
that it needs and no more, and a new one leaves the other terms alone.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamproc.senses.labelling.pool import Pool
from streamproc.senses.model import MAX_TOPICS, MIXED_CONFIDENCE, Model
from streamproc.text.arrays import Floats, Ints, Keys

ROW_BITS = 16  # of a feature's row within its slot
_STOP = np.iinfo(np.uint64).max  # the last key of each slot, where every search ends
_BUCKETS_PER_ROW = 2
_ABSENT = -1e9

_SLOT = np.dtype(
    [
        ("first_row", np.int64),
        ("buckets", np.int64),
        ("first_weight", np.int64),
        ("topics", np.int64),
        ("scale", np.float32),
        ("is_paper", bool),
        ("bias", np.float32, MAX_TOPICS),
        # The senses that have topics are numbered within a slot, from 0. Number -1 is None.
        ("sense_of_topic", np.int8, MAX_TOPICS),
        ("confidence_factor", np.float32, MAX_TOPICS),
        ("sense_ids", object, MAX_TOPICS + 1),
        ("sense_names", object, MAX_TOPICS + 1),
        ("term", object),
        ("version", object),
    ],
    align=True,
)


class ModelTable:
    """Weights are 16-bit integers, to be multiplied by their slot's `scale`."""

    def __init__(self) -> None:
        self.slots = np.zeros(0, _SLOT)
        self._rows = Pool(np.uint64, f"V{2 * _BUCKETS_PER_ROW}")
        self._weights = Pool(np.int16, margin=MAX_TOPICS)

    def arrange(self, terms: Sequence[str]) -> None:
        """Gives these terms the slots in their order. A new term needs a `put` before any use."""
        old = {term: slot for slot, term in enumerate(self.slots["term"].tolist())}
        slots = np.zeros(len(terms), _SLOT)
        for slot, term in enumerate(terms):
            if (was := old.pop(term, None)) is not None:
                slots[slot] = self.slots[was]
        for term in old:
            self._rows.stretches.pop(term, None)
            self._weights.stretches.pop(term, None)
        self.slots = slots
        slots["term"] = terms

    def put(self, slot: int, model: Model) -> None:
        keys = model.features
        order, topics, own = np.argsort(keys), len(model.topics), self.slots[slot]
        rows = self._allocate(self._rows, "first_row", slot, len(keys) + 1)
        own["buckets"] = buckets = _BUCKETS_PER_ROW * (len(keys) + 1)
        sizes = np.bincount(_bucket(keys, buckets), minlength=buckets)
        self._rows.arrays[0][rows] = np.append(keys.take(order), np.uint64(_STOP))
        self._rows.arrays[1][rows].view(np.uint16)[:] = np.cumsum(sizes) - sizes

        weights = model.weights.take(order, axis=0).astype(np.float32).ravel()
        own["scale"] = np.abs(weights).max(initial=1e-6) / np.iinfo(np.int16).max
        cells = self._allocate(self._weights, "first_weight", slot, len(weights))
        self._weights.arrays[0][cells] = weights / own["scale"]
        own["topics"], own["bias"] = topics, [*model.bias, *[_ABSENT] * (MAX_TOPICS - topics)]

        by_id = {sense.id: sense for sense in model.senses}
        ids = list(dict.fromkeys(topic.sense for topic in model.topics))
        own["sense_of_topic"] = 0
        own["sense_of_topic"][:topics] = [ids.index(topic.sense) for topic in model.topics]
        own["sense_ids"] = own["sense_names"] = None
        for at, sense in enumerate(map(by_id.__getitem__, ids)):
            own["sense_ids"][at], own["sense_names"][at] = sense.id, sense.name
            own["confidence_factor"][at] = (
                MIXED_CONFIDENCE if sense.mixed and not sense.named else 1
            )
        own["version"], own["is_paper"] = model.version if topics else None, model.method == "paper"

    def find(self, slots: Ints, keys: Keys) -> tuple[Ints, Ints]:
        """The places of the keys that their slots know, and their rows within those slots."""
        stored, bucket_starts = self._rows.arrays
        first = self.of_slots("first_row", slots)
        buckets = _bucket(keys, self.of_slots("buckets", slots)) + _BUCKETS_PER_ROW * first
        rows = first + bucket_starts.view(np.uint16).take(buckets)
        held = stored.take(rows)
        behind = np.flatnonzero(held < keys)
        while len(behind):
            rows[behind] = further = rows.take(behind) + 1
            held[behind] = there = stored.take(further)
            behind = behind.compress(there < keys.take(behind))
        known = np.flatnonzero(held == keys)
        return known, (rows - first).take(known)

    def of_slots(self, field: str, slots: Ints) -> NDArray[Any]:
        """A field's value for each of these slots."""
        return self.slots[field].take(slots, axis=0)

    def weights(self, cells: Ints) -> NDArray[np.int16]:
        return self._weights.arrays[0].take(cells)

    def sums(self, cells: Ints, sizes: Ints, width: int) -> Floats:
        """Adds up the rows of weights that start at `cells`, in groups of these sizes.

        Each sum has `width` numbers. Those past its rows' end belong to something else.
        """
        pool = self._weights.arrays[0]
        rows = np.ndarray(len(pool) - width + 1, f"V{2 * width}", pool, strides=2)
        # With the largest groups first, those that have an nth row are always the first few.
        order = np.argsort(-sizes.astype(np.int16), kind="stable")
        starts = (np.cumsum(sizes) - sizes).take(order)
        larger = len(sizes) - np.cumsum(np.bincount(sizes))
        ordered = np.zeros((len(sizes), width), np.int32)
        for step, count in enumerate(larger[:-1].tolist()):
            found = rows[cells.take(starts[:count] + step)]
            ordered[:count] += found.view(np.int16).astype(np.int32).reshape(count, width)
        sums = np.empty(ordered.shape, np.float32)
        sums[order] = ordered
        return sums

    def _allocate(self, pool: Pool, field: str, slot: int, size: int) -> slice:
        terms = self.slots["term"]
        has_moved = pool.allocate(terms[slot], size)
        for at in range(len(terms)) if has_moved else [slot]:
            if terms[at] in pool.stretches:
                self.slots[field][at] = pool.stretches[terms[at]].start
        return pool.stretches[terms[slot]]


def _bucket(keys: Keys, buckets: int | Ints) -> Ints:
    """Rises with the key, so the buckets are stretches of the sorted keys."""
    return (keys >> np.uint64(32)).view(np.int64) * buckets >> 32
