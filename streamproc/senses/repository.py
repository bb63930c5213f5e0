"""Where terms' models and samples are kept. A saved model and a live system look the same."""

from collections.abc import Collection, Mapping, Sequence
from typing import ClassVar, Protocol

from msgspec.structs import replace

from streamproc.posts.record import Post
from streamproc.senses.counts.stream import KeywordCounts
from streamproc.senses.events import Event
from streamproc.senses.model import Model
from streamproc.senses.settings import Settings
from streamproc.text.folding import fold
from streamproc.text.spellings import distinct_terms, find_term, term_key
from streamproc.text.terms import check_terms

MOST_EVENTS = 1000


class Repository(Protocol):
    """A live system's calls each block on Redis, and raise its errors."""

    is_live: ClassVar[bool]

    def settings(self) -> Settings: ...

    def tracked(self) -> dict[str, int]:
        """Each tracked term with the version of its model."""

    def is_tracked(self, term: str) -> bool:
        """Under just this spelling."""

    def track(self, term: str) -> str:
        """Returns the spelling that is tracked: that of a term known before, if it is one."""

    def track_all(self, spellings: Sequence[str]) -> list[str]:
        """`track` for many terms at once."""

    def untrack(self, term: str) -> None:
        """Drops the term's posts, but for those answered. Its model and corrections stay."""

    def forget(self, term: str) -> None:
        """Drops the term's models and all its posts."""

    def model(self, term: str, version: int | None = None) -> Model:
        """The current model, or a kept earlier one."""

    def versions(self, term: str) -> list[int]:
        """The versions that are kept, oldest first."""

    def publish(self, model: Model, events: Sequence[Event], answered: Sequence[Post]) -> bool:
        """Makes `model` current, unless its version is taken. `answered` join the sample."""

    def sample(self, term: str) -> list[Post]:
        """Oldest first."""

    def posts(self, term: str, ids: Collection[str]) -> dict[str, Post]:
        """Those of these posts that are in the sample."""

    def deleted(self, posts: Sequence[Post]) -> set[str]:
        """The ids of those that are known to have been deleted."""

    def keyword_counts(self, term: str) -> KeywordCounts | None: ...

    def weights(self, term: str) -> dict[str, float]:
        """How many posts of the stream each sampled post stands for, where that is not one."""

    def label_counts(self, term: str) -> dict[str, int]:
        """Labels by sense id, and `unsure`: if live as published, else as corrected since."""

    def passed_over(self, term: str) -> dict[str, int]:
        """Words such as `#fordfiesta`, with how many posts held each and got no label."""

    def history(self, term: str) -> list[Event]:
        """Oldest first."""

    def audits(self, term: str) -> dict[str, bytes]:
        """The term's packed audit records, by name."""

    def keep_audits(self, term: str, records: Mapping[str, bytes | None]) -> None:
        """Sets these audit records. None drops one."""

    def reserved_routes(self) -> set[str]:
        """Names that the stream itself reads from or writes to."""


def track_checked(repository: Repository, spellings: Sequence[str]) -> list[str]:
    """`track_all`, which first raises for a term that cannot be found, or for too many."""
    tracked = list(repository.tracked())
    check_terms({*tracked, *as_known(spellings, tracked)})
    return repository.track_all(spellings)


def as_known(spellings: Sequence[str], known: Sequence[str]) -> list[str]:
    """Each spelling as the first of the known terms, or of the spellings, that it stands for."""
    alike: dict[str, list[str]] = {}
    for term in distinct_terms([*known, *spellings]):
        alike.setdefault(fold(term_key(term)), []).append(term)
    return [find_term(each, alike.get(fold(term_key(each)), ())) or each for each in spellings]


def with_posts(sample: Sequence[Post], more: Sequence[Post]) -> list[Post]:
    """The sample with these posts in it. One that is there already keeps its author and time."""
    posts = {post.id: post for post in sample}
    for post in more:
        if post.id not in posts or posts[post.id].whole_text != post.whole_text:
            posts[post.id] = replace(post, fields=None) if post.fields else post
    return list(posts.values())
