from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamproc.learning.classifier import FEATURES
from streamproc.learning.corpus import read_corpus
from streamproc.learning.topics.communities import keyword_graph
from streamproc.learning.topics.graph import cnm
from streamproc.learning.topics.space import place_posts
from streamproc.posts.record import Post
from streamproc.senses.counts.stream import KeywordCounts
from streamproc.senses.labelling.labeller import Labeller
from streamproc.senses.model import MAX_KEYWORDS, MAX_TOPICS, Model
from streamproc.senses.packing import pack, unpack
from streamproc.text.keys import keys_of
from tests.learning.made_up import (
    FILLER,
    WORDS,
    fit,
    label,
    mixed,
    posts,
    sense_of,
    senses_of,
    with_borrowed_words,
)


@pytest.fixture(scope="module")
def model():
    return fit(mixed(car=150, cat=100, team=60))


def test_each_meaning_is_one_sense_and_the_largest_comes_first(model):
    assert senses_of(model, "car", "cat", "team") == ["jaguar-1", "jaguar-2", "jaguar-3"]
    assert len(model.senses) == 3


def test_names_keywords_and_examples_come_from_the_senses_own_posts(model):
    meanings = dict(zip(senses_of(model, "car", "cat", "team"), WORDS, strict=False))
    for sense in model.senses:
        words = set(sense.name.replace(",", "").split()) - {"Jaguar", *FILLER.split()}
        assert words
        assert words <= set(WORDS[meanings[sense.id]].split())
    for topic in model.topics:
        assert set(topic.keywords) <= set(WORDS[meanings[topic.sense]].split())
        assert {post.split("-")[0] for post in topic.examples} == {meanings[topic.sense]}
    assert sum(topic.share for topic in model.topics) == pytest.approx(1)


def test_words_that_the_sample_never_held_count(model):
    car, cat = senses_of(model, "car", "cat")
    assert label(model, "a jaguar at the toyota showroom").sense == car
    tiger = label(model, "the jaguar and the tiger are mammals")
    assert (tiger.sense, set(tiger.evidence)) == (cat, {"tiger", "mammals"})


@pytest.mark.parametrize(
    "text", ["Jaguar", "this is my Jaguar", "jaguar qzxv 2026 https://a.b/zoo"]
)
def test_a_post_with_no_evidence_is_unsure(model, text):
    assert label(model, text).status == "unsure"


def test_a_post_between_two_senses_is_less_confident(model):
    torn, clear = (label(model, f"jaguar engine {word}") for word in ("jungle", "gearbox"))
    assert torn.confidence < 0.9 < clear.confidence


def test_thirty_posts_of_each_meaning_are_enough():
    assert len(set(senses_of(fit(mixed(car=30, cat=30)), "car", "cat"))) == 2


def test_a_meaning_with_three_posts_in_a_hundred_is_found():
    assert len(set(senses_of(fit(mixed(car=600, team=370, cat=30)), "car", "team", "cat"))) == 3


@pytest.mark.parametrize(("common", "rare"), [("car", "cat"), ("team", "guitar")])
def test_a_rare_meaning_stays_apart_though_its_posts_borrow_a_word(common, rare):
    usual, borrowing = with_borrowed_words(common, rare)
    model = fit(usual + borrowing)
    assert sense_of(model, borrowing) != sense_of(model, posts(common, 40, seed=99))


def test_one_meaning_is_one_sense():
    assert len(fit(mixed(car=300)).senses) == 1


def test_long_posts_do_not_all_look_alike():
    everyday = (
        " morning weekend friend family weather photo evening village holiday story question"
        " reason number minute picture street money"
    )
    sample = [
        post
        for meaning in ("car", "cat")
        for post in posts(meaning, 100, words=WORDS[meaning] + everyday, length=30)
    ]
    assert len(set(senses_of(fit(sample), "car", "cat"))) == 2


def test_the_same_input_gives_the_same_model_and_it_survives_saving(model):
    again = unpack(pack(fit(mixed(car=150, cat=100, team=60))), Model)
    assert again.topics == model.topics
    assert np.array_equal(again.features, model.features)
    assert np.array_equal(again.weights, model.weights)


def test_changing_the_pair_counts_changes_the_clustering():
    sample, words = mixed(car=60), sorted(WORDS["car"].split())
    corpus = read_corpus(Model("jaguar"), sample)
    space, keywords = place_posts(corpus), np.searchsorted(corpus.keys, keys_of(words))
    for parts in (words[:10], words[10:]), (words[::2], words[1::2]):
        pairs = {pair: 3000 for part in parts for pair in combinations(part, 2)}
        counts = KeywordCounts(dict.fromkeys(words, 3000), pairs, dict.fromkeys(words, 20_000))
        communities = cnm(keyword_graph(corpus, space, keywords, counts), smallest=1)
        assert (communities == communities[0]).tolist() == [word in parts[0] for word in words]
        graph = fit(sample, counts=counts).graph
        joined = [{graph.keywords[one], graph.keywords[other]} for one, other, _ in graph.edges]
        assert all(pair <= set(parts[0]) or pair <= set(parts[1]) for pair in joined)


@pytest.mark.parametrize("method", ["refined", "paper"])
def test_suggestions_that_the_posts_hold_become_keywords(method):
    sample = mixed(car=300, cat=30)
    plain = fit(sample, method=method, keywords=20)
    assert "cubs" not in plain.graph.keywords
    merged = fit(
        sample, suggestions=["jaguar cubs", "jaguar xylophone"], method=method, keywords=20
    )
    assert merged.graph.keywords == [*plain.graph.keywords, "cubs"]


def test_too_few_posts_or_no_keywords_give_no_model():
    assert not fit(mixed(car=29)).topics
    assert not fit([Post(str(at), f"the jaguar {at}") for at in range(50)]).topics


def test_a_huge_vocabulary_fits_the_labellers_room():
    sample = [
        Post(post.id, post.text + "".join(f" w{at // 2}x{each}" for each in range(100)))
        for at, post in enumerate(mixed(car=200, cat=200))
    ]
    model = fit(sample)
    assert len(set(model.features)) == len(model.features) <= FEATURES + MAX_KEYWORDS
    assert sense_of(model, sample[:1])


texts = st.lists(st.sampled_from(["zoo", "engine", "the", "🐆", "森林", "qzx", "7", "#", "é"]))


@settings(max_examples=25)
@given(st.lists(texts, min_size=30, max_size=50), st.lists(texts, min_size=30, max_size=50))
def test_any_two_samples_in_a_row_give_a_sound_model(first, second):
    model = Model("jaguar")
    for each in first, second:
        sample = [Post(str(at), " ".join(["jaguar", *words])) for at, words in enumerate(each)]
        with np.errstate(invalid="raise", divide="raise"):
            model = fit(sample, model)
        assert len({topic.id for topic in model.topics}) == len(model.topics) <= MAX_TOPICS
        assert {topic.sense for topic in model.topics} == {sense.id for sense in model.senses}
        assert np.isfinite(model.weights).all()
        assert set(keys_of(model.graph.keywords)) <= set(model.features)
        assert all(0 <= each.confidence <= 1 for each in Labeller([model]).label(sample))
