"""Judge by the words in a column's name which part of a post it may hold.

A name is read as a compound noun: `comment_user` is a user, and `user_comment` a comment.

>>> [role for role in ROLES if fit(role, "authorMeta/name")], fit("time", "Page Created")
(['author'], None)
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

ROLES = ("id", "text", "author", "time", "lang", "url", "reply_to")

# A name that scores less, or has a word that is not known, counts only if its values bear it out.
SURE = 5.0
_UNKNOWN_WORD = 3.0
LONGEST_NAME = 200


class Fit(NamedTuple):
    score: float
    is_sure: bool
    is_known: bool = True


def _scores(table: str) -> dict[str, float]:
    """Reads "a b 2, c 1" as {"a": 2, "b": 2, "c": 1}."""
    groups = [group.split() for group in table.split(",")]
    return {word: float(score) for *words, score in groups for word in words}


_POSTS = _scores(
    "comment -.3, tweet -.5, post -.6, status -.7, message msg -.8,"
    "review submission item record document doc article aweme -1"
)
# These may stand anywhere but last, and say nothing against a column.
_NEUTRAL = _scores(
    "twitter facebook instagram reddit youtube tiktok meta extra attributes info data details node "
    "payload legacy snippet of the -.2"
)
_PEOPLE = "author user username screenname owner sender account influencer creator profile page"
# These make it some other post's, or some other thing's.
_ELSEWHERE = (
    "parent reply replied replies to quote quoted retweet retweeted rt thread conversation root "
    "reference referenced shared mentioned mentions media image thumbnail photo attachment "
    "attachments music place location query search error warning is has num count total"
)


class _Role(NamedTuple):
    nouns: dict[str, float]
    modifiers: dict[str, float]
    against: str
    allows_unknown: bool = False


_ROLES = {
    "id": _Role(
        _scores("id 10, ids 9, uuid guid pk oid 8, uri urn 7, cid 6"),
        _POSTS | _scores("str .7, universal unique external resource mention -1.2, video -5.5"),
        f"{_ELSEWHERE} {_PEOPLE}",
        allows_unknown=True,
    ),
    "text": _Role(
        _scores(
            "text 10, txt tweet content contents 9, message body 8.6, selftext comment 8.2,"
            "post 7.8, caption msg 7.6, tweets texts posts sentence review 7.4,"
            "description desc 5.2, texto texte testo tekst текст 7,"
            "contenido conteúdo contenu contenuto inhalt mensaje comentario 7,"
            "comments reviews snippet summary status 4.6, title headline 4"
        ),
        _scores("full 1, raw .6, original hit plain 0, rendered -.5, display html -1, opening -4"),
        f"{_ELSEWHERE} link alt flair bio profile page time date",
        allows_unknown=True,
    ),
    "author": _Role(
        _scores(
            "author 10, screenname influencer 9.6, username uniqueid 9, handle acct 8.7,"
            "user sender commenter reviewer poster creator 8, owner from account by 7.8,"
            "autor auteur autore usuario автор 7, nickname 8.5, profile page channel 6, name 6"
        ),
        _scores("name -1.5, nickname -2, id -2.7, str unique 0, display full short listed -.5"),
        f"{_ELSEWHERE} recipient receiver",
        allows_unknown=True,
    ),
    "time": _Role(
        _scores(
            "created create creation 9, published publish publication pub posted sent taken 8.5,"
            "time datetime timestamp unixtime epoch 8, date 7.8,"
            "ts datum zeit uhrzeit fecha hora дата время 7"
        ),
        _POSTS | _scores("utc gmt unix unixtime iso parsed 1.5, at on .5, ms us str 0, local -1.5"),
        f"{_ELSEWHERE} {_PEOPLE} updated update modified edited edit deleted retrieved collected "
        "collection scraped crawled fetched indexed added joined birth expiry expires last",
        allows_unknown=True,
    ),
    "lang": _Role(_scores("lang 10, language 9.5"), _scores("code iso detected -.2"), _ELSEWHERE),
    "url": _Role(
        _scores("url 10, permalink 9.5, link 9"),
        _scores("original web share -.5, video -2"),
        _ELSEWHERE,
    ),
}
_ANSWERS = re.compile(
    "(?:in)?replyto|(?:referenced(?:tweets|posts))?(?:(?:in)?reply(?:to)?|replied(?:to)?|parent|to(?=tweet))"
    f"(?:{'|'.join(_POSTS)})?id(?:str)?|referencemessageid"
)
_JOINED = {("user", "name"), ("screen", "name"), ("unique", "id"), ("nick", "name")}
_VOCABULARY = {
    word
    for role in _ROLES.values()
    for word in (*role.nouns, *role.modifiers, *role.against.split(), *_NEUTRAL)
}
_NOT_A_LETTER = re.compile(r"[\W_]+")
_BETWEEN_WORDS = re.compile(r"[\W\d_]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")


@lru_cache(8192)
def fit(role: str, name: str) -> Fit | None:
    """How well the name suits the role, or None if it is not a name for that."""
    if role == "reply_to":
        key = name_key(name)
        return (
            Fit(8 + key.endswith("str") - key.endswith("to"), True)
            if _ANSWERS.fullmatch(key)
            else None
        )
    nouns, modifiers, against, allows_unknown = _ROLES[role]
    words = words_of(name)
    found = [word for word in words if word in nouns]
    if (
        not found
        or words[-1] not in nouns | modifiers
        or not set(words).isdisjoint(against.split())
    ):
        return None
    noun = max(found, key=nouns.__getitem__)
    # "Created by" and "tweet text" are as good as their best word.
    known = _NEUTRAL | _POSTS | dict.fromkeys([*nouns, "created", "posted"], -0.1) | modifiers
    others = [word for word in words if word != noun or word in modifiers]
    is_known = all(word in known for word in others)
    if not (is_known or allows_unknown):
        return None
    score = nouns[noun] + sum(known.get(word, 0) for word in others)
    return Fit(score, score >= SURE) if is_known else Fit(score - _UNKNOWN_WORD, False, False)


def may_be_own(name: str) -> bool:
    """Whether no word of the name makes the column some other post's or thing's."""
    return set(words_of(name)).isdisjoint(_ELSEWHERE.split())


def may_be_time(name: str) -> bool:
    """Whether times in a column of this name would be the posts' own."""
    return fit("time", f"{name} time") is not None


