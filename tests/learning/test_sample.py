import random
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from streamproc import Senses
from streamproc.learning.sampling.file_samples import FileSamples
from streamproc.learning.sampling.sample import ROOM, Sample, next_sample
from streamproc.posts.record import Batch, Deletion, Post
from streamproc.senses.corrections.edits import Describe, edited
from streamproc.senses.counts.stream import KeywordCounts
from streamproc.senses.excerpts import LONGEST_TEXT
from streamproc.senses.model import Model
from streamproc.senses.settings import Settings
from streamproc.text.keys import keys_of, prefixed
from tests.learning import made_up
from tests.learning.made_up import fit, mixed, posts, senses_of

JAGUAR = Model("jaguar")


def distinct(count, author=None, start=0, text="jaguar:"):
    return [
        Post(str(at), f"{text} a{at} b{at} c{at} d{at}", author or f"u{at}")
        for at in range(start, start + count)
    ]


def from_file(posts, size, keep=(), at_once=None):
    samples = FileSamples([JAGUAR], size, {"jaguar": keep})
    for start in range(0, len(posts), at_once or len(posts)):
        samples.add(Batch(posts[start : start + (at_once or len(posts))]))
    return samples.of("jaguar")[0]


def texts(samples, term):
    return {post.id: post.text for post in samples.of(term)[0]}


def test_a_flood_of_near_copies_leaves_one_post_and_the_senses_as_they_were():
    clean = mixed(car=60, cat=60)
    flood = [
        Post(f"f{at}", f"RT @fan{at}: win a free Jaguar poster, follow and share {at}", f"f{at}")
        for at in range(3000)
    ]
    live = next_sample(JAGUAR, Sample(clean), Sample(flood), 200).posts
    for sample in from_file(flood + clean, 200), live:
        assert sum(post.id.startswith("f") for post in sample) == 1
        assert len(sample) > 110
        assert len(set(senses_of(fit(sample), "car", "cat"))) == 2


def test_a_loud_author_gives_one_post_unless_there_are_few_authors():
    loud, usual = distinct(4000, "loud", start=1000), distinct(10, "usual", start=500)
    authors = Counter(post.author for post in from_file(distinct(400) + loud + usual, 500))
    assert (authors["loud"], authors["usual"], len(authors)) == (1, 10, 402)
    drawn = Sample(distinct(400) + usual, {post.id: 5 for post in usual})
    assert len(next_sample(JAGUAR, Sample(), drawn, 500).posts) == 401
    assert len(from_file(loud, 2000)) == 300


def test_deleted_posts_and_accounts_leave_the_sample_and_a_late_copy_stays_out():
    samples = FileSamples([JAGUAR], 10, {})
    samples.add(Batch(distinct(3), [Deletion("0"), Deletion("3"), Deletion.of_account("u2")]))
    samples.add(Batch([*distinct(2, start=3), Post("9", "jaguar", "u2")]))
    assert texts(samples, "jaguar").keys() == {"1", "4"}


def test_an_edit_replaces_or_removes_the_old_text_in_every_sample():
    samples = FileSamples([JAGUAR, Model("apple")], 10, {})
    samples.add(Batch([Post("1", "jaguar eats apple"), Post("2", "a jaguar")]))
    samples.add(Batch([Post("1", "jaguar eats nothing"), Post("2", "no term")]))
    assert texts(samples, "jaguar") == {"1": "jaguar eats nothing"}
    assert texts(samples, "apple") == {}


@given(st.integers(0, 900), st.integers(0, 900))
def test_a_long_post_is_cut_around_its_term_between_words(before, after):
    text = " ".join(["early"] * before + ["the Jaguar roars"] + ["late"] * after)
    [post] = from_file([Post("1", text)], 10)
    assert min(len(text), LONGEST_TEXT - 12) <= len(post.text) <= LONGEST_TEXT
    assert "the Jaguar roars" in post.text
    assert set(post.text.split()) <= set(text.split())


def test_a_post_with_many_terms_takes_room_in_proportion_to_its_length():
    terms = [f"term{at}x" for at in range(300)]
    samples = FileSamples(list(map(Model, terms)), 10, {})
    text = " ".join(f"{term} {'filler ' * 30}" for term in terms)
    samples.add(Batch([Post("1", text)]))
    kept = {term: texts(samples, term)["1"] for term in terms[::10]}
    assert all(term in own for term, own in kept.items())
    assert 10 * sum(map(len, kept.values())) <= len(text)


