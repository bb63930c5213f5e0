"""Watches a live system's named senses: has the teacher judge a recent post now and then."""

import logging
from collections.abc import Callable, Mapping
from random import Random

from streamproc.audit.judging import meanings_of, named_senses, says
from streamproc.audit.pool import Taught
from streamproc.audit.stored import keep_watch, kept_watch
from streamproc.audit.watch import DAY, REST, Watch, watched
from streamproc.posts.record import Post
from streamproc.senses.labelling.labeller import Labeller
from streamproc.senses.model import Model
from streamproc.senses.teacher import TeacherError
from streamproc.store.models.repository import RedisRepository
from streamproc.store.monitoring.audits import publish_watched
from streamproc.store.samples.rounds import Rounds

log = logging.getLogger("streamproc.teacher")

# The teacher's reply about one post of a term, given its meanings.
Ask = Callable[[str, Mapping[str, str], Post], str | None]
REFRESH_SECONDS = 600
_RETRY_SECONDS = 120
_CANDIDATES = 500


class Watcher:
    """Asks `daily` questions of each term, evenly over the day, so that no hour counts for more.

    Its calls block on Redis and the teacher. The caller holds the term's lock.
    """

    def __init__(
        self, repository: RedisRepository, judge: str, daily: int, unsure_below: float
    ) -> None:
        self._repository, self._judge, self._daily = repository, judge, daily
        self._unsure_below, self._random = unsure_below, Random()

    def attend(self, term: str, now: float, ask: Ask) -> float:
        """Asks if a question is due, and publishes the figures. Returns when to come again."""
        model = self._repository.model(term)
        if not (self._daily and (names := named_senses(model))):
            publish_watched(self._repository.database, term, [])
            return now + REFRESH_SECONDS
        stored = kept_watch(self._repository, term)
        watch, counts = kept_watch(self._repository, term), self._counts(model, names)
        if not watch or watch.judge != self._judge:
            # A term's first day has the first questions, which are all that it may spend.
            watch = Watch(self._judge, watch.due if watch else now + DAY)
        watch.counted = {group: watch.counted.get(group, count) for group, count in counts.items()}
        if watch.due <= now:
            self._ask(model, watch, counts, now, ask)
        feeds = [watched(watch, model, sense, name, now, counts) for sense, name in names.items()]
        for feed in feeds:
            if feed.worse and feed.sense not in watch.worse:
                log.warning("%s: the feed of %s has got worse, by the teacher.", term, feed.name)
        watch.worse = [feed.sense for feed in feeds if feed.worse]
        if watch != stored:
            keep_watch(self._repository, term, watch)
        publish_watched(self._repository.database, term, feeds)
        return min(max(watch.due, now + _RETRY_SECONDS), now + REFRESH_SECONDS)

    def _ask(
        self, model: Model, watch: Watch, counts: Mapping[str, int], now: float, ask: Ask
    ) -> None:
        term, names = model.term, named_senses(model)
        if not (groups := self._recent(model, names)):
            return
        group, weights = watch.next_group(groups), self._repository.weights(term)
        odds = [weights.get(post.id, 1.0) for post in groups[group]]
        [post] = self._random.choices(groups[group], odds)
        # Pays first, so that no crash can make the spending pass its cap.
        watch.due = now + DAY / self._daily
        keep_watch(self._repository, term, watch)
        try:
            reply = ask(term, meanings_of(model), post)
        except TeacherError:
            watch.due = min(watch.due, now + REFRESH_SECONDS)
            return
        if reply:
            meant = next((sense for sense, name in names.items() if says(reply, name)), REST)
            watch.note(now, group, meant, counts)

    def _recent(self, model: Model, names: Mapping[str, str]) -> dict[str, list[Post]]:
        """By group, the posts that wait for the learner. Unlike its sample, they are an even draw
        of the stream, floods and all."""
        recent = Rounds(self._repository).some_candidates(model.term, _CANDIDATES)
        found, deleted, taught = (
            {p.id: p for p in recent},
            self._repository.deleted(recent),
            Taught(model),
        )
        posts = [p for p in recent if not (p.id in deleted or p in taught)]
        groups: dict[str, list[Post]] = {}
        for label in Labeller([model], self._unsure_below).label(posts) if posts else ():
            group = label.sense if label.sense and label.sense in names else REST
            groups.setdefault(group, []).append(found[label.id])
        return groups

    def _counts(self, model: Model, names: Mapping[str, str]) -> dict[str, int]:
        counts = dict.fromkeys([*names, REST], 0)
        for sense, count in self._repository.label_counts(model.term).items():
            counts[heir if (heir := model.heir(sense)) in names else REST] += count
        return counts
