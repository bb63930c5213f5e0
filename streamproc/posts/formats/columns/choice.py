"""Choose which of a table's columns, or of an object's keys, hold each part of a post."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from streamproc.posts.formats.columns import evidence
from streamproc.posts.formats.columns.cells import is_blank
from streamproc.posts.formats.columns.moments import Moment, moments_in
from streamproc.posts.formats.columns.names import (
    ROLES,
    SURE,
    Fit,
    fit,
    may_be_own,
    may_be_time,
    name_key,
    words_of,
)
from streamproc.posts.platforms import reddit
from streamproc.posts.record import Post, ReadOptions

SAMPLE_ROWS = 1_000

TITLES = (
    *("title", "headline", "subject", "posttitle", "submissiontitle", "reviewtitle"),
    *("título", "titulo", "titre", "titel", "titolo"),
)
_LENGTHS = frozenset(("duration", "length", "runtime", "duración", "durée", "dauer"))
_NAME_KEYS = ("username", "userName", "screen_name", "handle", "acct", "name", "id")
_LOWEST_SCORE = 1.5
_PROSE_WORDS = 5  # for a column whose name says nothing

Sample = Sequence[Sequence[Any]]


def overrides(options: ReadOptions) -> dict[str, str]:
    """The columns that the user has named, by their role. An empty name says that there is none."""
    named = {role: getattr(options, f"{role}_column") for role in ("id", "text", "author", "time")}
    return {role: name for role, name in named.items() if name is not None}


@dataclass(slots=True)
class Columns:
    """Which of a row's values make up a post. `places` maps each role that was found to its column.

    `times` are tried in turn. `shared_id` would be the id if different posts did not share it.
    """

    names: Sequence[str]
    places: dict[str, int] = field(default_factory=dict)
    times: list[Moment] = field(default_factory=list)
    title: int | None = None
    other_text: int | None = None
    shared_id: int | None = None
    is_reddit: bool = False
    author_in_link: bool = False

    def used(self) -> set[int]:
        """Every place that matters to `draft`."""
        others = [self.title, self.other_text, self.shared_id]
        others += [place for moment in self.times for place in moment.places()]
        return {*self.places.values(), *(place for place in others if place is not None)}

    def draft(self, row: Sequence[Any]) -> Post:
        """A post of the row's values as they are, still to be checked."""
        values: dict[str, Any] = {"id": None, "text": None}
        for role, place in self.places.items():
            values[role] = row[place]
        post = Post(**values)
        if isinstance(author := values.get("author"), dict):
            post.author = next((author[key] for key in _NAME_KEYS if author.get(key)), None)
        elif self.author_in_link and (link := evidence.status_in(post.url)):
            post.author = None if link["author"] in ("i", "web") else link["author"]
        times: Any = tuple([time for moment in self.times for time in moment.of(row)])
        post.time = times
        if self.other_text is not None and not post.text:
            post.text = row[self.other_text]
        if self.title is not None:
            post.text = _titled(row[self.title], post.text)
        return reddit.tidied(post) if self.is_reddit else post

    def described(self) -> str | None:
        """A line that says what was taken, unless the names leave no doubt."""
        taken = {role: [self.places[role]] for role in ROLES[:4] if role in self.places}
        if self.title is not None:
            taken["text"].insert(0, self.title)
        if self.author_in_link:
            taken["author"] = [self.places["url"]]
        if self.times:
            taken["time"] = self.times[0].places()
        names = {role: [self.names[at] for at in places] for role, places in taken.items()}
        is_obvious = all([*map(name_key, found)] == [role] for role, found in names.items())
        if is_obvious and (len(taken) == 4 or len(self.places) == len(self.names)):
            return None
        parts = [
            f"{role} from {' and '.join(repr(name[:40]) for name in names[role])}"
            if role in names
            else f"no {role}"
            for role in ("text", "id", "author", "time")
        ]
        if self.shared_id is not None:
            parts[1] += f" (different posts share {self.names[self.shared_id][:40]!r})"
        return ", ".join(parts)


def choose(
    names: Sequence[str], sample: Sample = (), chosen: Mapping[str, int | None] | None = None
) -> Columns:
    """Judge the columns by their names, and by their values in `sample`, a table's first rows.

    `chosen` has the roles that are settled, with None for one that no column holds.
    """
    judge = _Judge(names, sample, chosen or {})
    for role in ("text", "author", "url", "id", "lang", "reply_to"):
        judge.fill(role)
    judge.fill_times()
    return judge.columns


def _titled(title: Any, text: Any) -> Any:
    if not isinstance(title, str) or not title.strip() or isinstance(text, dict | list):
        return text
    text = "" if text is None or text in reddit.GONE else str(text)
    # For a post that has no title, tools fill in its beginning.
    start = title.rstrip(". …")
    repeats = text.startswith(start) or (len(start) > 30 and start[-30:] in text)
    return title if not text.strip() else text if repeats else f"{title}\n\n{text}"


