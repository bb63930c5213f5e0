import uuid

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamproc.learning.sampling.sample import REACH, Sample
from streamproc.posts.record import Deletion, Post
from streamproc.senses.labelling.matches import TermMatcher
from streamproc.senses.model import Model
from streamproc.store.database import Database
from streamproc.store.ledger.ledger import Ledger
from streamproc.store.ledger.remembered import RememberedPosts
from streamproc.store.models import post_index
from streamproc.store.models.post_index import index_posts
from streamproc.store.models.repository import RedisRepository
from streamproc.store.samples.backlog import Backlog
from streamproc.store.samples.candidates import Candidates, migrate_from_1
from streamproc.store.samples.rounds import Notes, Rounds

TERMS = ["jaguar", "apple"]
MATCHER = TermMatcher(list(map(Model, TERMS)))
AUTHOR_OF = {"1": "ann", "2": "ann", "3": "bo"}
IDS, AUTHORS = st.sampled_from("123"), st.sampled_from(["ann", "bo"])
TEXTS = st.sampled_from(["jaguar", "a jaguar", "apple", "apple jaguar", "neither"])
STEPS = st.tuples(
    st.integers(0, 1),
    st.one_of(
        st.lists(st.builds(Post, IDS, TEXTS), max_size=3),
        st.builds(Deletion, IDS),
        st.builds(Deletion.of_account, AUTHORS),
        st.sampled_from(["round", "log lost"]),
    ),
)


def numbered(numbers):
    return [Post(str(number), "jaguar") for number in numbers]


def stored(database, term, family="sample"):
    found = database.redis.hvals(database.key_of(family, term))
    return {post["id"]: post["text"] for post in map(msgspec.json.decode, found)}


def test_few_of_many_posts_are_sent_and_their_weights_make_up_for_the_rest(repository):
    candidates = Candidates(repository, 200)
    for start in range(0, 20_000, 5000):
        backlogs = candidates.offer(MATCHER.match(numbered(range(start, start + 5000))))
    assert backlogs == {"jaguar": Backlog(20_000, 0, False)}
    taken = Rounds(repository).begin("jaguar").candidates
    assert 400 < len(taken.posts) <= REACH * 200
    late = sum(weight for post, weight in taken.weights.items() if int(post) >= 10_000)
    assert late == pytest.approx(10_000, rel=0.2)


def test_a_backlog_sends_few_posts_to_a_full_sample_and_all_to_a_new_one(repository, monkeypatch):
    monkeypatch.setattr("streamproc.store.samples.candidates._MOST_OFFERED", 200)
    repository.track("apple")
    repository.database.redis.hset(repository.database.key("reviewed"), "jaguar", 2000)
    posts = [Post(str(number), "apple jaguar") for number in range(2000)]
    Candidates(repository, 2000).offer(MATCHER.match(posts))
    jaguar, apple = (Rounds(repository).begin(term).candidates for term in TERMS)
    assert (len(jaguar.posts), len(apple.posts)) == (pytest.approx(100, rel=0.3), 2000)
    assert set(jaguar.weights.values()) == {20}


def test_a_round_keeps_the_sample_and_later_candidates_and_ends_only_once(repository):
    candidates, rounds = Candidates(repository, 10), Rounds(repository)
    candidates.offer(MATCHER.match(numbered(range(5))))
    taken = rounds.begin("jaguar")
    candidates.offer(MATCHER.match(numbered([7, 8])))
    candidates.erase([Deletion("1")])
    assert rounds.end(taken, Sample(numbered([0, 1]), {"0": 2.5}), Notes(), 0)
    assert not rounds.end(taken, Sample(numbered([3])), Notes(), 0)
    assert repository.sample("jaguar") == numbered([0])
    assert repository.keyword_counts("jaguar").weights == {"0": 2.5}
    Candidates(repository, 10).erase([Deletion("7")])
    assert stored(repository.database, "jaguar").keys() == {"0", "8"}
    assert candidates.progress()["jaguar"].waiting == 2


