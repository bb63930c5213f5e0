"""Finds the URLs in a text, whose insides are not words."""

import numpy as np

from streamproc.text.arrays import Bools, Codes, Ints, Kinds, firsts, next_marked
from streamproc.text.folding import LETTER, UPPER, URL_SAFE, WORDLIKE

# How far the patterns look past a character. The text needs this many spaces at each end.
MARGIN = 8
_LONGEST_HOST = 64

_ALWAYS_DOMAINS = "com org edu gov"
# The other usual endings of three letters, and the countries'. No other word ends a host.
_DOMAINS = """
net app art bio biz cat dev fun int mil moe one pro pub run top vip win xyz
ac ad ae af ag ai al am ao aq ar as at au aw ax az ba bb bd be bf bg bh bi bj bm bn bo br bs bt bw
by bz ca cc cd cf cg ch ci ck cl cm cn co cr cu cv cw cx cy cz de dj dk dm do dz ec ee eg er es et
eu fi fj fk fm fo fr ga gd ge gf gg gh gi gl gm gn gp gq gr gs gt gu gw gy hk hm hn hr ht hu id ie
il im in io iq ir is it je jm jo jp ke kg kh ki km kn kp kr kw ky kz la lb lc li lk lr ls lt lu lv
ly ma mc md me mg mh mk ml mm mn mo mp mq mr ms mt mu mv mw mx my mz na nc ne nf ng ni nl no np nr
nu nz om pa pe pf pg ph pk pl pm pn pr ps pt pw py qa re ro rs ru rw sa sb sc sd se sg sh si sk sl
sm sn so sr ss st su sv sx sy sz tc td tf tg th tj tk tl tm tn to tr tt tv tw tz ua ug uk us uy uz
va vc ve vg vi vn vu wf ws ye yt za zm zw
"""
# Names of products that are spelt as hosts even in small letters.
_DOT_NET = ("asp", "ado", "vb")


def find_links(codes: Codes, kinds: Kinds, marks: Ints) -> tuple[Ints, Ints]:
    """Starts and ends of `https://...`, `www....` and `host.tld/...`, in order and apart.

    A bare `amazon.com` is not a link: people write it as a name. Nor is `Node.js/React`.
    `marks` are the places of all ASCII punctuation.
    """
    slashes, dots = _where(codes, marks, 0, "/"), _where(codes, marks, 0, ".")
    schemes = _where(codes, slashes, -1, "://")
    webs = _where(codes, dots, -3, "www")
    webs = webs[~_ascii_is(kinds, webs - 4, WORDLIKE) & _ascii_is(kinds, webs + 1, WORDLIKE)]
    with_scheme = [_where(codes, schemes, -5, "http") - 5, _where(codes, schemes, -6, "https") - 6]
    starts = np.sort(np.concatenate([*with_scheme, webs - 3]))
    stops = kinds < URL_SAFE
    ends = next_marked(stops, starts)

    # Nearly every slash is in one of those links, and needs no further look.
    slashes = slashes[slashes >= np.append(0, ends)[np.searchsorted(starts, slashes)]]
    hosts = _bare_hosts(codes, kinds, slashes)
    if len(hosts):
        starts = np.sort(np.concatenate([starts, hosts]))
        ends = next_marked(stops, starts)
    outermost = firsts(ends)
    return starts[outermost], ends[outermost]


def is_domain(codes: Codes, kinds: Kinds, dots: Ints) -> Bools:
    """Whether each dot and the word after it end a host: "example.net", but not "ASP.NET"."""
    ending = _ending(codes, kinds, dots)
    named = kinds[dots + 1] & UPPER != 0
    for name in _DOT_NET:
        products = _where(codes, dots, -len(name), f"{name}.net")
        named |= np.isin(dots, products[kinds[products - len(name) - 1] & WORDLIKE == 0])
    found: Bools = _among(ending, _ALWAYS) | (_among(ending, _OTHERS) & ~named)
    return found


def _bare_hosts(codes: Codes, kinds: Kinds, slashes: Ints) -> Ints:
    """Where the hosts start that end just before one of these slashes."""
    dots = np.concatenate([_where(codes, slashes, -back, ".") - back for back in (3, 4)])
    dots = dots[_ascii_is(kinds, dots - 1, WORDLIKE) & _ascii_is(kinds, dots + 2, LETTER)]
    if not len(dots):
        return dots
    dots = dots[is_domain(codes, kinds, dots)]
    hosts, walking = dots.copy(), np.arange(len(dots))
    for _ in range(_LONGEST_HOST):
        before = hosts[walking] - 1
        joins = (codes[before] == ord(".")) | (codes[before] == ord("-"))
        walking = walking[_ascii_is(kinds, before - joins, WORDLIKE)]
        if not len(walking):
            break
        hosts[walking] -= 1
    # Capitals on both sides make two names, as in "Socket.io/React".
    paths = dots + 4 + (codes[dots + 3] != ord("/"))
    names = (kinds[hosts] & kinds[paths] & UPPER != 0) & (
        kinds[paths + 1] & (UPPER | LETTER) == LETTER
    )
    return hosts.compress(~names | _among(_ending(codes, kinds, dots), _ALWAYS))


def _ending(codes: Codes, kinds: Kinds, dots: Ints) -> Ints:
    """The word of two or three ASCII letters after each dot as a number, else 0."""
    first, second, third, fourth = (
        np.where(_ascii_is(kinds, dots + step, WORDLIKE), codes[dots + step], 0)
        for step in (1, 2, 3, 4)
    )
    number = (first | second << 8 | third << 16).astype(np.int64)
    return np.where((third != 0) & (fourth != 0), 0, number)


def _numbers(words: str) -> Ints:
    return np.sort([int.from_bytes(word.encode(), "little") for word in words.split()])


def _among(numbers: Ints, ordered: Ints) -> Bools:
    found: Bools = ordered.take(np.searchsorted(ordered, numbers), mode="clip") == numbers
    return found


def _where(codes: Codes, places: Ints, offset: int, literal: str) -> Ints:
    for step, character in enumerate(literal, offset):
        places = places.compress(codes.take(places + step) == ord(character))
    return places


def _ascii_is(kinds: Kinds, places: Ints, kind: int) -> Bools:
    found = kinds[places]
    marked: Bools = (found & kind != 0) & (found >= URL_SAFE)
    return marked


_ALWAYS, _OTHERS = _numbers(_ALWAYS_DOMAINS), _numbers(_DOMAINS)
