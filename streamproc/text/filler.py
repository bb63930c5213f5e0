"""Tells filler: words that posts use whatever they are about, and that are no function words.

A word is filler if its vector is close to that of one of a few English examples. Words of other
languages point to English ones, so the same examples serve them all.

>>> from streamproc.text.keys import keys_of
>>> is_filler(word_vectors(keys_of(["hahaha", "mañana", "gracias", "cider", "Atlanta"]))).tolist()
[True, True, True, False, False]
"""

from functools import cache

import numpy as np

from streamproc.text.arrays import Bools, Floats
from streamproc.text.keys import keys_of
from streamproc.text.vectors import word_vectors

SAME_FROM = 0.6  # the cosine between a word and an example
_EXAMPLES = """
    lol haha omg wow yeah ok hey oh ugh damn shit fucking thanks please sorry congrats
    today tomorrow tonight yesterday week monday friday soon ago morning finally
    gonna wanna got getting doing having said says think guess wish want need wait come went
    amazing awesome good great best nice cool happy excited love really actually maybe pretty
    guys everyone someone something thing stuff lots ya tho check follow repost retweet
"""


def is_filler(vectors: Floats) -> Bools:
    """For each of these words' unit vectors."""
    return np.asarray((vectors @ _examples().T).max(axis=1) >= SAME_FROM)


@cache
def _examples() -> Floats:
    return word_vectors(keys_of(_EXAMPLES.split()))
