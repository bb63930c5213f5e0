"""A worker, its learner and a teacher on a real Redis, through days that the test counts."""

import json
import random
import time

import msgspec
import pytest

from streamproc.audit.watch import DAY, REST, Watch, watched
from streamproc.pipeline.learner.learner import Learner
from streamproc.pipeline.learner.teacher import LiveTeacher
from streamproc.senses.corrections.record import Correction, Corrections
from streamproc.senses.counts.periods import iso_time
from streamproc.senses.model import Model
from streamproc.services.teacher import TeacherOptions
from streamproc.store.models.teacher import Budget, teacher_usage
from streamproc.web.metrics import exposition, shared_metrics
from tests.learning.made_up import WORDS, mixed, posts
from tests.pipeline.rig import Rig
from tests.services.chat_server import ChatServer

QUESTIONS_A_DAY = 7
# A racing game of that name, whose players talk of engines and brakes too.
GAME = "xbox console multiplayer"


def is_car(text):
    words = set(text.split())
    return bool(words & set(WORDS["car"].split())) and not words & set(GAME.split())


class Stream:
    def __init__(self, redis, server):
        meanings = {"jaguar": {"car": "the car maker"}}
        self.rig = Rig(redis, ["jaguar"], meanings=meanings, refit_every=0)
        self.database, self.now = self.rig.database, time.time()
        self.learner = Learner(self.database, self.rig.options)
        self.teacher = LiveTeacher(self.database, TeacherOptions(server.url, "small"))
        self.send(mixed(car=90, cat=60))
        self.learner._take("jaguar")

    def send(self, new):
        self.rig.send(*map(msgspec.to_builtins, new))

    def day(self, flood=0, refit=True):
        """Returns the published figures at its end."""
        for _ in range(QUESTIONS_A_DAY):
            self.now += DAY / QUESTIONS_A_DAY + 1
            seed = len(self.rig.transport.results)
            games = posts("game", flood, seed, WORDS["car"], f"{GAME} the my")
            self.send([*mixed(seed, car=6, cat=4), *games])
            self.teacher.watch_all(self.now)
        if refit:
            self.learner._take("jaguar")
        [feed] = json.loads(self.database.redis.hget(self.database.key("watched"), "jaguar"))
        return feed

    def metrics(self):
        return exposition(None, shared_metrics(self.database)).decode()


@pytest.fixture
def server():
    """A teacher that is wrong about one post in twenty."""
    chance = random.Random(0)
    with ChatServer(
        lambda text: "car" if is_car(text) != (chance.random() < 0.05) else "other"
    ) as x:
        yield x


def test_the_alert_is_quiet_for_30_steady_days_and_fires_on_a_flood(redis, server, monkeypatch):
    monkeypatch.setattr("streamproc.pipeline.learner.auditing.Random", lambda: random.Random(0))
    stream = Stream(redis, server)
    steady = [stream.day(refit=day % 6 == 5) for day in range(30)]
    assert not any(feed["worse"] for feed in steady)
    assert steady[0]["precision"] is None
    assert steady[-1]["precision"]["value"] == pytest.approx(0.95, abs=0.1)
    assert 90 <= steady[-1]["judged"] <= 14 * QUESTIONS_A_DAY
    asked = teacher_usage(stream.database)["jaguar"].posts
    assert asked == len(server.texts()) <= 29 * QUESTIONS_A_DAY
    worse = 'streamproc_feed_worse{name="car",sense="jaguar-1",term="jaguar"}'
    assert f"{worse} 0.0" in stream.metrics()

    flooded = [stream.day(flood=20) for _ in range(4)]
    assert flooded[-1]["worse"]
    assert flooded[-1]["precision"]["high"] < 0.9
    assert f"{worse} 1.0" in stream.metrics()
    assert 'streamproc_feed_precision{bound="low",name="car"' in stream.metrics()


def test_teaching_and_watching_share_one_daily_cap(redis):
    database = Rig(redis).database
    budget = Budget(database, "jaguar", 100, answered=100, is_watched=True)
    assert budget.left()[0] + QUESTIONS_A_DAY == 10


def watch_of(days, meant):
    """`meant` gives an answer from its day and the group of its post."""
    watch, counts = Watch("small", 0, {"car": 0, REST: 0}), {"car": 0, REST: 0}
    for step in range(1, days * QUESTIONS_A_DAY + 1):
        day, group = step / QUESTIONS_A_DAY, watch.next_group(counts)
        counts = {name: count + 100 for name, count in counts.items()}
        watch.note(day * DAY, group, meant(day, group), counts)
    return watch


def test_a_feed_that_starts_to_miss_its_posts_is_worse_too():
    watch = watch_of(37, lambda day, group: "car" if day > 30 else group)
    feed = watched(watch, Model("jaguar"), "car", "car", 37 * DAY, watch.counted)
    assert (feed.precision.value, feed.worse) == (1, True)
    assert feed.recall.high < 0.9


@pytest.mark.parametrize(("by", "judged", "worse"), [("user", 14, False), ("teacher", 98, True)])
def test_a_users_correction_starts_the_figures_afresh(by, judged, worse):
    watch = watch_of(37, lambda day, group: REST if 30 < day <= 35 else group)
    entry = Correction(1, iso_time(35 * DAY), "", 1, by, fits=(0, 1))
    model = Model("jaguar", corrections=Corrections(history=[entry]))
    feed = watched(watch, model, "car", "car", 37 * DAY, watch.counted)
    assert (feed.judged, feed.worse) == (judged, worse)


@pytest.mark.parametrize(("labelled", "worse"), [(500, False), (0, True)])
def test_a_feed_that_has_not_had_its_turn_is_not_taken_for_an_empty_one(labelled, worse):
    watch = watch_of(30, lambda _, group: group)
    watch.note(33 * DAY, REST, "car", watch.counted)
    counts = watch.counted | {"car": watch.counted["car"] + labelled}
    assert watched(watch, Model("jaguar"), "car", "car", 33 * DAY, counts).worse == worse
