"""What the last model, and the user's placing of its topics, mean for a new fit's grouping."""

import zlib

import numpy as np
from numpy.typing import NDArray

from streamproc.learning.continuity.lineage import Lineage, old_senses
from streamproc.learning.corpus import Corpus
from streamproc.learning.fit import means
from streamproc.learning.topics.grouping import Ties
from streamproc.learning.topics.phrases import RecurringPhrases
from streamproc.senses.model import Model
from streamproc.senses.settings import SMALLEST_TOPIC
from streamproc.text.arrays import Ints


def checksums(corpus: Corpus) -> NDArray[np.uint16]:
    sums = [zlib.crc32(post.whole_text.encode(errors="replace")) for post in corpus.posts]
    return np.array(sums, np.uint32).astype("<u2")


def with_newcomers_apart(model: Model, corpus: Corpus, found: Ints, lineage: Lineage) -> Lineage:
    """Makes a new topic of each `found` cluster that has mostly come since the last fit.

    That is one with under half its share of the old posts. The last model never saw its like, so
    the sense that it would give it counts for nothing.
    """
    is_old = np.isin(checksums(corpus), np.frombuffer(model.learnt_from, "<u2"))
    expected = np.bincount(found) * is_old.mean()
    has_come = (np.bincount(found, is_old) < expected / 2) & (expected >= SMALLEST_TOPIC)
    # A topic whose own posts have left the sample lives on in those that took their place.
    can_spare = np.bincount(lineage.topic, is_old) >= SMALLEST_TOPIC
    is_new = has_come[found] & can_spare[lineage.topic] & ~is_old
    return Lineage(
        np.where(is_new, len(model.topics) + found, lineage.topic),
        lineage.old_senses * ~is_new[:, None],
        np.where(is_new, np.float32(1), lineage.outgrown),
    )


def with_phrases_carried(
    model: Model, corpus: Corpus, phrases: RecurringPhrases, origin: Ints
) -> Ints:
    """Each post's topic, numbered as in `Lineage`.

    A phrase's posts go to the old topic that had the phrase, or its word as a keyword. Otherwise
    they are a new topic, wherever the last model would have put them.
    """
    had = {name: at for at, old in enumerate(model.topics) for name in old.phrases}
    origin, first_new = origin.copy(), max(len(model.topics), origin.max() + 1)
    for at, (name, word) in enumerate(zip(phrases.names, corpus.spell(phrases.words), strict=True)):
        rows = phrases.of_post == at
        usual = int(np.bincount(origin[rows]).argmax())
        is_keyword = usual < len(model.topics) and word in model.topics[usual].keywords
        origin[rows] = had.get(name, usual if is_keyword else first_new + at)
    return origin


def ties_of(model: Model, lineage: Lineage, topic: Ints) -> Ties:
    """`topic` is each post's, and divides those of the lineage."""
    was, claimed = old_senses(model, lineage.topic[np.unique(topic, return_index=True)[1]])
    senses = np.arange(len(model.senses))
    # The user has seen the old topics, and has left those of other senses out of a placed one.
    is_open = (claimed < 0)[:, None] & ((was < 0)[:, None] | ~np.isin(senses, claimed))
    return Ties(means(topic, lineage.old_senses), claimed, is_open | (was[:, None] == senses))
