from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from streamproc.posts.record import Post
from streamproc.senses.learning.sample import FileSample, admit
from tests.senses.learning.made_up import fit, mixed, senses_of


def distinct(count, author=None, start=0):
    return [
        Post(str(at), f"jaguar a{at} b{at} c{at}", author or f"u{at}")
        for at in range(start, start + count)
    ]


def from_file(posts, size, keep=()):
    sample = FileSample(size, keep)
    sample.add(posts)
    return sample.posts()


def test_the_live_sample_is_the_newest_posts_and_the_answered_ones():
    posts = distinct(100)
    assert admit(posts[:50], posts[50:], 10, keep=["3"]) == [posts[3], *posts[90:]]


def test_an_edit_replaces_its_post():
    edit = Post("1", "jaguar with other words")
    assert [post for post in admit(distinct(3), [edit], 10) if post.id == "1"] == [edit]


def test_a_flood_of_near_copies_leaves_few_posts_and_the_senses_as_they_were():
    clean = mixed(car=60, cat=60)
    flood = [
        Post(
            f"f{at}",
            f"RT @fan{at}: win a free Jaguar poster, follow and share today {at}",
            f"f{at}",
        )
        for at in range(3000)
    ]
    for sample in from_file(flood + clean, 500), admit(clean, flood, 500):
        assert sum(post.id.startswith("f") for post in sample) == 1
        assert len(set(senses_of(fit(sample), "car", "cat"))) == 2


def test_a_loud_author_gives_one_post_unless_there_are_few_authors():
    loud = distinct(1000, "loud", start=1000)
    assert sum(post.author == "loud" for post in from_file(distinct(400) + loud, 2000)) == 1
    assert len(from_file(loud, 2000)) == 300


def test_a_deleted_post_leaves_the_sample_even_if_it_comes_later():
    sample = FileSample(10)
    sample.add(distinct(2))
    sample.remove(["0", "2"])
    sample.add(distinct(2, start=2))
    assert [post.id for post in sample.posts()] == ["1", "3"]


@settings(max_examples=25)
@given(st.permutations(distinct(80)), st.integers(1, 30))
def test_a_files_sample_is_bounded_and_does_not_depend_on_its_order(posts, size):
    expected = {post.id for post in from_file(distinct(80), size)}
    assert len(expected) == size
    anonymous = [replace(post, author=None) for post in posts]
    assert {post.id for post in from_file(anonymous, size)} == expected