@lru_cache(8192)
def words_of(name: str) -> tuple[str, ...]:
    """The words of `createTimeISO`, `Post Created` or `tweetid`, in lower case."""
    parts = _BETWEEN_WORDS.split(unicodedata.normalize("NFKC", name[:LONGEST_NAME]))
    words: list[str] = []
    for part in filter(None, map(str.casefold, parts)):
        for word in _taken_apart(part) or (part,):
            if words and (words[-1], word) in _JOINED:
                words[-1] += word
            else:
                words.append(word)
    return tuple(words)


@lru_cache(8192)
def _taken_apart(letters: str) -> tuple[str, ...]:
    """The known words that these letters run together, or nothing."""
    if letters in _VOCABULARY:
        return (letters,)
    for cut in range(min(len(letters) - 2, 12), 1, -1):
        if letters[:cut] in _VOCABULARY and (rest := _taken_apart(letters[cut:])):
            return (letters[:cut], *rest)
    return ()


def name_key(name: str) -> str:
    """A column's name without its case, spaces and punctuation."""
    return _NOT_A_LETTER.sub("", unicodedata.normalize("NFKC", name).casefold())


def place_of(name: str, names: Sequence[str]) -> int | None:
    """Where a column that the user named is: as they spelt it, or else spelt loosely."""
    if name in names:
        return names.index(name)
    key, keys = name_key(name), [name_key(other) for other in names]
    return keys.index(key) if key and key in keys else None


def listed(names: Iterable[str]) -> str:
    """Names for a one-line message."""
    shown = [repr(name[:40]) for name in names if name]
    return ", ".join(shown[:100]) + (", ..." if len(shown) > 100 else "")
