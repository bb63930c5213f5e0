"""A live system, as the JSON API sees it."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from streamproc.api import Senses
from streamproc.entities.linking.profiles import profile_keys
from streamproc.errors import StreamprocError
from streamproc.pipeline.connecting import observed_repository
from streamproc.posts.record import Post
from streamproc.posts.values import PostLike, read_values
from streamproc.senses.counts.periods import Period
from streamproc.senses.memory import MemoryRepository, TermState
from streamproc.senses.model import Model
from streamproc.senses.settings import Settings
from streamproc.store.database import Database
from streamproc.store.monitoring.overview import recent_profiles
from streamproc.store.monitoring.status import Status, read_status
from streamproc.store.profiles import most_mentioned, read_profiles
from streamproc.store.setup import read_setup
from streamproc.web.counts import Figures
from streamproc.web.past import Past, edition
from streamproc.web.views import View, Views

if TYPE_CHECKING:
    from streamproc.pipeline.kafka.client.cluster import Cluster

_ENTITIES = 30
_RECENT_PROFILES, _PROFILES_READ, _PROFILES_OFFERED = 5_000, 400, 8
_TERMS_HELD = 16


@dataclass(frozen=True, repr=False)
class Source:
    """Where a live system is. `unsure_below` is the workers' own if it is 0.

    `state` is the folder with the archive, and `connect` leads to the Kafka that fills it.
    """

    url: str
    prefix: str
    unsure_below: float
    state: Path | None
    connect: Callable[[], "Cluster"] | None = field(compare=False)

    def is_embedded(self) -> bool:
        return self.state is not None and (self.state / "redis.url").exists()

    def can_relabel(self) -> bool:
        return self.connect is not None or self.is_embedded()


class Live:
    """An `Activity`, with the senses, posts and views that go with it. Every method blocks."""

    def __init__(self, source: Source) -> None:
        self.source, self.database = source, Database(source.url, source.prefix)
        saver = ThreadPoolExecutor(1, "saving")
        self._repository = observed_repository(self.database, source.connect, saver)
        self._unsure_below = source.unsure_below or read_setup(self.database).unsure_below
        self.senses = Senses(self._repository, self._unsure_below)
        self.views = Views(self.senses, self)
        self.past = Past(self._repository, source.state, lambda term: self.alone(term).labeller())
        self._alone: dict[str, Senses] = {}

    def status(self) -> Status:
        return read_status(self.database)

    def figures(self, model: Model, period: Period) -> Figures:
        return self.past.figures(model, period)

    def deleted(self, posts: Sequence[Post]) -> set[str]:
        """Redis remembers the recent deletions, and an archive those of its whole time."""
        archive = self.past.archive
        return self._repository.deleted(posts) | (archive.deleted(posts) if archive else set())

    def latest(self, model: Model, count: int) -> list[Post]:
        """Newest first. An answer puts its post at the end of the sample, which is not news."""
        answered = model.corrections.answered_texts
        posts = self._repository.latest(model.term, count + len(answered))
        return [post for post in posts if post.id not in answered][:count]

    def read(self, posts: Sequence[PostLike]) -> Iterator[list[Post]]:
        """In the shape that the workers read, or else in any that needs no options."""
        try:
            batches = list(read_values(posts, read_setup(self.database).reading))
        except StreamprocError as error:
            try:
                batches = list(read_values(posts))
            except StreamprocError:
                raise error from None
        return (batch.posts for batch in batches)

    def alone(self, term: str) -> Senses:
        """Labels for one term, without loading the models of all the others."""
        model = self.senses.model(term)
        held = self._alone.pop(model.term, None)
        if not held or edition(held.model(model.term)) != edition(model):
            repository = MemoryRepository(Settings(), {model.term: TermState([model])})
            held = Senses(repository, self._unsure_below)
        self._alone = dict([*self._alone.items(), (model.term, held)][-_TERMS_HELD:])
        return held

    def has_entities(self) -> bool:
        return bool(most_mentioned(self.database, 1))

    def entities(self) -> View:
        """With the fullest of the hashtags' and authors' profiles that have changed lately."""
        recent = recent_profiles(self.database, _RECENT_PROFILES)

        def fullest(sign: str) -> list[str]:
            keys = [key for key in recent if key.startswith(sign)][:_PROFILES_READ]
            profiles = read_profiles(self.database, keys)
            return sorted(profiles, key=lambda key: (-len(profiles[key]), key))[:_PROFILES_OFFERED]

        mentions = list(most_mentioned(self.database, _ENTITIES).items())
        return {"mentions": mentions, "hashtags": fullest("#"), "authors": fullest("@")}

    def profile(self, of: str) -> View:
        """A bare word is taken for a hashtag."""
        of = of.strip()
        post = Post("", "", of) if of.startswith("@") else Post("", "#" + of.removeprefix("#"))
        key = next(iter(profile_keys([post])), of)
        weights = read_profiles(self.database, [key]).get(key, {})
        return {"of": key, "entities": sorted(weights.items(), key=lambda pair: -pair[1])}
