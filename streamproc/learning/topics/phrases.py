"""Finds the phrases that recur in a sample, and gives each its posts.

A phrase nearly always has one meaning: Yarowsky, "One Sense per Collocation" (1993).

>>> from streamproc.posts.record import Post
>>> from streamproc.learning.corpus import read_corpus
>>> from streamproc.senses.model import Model
>>> texts = ["a red fox in the yard"] * 3 + ["I saw Megan Fox at the premiere of her film"] * 4
>>> corpus = read_corpus(Model("fox"), [Post(text, text) for text in texts])
>>> phrases = recurring_phrases(corpus)
>>> phrases.names, phrases.of_post.tolist()
(['left:megan'], [0, 0, 0, 0, -1, -1, -1])
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from streamproc.learning.clusters import one_hot
from streamproc.learning.corpus import Corpus
from streamproc.senses.labelling.features import LEFT, RIGHT
from streamproc.senses.labelling.phrases import Phrases, phrases_of
from streamproc.senses.settings import SMALLEST_TOPIC
from streamproc.text.arrays import Bools, Floats, Ints, grouped
from streamproc.text.filler import is_filler

# A function word can make a phrase, as in "Big Mac", unless it is in this share of all posts.
TOO_COMMON = 0.02
DEVIATIONS = 3  # a phrase is this many standard deviations commoner than chance would have it


@dataclass(frozen=True, slots=True)
class RecurringPhrases:
    """`of_post` gives each post's phrase or -1. Of several, a post has the more bound and common.
    `held` has a column for each that recurs, with all of its posts.

    The others have an entry for each phrase that has posts. `words` has the column of its other
    word, `leads` whether that comes before the term, and `bound` the share of the word's posts in
    which it stands there. A name is a side and a word, as in `left:megan`.
    """

    of_post: Ints
    held: csr_array
    words: Ints
    leads: Bools
    bound: Floats
    names: list[str]

    def names_by(self, membership: Floats) -> list[list[str]]:
        """For each topic, the phrases that have their posts there, the commonest first."""
        posts = one_hot(self.of_post).T @ membership
        names: list[list[str]] = [[] for _ in membership.T]
        for phrase in np.argsort(-posts.max(axis=1), kind="stable").tolist():
            names[posts[phrase].argmax()].append(self.names[phrase])
        return names


def recurring_phrases(corpus: Corpus) -> RecurringPhrases:
    matches, uses = corpus.matches, telling_phrases(corpus)
    _, first, phrase = grouped(uses.keys)
    places, posts = uses.words[first], np.bincount(phrase)
    words = corpus.columns_of(places)
    bound = np.asarray(posts / (corpus.held.sum(axis=0)[words] + 1), np.float32).clip(max=1)

    recurring = np.flatnonzero((posts >= SMALLEST_TOPIC) & _beats_chance(corpus, words, posts))
    recurring = recurring[np.argsort(-(bound * np.log1p(posts))[recurring], kind="stable")]
    entries = np.ones(len(phrase), bool), (phrase, uses.rows)
    held = csr_array(entries, (len(posts), len(matches)))[recurring]
    of_post, chosen = np.full(len(matches), -1), list[int]()
    for each, rows in zip(recurring, np.split(held.indices, held.indptr[1:-1]), strict=False):
        rows = rows[of_post[rows] < 0]
        if len(rows) >= SMALLEST_TOPIC:
            of_post[rows] = len(chosen)
            chosen.append(int(each))

    leads = (matches.words.start[places] < matches.start[uses.rows[first]])[chosen]
    sides = [LEFT if each else RIGHT for each in leads]
    names = list(map(str.__add__, sides, matches.words.folded(places[chosen])))
    return RecurringPhrases(of_post, csr_array(held.T), words[chosen], leads, bound[chosen], names)


def telling_phrases(corpus: Corpus) -> Phrases:
    """The uses of phrases that pass over no content word and end in no filler. One that ends in a
    function word must be no accident."""
    uses, words = phrases_of(corpus.matches), corpus.matches.words
    direct = uses.links < 0
    direct[~direct] = ~corpus.can_be_keyword[corpus.columns_of(uses.links[~direct])]
    uses = uses.only(direct)
    _, first, phrase = grouped(uses.keys)
    columns, posts = corpus.columns_of(uses.words), np.bincount(phrase)
    is_real = corpus.is_word[columns] & _beats_chance(corpus, columns, posts[phrase])
    is_real &= words.end[uses.words] - words.start[uses.words] > 1
    is_real &= corpus.background[columns] < TOO_COMMON
    is_empty = is_filler(words.key[uses.words[first]])[phrase]
    return uses.only((corpus.can_be_keyword[columns] | is_real) & ~is_empty)


def _beats_chance(corpus: Corpus, words: Ints, beside: Ints) -> Bools:
    """Whether each word stands `beside` the term more often than if posts' words were shuffled."""
    others = np.diff(corpus.matches.words.first)[corpus.matches.post].clip(2) - 1
    expected = ((1 / others) @ corpus.held)[words]
    return np.asarray(beside > expected + DEVIATIONS * np.sqrt(expected))
