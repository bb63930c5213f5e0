"""What a language attaches to a name without making it another word, and what it does not."""

import re

import numpy as np

from streamproc.text.arrays import Bools, Codes, Ints

# "And", "that", "in", "to", "from", "like" and "the", in each language's order.
_PREFIXES = re.compile(
    r"(?<![^\W_])(?:ו?(?:ש|כש|לכש|מש)?(?:[בכל]|מ?ה?)|[وف]?(?:[بك]?(?:ال)?|لل?))\Z"
)
_LONGEST_PREFIX = 6
# With a prefix, a shorter name is nearly always the rest of some other word.
_SHORTEST_STEM = 3

# A plural or title, then case and other particles, then a form of "to be".
_PARTICLES = re.compile(
    "(?:들|님|씨|측)?"
    "(?:[이가은는을를의에와과도만뿐께엔서]|에게|한테|으?로|으?로[써선]|에선|부터|까지|처럼|보다|보단"
    "|마저|조차|밖에|이?랑|하고|마다|대로|만큼|같[이은]|끼리|때문){0,3}"
    "(?:입니[다까]|(?:이었|였)[가-힣]{1,4}|[인일임](?:[데가지듯줄까]|[데가]요)?"
    "|이?(?:[다나야라란며고지네죠냐니면든요]|라[고는도면서]|라니|든지|든가|지만|니까|잖아"
    "|[네지고]요|구나|던데)|이에요|예요)?"
    "(?![가-힣])"
)
_APOSTROPHES = np.array([*map(ord, "'`´")])
# What "don't" and "we're" end in. These are not the terms "T" and "RE".
CONTRACTED = ("t", "s", "d", "m", "re", "ve", "ll")


def follows_prefix(text: str, codes: Codes, start: Ints, end: Ints) -> Bools:
    """Whether only Hebrew or Arabic prefixes stand between each span and its word's start."""
    before = codes[start - 1]
    found: Bools = (before >= ord("א")) & (before <= ord("ي")) & (end - start >= _SHORTEST_STEM)
    search = _PREFIXES.search
    found[found] = [bool(search(text, at - _LONGEST_PREFIX, at)) for at in start[found].tolist()]
    return found


def only_particles(text: str, end: Ints) -> list[bool]:
    """Whether nothing but particles follows each place, up to the end of its Korean word."""
    return [bool(_PARTICLES.match(text, at)) for at in end.tolist()]


def is_negated(codes: Codes, end: Ints) -> Bools:
    """Whether each span is only the start of a word such as "don't" or "can't"."""
    found: Bools = (codes[end + 1] == ord("t")) & (codes[end - 1] == ord("n"))
    found[found] = is_apostrophe(codes[end[found]])
    return found


def is_apostrophe(codes: Codes) -> Bools:
    return np.asarray((codes[:, None] == _APOSTROPHES).any(axis=1))
