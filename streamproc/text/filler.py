"""Tells filler: words that posts use whatever they are about, and that are no function words.

A word is filler if it is one of a few examples, or its vector is close to one's. Words of other
languages point to English ones, so the English examples serve most of them.

>>> is_filler(keys_of(["hahaha", "mañana", "gracias", "cider", "Atlanta"])).tolist()
[True, True, True, False, False]
"""

from functools import cache

import numpy as np

from streamproc.text.arrays import Bools, Floats, Keys
from streamproc.text.keys import keys_of
from streamproc.text.lookup import are_among
from streamproc.text.vectors import word_vectors

SAME_FROM = 0.6  # the cosine between a word and an example
_EXAMPLES = """
    lol haha omg wow yeah ok hey oh ugh damn shit fucking thanks please sorry congrats
    today tomorrow tonight yesterday week monday friday soon ago morning finally
    gonna wanna got getting doing having said says think guess wish want need wait come went
    amazing awesome good great best nice cool happy excited love really actually maybe pretty
    wtf xd ur da mmm bit guys everyone someone something thing stuff lots ya tho
    check follow repost retweet
    jaja jajaja gracias hoy kkk kkkk rsrs obrigado obrigada mdr ptdr merci danke heute gestern
    grazie спасибо ахах хаха ありがとう 笑 谢谢 ㅋㅋ ㅋㅋㅋ ㅎㅎ wkwk wkwkwk banget ههه هههه شكرا
"""


def is_filler(keys: Keys) -> Bools:
    examples, vectors = _examples()
    is_close = (vectors @ word_vectors(keys).T).max(axis=0) >= SAME_FROM
    return np.asarray(is_close | are_among(keys, examples))


@cache
def _examples() -> tuple[Keys, Floats]:
    keys = keys_of(_EXAMPLES.split())
    return keys, word_vectors(keys)
