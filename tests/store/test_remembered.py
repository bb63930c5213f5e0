import uuid

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from streamproc.posts.record import Deletion, Post
from streamproc.store.database import Database
from streamproc.store.ledger.ledger import Entry, Ledger
from streamproc.store.ledger.remembered import RememberedPosts
from streamproc.store.ledger.window import SharedWindow
from streamproc.store.recovery.format_1 import upgrade_deletions
from streamproc.text.window import Window


def deleted(database, *posts):
    remembered = RememberedPosts(database)
    remembered.refresh()
    return remembered.deleted(posts).tolist()


@settings(max_examples=40)
@given(st.lists(st.tuples(st.integers(1, 15), st.booleans()), max_size=8))
def test_a_copy_has_the_last_keys_however_the_ring_wraps(redis, steps):
    database, added = Database(redis, uuid.uuid4().hex), 0
    window = SharedWindow(database, "test", 10, Window)
    for count, looks in [*steps, (1, True)]:
        keys, added = np.arange(added, added + count, dtype=np.uint64) + 1, added + count
        Ledger(database).remember([window.addition(keys, keys.astype(np.uint32))])
        if looks:
            window.copy(database.numbers(database.key("remembered"))[window.key])
            last = np.arange(max(added - 10, 0), added, dtype=np.uint64) + 1
            assert window.local.get(last).tolist() == last.tolist()
    assert database.redis.strlen(window.key) <= 120


def test_a_deletion_is_remembered_only_once_its_batch_is_applied(database):
    ledger, addition = Ledger(database), RememberedPosts(database).addition([Deletion("1")])
    ledger.stage("batch", Entry({"input": ("", "1")}, additions=[addition]))
    assert deleted(database, Post("1", "")) == [False]
    ledger.apply("batch")
    assert deleted(database, Post("1", ""), Post("2", "")) == [True, False]


def test_an_account_loses_its_earlier_posts_and_may_come_back(database):
    gone = Deletion.of_account("42", "2026-05-01T12:00:00Z")
    Ledger(database).remember([RememberedPosts(database).addition([gone])])
    posts = [
        Post("before", "", "42", "2026-05-01T12:00:00Z"),
        Post("undated", "", "ann", author_id="42"),
        Post("after", "", "42", "2026-05-01T12:00:01Z"),
        Post("42", "", "bob"),
    ]
    assert deleted(database, *posts) == [True, True, False, False]


def test_a_copy_forgets_what_an_emptied_redis_has_lost(database):
    remembered = RememberedPosts(database)
    Ledger(database).remember([remembered.addition([Deletion("1")])])
    remembered.refresh()
    database.redis.delete(database.key("remembered"))
    remembered.refresh()
    assert remembered.deleted([Post("1", "")]).tolist() == [False]


def test_the_deletions_and_the_staged_batch_of_format_1_are_taken_over(database):
    database.redis.zadd(database.key("deleted"), {"1": 5})
    ledger = Ledger(database)
    ledger.stage("batch", Entry({"input": ("", "1")}, {"posts": 1}))
    database.redis.hdel(database.key_of("staged", "batch"), "additions")
    upgrade_deletions(database)
    assert ledger.apply("batch")
    assert deleted(database, Post("1", "")) == [True]
