"""Gives a description's words their vectors, and refuses a description that has none to go by."""

from collections.abc import Iterable, Sequence
from itertools import compress
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from streamproc.entities.kb.knowledge_base import KnowledgeBase
from streamproc.errors import StreamprocError
from streamproc.learning.teaching.entity_descriptions import words_about
from streamproc.posts.record import Post
from streamproc.senses.corrections.edits import Describe, Edit
from streamproc.senses.corrections.negation import split_negation
from streamproc.text.arrays import Floats
from streamproc.text.frequencies import background
from streamproc.text.keys import keys_of
from streamproc.text.vectors import rarity, stem_vectors, unit, word_vectors
from streamproc.text.words import Words

_SHORTEST_PART, _LONGEST_COMPOUND = 4, 40  # in letters
_TOO_COMMON = 0.02  # of all posts


def vectors_of(words: Sequence[str]) -> Floats:
    """A word's own vector, or else that of its stem, or else the sum of its parts'."""
    vectors = word_vectors(keys_of(words))
    unknown = np.flatnonzero(~vectors.any(axis=1))
    vectors[unknown] = stem_vectors([words[at] for at in unknown.tolist()])
    for at in np.flatnonzero(~vectors.any(axis=1)).tolist():
        if len(words[at]) <= _LONGEST_COMPOUND and (parts := _parts(words[at])):
            vectors[at] = word_vectors(keys_of(parts)).sum(axis=0)
    return unit(vectors)


def _parts(word: str) -> list[str]:
    """The known words that a compound is made of, the longest first part preferred.

    >>> _parts("automarke")
    ['auto', 'marke']
    """
    heads = [word[:end] for end in range(len(word), _SHORTEST_PART - 1, -1)]
    for head, vector in zip(heads, word_vectors(keys_of(heads)) if heads else (), strict=True):
        if vector.any() and (head == word or (rest := _parts(word[len(head) :]))):
            return [head] if head == word else [head, *rest]
    return []


def weights_of(words: Sequence[str]) -> Floats:
    """How much each word tells: the rarer the more, and nothing for those such as "the" or "of".

    The function words of posts include "city" and "team", which may be all that a description says.
    """
    if not words:
        return np.zeros(0, np.float32)
    shares, is_function, _ = background(keys_of(words), csr_array(np.ones((1, len(words)))))
    is_letter = np.array([len(word) == 1 for word in words])
    is_empty = is_function & ((shares > _TOO_COMMON) | is_letter)
    return np.asarray(rarity(shares) * ~is_empty / (1 + is_function), np.float32)


def check_descriptions(
    term: str, edits: Iterable[Edit], sample: Sequence[Post], kb: str | None
) -> None:
    """Raises for a new description of the user's that could not tell one post from another.

    It needs a word that has a vector or is in a sampled post, or to be a title in the `kb`.
    """
    for edit in edits:
        if not (isinstance(edit, Describe) and edit.description and edit.by == "user"):
            continue
        text, negated = split_negation(" ".join(edit.description.split()))
        [words, own] = Words([text, term]).by_post()
        # The term alone stands for its best known meaning.
        has_term = bool(negated or set(own) & set(words))
        words = [word for word in compress(words, weights_of(words)) if word not in own]
        words = words or own * has_term
        if words and vectors_of(words).any():
            continue
        in_posts = Words([post.whole_text for post in sample]).key
        if words and np.isin(keys_of(words), in_posts).any():
            continue
        if not (kb and Path(kb).is_dir() and words_about(KnowledgeBase(kb), text)):
            raise StreamprocError(
                f"{term}: no word of the description {edit.description[:100]!r} is known. "
                "Check its spelling, or add some plain words, such as 'the car maker'."
            )