@given(st.lists(STEPS, max_size=20))
def test_edits_and_deletions_reach_every_sample_whichever_worker_gets_them(redis, steps):
    repository = RedisRepository(database := Database(redis, uuid.uuid4().hex))
    repository.track_all(TERMS)
    workers, rounds = [Candidates(repository, 100) for _ in range(2)], Rounds(repository)
    alive = {}
    for worker, step in steps:
        if step == "round":
            taken = rounds.begin(TERMS[worker])
            assert rounds.end(
                taken, Sample(taken.sample.posts + taken.candidates.posts), Notes(), 0
            )
        elif step == "log lost":
            database.redis.delete(database.key("index-log"))
        elif isinstance(step, list):
            batch = [Post(post.id, post.text, AUTHOR_OF[post.id]) for post in step]
            workers[worker].offer(MATCHER.match(batch))
            alive |= {post.id: post for post in batch}
        else:
            workers[worker].erase([step])
            alive = {k: v for k, v in alive.items() if k != step.id and v.author != step.account}
        for term in TERMS:
            assert stored(database, term) == {k: v.text for k, v in alive.items() if term in v.text}


def test_a_round_drops_a_post_that_was_stored_just_after_its_account_was_erased(repository):
    database, rounds = repository.database, Rounds(repository)
    Candidates(repository, 10).offer(MATCHER.match([Post("1", "jaguar", "ann"), *numbered([2])]))
    Ledger(database).remember([RememberedPosts(database).addition([Deletion.of_account("ann")])])
    taken = rounds.begin("jaguar")
    assert rounds.end(taken, taken.candidates, Notes(), 0)
    assert stored(database, "jaguar") == {"2": "jaguar"}


def test_the_index_outlasts_its_log_being_begun_again(repository, monkeypatch):
    monkeypatch.setattr(post_index, "_LONGEST_LOG", 500)
    monkeypatch.setattr(post_index, "_MOST_RECENT", 8)
    database, (one, other) = repository.database, [Candidates(repository, 100) for _ in range(2)]
    for start in range(0, 100, 5):
        one.offer(MATCHER.match(numbered(range(start, start + 5))))
        other.erase([Deletion(str(start // 5))])
    assert stored(database, "jaguar").keys() == set(map(str, range(20, 100)))
    assert database.redis.strlen(database.key("index-log")) < 1000


def test_deletions_of_posts_that_no_sample_holds_cost_no_work_for_each_term(repository):
    repository.track_all([f"term{at}" for at in range(300)])
    candidates, database = Candidates(repository, 100), repository.database
    candidates.offer(MATCHER.match(numbered(range(10))))
    candidates.erase([Deletion("none")])
    with database.redis.monitor() as monitor:
        candidates.erase([Deletion(str(number)) for number in range(9, 20_000)])
        database.redis.get(last := database.key("format"))
        seen = []
        while last not in (command := monitor.next_command()["command"]):
            seen += [command] if database.prefix in command else []
    assert len(seen) < 20
    assert len(stored(database, "jaguar")) == 9


def test_an_answered_post_of_a_removed_term_is_erased_and_the_changelog_told(repository):
    database, post = repository.database, Post("1", "apple", "ann")
    repository.publish(Model("apple", 1), [])
    writes = database.redis.pipeline()
    writes.hset(database.key_of("answered", "apple"), "1", msgspec.json.encode(post))
    index_posts(writes, database, "apple", [post])
    writes.execute()
    revision = repository.revision()
    Candidates(repository, 10).erase([Deletion.of_account("ann")])
    assert stored(database, "apple", "answered") == {}
    assert database.numbers(database.key("answered-changes")) == {"apple": 1}
    assert repository.revision() > revision


def test_samples_of_format_1_follow_deletions_and_edits_once_migrated(repository):
    database = repository.database
    posts = {post.id: msgspec.json.encode(post) for post in numbered(range(3))}
    database.redis.hset(database.key_of("sample", "jaguar"), mapping=posts)
    migrate_from_1(database)
    candidates = Candidates(repository, 10)
    candidates.erase([Deletion("0")])
    candidates.offer(MATCHER.match([Post("1", "no term now")]))
    assert stored(database, "jaguar") == {"2": "jaguar"}


def test_an_accounts_posts_from_after_its_deletion_are_not_erased(repository):
    candidates = Candidates(repository, 10)
    posts = [Post(day, "jaguar", "ann", f"2026-05-0{day}T00:00:00Z") for day in "13"]
    candidates.offer(MATCHER.match(posts))
    candidates.erase([Deletion.of_account("ann", "2026-05-02T00:00:00Z")])
    assert stored(repository.database, "jaguar") == {"3": "jaguar"}
