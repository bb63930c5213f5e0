"""What a post says about the term in it: the clues that models are learnt on and label by.

A feature is the key of a word, or of a prefix and a value, as in `left:at`.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from streamproc.senses.labelling.matches import Matches
from streamproc.text.arrays import Ints, Keys, spread
from streamproc.text.folding import UPPER
from streamproc.text.keys import keys_of, prefixed

LEFT, RIGHT, AUTHOR, FORM = "left:", "right:", "author:", "form:"
SECOND_LEFT, SECOND_RIGHT = "left2:", "right2:"
# Words further than this from the term say little of it, and a long post may hold many terms.
REACH = 80
LONGEST_LINK = len("and")  # a phrase may pass over one word of this many letters
FORMS = ("lower", "capitalised", "upper", "hashtag", "handle")
_FORM_KEYS = keys_of(FORMS)


@dataclass(frozen=True, slots=True)
class Features:
    """Features of one kind. Row `rows[i]` of the matches has the value at `values[i]`."""

    prefix: str
    rows: Ints
    values: Ints
    value_keys: Keys

    def keys(self) -> Keys:
        keys = self.value_keys.take(self.values)
        return prefixed(self.prefix, keys) if self.prefix else keys


def features_of(matches: Matches) -> Iterator[Features]:
    words, rows = matches.words, np.arange(len(matches))
    first, after = words.first[matches.post], words.first[matches.post + 1]
    left, right = matches.beside
    first, after = np.maximum(first, left + 1 - REACH), np.minimum(after, right + REACH)
    yield Features("", np.repeat(rows, after - first), spread(first, after), words.key)
    for prefix, second, step, beside, room in (
        (LEFT, SECOND_LEFT, -1, left, left + 1 - first),
        (RIGHT, SECOND_RIGHT, 1, right, after - right),
    ):
        yield Features(prefix, rows[room > 0], beside[room > 0], words.key)
        linked = rows[room > 1]
        linked = linked[words.end[beside[linked]] - words.start[beside[linked]] <= LONGEST_LINK]
        yield Features(second, linked, beside[linked] + step, words.key)

    yield Features(FORM, rows, _forms(matches), _FORM_KEYS)

    author_keys = keys_of([post.author or "" for post in matches.row_posts])
    signed = np.flatnonzero(author_keys)
    yield Features(AUTHOR, signed, signed, author_keys)


def _forms(matches: Matches) -> Ints:
    characters = matches.words.characters
    tag = characters.tag[matches.start]
    opens, closes = (characters.kinds[at] & UPPER != 0 for at in (matches.start, matches.end - 1))
    return np.select([tag == ord("@"), tag == ord("#"), opens & closes, opens], [4, 3, 2, 1], 0)
