"""The clues that a span and the knowledge base give on their own. weights.json weighs them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamproc.entities.kb.knowledge_base import NONE, KnowledgeBase, Origin
from streamproc.entities.linking.lookup import HANDLE, HASHTAG, Lookup, Spans, count
from streamproc.text.arrays import Bools, Floats, Ints, spread

Clues = dict[str, NDArray[Any]]

_COMMON = 4.5  # Zipf value
# Per million. In a small knowledge base everything is this prominent, and no more.
_MOST_USES = 200
_MOST_FAME = 1000


def candidate_clues(kb: KnowledgeBase, rows: Ints, aliases: Ints) -> Clues:
    """How well each candidate fits its alias, and how much it looks like a named entity."""
    entity, origin, uses = (kb.candidate[name][rows] for name in ("entity", "origin", "uses"))
    differs = origin & (Origin.TITLE | Origin.BARE_TITLE) == 0
    return {
        "uses of alias for entity": np.log1p(uses),
        "share of alias's uses": uses / (kb.alias["uses"][aliases] + 1),
        "share of entity's uses": kb.candidate["share_of_entity"][rows],
        "alias is given by a source": origin & Origin.SOURCE > 0,
        "alias is the title": origin & Origin.TITLE > 0,
        "alias is the bare title": origin & Origin.BARE_TITLE > 0,
        "alias is the surname": origin & Origin.SURNAME > 0,
        "alias is part of the title": (origin & Origin.PART_OF_TITLE > 0) & differs,
        "alias is the title and more": (origin & Origin.HOLDS_TITLE > 0) & differs,
        "alias is the title's initials": (origin & Origin.INITIALS > 0) & differs,
        "entity's relations": np.log(kb.entity["fame"][entity]),
        "entity's aliases": np.log1p(kb.entity["aliases"][entity]),
        "entity is linked in lower case": kb.entity["small_share"][entity],
        "title's words": np.log(kb.entity["title_words"][entity], dtype=np.float32),
        "title has a number": kb.entity["has_number"][entity],
        "title has a comma": kb.entity["has_comma"][entity],
        "title has brackets": kb.entity["has_brackets"][entity],
        "title is of a work": kb.entity["is_work"][entity],
        "title ends in lower case": kb.entity["ends_small"][entity],
    }


def entity_clues(clues: Clues) -> Clues:
    """Candidates' clues for judging each on its own, with no rival to compare it with."""
    own = dict(clues)
    for name, most in ("uses of alias for entity", _MOST_USES), ("entity's relations", _MOST_FAME):
        own[name] = np.minimum(own[name], np.log(most))
    # The form of its title speaks against an obscure entity only. So it counts for nothing in a
    # small knowledge base, where each entity is there on purpose.
    obscurity = 1 - own["entity's relations"] / np.log(_MOST_FAME)
    for name in own:
        if name.startswith("title "):
            own[name] = own[name] * obscurity
    return own


