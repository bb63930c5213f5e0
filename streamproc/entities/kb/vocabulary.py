"""How common words are in a knowledge base's language and in others, by wordfreq.

A name is about as common in one language as in the next, and an ordinary word is not.
"""

from collections.abc import Iterator
from typing import Any

import langcodes
import numpy as np
import wordfreq
from numpy.typing import NDArray

from streamproc.errors import StreamprocError
from streamproc.text.keys import keys_of

# Frequencies are on the Zipf scale: 3 is one word in a million, 6 is one in a thousand.
UNLISTED = 1.5
_OTHER_LANGUAGES = ("en", "de", "fr", "es", "it", "nl", "pt")
_RAREST_AT_HOME = 1e-7


def language_code(tag: str) -> str:
    """The code that "de", "DE", "de-AT" and "deu" share."""
    if not langcodes.tag_is_valid(tag) or not (code := langcodes.get(tag).language):
        raise StreamprocError(f"{tag!r} is no language code: use one such as en or de.")
    return code


def word_frequencies(language: str) -> Iterator[dict[str, NDArray[Any]]]:
    """For the language and some others: word keys, their Zipf values, and whose they are."""
    if language not in wordfreq.available_languages():
        # With no list of its own every word counts as rare, and capitals have to decide.
        yield {"key": keys_of([""]), "zipf": np.zeros(1), "home": np.ones(1, bool)}
    else:
        yield _listed(language, "best", home=True)
    for other in _OTHER_LANGUAGES:
        if other != language:
            yield _listed(other, "small", home=False)


def _listed(language: str, size: str, home: bool) -> dict[str, NDArray[Any]]:
    listed = wordfreq.get_frequency_dict(language, size)
    # An apostrophe ends a word in a post, so "didn't" also counts for "didn".
    entries = [
        (piece, share)
        for word, share in listed.items()
        if share > _RAREST_AT_HOME
        for piece in word.split("'")
    ]
    words, shares = zip(*entries, strict=True)
    keys, rows = np.unique(keys_of(words), return_inverse=True)
    zipf = np.log10(np.bincount(rows, shares)) + 9
    return {"key": keys, "zipf": zipf, "home": np.full(len(keys), home)}
