"""A live system, as the JSON API sees it."""

from streamproc.api import Senses
from streamproc.entities.linking.profiles import profile_keys
from streamproc.posts.record import Post
from streamproc.store.database import Database
from streamproc.store.overview import recent_profiles
from streamproc.store.profiles import most_mentioned, read_profiles
from streamproc.store.repository import RedisRepository
from streamproc.store.status import Status, read_status
from streamproc.store.timeline import read_timeline
from streamproc.web.timeline import Moments
from streamproc.web.views import View, Views

_ENTITIES = 30
_RECENT_PROFILES, _PROFILES_READ, _PROFILES_OFFERED = 5_000, 400, 8


class Live:
    """An `Activity`, with the senses and views that go with it."""

    def __init__(self, url: str, prefix: str, unsure_below: float) -> None:
        self._database = Database(url, prefix)
        self._repository = RedisRepository(self._database)
        self.senses = Senses(self._repository, unsure_below)
        self.views = Views(self.senses, self, unsure_below)

    def status(self) -> Status:
        return read_status(self._database)

    def moments(self, term: str) -> Moments:
        return read_timeline(self._database, term)

    def latest(self, term: str, count: int) -> list[Post]:
        return self._repository.latest(term, count)

    def has_entities(self) -> bool:
        return bool(most_mentioned(self._database, 1))

    def entities(self) -> View:
        """With the fullest of the hashtags' and authors' profiles that have changed lately."""
        recent = recent_profiles(self._database, _RECENT_PROFILES)

        def fullest(sign: str) -> list[str]:
            keys = [key for key in recent if key.startswith(sign)][:_PROFILES_READ]
            profiles = read_profiles(self._database, keys)
            return sorted(profiles, key=lambda key: (-len(profiles[key]), key))[:_PROFILES_OFFERED]

        mentions = list(most_mentioned(self._database, _ENTITIES).items())
        return {"mentions": mentions, "hashtags": fullest("#"), "authors": fullest("@")}

    def profile(self, of: str) -> View:
        """A bare word is taken for a hashtag."""
        of = of.strip()
        post = Post("", "", of) if of.startswith("@") else Post("", "#" + of.removeprefix("#"))
        key = next(iter(profile_keys([post])), of)
        weights = read_profiles(self._database, [key]).get(key, {})
        return {"of": key, "entities": sorted(weights.items(), key=lambda pair: -pair[1])}
