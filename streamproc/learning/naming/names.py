"""Names a group of posts by how they write the term, and else by their telling words.

>>> from streamproc.posts.record import Post
>>> from streamproc.learning.corpus import read_corpus
>>> from streamproc.senses.model import Model
>>> texts = ["Martin Luther King lol 🙏", "@dream Martin Luther King lol 🙏"] * 2
>>> corpus = read_corpus(Model("king"), [Post(text, text) for text in texts])
>>> Vocabulary(corpus).name(np.ones(4, bool))
'Martin Luther King'
"""

from collections import Counter

import numpy as np
from scipy.sparse import csr_array

from streamproc.learning.corpus import Corpus
from streamproc.learning.incidence import incidence
from streamproc.learning.topics.keywords import FEWEST_POSTS, SHOWN_KEYWORDS
from streamproc.learning.topics.phrases import TOO_COMMON, telling_phrases
from streamproc.senses.labelling.phrases import are_joined
from streamproc.senses.settings import ENOUGH_POSTS, SMALLEST_TOPIC
from streamproc.text.arrays import Bools, Ints
from streamproc.text.filler import is_filler
from streamproc.text.folding import EMOJI, fold
from streamproc.text.lookup import find

MIXED = "mixed"
PARTS = 3
_STEM_LETTERS = 5
_LONGEST_NAME_WORDS = 5


class Vocabulary:
    """The words and phrases of a corpus that can be shown: no filler, emoji or handles."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus, words = corpus, corpus.matches.words
        characters, posts = words.characters, len(corpus.posts)
        is_plain = characters.tag[words.start] != ord("@")
        is_plain &= characters.kinds[words.start] & EMOJI == 0
        # In a tiny sample, even a clear meaning may have no word that recurs.
        self._fewest = FEWEST_POSTS if posts >= ENOUGH_POSTS else 1
        recurs = np.flatnonzero(corpus.is_word & (corpus.held.sum(axis=0) >= self._fewest))
        self._is_content = is_content = np.zeros(len(corpus.keys), bool)
        is_content[recurs] = ~is_filler(corpus.keys[recurs])

        uses = telling_phrases(corpus)
        is_named = characters.tag[corpus.matches.start[uses.rows]] != ord("@")
        uses = uses.only(
            is_named & is_plain[uses.words] & is_content[corpus.columns_of(uses.words)]
        )
        self._uses, self._use_columns = uses, corpus.columns_of(uses.words)
        self._in_phrase = _by_word(uses.rows, self._use_columns, corpus)

        row_of_post = np.full(len(corpus.matches.posts), -1)
        row_of_post[corpus.matches.post] = np.arange(posts)
        places, columns = find(corpus.keys, words.key)
        rows = row_of_post[words.post[places]]
        kept = is_plain[places] & (is_content & corpus.can_be_keyword)[columns] & (rows >= 0)
        self._held = _by_word(rows[kept], columns[kept], corpus).maximum(self._in_phrase)
        self._everywhere = corpus.held.sum(axis=0)

    def keywords(self, members: Bools) -> list[str]:
        """The recurring words that tell these posts from the others, the best first."""
        return self._corpus.spell(self._telling(members))

    def can_name(self, members: Bools) -> bool:
        return bool(self._corpus.can_be_keyword[self._telling(members)].any() or self.name(members))

    def name(self, members: Bools, last: str = "") -> str:
        """The phrase that most of the posts hold, or else their most telling phrases and words.

        The `last` name stays for as long as each of its parts is still among those.
        """
        best = self._telling(members)
        counts = (self._held @ members.astype(np.float32))[best]
        uses = [self._commonest_phrase(column, members) for column in best]
        if usual := [at for at in uses if 2 * len(at) > members.sum()]:
            name = self._written(max(usual, key=len))
            return last if fold(last) == fold(name) else name

        parts, fitting = dict[str, str](), set[str]()
        for column, posts, at in zip(best, counts, uses, strict=True):
            if not last and len(set(parts.values())) == PARTS:
                break
            word = self._corpus.spellings[column]
            phrase = self._written(at) if len(at) >= SMALLEST_TOPIC else word
            is_usual = len(at) >= max(SMALLEST_TOPIC, posts / PARTS)
            is_said = any(word in part.lower().split() for part in parts.values())
            if not is_said and (is_usual or self._corpus.can_be_keyword[column]):
                stem = word.removesuffix("s")[:_STEM_LETTERS]
                parts.setdefault(stem, phrase if is_usual else word)
            fitting |= {fold(word), fold(phrase)}
        if set(fold(last).split(", ")) <= fitting:
            return last
        return ", ".join([*dict.fromkeys(parts.values())][:PARTS])

    def _telling(self, members: Bools) -> Ints:
        """A word scores its tf-idf in these posts, in which a use in a phrase counts twice, times
        the share of its posts that they are."""
        posts, phrased = (m @ members.astype(np.float32) for m in (self._held, self._in_phrase))
        at = np.flatnonzero(posts >= self._fewest)
        own = posts[at] / (self._everywhere[at] + 1)
        scores = (posts + phrased)[at] * -np.log(self._corpus.background[at]) * own
        return at[np.argsort(-scores, kind="stable")[:SHOWN_KEYWORDS]]

    def _commonest_phrase(self, column: int, members: Bools) -> Ints:
        """The members' uses of this word on the side of the term where it stands more."""
        at = np.flatnonzero((self._use_columns == column) & members[self._uses.rows])
        keys = self._uses.keys[at]
        return max((at[keys == key] for key in sorted(set(keys.tolist()))), key=len, default=at)

    def _written(self, at: Ints) -> str:
        """How these uses of a phrase write it, with the further words that most of them have."""
        matches, words = self._corpus.matches, self._corpus.matches.words
        rows, word = self._uses.rows[at], self._uses.words[at]
        left, right = (beside[rows] for beside in matches.beside)
        ends = np.stack([np.minimum(word, left + 1), np.maximum(word, right - 1)])
        for side, step in (0, -1), (1, 1):
            while (ends[1] - ends[0]).min() + 1 < _LONGEST_NAME_WORDS:
                goes_on = self._goes_on(ends[side], step)
                if goes_on.sum() < max(SMALLEST_TOPIC, len(at) * 2 / 3):
                    break
                ends = ends[:, goes_on]
                ends[side] += step
        spans = zip(words.start[ends[0]].tolist(), words.end[ends[1]].tolist(), strict=True)
        forms = Counter(
            " ".join(words.characters.written[start:end].replace("#", " ").split())
            for start, end in spans
        )
        return max(forms, key=lambda form: (" " in form, not form.isupper(), forms[form]))

    def _goes_on(self, places: Ints, step: int) -> Bools:
        """Marks those of the words that run on into the commonest next word."""
        corpus, words = self._corpus, self._corpus.matches.words
        following = (places + step).clip(0, len(words.key) - 1)
        keys = words.key[following]
        [(key, _)] = Counter(keys.tolist()).most_common(1)
        _, column = find(corpus.keys, np.array([key], np.uint64))
        is_fit = (self._is_content[column] & (corpus.background[column] < TOO_COMMON)).any()
        is_word = words.characters.kinds[words.start[following]] & EMOJI == 0
        is_word &= words.end[following] - words.start[following] > 1
        joined = are_joined(corpus.matches, np.minimum(places, following)) & (following != places)
        return np.asarray(joined & is_fit & is_word & (keys == np.uint64(key)))


def _by_word(rows: Ints, columns: Ints, corpus: Corpus) -> csr_array:
    """A row for each word, and a column for each post."""
    return incidence(columns, rows, corpus.held.shape[::-1])