def test_an_answered_post_stays_whole_beyond_the_size():
    long = Post("long", "word " * 1000 + "jaguar")
    assert long in from_file([long, *distinct(300)], 4, keep=["long"])


@settings(max_examples=20)
@given(st.randoms(use_true_random=True), st.integers(1, 30), st.integers(1, 200))
def test_a_files_sample_is_bounded_and_depends_on_no_order_or_batch(chance, size, at_once):
    copies = [replace(post, id=f"c{post.id}", author="c") for post in distinct(60)]
    every = distinct(150) + distinct(100, "loud", 200) + copies + mixed(car=80)
    expected = from_file(every, size)
    assert size <= len(expected) <= 2 * size
    assert from_file(chance.sample(every, len(every)), size, at_once=at_once) == expected


def test_the_same_posts_in_any_order_give_the_same_labels():
    every, found = mixed(car=500, cat=200, team=60, recall=100), []
    for order in every, random.Random(1).sample(every, len(every)):
        found.append(Senses.learn(order, ["jaguar"], Settings(sample_size=120)).label(every))
    assert found[0] == found[1]


def test_a_meaning_too_rare_for_an_even_draw_gets_a_sense_with_its_true_share():
    every = posts("car", 1960, length=6) + posts("cat", 40)
    senses = Senses.learn(every, ["jaguar"], Settings(sample_size=400))
    assert sum(post.id.startswith("cat") for post in senses.repository.sample("jaguar")) > 30
    car, cat = senses_of(senses.model("jaguar"), "car", "cat")
    assert car != cat
    sample, counts = senses.repository.sample("jaguar"), senses.repository.keyword_counts("jaguar")
    weights = counts.weights_of(sample)
    is_cat = [post.id.startswith("cat") for post in sample]
    assert weights[is_cat].sum() / weights.sum() == pytest.approx(0.02, abs=0.008)


def test_a_phrase_that_only_the_streams_counts_can_name_gathers_its_posts_over_rounds():
    def gathered(counts):
        sample = Sample()
        for turn in range(12):
            rare = [
                replace(
                    post, id=f"rare{turn}", text=f"{post.text.replace('Jaguar', '')} Atari Jaguar"
                )
                for post in posts("car", 1, seed=100 + turn)
            ]
            new = Sample(posts("car", 300, seed=turn) + rare)
            sample = next_sample(JAGUAR, sample, new, 100, counts, seed=turn)
        return sum(post.id.startswith("rare") for post in sample.posts)

    [key] = prefixed("left:", keys_of(["atari"]))
    assert gathered(KeywordCounts(phrases={str(key): 500})) >= 11
    assert gathered(None) < ROOM / 4


def test_a_live_sample_follows_the_stream_and_its_weights_keep_the_shares():
    sample, shares = Sample(), []
    for turn in range(8):
        new = mixed(turn, car=450, cat=50) if turn < 2 else mixed(turn, car=50, cat=450)
        sample = next_sample(JAGUAR, sample, Sample(new), 200, seed=turn)
        cats = sum(weight for post, weight in sample.weights.items() if post.startswith("cat"))
        shares.append(cats / sum(sample.weights.values()))
    assert shares[1] == pytest.approx(0.1, abs=0.05)
    assert shares[-1] == pytest.approx(0.83, abs=0.1)


def test_an_accounts_posts_from_after_its_deletion_stay_in_the_sample():
    posts = [Post(day, f"jaguar day{day}", "ann", f"2026-05-0{day}T00:00:00Z") for day in "1357"]
    samples = FileSamples([JAGUAR], 10, {})
    samples.add(Batch(posts[::2], [Deletion.of_account("ann", "2026-05-04T00:00:00Z")]))
    samples.add(Batch(posts[1::2]))
    assert texts(samples, "jaguar").keys() == {"5", "7"}


def test_the_posts_of_a_removed_alias_are_neither_learnt_from_nor_kept():
    own = made_up.mixed(car=60, cat=40)
    aliased = [Post(p.id, p.text.replace("Jaguar", "Jag")) for p in made_up.posts("team", 20)]
    described = edited(JAGUAR, [Describe("car", "the car maker")])
    assert made_up.fit(aliased + own, described).topics == made_up.fit(own, described).topics
    kept = next_sample(described, Sample(aliased), Sample(own), 200).posts
    assert kept
    assert not [post for post in kept if post in aliased]
