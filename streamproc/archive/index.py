"""The tokens and row numbers of the one full-text index.

A post's tokens are its words, term, author and account, which never change, and its sense and
confidence, which relabelling replaces. Its row number, or `place`, is its time and then its
arrival. So every filter is a full-text query, and the matches come in order of time unsorted.
"""

from datetime import datetime

from xxhash import xxh3_64_hexdigest

from streamproc.senses.labelling.label import author_key

ARRIVAL_BITS = 28
MOST_ROWS = 1 << ARRIVAL_BITS
LAST_SECOND = (1 << 63 - ARRIVAL_BITS) - 1
UNDATED = 0
CONFIDENCES = range(101)
NOTHING = "nothing"  # a token that no post has


def term_token(number: int) -> str:
    return f"t{number}"


def sense_token(number: int) -> str:
    return f"s{number}"


def confidence_token(scope: str, hundredths: int) -> str:
    """Within a term's or a sense's token, whose own long list of rows then need not be read."""
    return f"{scope}p{hundredths}"


def author_token(author: str) -> str:
    return "u" + _hashed(author_key(author))


def deletion_token(deletion_id: str) -> str:
    """Stands for a post's id, or for an account as `account:ID`."""
    account = deletion_id.removeprefix("account:")
    return ("w" if account == deletion_id else "v") + _hashed(account)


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
