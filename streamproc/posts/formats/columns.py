"""Find a post's parts among a table's columns, or an object's keys, by their usual names."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

from streamproc.posts.record import Post, ReadOptions

# Best first, in the form that `fold` gives.
_USUAL_NAMES = {
    "id": "idstr id ids tweetid postid statusid messageid commentid uri",
    "text": "fulltext text rawcontent tweet tweettext posttext content tweetcontent postcontent "
    "message messagetext body selftext commenttext comment post caption tweets texts posts "
    "renderedcontent originaltext originaltweet sentence review texto texte testo tekst текст",
    "author": "author authorusername userscreenname screenname username userusername authorhandle "
    "userhandle handle accountacct user authorname account postedby fromuser authorid userid "
    "autor auteur autore usuario автор",
    "time": "createdat timestamputc time datetime timestamp date createdutc created tweetcreated "
    "tweetcreatedat createddate createdtime datecreated postedat posted dateposted postdate "
    "tweetdate publishedat published timeutc dateutc datetimeutc localtime datum zeit fecha дата",
    "lang": "lang language",
    "url": "url link permalink tweeturl posturl statusurl",
    "reply_to": "replyto inreplytostatusidstr inreplytostatusid inreplytotweetid inreplytoid "
    "referencedtweetsrepliedtoid totweetid",
}
_USUAL = {role: names.split() for role, names in _USUAL_NAMES.items()}
_KNOWN = {name for names in _USUAL.values() for name in names}
_NAME_KEYS = ("username", "userName", "screen_name", "handle", "acct", "name", "id")
_NOT_A_LETTER = re.compile(r"[\W_]+")
_TIME_OF_DAY = re.compile(r"\s*\d\d?:\d\d")


def fold(name: str) -> str:
    """A column's name without its case, spaces and punctuation."""
    return _NOT_A_LETTER.sub("", unicodedata.normalize("NFKC", name).casefold())


def overrides(options: ReadOptions) -> dict[str, str]:
    """The columns that the user has named, by their role."""
    named = {role: getattr(options, f"{role}_column") for role in ("id", "text", "author", "time")}
    return {role: name for role, name in named.items() if name is not None}


def count_usual(names: Iterable[str]) -> int:
    return len(_KNOWN.intersection(map(fold, names)))


def place_of(name: str, names: Sequence[str]) -> int | None:
    """Where a column that the user named is: as they spelt it, or else spelt loosely."""
    if name in names:
        return names.index(name)
    folded = [fold(other) for other in names]
    return folded.index(fold(name)) if fold(name) and fold(name) in folded else None


def listed(names: Iterable[str]) -> str:
    """Names for a one-line message."""
    shown = [repr(name[:40]) for name in names if name]
    return ", ".join(shown[:100]) + (", ..." if len(shown) > 100 else "")


class Columns:
    """Which of a row's values make up a post. `places` maps each role to its column."""

    def __init__(self, names: Sequence[str], chosen: dict[str, int]) -> None:
        folded = {fold(name): place for place, name in reversed(list(enumerate(names)))}
        found = {
            role: [folded[name] for name in usual if name in folded]
            for role, usual in _USUAL.items()
        }
        self.places = {role: places[0] for role, places in found.items() if places} | chosen
        self.times = [chosen["time"]] if "time" in chosen else found["time"]
        self._clock, self._day = folded.get("time"), folded.get("date")
        self._zone = folded.get("timezone")
        self._others = [self.places.get(role) for role in _USUAL if role != "time"]

    def used(self) -> set[int]:
        """Every place that `draft` looks at."""
        extra = {self._clock, self._day, self._zone}
        return {*self.places.values(), *self.times, *(p for p in extra if p is not None)}

    def draft(self, row: Sequence[Any]) -> Post:
        """A post of the row's values as they are, still to be checked."""
        values: list[Any] = [None if place is None else row[place] for place in self._others]
        id, text, author, lang, url, reply_to = values
        if isinstance(author, dict):
            author = next((author[key] for key in _NAME_KEYS if author.get(key)), None)
        times: Any = tuple([self._time(row, place) for place in self.times])
        return Post(id, text, author, times, lang, url, reply_to)

    def _time(self, row: Sequence[Any], place: int) -> Any:
        """A time, put together again if the date, the time of day and the zone stand apart."""
        if self._day is None or self._clock is None or place not in (self._day, self._clock):
            return row[place]
        if not _TIME_OF_DAY.match(str(row[self._clock])):
            return row[place]
        day = str(row[self._day]).removesuffix(" 00:00:00")
        zone = "" if self._zone is None else str(row[self._zone] or "")
        return f"{day} {row[self._clock]} {zone}"
