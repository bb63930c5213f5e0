"""A term's sample as one sparse matrix of posts and features, which every step works on."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from streamproc.learning.incidence import incidence
from streamproc.posts.record import Post
from streamproc.senses.labelling.features import Features, features_of
from streamproc.senses.labelling.label import author_key
from streamproc.senses.labelling.matches import Matches, TermMatcher, spellings
from streamproc.senses.labelling.rules import Rule, Rules
from streamproc.senses.model import Model
from streamproc.text.arrays import Bools, Floats, Ints, Keys, grouped
from streamproc.text.folding import DIGIT, EMOJI, HANGUL, UNSPACED, URL_SAFE
from streamproc.text.frequencies import background
from streamproc.text.lookup import are_among, places_in
from streamproc.text.words import Words


@dataclass(frozen=True, slots=True)
class Corpus:
    """`held` has a row for each post and a column for each feature, in the order of their keys.

    `matches` has the same rows. `nearness` is as `held` but for words alone, and falls from 1 with
    their distance from the term.

    The other arrays describe the features, of which only words have `spellings`. `background` is
    the share of all posts that hold a word, and `can_be_keyword` leaves out function words,
    numbers and the term itself. `languages` says how many of the words each language has.
    """

    posts: list[Post]
    matches: Matches
    rules: dict[int, Rule]
    held: csr_array
    nearness: csr_array
    spellings: list[str]
    keys: Keys
    prefixes: np.ndarray[tuple[int], np.dtype[np.str_]]
    is_word: Bools
    can_be_keyword: Bools
    background: Floats
    languages: dict[str, int]

    def spell(self, columns: Ints) -> list[str]:
        return [self.spellings[column] for column in columns.tolist()]

    def columns_of(self, places: Ints) -> Ints:
        """The columns of the words at these places of `matches.words`."""
        return places_in(self.keys, self.matches.words.key[places])


def read_corpus(
    model: Model, sample: Sequence[Post], own_background: dict[str, float] | None = None
) -> Corpus:
    """The posts of the sample that hold the term and are not by a muted author.

    They are sorted by text, so that nothing that is learnt depends on their order.
    """
    muted = set(map(author_key, model.corrections.muted))
    heard = [x for x in sample if author_key(x.author or "") not in muted] if muted else sample
    matcher = TermMatcher([model])
    matches = matcher.match(sorted(heard, key=lambda post: (post.whole_text, post.id)))
    if matches.unmatched():  # an alias has been removed, and the words of its posts must go too
        matches = matcher.match(matches.row_posts)

    kinds = list(features_of(matches))
    keys, first, column = grouped(np.concatenate([kind.keys() for kind in kinds]))
    rows = np.concatenate([kind.rows for kind in kinds])
    held = incidence(rows, column, (len(matches), len(keys)))

    bounds = np.cumsum([0, *(len(kind.rows) for kind in kinds)])
    prefixes = np.array([kind.prefix for kind in kinds])[
        np.searchsorted(bounds, first, "right") - 1
    ]
    words, spelt = np.flatnonzero(prefixes == ""), np.full(len(keys), "", object)
    spelt[words] = matches.words.lower(kinds[0].values[first[words]])
    _use_commonest_spellings(spelt, matches.words, kinds[0].values, column[: bounds[1]])

    shares, is_function, languages = background(keys[words], held[:, words])
    if own_background:
        floor = min(own_background.values()) / 2
        folded = matches.words.folded(kinds[0].values[first[words]])
        shares = np.array([own_background.get(word, floor) for word in folded], np.float32)
    is_word = (prefixes == "") & ~are_among(keys, Words(spellings(model)).key)
    can_be_keyword, common = is_word.copy(), np.ones(len(keys), np.float32)
    can_be_keyword[words] &= ~is_function & _reads_well(
        matches.words, kinds[0].values[first[words]]
    )
    common[words] = shares
    return Corpus(
        posts=matches.row_posts,
        matches=matches,
        rules=Rules([model]).apply(matches),
        held=held,
        nearness=_nearness(matches, kinds[0], column[: bounds[1]], len(keys)),
        spellings=spelt.tolist(),
        keys=keys,
        prefixes=prefixes,
        is_word=is_word,
        can_be_keyword=can_be_keyword,
        background=common,
        languages=languages,
    )


def _nearness(matches: Matches, words: Features, columns: Ints, width: int) -> csr_array:
    left, right = (beside[words.rows] for beside in matches.beside)
    distance = 1 + np.maximum(left - words.values, words.values - right).clip(0)
    entries = 1 / np.sqrt(distance, dtype=np.float32), (words.rows, columns)
    return csr_array(csr_array(entries, (len(matches), width)).minimum(1))


def _use_commonest_spellings(
    spelt: np.ndarray[tuple[int], np.dtype[np.object_]], words: Words, places: Ints, column: Ints
) -> None:
    """Chooses between "crème" and "creme". Only words with a character past ASCII can differ."""
    unusual = np.concatenate([[0], np.cumsum(words.characters.kinds & URL_SAFE == 0)])
    varies = np.isin(column, column[unusual[words.end[places]] > unusual[words.start[places]]])
    uses = Counter(zip(column[varies].tolist(), words.lower(places[varies]), strict=True))
    for (at, spelling), _ in reversed(uses.most_common()):
        spelt[at] = spelling


def _reads_well(words: Words, places: Ints) -> Bools:
    """Leaves out numbers and lone letters."""
    opening = words.characters.kinds[words.start[places]]
    stands_alone = opening & (EMOJI | UNSPACED | HANGUL) != 0
    is_long = words.end[places] - words.start[places] > 1
    return np.asarray((opening & DIGIT == 0) & (is_long | stands_alone))
