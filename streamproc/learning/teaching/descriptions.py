"""Reads a sense's description: its telling words, their direction, and how it writes the term.

>>> from streamproc.senses.model import Model
>>> sorted(read_description(Model("fox"), "actress", "Megan Fox, the film star").words)
['actress', 'film', 'megan', 'star']
"""

import re
from dataclasses import dataclass

import numpy as np

from streamproc.learning.teaching.known_words import vectors_of, weights_of
from streamproc.posts.record import Post
from streamproc.senses.corrections.negation import split_negation
from streamproc.senses.labelling.matches import Matches, TermMatcher
from streamproc.senses.labelling.phrases import phrases_of
from streamproc.senses.model import Model
from streamproc.text.arrays import Bools, Floats, Ints, Keys
from streamproc.text.folding import UPPER
from streamproc.text.lookup import find
from streamproc.text.vectors import unit
from streamproc.text.words import Words

MOST_WORDS = 40
_CLAUSE_ENDS, _QUOTED = re.compile("[,;:]"), re.compile('["“„«](.*?)["”“»]')


@dataclass(frozen=True, slots=True)
class Description:
    """`words`, `keys`, `weights` and `vectors` have an entry for each telling word, the weightiest
    first, and `direction` is their sum.

    `phrases` are the keys of the phrases that it makes with the term, and `names` those of the
    ones that it opens with in capitals, as "Delta Holding". `sayings` has all the phrases, function
    words too, of the sense's name and of each quotation, as "you rock".

    `case` is 1 if it capitalises the term, -1 if it does not, and 0 if it lacks it. `term_likeness`
    is its cosine with the term's own vector, which is high for the term's best known meaning.
    `negated` has the meanings that follow "not" or "except", which the other fields leave out.
    """

    words: list[str]
    keys: Keys
    weights: Floats
    vectors: Floats
    direction: Floats
    phrases: Keys
    names: Keys
    sayings: list[Keys]
    case: int
    term_likeness: float
    negated: list["Description"]

    def closeness(self, keys: Keys, vectors: Floats) -> Floats:
        """How nearly each of these words is each of its own. Cubing leaves only near synonyms."""
        closeness: Floats = (vectors @ self.vectors.T).clip(0) ** 3
        own, same = find(keys, self.keys)
        closeness[same, own] = 1
        return closeness


def descriptions_of(model: Model) -> dict[int, Description]:
    """By the place of each described sense in `model.senses`."""
    said = {sense.id: sense for sense in model.corrections.senses}
    return {
        place: read_description(model, sense.name, text)
        for place, sense in enumerate(model.senses)
        if sense.id in said and (text := said[sense.id].description)
    }


def read_description(model: Model, name: str, text: str) -> Description:
    wanted, negated = split_negation(text)
    # The term alone, as in "not a ford", would stand for its best known meaning.
    others = [each for each in (_read(model, "", x, []) for x in negated) if each.words]
    return _read(model, name, wanted, others)


def _read(model: Model, name: str, text: str, negated: list[Description]) -> Description:
    words = Words([text, name, model.term, model.related_words.get(text, "")])
    keys, first = np.unique(words.key, return_index=True)
    spelt = words.lower(first)
    vectors, is_term = vectors_of(spelt), np.isin(keys, words.key[words.post == 2])
    weights = weights_of(spelt) * ~is_term
    is_empty = weights == 0

    in_text, in_name, _, is_related = (words.post[first] == at for at in range(4))
    # A term alone, as the title "Cadillac" is, stands for its best known meaning.
    term = _direction(is_term.astype(np.float32), vectors)
    own = _direction(weights * in_text, vectors) if weights[in_text].any() else term
    # A name may be arbitrary, as "wanted" is, so it counts as far as it agrees with the text.
    weights[in_name] *= (2 * vectors[in_name] @ own).clip(0, 1)
    # The words that a knowledge base adds weigh as much together as one of the user's.
    weights[is_related] /= is_related.sum()
    kept = np.argsort(-weights, kind="stable")[: min(np.count_nonzero(weights), MOST_WORDS)]
    bare = term * (not weights[in_text].any())
    direction = unit((weights[kept] @ vectors[kept] + bare)[None])[0]

    clauses = [Post("", each) for each in [*_CLAUSE_ENDS.split(text), name]]
    matches = TermMatcher([model]).match(clauses)
    phrases = phrases_of(matches)
    is_telling = ~np.isin(matches.words.key[phrases.words], keys[is_empty])
    is_name = is_capital(matches, matches.words.start[phrases.words])
    is_name &= is_telling & (matches.post[phrases.rows] == 0)
    cases = is_capital(matches, matches.start[matches.post < len(clauses) - 1])
    said = phrases_of(
        TermMatcher([model]).match([Post("", x) for x in [name, *_QUOTED.findall(text)]])
    )
    return Description(
        words=[spelt[at] for at in kept.tolist()],
        keys=keys[kept],
        weights=weights[kept],
        vectors=vectors[kept],
        direction=direction,
        phrases=phrases.keys[is_telling],
        names=phrases.keys[is_name],
        sayings=[said.keys[said.rows == row] for row in np.unique(said.rows)],
        case=(1 if cases.all() else -1) if len(cases) else 0,
        term_likeness=float(term @ direction),
        negated=negated,
    )


def is_capital(matches: Matches, offsets: Ints) -> Bools:
    return np.asarray(matches.words.characters.kinds[offsets] & UPPER != 0)


def _direction(weights: Floats, vectors: Floats) -> Floats:
    return np.asarray(unit((weights @ vectors)[None])[0], np.float32)
