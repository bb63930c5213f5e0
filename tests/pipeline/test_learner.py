"""The learner's loop on a real Redis, with batches fed as a worker feeds them."""

import time
import uuid

import joblib
import pytest
from joblib.externals.loky import get_reusable_executor
from msgspec.structs import replace

from streamproc import Senses
from streamproc.pipeline.learner import learner
from streamproc.pipeline.learner.schedule import has_been_served, must_wait
from streamproc.pipeline.options import WorkerOptions
from streamproc.senses.corrections.edits import Name
from streamproc.senses.labelling.counts import BatchCounter
from streamproc.senses.settings import Settings
from streamproc.store.database import Database
from streamproc.store.ledger.ledger import Entry, Ledger
from streamproc.store.models.repository import RedisRepository
from streamproc.store.recovery.preparation import verify
from streamproc.store.samples.backlog import Backlog
from streamproc.store.samples.candidates import Candidates
from tests.learning.made_up import WORDS, mixed, posts, senses_of

DAY = 24 * 3600


class Stream:
    def __init__(self, redis, size, method="refined"):
        self.repository = RedisRepository(Database(redis, uuid.uuid4().hex))
        self.repository.track("jaguar")
        verify(self.repository, list)
        self.senses, self._candidates = Senses(self.repository), Candidates(self.repository, size)
        options = WorkerOptions(learning=Settings(method, sample_size=size))
        self._learner = learner.Learner(self.repository.database, options)

    def feed(self, batch):
        """The learner does all that it wants to before the batch is labelled and counted."""
        matches = self.senses.labeller().matcher.match(batch)
        self._candidates.offer(matches)
        while self._learner.learn_next():
            pass
        labeller, ledger = self.senses.labeller(), Ledger(self.repository.database)
        counts = BatchCounter().tally(labeller.label_matches(matches), labeller.models, 0)
        assert ledger.stage("batch", Entry({}, {}, [counts]))
        assert ledger.apply("batch")
        return self.senses.model("jaguar")

    def sampled(self, start):
        return sum(post.id.startswith(start) for post in self.repository.sample("jaguar"))


@pytest.fixture(autouse=True)
def wait(monkeypatch):
    """Moves the clock on. The learner takes no rests."""
    monkeypatch.setattr(learner, "_REST", 0)
    monkeypatch.setattr(learner, "_REST_BEFORE_A_LOOK", 0)

    def move_on(seconds):
        real = time.time
        monkeypatch.setattr(time, "time", lambda: real() + seconds)

    return move_on


def test_a_steady_stream_is_refitted_only_as_time_passes_and_a_changed_one_at_once(redis, wait):
    stream = Stream(redis, 400)
    assert stream.feed(mixed(car=300, cat=150)).version == 1
    for seed in range(1, 9):
        assert stream.feed(mixed(seed, car=160, cat=80)).version == 1
    wait(301)
    assert stream.feed(mixed(9, car=20)).version == 2
    changed = stream.feed(mixed(10, car=200, team=400))
    assert changed.version == 3
    assert len(set(senses_of(changed, "car", "cat", "team"))) == 3


def test_many_overdue_terms_are_fitted_by_helpers_as_they_are_alone(redis, monkeypatch):
    terms = WORDS["car"].split()[:8]

    def learnt():
        stream = Stream(redis, 2000)
        stream.repository.track_all(terms)
        stream.feed(mixed(car=200))
        return [stream.senses.model(term).topics for term in terms]

    monkeypatch.setattr(joblib, "cpu_count", lambda: 2)
    with monkeypatch.context() as here:
        here.setattr(learner.Learner, "_take", None)
        helped = learnt()
    get_reusable_executor().shutdown()
    monkeypatch.setattr(learner, "_FITS_WORTH_A_PROCESS", 100)
    assert all(helped)
    assert learnt() == helped


def test_growth_by_copies_brings_no_refit(redis):
    stream, first = Stream(redis, 2000), mixed(car=60, cat=60)
    stream.feed(first)
    assert stream.feed([replace(post, id=f"again {post.id}") for post in first]).version == 1
    assert stream.feed(mixed(1, car=60, cat=60)).version == 2


def test_a_few_posts_do_not_replace_a_model_whose_sample_was_lost(redis):
    stream = Stream(redis, 2000)
    assert stream.feed(mixed(car=200, cat=200)).version == 1
    stream.repository.untrack("jaguar")
    stream.repository.track("jaguar")
    assert stream.feed(mixed(1, car=60, cat=60)).version == 1
    assert stream.feed(mixed(2, car=60, cat=60)).version == 2


