"""The one index. A row's tokens are its words, term, sense, confidence, author and account.

Its number there, its `place`, is its time and then its arrival. So every filter is a full-text
query, and the matches come in order of time without being sorted.
"""

from collections.abc import Sequence
from datetime import datetime
from itertools import pairwise

import numpy as np
from xxhash import xxh3_64_hexdigest

from streamproc.senses.labelling.rules import author_key
from streamproc.text.words import Words

ARRIVAL_BITS = 28
MOST_ROWS = 1 << ARRIVAL_BITS
LAST_SECOND = (1 << 63 - ARRIVAL_BITS) - 1
UNDATED = 0
CONFIDENCES = range(101)
_TOKEN_BYTES = 6


def word_tokens(texts: Sequence[str]) -> list[str]:
    """Each text's words, by the rule that labelling uses, as hashes with spaces between."""
    words = Words(texts)
    keys = words.key.astype(">u8").view(np.uint8).reshape(-1, 8)[:, :_TOKEN_BYTES]
    spelt = keys.tobytes().hex(" ", _TOKEN_BYTES)
    bounds = (words.first * (2 * _TOKEN_BYTES + 1)).tolist()
    return [spelt[start:end] for start, end in pairwise(bounds)]


def term_token(term: str) -> str:
    return "t" + _hashed(term)


def author_token(author: str) -> str:
    return "u" + _hashed(author_key(author))


def account_token(account: str) -> str:
    return "v" + _hashed(account)


def sense_token(number: int) -> str:
    return f"s{number}"


def confidence_token(scope: str, hundredths: int) -> str:
    """Within a term's or a sense's token, whose own long list of rows then need not be read."""
    return f"{scope}p{hundredths}"


def in_hundredths(confidence: float) -> int:
    return int(confidence * 100 + 1e-6)


def second_of(time: str) -> int:
    return min(max(int(datetime.fromisoformat(time).timestamp()), UNDATED + 1), LAST_SECOND)


def place_of(second: int, arrival: int = 0) -> int:
    return second << ARRIVAL_BITS | arrival % MOST_ROWS


def arrival_at(place: int, newest: int) -> int:
    """A place holds the low bits of an arrival, and the newest arrival gives the rest."""
    return newest - (newest - place) % MOST_ROWS


def _hashed(text: str) -> str:
    return xxh3_64_hexdigest(text.encode())