def word_clues(lookup: Lookup, spans: Spans) -> Clues:
    """What the words of each span and those beside it say, whatever their case."""
    first, after, last = spans.first, spans.after, spans.after - 1
    size, zipf = after - first, lookup.zipf
    single = size == 1
    letters = lookup.phrases.letters[after] - lookup.phrases.letters[first]

    capital = lookup.trait("capital_share", 0.5)
    given, family = lookup.trait("given_share", 0), lookup.trait("family_share", 0)
    small_uses = np.log1p(np.minimum(lookup.trait("small_uses", 0), _MOST_USES))
    in_names = np.log10(1 + np.minimum(lookup.trait("capital_uses", 0), _MOST_USES)) - zipf
    # Only words in the Latin alphabet can be compared across the languages at hand.
    latin = lookup.phrases.codes[lookup.words.start] < 128
    only_here = np.maximum(zipf - lookup.trait("zipf_abroad", 3), 0) * latin
    rare_name = np.maximum(_COMMON - zipf, 0) * capital

    def mean(values: Floats | Bools) -> NDArray[Any]:
        return count(values, first, after) / size

    def least(values: Floats) -> NDArray[Any]:
        return np.minimum.reduceat(values[spread(first, after)], np.cumsum(size) - size)

    has_before, has_next = lookup.spaced[first - 1], lookup.spaced[last]

    def before(values: Floats) -> NDArray[Any]:
        return values[first - 1] * has_before

    def behind(values: Floats) -> NDArray[Any]:
        return values.take(after, mode="clip") * has_next

    apostrophe = lookup.mark == ord("'")
    glued = (lookup.gap == 1) & ~lookup.spaced
    abbreviated = (lookup.mark == ord(".")) & (np.diff(lookup.phrases.letters) <= 3)
    joins = (lookup.gap == 1) & np.isin(lookup.mark, list(b" -'.&"))
    before_and = lookup.phrases.codes[lookup.words.end + 1] == ord("&")
    parted = ~(joins | abbreviated | before_and | lookup.spaced)
    return {
        "constant": np.ones(len(spans)),
        "one word": single,
        "three words or more": size > 2,
        "letters": np.log(letters),
        "letters of one word": np.log(letters) * single,
        "initials": (letters == size) & ~single & (lookup.mark[first] == ord(".")),
        "numbers only": mean(lookup.is_number) == 1,
        "punctuation inside": count(parted, first, last) > 0,
        "part of a compound": glued[first - 1] | glued[last] & ~apostrophe[last],
        "ends in a possessive": ~single & apostrophe[last - 1],
        "frequency": mean(np.maximum(zipf, 3)),
        "frequency of the rarest word": least(zipf),
        "frequency of one word": np.maximum(zipf[first], 3) * single,
        "frequency beyond common": np.maximum(zipf[first] - _COMMON, 0) * single,
        "frequency of the first word": zipf[first],
        "frequency of the last word": zipf[last],
        "frequency of the next word": behind(zipf),
        "frequency in this language only": mean(only_here),
        "frequency in this language only, first word": only_here[first],
        "frequency in this language only, word before": before(only_here),
        "frequency in this language only, next word": behind(only_here),
        "titles capitalise it": mean(capital),
        "titles capitalise the word before": before(capital),
        "titles have it in lower case": least(small_uses),
        "titles have it more than text does": least(in_names),
        "titles have it as a given name": given[first] * ~single,
        "titles have it as a family name": family[last] * ~single,
        "titles have the word before as a given name": before(given),
        "titles have the next word as a family name": behind(family),
        "a word before": has_before,
        "a word after": has_next,
        "a rare name before": before(rare_name),
        "a rare name after": behind(rare_name),
    }


def alias_clues(lookup: Lookup, spans: Spans) -> Clues:
    """Clues for spans that are aliases."""
    tag, alias = lookup.phrases.tag[spans.first], lookup.kb.alias
    return {
        "hashtag": tag == HASHTAG,
        "handle": tag == HANDLE,
        "uses of alias": np.log1p(np.minimum(alias["uses"][spans.alias], _MOST_USES)),
        "alias is linked in lower case": alias["small_share"][spans.alias],
    }


def capital_clues(lookup: Lookup, spans: Spans) -> tuple[Bools, Clues]:
    """Which spans stand in a post that uses capitals, and what the capitals say."""
    phrases, first, last = lookup.phrases, spans.first, spans.after - 1
    has_case = (phrases.tag == 0) & (phrases.capital | phrases.small)
    ends_sentence = np.isin(lookup.mark, list(b".!?:")) | lookup.is_last | (phrases.tag == HANDLE)
    opens = np.roll(ends_sentence, 1)
    several_letters = np.diff(phrases.letters) > 1
    uses_capitals = lookup.by_post(phrases.capital & several_letters) > 0
    chooses = lookup.by_post(has_case & phrases.capital & several_letters & ~opens) > 0

    # Capitals say little in a headline or a shout, where common words have them too.
    common = has_case & (lookup.zipf > _COMMON) & ~opens & several_letters
    trust = 1 - lookup.by_post(common & phrases.capital) / (lookup.by_post(common) + 1)
    trust = trust[spans.post]

    capitalised = phrases.capital[first] & ~phrases.small[last]
    trusted = capitalised * trust
    return uses_capitals[spans.post], {
        "constant": np.ones(len(spans)),
        "unknown name": spans.alias == NONE,
        "capitalised": capitalised,
        "capitalised where common words are not": trusted,
        "capitalised and unknown": trusted * (spans.alias == NONE),
        "capitalised at a sentence's start": trusted * opens[first] * (first == last),
        "capitalised in a hashtag or handle": capitalised & (phrases.tag[first] > 0),
        "capitalised after a capital": trusted
        * (lookup.spaced & phrases.capital & ~opens)[first - 1],
        "capitalised before a capital": trusted
        * (lookup.spaced & np.roll(phrases.capital, -1))[last],
        "capitalised not, though other words are": ~capitalised & chooses[spans.post],
        "in a hashtag or handle": phrases.tag[first] > 0,
    }
