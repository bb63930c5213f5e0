"""How common words are in posts at large, and which of them are function words.

The frequencies are wordfreq's. Posts seldom say what language they are in, and "die" or "car" is
a function word in one language only, so each word is judged in the language of its posts.
"""

import gzip
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import count, islice
from typing import TYPE_CHECKING, NamedTuple

import msgpack
import numpy as np
from numpy.typing import ArrayLike

from streamproc.text.arrays import Bools, Floats, Ints, Keys, distinct
from streamproc.text.keys import keys_of
from streamproc.text.lookup import are_among, find
from streamproc.text.words import Words

if TYPE_CHECKING:
    from scipy.sparse import csr_array

WORDS_PER_POST = 15
RAREST = 3e-7  # wordfreq's small lists end at one in a million
_FUNCTION_WORDS_FROM = 4e-4
_CONTRACTIONS_FROM = 1e-5
_APOSTROPHES_PER_OMISSION = 8
_FEWEST_WORDS_OF_A_LANGUAGE = 50  # fewer are not worth loading its list for
_COUNTED_AT_ONCE = 2000
# What wordfreq lacks: Thai, traditional Chinese characters, and the markers of shares and links.
_MORE_FUNCTION_WORDS = """
    ที่ และ ของ ใน เป็น มี ได้ ให้ ไม่ การ ความ จะ ว่า มา ไป กับ ก็ แล้ว นี้ นั้น แต่ หรือ จาก อยู่ คือ เลย มาก
    ยัง ด้วย กัน ต้อง เรา ผม ฉัน เขา คุณ ครับ ค่ะ คะ นะ ๆ เพราะ เมื่อ ถ้า โดย เพื่อ กว่า อีก ทุก จริง
    這 這個 個 們 我們 他們 為 來 說 會 對 與 還 沒有 於 從 嗎 過 後 時 讓 給 麼 什麼 因為 已經
    rt via com www http https
"""


class WordList(NamedTuple):
    """The sorted keys of a language's words, and the share of all posts that hold each."""

    keys: Keys
    shares: Floats
    is_function: Bools


def background(keys: Keys, posts: "csr_array") -> tuple[Floats, Bools, dict[str, int]]:
    """For each word, the share of all posts that hold it and whether it is a function word; and
    how many of the words each of the main languages has.

    `posts` has a row for each post and a column for each of `keys`.
    """
    languages, function_keys, weights = _function_words()
    known, places = find(function_keys, keys)
    language = _languages_of_words(posts, known, weights[places])

    shares = np.full(len(keys), _share(RAREST), np.float32)
    is_function = are_among(keys, _more_function_words())
    is_function[known] |= weights[places, language[known]] > 0
    shares[is_function] = _share(_FUNCTION_WORDS_FROM)
    sizes = {}
    for at in distinct(language).tolist():
        own = np.flatnonzero(language == at)
        if len(own) >= min(_FEWEST_WORDS_OF_A_LANGUAGE, len(keys) / 2):
            listed = word_list(languages[at])
            found, places = find(listed.keys, keys[own])
            shares[own[found]] = listed.shares[places]
            is_function[own[found]] |= listed.is_function[places]
            sizes[languages[at]] = len(own)
    return shares, is_function, sizes


def count_background(texts: Iterable[str]) -> dict[str, float]:
    """The share of these random posts that hold each word."""
    counts, total, remaining = Counter[str](), 0, iter(texts)
    while batch := list(islice(remaining, _COUNTED_AT_ONCE)):
        total += len(batch)
        for words in Words(batch).by_post():
            counts.update(dict.fromkeys(words, 1))
    return {word: posts / total for word, posts in counts.items()}


@cache
def word_list(language: str) -> WordList:
    """What is left of a contraction, as "didn" or "didnt", counts as a function word."""
    import wordfreq  # slow to import

    whole = _with_frequencies(wordfreq.get_frequency_list(language, "small"))
    pieces = [(piece, share) for word, share in whole if "'" in word for piece in word.split("'")]
    pieces += [
        (word.replace("'", ""), share / _APOSTROPHES_PER_OMISSION)
        for word, share in whole
        if "'" in word and share > _APOSTROPHES_PER_OMISSION * _CONTRACTIONS_FROM
    ]
    words, frequencies = zip(*whole, *pieces, strict=True)
    keys, rows = np.unique(keys_of(words), return_inverse=True)
    total = np.bincount(rows, frequencies)
    in_pieces = np.bincount(rows[len(whole) :], frequencies[len(whole) :], len(keys))
    is_function = (in_pieces > total / 2) & (in_pieces > _CONTRACTIONS_FROM)
    is_function |= total > _FUNCTION_WORDS_FROM
    is_function |= are_among(keys, _more_function_words())
    return WordList(keys, _share(total), is_function)


def _languages_of_words(posts: "csr_array", columns: Ints, weights: Floats) -> Ints:
    """The language of most of each word's posts, going by their function words."""
    fit = posts[:, columns] @ weights
    # A short post fits several languages, so lean to those that the other posts are in.
    votes = np.bincount(fit.argmax(axis=1), fit.max(axis=1) > 0, weights.shape[1])
    language = (fit + 2 * np.log(votes + 0.1)).argmax(axis=1)
    posts_by_language = posts.T @ np.eye(len(votes), dtype=np.float32)[language]
    return np.asarray(posts_by_language.argmax(axis=1), np.int64)


@cache
def _more_function_words() -> Keys:
    return keys_of(_MORE_FUNCTION_WORDS.split())


@cache
def _function_words() -> tuple[list[str], Keys, Floats]:
    """The languages, their function words' sorted keys, and each one's weight in each language."""
    import wordfreq

    files = wordfreq.available_languages("small")
    languages = sorted(files, key=lambda language: (language != "en", language))
    entries = [
        (word, at, frequency)
        for at, language in enumerate(languages)
        for word, frequency in _commonest(files[language])
    ]
    words, columns, frequencies = zip(*entries, strict=True)
    keys, rows = np.unique(keys_of(words), return_inverse=True)
    weights = np.zeros((len(keys), len(languages)), np.float32)
    np.maximum.at(
        weights, (rows, columns), np.log(np.array(frequencies) * 10 / _FUNCTION_WORDS_FROM)
    )
    return languages, keys, weights


def _commonest(path: str) -> list[tuple[str, float]]:
    """Reads only the head of a list, since loading every language whole takes a second."""
    with gzip.open(path) as file:
        bands = msgpack.Unpacker(file, read_size=4096)
        bands.read_array_header()
        bands.skip()  # the format's header; then come the words, by falling centibel
        wanted = islice(bands, round(-100 * np.log10(_FUNCTION_WORDS_FROM)))
        return _with_frequencies(wanted)


def _with_frequencies(bands: Iterable[Sequence[str]]) -> list[tuple[str, float]]:
    frequencies = (10 ** (centibels / 100) for centibels in count(0, -1))
    return [(word, each) for band, each in zip(bands, frequencies, strict=False) for word in band]


def _share(frequency: ArrayLike) -> Floats:
    return np.asarray(-np.expm1(-WORDS_PER_POST * np.asarray(frequency)), np.float32)
