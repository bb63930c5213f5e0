"""The rule for what a deletion covers, in each form in which deletions are kept."""

from hypothesis import given
from hypothesis import strategies as st

from streamproc.posts.deletions import Deletions
from streamproc.posts.record import Batch, Deletion, Post
from streamproc.senses.memory import MemoryRepository
from streamproc.senses.recent_deletions import RecentDeletions
from streamproc.senses.settings import Settings

TIMES = st.sampled_from([None, *(f"2026-05-0{day}T00:00:00Z" for day in "123")])
IDS, NAMES = st.sampled_from("123456"), st.sampled_from([None, "ann", "bob"])
POSTS = st.builds(Post, IDS, st.just(""), NAMES, TIMES, author_id=NAMES)
DELETIONS = st.builds(Deletion, IDS) | st.builds(Deletion.of_account, NAMES.filter(bool), TIMES)


def covers(deletion, post):
    if not deletion.account:
        return deletion.id == post.id
    is_later = post.time and deletion.time and post.time > deletion.time
    return deletion.account == (post.author_id or post.author) and not is_later


@given(st.lists(POSTS, unique_by=lambda post: post.id), st.lists(DELETIONS, max_size=5))
def test_every_form_covers_the_same_posts(posts, deletions):
    expected = [any(covers(each, post) for each in deletions) for post in posts]
    recent, saved = RecentDeletions(), MemoryRepository(Settings())
    recent.note(deletions[:2])
    recent.note(deletions[2:])
    saved.note_deleted(deletions)
    assert Deletions(deletions).covered(posts).tolist() == expected
    assert recent.covered(posts).tolist() == expected
    assert [post.id in saved.deleted(posts) for post in posts] == expected


@given(st.lists(st.lists(POSTS | DELETIONS, max_size=6), max_size=3))
def test_a_post_is_admitted_unless_its_deletion_came_first(batches):
    recent, earlier = RecentDeletions(), []
    for records in batches:
        batch, expected = Batch(), []
        for record in records:
            if isinstance(record, Deletion):
                batch.delete(record)
                earlier.append(record)
            else:
                batch.posts.append(record)
                expected += [record] * (not any(covers(each, record) for each in earlier))
        assert recent.admit(batch) == expected