def test_senses_keep_their_ids_through_bursts_of_many_times_the_sample(redis):
    stream = Stream(redis, 200)
    ids = senses_of(stream.feed(mixed(car=150, cat=50)), "car", "cat")
    for seed, meaning in enumerate(["team", "team", "guitar", "guitar"]):
        model = stream.feed(posts(meaning, 3000 * 2**seed // 2, seed, length=7))
    assert senses_of(model, "car", "cat") == ids
    assert len(set(senses_of(model, "car", "cat", "team", "guitar"))) == 4


def test_a_silent_sense_retires_after_weeks_unless_it_is_named(redis, wait, monkeypatch):
    monkeypatch.setattr("streamproc.learning.sampling.drift.RETIRES_AFTER", 3 * DAY)
    stream = Stream(redis, 100)
    cat, team = senses_of(stream.feed(mixed(car=60, cat=40, team=40)), "cat", "team")
    stream.senses.correct("jaguar", Name(cat, "animal"))
    lasted = []
    for day in range(10):
        wait(90 * DAY if day == 0 else DAY)  # a pause counts as a day
        model = stream.feed(posts("car", 1500, day + 1, length=7))
        lasted.append(team in {sense.id for sense in model.senses})
    assert lasted[:3] == [True] * 3
    assert not lasted[-1]
    assert senses_of(model, "cat") == [cat]


def test_redis_counts_name_a_phrase_that_no_round_has_enough_of(redis, wait):
    """In each round it has two posts, as have a dozen other phrases that never recur."""
    stream = Stream(redis, 100)

    def with_phrase(word, turn):
        return [
            replace(post, id=f"{word} {post.id}", text=f"{word} Jaguar, {post.text}")
            for post in posts("car", 2, seed=f"{word}{turn}")
        ]

    # An early burst of copies is counted, though it leaves the sample a single post.
    copies = [replace(with_phrase("Atari", -1)[0], id=f"copy{at}") for at in range(100)]
    stream.feed(copies + posts("car", 100))
    for turn in range(30):
        wait(301)
        passing = [post for at in range(12) for post in with_phrase(f"Zq{turn}x{at}", turn)]
        stream.feed(with_phrase("Atari", turn) + passing + posts("car", 100, turn + 1))
    assert stream.sampled("Atari") >= 10


def test_the_fit_is_given_the_pairs_that_redis_has_counted(redis, wait):
    stream = Stream(redis, 60, "paper")
    stream.feed(mixed(car=60, cat=60))
    for seed in range(1, 4):
        stream.feed(mixed(seed, car=100, cat=100))
    pairs = stream.repository.database.key_of("pairs", "jaguar")
    counted = stream.repository.database.numbers(pairs)
    stream.repository.database.redis.hset(pairs, pair := max(counted, key=counted.get), 400)
    wait(301)
    graph = stream.feed(mixed(4, car=20, cat=20)).graph
    one, other, _ = max(graph.edges, key=lambda edge: edge[2])
    assert sorted([graph.keywords[one], graph.keywords[other]]) == pair.split()
    assert max(weight for *_, weight in graph.edges) > 25


@pytest.mark.parametrize(
    ("backlog", "own_posts", "all_posts", "waits"),
    [
        (Backlog(29, 0, False), 29, 29, False),
        (Backlog(1, 29, False), 1, 1, True),
        (Backlog(1, 29, True), 1, 1, True),  # a model from a description alone is no first model
        (Backlog(5, 1000, False), 5, 4000, False),  # a flood of copies gave no model
        (Backlog(500, 30, True), 500, 500, True),
        (Backlog(500, 400, True), 20, 4000, True),
        (Backlog(500, 400, True), 2, 100, False),  # a live stream
        (Backlog(4000, 50_000, True), 4000, 4000, False),
        (Backlog(9000, 4000, True, looked=4000), 4000, 4000, False),
    ],
)
def test_only_backlogs_and_first_models_are_waited_for(backlog, own_posts, all_posts, waits):
    assert must_wait(backlog, own_posts, all_posts) is waits


def test_a_look_ends_a_wait_though_other_workers_have_doubled_the_posts_again():
    then = Backlog(4000, 4000, True)
    assert not has_been_served(then, Backlog(20_000, 4000, True))
    assert has_been_served(then, Backlog(20_000, 4000, True, looked=4000))
