"""How a stream has moved since its sample was drawn: words that are new, and senses gone quiet."""

from collections.abc import Mapping, Sequence

import numpy as np

from streamproc.learning.sampling.floods import signatures, steady_words, turns
from streamproc.learning.sampling.sample import ROOM
from streamproc.posts.record import Post
from streamproc.senses.labelling.labeller import Labeller
from streamproc.senses.model import Model
from streamproc.text.arrays import Ints, Keys, distinct
from streamproc.text.lookup import are_among
from streamproc.text.words import Words

# Enough for a word in one post in twenty-five to stand out from chance.
POSTS_LOOKED_AT = 200
_DAY = 24 * 3600
RETIRES_AFTER = 28 * _DAY


def common_words(sample: Sequence[Post]) -> Keys:
    """The words that the sample has enough of to learn from."""
    keys, posts = _posts_by_word(*_words(sample))
    return keys[posts >= min(ROOM, len(sample) / 100)]


def has_changed(common: Keys, posts: Sequence[Post]) -> bool:
    """Whether a word that the sample lacks recurs in an even draw of the posts that came since."""
    post, keys = _words(posts)
    # Near-copies and one author's posts count once, since the sampler would leave the others out.
    counted = turns(signatures(post, keys, len(posts)).tolist()) == 1
    counted &= turns(each.author for each in posts) == 1
    keys, counts = _posts_by_word(post[counted[post]], keys[counted[post]])
    return bool((counts[~are_among(keys, common)] >= ROOM / 2).any())


def silent_senses(model: Model, silences: Mapping[str, float]) -> set[str]:
    """The senses that may now leave the sample, and so retire. A corrected one never may."""
    silent = {sense for sense, seconds in silences.items() if seconds >= RETIRES_AFTER}
    return silent.difference(sense.id for sense in model.corrections.senses)


def next_silences(
    model: Model, silences: Mapping[str, float], new: Sequence[Post], seconds: float
) -> dict[str, float]:
    """For how long each sense has had no post, now that `new` have come in `seconds`.

    A pause of the whole stream says nothing of one sense, so it counts for a day at most.
    """
    heard = {label.sense for label in Labeller([model]).label(new) if label.confidence > 1 / 2}
    return {
        sense.id: silences.get(sense.id, 0) + min(seconds, _DAY)
        for sense in model.senses
        if sense.id not in heard
    }


def _posts_by_word(post: Ints, keys: Keys) -> tuple[Keys, Ints]:
    words, column = np.unique(keys, return_inverse=True)
    cells = distinct(post * len(words) + column)
    return words, np.bincount(cells % max(len(words), 1), minlength=len(words))


def _words(posts: Sequence[Post]) -> tuple[Ints, Keys]:
    words = Words([post.whole_text for post in posts])
    steady = steady_words(words)
    return words.post[steady], words.key[steady]
