"""What the sampler needs to know of the posts that it chooses from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from streamproc.learning.incidence import incidence
from streamproc.learning.sampling.floods import steady_words
from streamproc.posts.record import Post
from streamproc.senses.labelling.matches import TermMatcher, spellings
from streamproc.senses.labelling.phrases import phrases_of
from streamproc.senses.model import Model
from streamproc.text.arrays import Bools, Ints, Keys, grouped
from streamproc.text.frequencies import background
from streamproc.text.lookup import are_among, find
from streamproc.text.words import Words

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_AT_ONCE = 2000  # splitting takes many times the memory of the texts


@dataclass(frozen=True, slots=True)
class Contents:
    """`words` and `phrases` have a row for each post, and a column for each of their sorted keys.

    A content word is neither a function word nor the term, and only those make phrases here.
    """

    words: "csr_array"
    word_keys: Keys
    is_content: Bools
    phrases: "csr_array"
    phrase_keys: Keys
    holds_term: Bools


def read_contents(model: Model, posts: Sequence[Post]) -> Contents:
    matcher, found = TermMatcher([model]), []
    holds_term = np.zeros(len(posts), bool)
    for start in range(0, len(posts), _AT_ONCE):
        matches = matcher.match(posts[start : start + _AT_ONCE])
        words, phrases = matches.words, phrases_of(matches)
        steady, holds_term[start + matches.post] = steady_words(words), True
        found.append(
            (
                *(start + words.post[steady], words.key[steady]),
                *(start + matches.post[phrases.rows], phrases.keys, words.key[phrases.words]),
            )
        )
    rows, keys, phrase_rows, phrase_keys, beside = map(np.concatenate, zip(*found, strict=True))
    held, word_keys = _matrix(rows, keys, len(posts))
    _, is_function, _ = background(word_keys, held)
    is_content = ~is_function & ~are_among(word_keys, Words(spellings(model)).key)
    telling, _ = find(word_keys[is_content], beside)
    in_phrases = _matrix(phrase_rows[telling], phrase_keys[telling], len(posts))
    return Contents(held, word_keys, is_content, *in_phrases, holds_term)


def _matrix(rows: Ints, keys: Keys, count: int) -> tuple["csr_array", Keys]:
    distinct, _, columns = grouped(keys)
    return incidence(rows, columns, (count, len(distinct))), distinct
