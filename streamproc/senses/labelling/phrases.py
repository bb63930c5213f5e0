"""The phrase rule: which word makes a phrase with the term, as in "Megan Fox" or "mac and cheese".

The stream's counts, the sample and the fit all use this one rule.

>>> from streamproc.posts.record import Post
>>> from streamproc.senses.labelling.matches import TermMatcher
>>> from streamproc.senses.model import Model
>>> matches = TermMatcher([Model("mac")]).match([Post("1", "Sorry, mac and cheese again")])
>>> phrases = phrases_of(matches)
>>> [written(matches, phrases, at) for at in range(len(phrases.rows))]
['mac and', 'mac and cheese']
"""

from dataclasses import dataclass

import numpy as np

from streamproc.senses.labelling.features import LEFT, LONGEST_LINK, RIGHT
from streamproc.senses.labelling.matches import Matches
from streamproc.text.arrays import Bools, Ints, Keys
from streamproc.text.folding import EMOJI
from streamproc.text.keys import prefixed

_LONGEST_GAP = len(" & ")
_JOINS = np.isin(np.arange(129), [ord(each) for each in " -_'&+#"])


@dataclass(frozen=True, slots=True)
class Phrases:
    """Row `rows[i]` of the matches makes a phrase with the word at `words[i]` of the batch.

    `keys` stand for the word and its side, so "mac & cheese" and "Mac and Cheese" share one. It
    is the key of the feature `left:WORD` or `right:WORD`. `links` has the place of the word
    between the two, or -1.
    """

    rows: Ints
    words: Ints
    links: Ints
    keys: Keys

    def only(self, kept: Bools) -> "Phrases":
        return Phrases(self.rows[kept], self.words[kept], self.links[kept], self.keys[kept])


def phrases_of(matches: Matches) -> Phrases:
    """The word on each side of the term, and the one past it where that is as short as "of".

    Punctuation ends a phrase, and so does a link or an emoji. The rule knows no language, so
    "my mac" is a phrase too: it is for the caller to leave out function words.
    """
    words, found = matches.words, []
    first, after = words.first[matches.post], words.first[matches.post + 1]
    left, right = matches.beside
    for prefix, step, beside in (LEFT, -1, left), (RIGHT, 1, right):
        rows = np.arange(len(matches))
        for distance in 0, 1:
            word = beside[rows] + step * distance
            in_post = (word >= first[rows]) & (word < after[rows])
            rows, word = rows[in_post], word[in_post]
            joined = are_joined(matches, np.minimum(word, word - step))
            rows, word = rows[joined], word[joined]
            links = beside[rows] if distance else np.full(len(rows), -1)
            found.append((rows, word, links, prefixed(prefix, words.key[word])))
            rows = rows[words.end[word] - words.start[word] <= LONGEST_LINK]
    return Phrases(*map(np.concatenate, zip(*found, strict=True)))


def written(matches: Matches, phrases: Phrases, at: int) -> str:
    """One of the phrases as its post writes it."""
    words, row, word = matches.words, phrases.rows[at], phrases.words[at]
    start, end = min(words.start[word], matches.start[row]), max(words.end[word], matches.end[row])
    return words.characters.written[start:end]


def are_joined(matches: Matches, places: Ints) -> Bools:
    """Whether each of these words runs on into the next."""
    words, characters = matches.words, matches.words.characters
    start, end = words.end[places], words.start.take(places + 1, mode="clip")
    joined = (end - start <= _LONGEST_GAP) & (characters.kinds[words.start[places]] != EMOJI)
    joined &= characters.kinds[end] != EMOJI
    for offset in range(_LONGEST_GAP):
        code = characters.codes.take(start + offset, mode="clip")
        joined &= (start + offset >= end) | _JOINS.take(code, mode="clip")
    return np.asarray(joined)
