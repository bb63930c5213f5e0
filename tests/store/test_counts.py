import uuid
from collections import Counter
from itertools import combinations
from pathlib import Path
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamproc import Senses
from streamproc.posts.record import Post
from streamproc.senses.labelling.counts import MOST_COUNTED, BatchCounter, Tally
from streamproc.senses.labelling.labeller import Labeller
from streamproc.senses.settings import Settings
from streamproc.store.database import Database, KeyFamily, SharedKey
from streamproc.store.ledger import keywords
from streamproc.store.ledger.keywords import (
    migrate_from_2,
    read_keyword_counts,
    tidy_keyword_counts,
)
from streamproc.store.ledger.ledger import Entry, Ledger
from streamproc.text.keys import keys_of
from tests.faults.traffic import Traffic
from tests.small import jaguar

WORKERS = st.integers(0, 2)
STEPS = st.one_of(
    st.tuples(st.just("look"), WORKERS, st.none()),
    st.tuples(
        st.just("stage"),
        WORKERS,
        st.dictionaries(st.sampled_from("ab"), st.integers(1, 9), min_size=1),
    ),
    st.tuples(st.just("apply"), WORKERS, st.none()),
)


def add(database, counts):
    ledger = Ledger(database)
    assert ledger.stage("batch", Entry({}, {}, [counts]))
    assert ledger.apply("batch")


@given(st.lists(STEPS, max_size=30))
def test_however_stale_workers_interleave_each_offset_is_counted_once(redis, steps):
    database = Database(redis, uuid.uuid4().hex)
    ledger, seen = Ledger(database), [{}, {}, {}]
    for step, worker, sizes in steps:
        if step == "look":
            seen[worker] = ledger.checkpoints()
        elif step == "stage":
            old = {name: seen[worker].get(name, "") for name in sizes}
            moves = {name: (old[name], str(int(old[name] or 0) + n)) for name, n in sizes.items()}
            ledger.stage(str(worker), Entry(moves, sizes))
        else:
            ledger.apply(str(worker))
        assert database.numbers(database.key("totals")) == database.numbers(database.key("marks"))


def test_a_dead_workers_batch_goes_once_its_offsets_are_counted(database):
    ledger = Ledger(database)
    for batch, mark in (("dead", "a"), ("other", "b"), ("successor", "a")):
        ledger.stage(batch, Entry({mark: ("", "5")}, {"posts": 5}))
    assert ledger.apply("successor")
    assert database.redis.keys(database.key_of("staged", "*")) == [
        database.key_of("staged", "other").encode()
    ]
    assert not ledger.apply("dead")
    assert not ledger.apply("successor")


def test_word_and_pair_counts_are_exact_while_the_keywords_hold_still(database):
    posts = [Post(**each) for each in Traffic().posts(900)]
    senses = Senses.learn(posts[:300], ["jaguar"], Settings("paper"))
    labeller, watched = senses.labeller(), set(senses.model("jaguar").graph.keywords)
    for start in range(0, 900, 200):
        tidy_keyword_counts(database, "jaguar", watched)
        labelling = labeller.label_matches(labeller.matcher.match(posts[start : start + 200]))
        add(database, BatchCounter().tally(labelling, labeller.models, 0))

    texts = [post.text.lower().replace("#", "").split() for post in posts]
    held = [sorted(watched.intersection(words)) for words in texts if "jaguar" in words]
    counts = read_keyword_counts(database, "jaguar")
    assert len(watched) > 40
    assert counts.words == Counter(word for words in held for word in words)
    assert counts.pairs == Counter(pair for words in held for pair in combinations(words, 2))
    assert counts.watched == dict.fromkeys(watched, len(held))


def test_a_large_batch_is_counted_on_a_draw_and_read_as_worth_only_that(database):
    labeller = Labeller([jaguar()])
    texts = ["Atari Jaguar engine wheels", "a jaguar in the jungle", "jaguar engine", "jaguar"]
    posts = [Post(str(at), texts[at % 4]) for at in range(2 * MOST_COUNTED)]
    tidy_keyword_counts(database, "jaguar", jaguar().graph.keywords)
    labelling = labeller.label_matches(labeller.matcher.match(posts))
    add(database, BatchCounter().tally(labelling, labeller.models, 0))

    def stored(family):
        return database.numbers(database.key_of(family, "jaguar"))

    quarter = pytest.approx(len(posts) / 4, rel=0.1)
    assert stored("senses") == Counter(label.sense or "unsure" for label in labelling.labels)
    assert stored("pairs") == {"engine wheels": quarter}
    assert stored("words")["jungle"] == quarter
    assert stored("phrases")[str(keys_of(["left:atari"])[0])] == quarter
    counts = read_keyword_counts(database, "jaguar")
    assert counts.watched["jungle"] == MOST_COUNTED / 2
    assert counts.words["jungle"] == stored("words")["jungle"] / 4


def test_words_are_counted_whole_in_a_slow_stream_and_at_a_fixed_rate_in_a_fast_one():
    labeller, counter = Labeller([jaguar()]), BatchCounter()
    posts = [Post(str(at), "jaguar engine") for at in range(2000)]
    batch = labeller.label_matches(labeller.matcher.match(posts))

    def counted(now):
        return 2000**2 / (
            2000 + counter.tally(batch, labeller.models, now).sampling.get("jaguar", 0)
        )

    assert [counted(now) for now in range(0, 100, 10)] == [2000] * 10
    assert sum(counted(100 + tenth / 10) for tenth in range(100)) == pytest.approx(13_000, rel=0.15)


def test_tidying_drops_former_keywords_and_rare_pairs_and_halves_old_counts(database, monkeypatch):
    monkeypatch.setattr(keywords, "MOST_PAIRS", 1)
    tidy_keyword_counts(database, "jaguar", ["car", "cat", "old", "zoo"])
    words = ["car", "cat", "old", "zoo"], [40, 20, 10, 8]
    pairs = ["car old", "cat zoo", "car zoo"], [9, 6, 2]
    senses = {"jaguar": {"unsure": keywords.FADE_AFTER}}
    add(database, Tally(senses, {}, {"jaguar": words}, {"jaguar": pairs}, {}, {"jaguar": 2}))
    tidy_keyword_counts(database, "jaguar", ["car", "cat", "new", "zoo"])
    counts, half = read_keyword_counts(database, "jaguar"), keywords.FADE_AFTER // 2
    assert counts.words == {"car": 20, "cat": 10, "zoo": 4}
    assert counts.pairs == {("cat", "zoo"): 3}
    assert counts.watched == {"car": half - 1, "cat": half - 1, "zoo": half - 1, "new": 0}
    assert database.numbers(database.key("sampling")) == {"jaguar": 1}


def test_every_key_is_documented():
    page = (Path(__file__).parents[2] / "docs/reference/redis.md").read_text()
    names = [f"`{key}`" for key in get_args(SharedKey)] + [f"`{x}:" for x in get_args(KeyFamily)]
    assert [name for name in names if name not in page] == []


def test_phrases_that_were_counted_by_their_words_go_on_under_their_keys(database, repository):
    key = database.key_of("phrases", "jaguar")
    database.redis.hset(key, "left:atari", 5)
    for _ in range(2):
        migrate_from_2(database)
        assert database.numbers(key) == {str(keys_of(["left:atari"])[0]): 5}