class _Judge:
    def __init__(self, names: Sequence[str], sample: Sample, chosen: Mapping[str, int | None]):
        self._names, self._sample, self._chosen = names, sample, chosen
        self._keys = [name_key(name) for name in names]
        self._places = {role: place for role, place in chosen.items() if place is not None}
        self._of_comments = False
        self._kind = ""  # With a `reply_text`, `reply_id` is the post's own and not another's.
        self.columns = Columns(names, self._places, is_reddit=reddit.has_its_names(self._keys))

    def fill(self, role: str) -> None:
        if role not in self._chosen and (ranked := self._ranked(role)):
            self._places[role] = ranked[0][1]
        if role == "text":
            self._complete_text()
        elif role == "url" and self._sample and "url" not in self._places:
            # A post's link may be called anything, but what it quotes or answers says so.
            unnamed = (at for at in self._free() if may_be_own(self._names[at]))
            for at in [at for at in unnamed if evidence.are_links_to_posts(self._values(at))][:1]:
                self._places["url"] = at
        if role == "url" and "author" not in self._places | dict(self._chosen):
            links = self._values(self._places.get("url"))
            self.columns.author_in_link = evidence.are_links_to_posts(links)
        elif role == "id" and "id" not in self._chosen and "id" not in self._places:
            named = (place for place, name in self._candidates("id") if name.is_sure)
            shared = (place for place in named if not all(map(is_blank, self._values(place))))
            self.columns.shared_id = next(shared, None)

    def fill_times(self) -> None:
        moments = list(map(self._completed, moments_in(self._names)))
        if "time" in self._chosen:
            place = self._chosen["time"]
            self.columns.times = [] if place is None else [moments[place]]
            return
        ranked = self._ranked(
            "time", lambda at: [moments[at].of(row)[0] for row in self._sample[:200]]
        )
        # A time of another kind, such as that of a delivery, is no stand-in for an empty one.
        places = [place for rank, (_, place, is_sure) in enumerate(ranked) if is_sure or not rank]
        if not places:
            unnamed = (at for at in self._free() if may_be_time(self._names[at]))
            places = [at for at in unnamed if evidence.is_dated(self._values(at))][:1]
        self.columns.times = list(dict.fromkeys(moments[place] for place in places))
        if places:
            self._places["time"] = places[0]

    def _completed(self, moment: Moment) -> Moment:
        """With what only the values show: that the year comes first, or where the clock is."""
        days = self._values(moment.day)
        if evidence.has_year_first(days):
            moment = moment._replace(century="20")
        for at in (moment.day + 1, moment.day - 1) if moment.clock is None else ():
            if (
                0 <= at < len(self._names)
                and _LENGTHS.isdisjoint(words_of(self._names[at]))
                and evidence.are_times_of_day(self._values(at))
                and evidence.are_days(days)
            ):
                return moment._replace(clock=at)
        return moment

    def _complete_text(self) -> None:
        if "text" not in self._places:
            prose = self._prose()
            # A name that is itself prose is the first post of a table with no header.
            if len(prose) == 1 and len(words_of(self._names[prose[0]])) < 4:
                self._places["text"] = prose[0]
            elif self.columns.is_reddit and "title" in self._keys:
                self._places["text"] = self._keys.index("title")
            else:
                return
        words = words_of(self._names[self._places["text"]])
        self._of_comments, self._kind = "comment" in words, "".join(words[:1])
        if "text" in self._chosen:
            return
        free = {self._keys[at]: at for at in self._free()}
        if self.columns.is_reddit:  # One table may hold both submissions and comments.
            self.columns.other_text = free.get("selftext", free.get("body"))
        title = next((free[key] for key in TITLES if key in free), None)
        if title is not None and not self._of_comments and evidence.are_titles(self._values(title)):
            self.columns.title = title
        # A description beside some other prose may well be that of the author.
        name = fit("text", self._names[self._places["text"]])
        if name and name.score < SURE + 1 and self._prose():
            del self._places["text"]

    def _prose(self) -> list[int]:
        return [at for at in self._free() if evidence.is_prose(self._values(at), _PROSE_WORDS)]

    def _ranked(
        self, role: str, values_of: Callable[[int], list[Any]] | None = None
    ) -> list[tuple[float, int, bool]]:
        """The score and place of each column that may hold the role, and if its name is sure."""
        found = []
        for place, name in self._candidates(role):
            if self._sample:
                gain = self._evidence(role, (values_of or self._values)(place), name)
            else:
                gain = 0 if name.is_sure else None
            if gain is not None and name.score + gain >= _LOWEST_SCORE:
                found.append((name.score + gain, place, name.is_sure))
        return sorted(found, key=lambda each: -each[0])

    def _evidence(self, role: str, values: list[Any], name: Fit) -> float | None:
        if role == "id":
            texts, authors, links = (
                self._values(self._places.get(each)) for each in ("text", "author", "url")
            )
            return evidence.for_id(values, texts, authors, links, name)
        weigh = {
            "text": evidence.for_text,
            "author": evidence.for_author,
            "time": evidence.for_time,
        }
        return weigh.get(role, evidence.for_detail)(values, name.is_sure)

    def _candidates(self, role: str) -> Iterator[tuple[int, Fit]]:
        for place in self._free():
            words = words_of(self._names[place])
            name = fit(role, self._names[place])
            if name is None and words[:1] == (self._kind,):
                name = fit(role, " ".join(words[1:]))
            if name:
                if self._of_comments and "post" in words:
                    name = Fit(name.score - 3, is_sure=False)  # It is the post commented on.
                elif self.columns.is_reddit and self._keys[place] == "permalink":
                    name = Fit(name.score + 2, is_sure=True)  # Its `url` is what a post links to.
                yield place, name

    def _free(self) -> list[int]:
        taken = {*self._places.values(), self.columns.title}
        return [place for place in range(len(self._names)) if place not in taken]

    def _values(self, place: int | None) -> list[Any]:
        return [None if place is None else row[place] for row in self._sample]
