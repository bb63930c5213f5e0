"""Senses are meanings, and their names say which."""

import random
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace

from streamproc import Senses
from streamproc.learning.continuity.votes import count_votes
from streamproc.learning.corpus import read_corpus
from streamproc.learning.learner import TOO_FEW
from streamproc.learning.topics.space import place_posts
from streamproc.posts.record import Post
from streamproc.senses.corrections.edits import Name, edited
from streamproc.senses.labelling.labeller import Labeller
from tests.learning.made_up import (
    SHOWS,
    among_like_posts,
    everyday_words,
    fit,
    in_other_script,
    label,
    mixed,
    posts,
    sense_of,
    senses_of,
    thirty_posts,
    with_phrase,
)
from tests.running import demo_posts

FORMAT_1 = Path(__file__).parents[1] / "senses/corrections/format_1"


@pytest.mark.parametrize("case", [str, str.lower])
def test_a_name_is_a_sense_of_its_own_though_its_posts_are_like_the_others(case):
    network, person = (
        [replace(post, text=case(post.text)) for post in own] for own in among_like_posts()
    )
    model = fit(network + person)
    assert sense_of(model, person, "name") == case("Megan Jaguar")
    assert sense_of(model, network) != sense_of(model, person)
    assert label(model, "a drama series with megan jaguar").name == case("Megan Jaguar")


@pytest.mark.parametrize(("language", "name"), [("ru", "Наташа "), ("zh", "熊猫")])
def test_a_phrase_is_a_sense_in_other_scripts(language, name):
    plain, named = in_other_script(language, name)
    model = fit(plain + named)
    assert sense_of(model, named, "name") == f"{name}Jaguar"
    assert sense_of(model, named) not in {each.sense for each in Labeller([model]).label(plain)}


def test_a_phrase_of_the_usual_meaning_joins_it():
    models = [replace(p, text=p.text.replace("Jaguar", "Jaguar XJ")) for p in posts("car", 30, 1)]
    model = fit(mixed(car=200, cat=100) + models)
    assert [sense_of(model, models)] == senses_of(model, "car")


def test_a_term_with_many_meanings_has_many_senses():
    names = "Megan Larry Chris Nikola Debbie William Kyle Stephen Regina Carole Gary Matthew"
    words = everyday_words(1000, 3000)
    people = {
        name: with_phrase(f"{name} Jaguar", 8, words=" ".join(words[at::12]))
        for at, name in enumerate(names.split())
    }
    model = fit(mixed(car=150, cat=80) + [post for own in people.values() for post in own])
    found = [sense_of(model, own, "name") for own in people.values()]
    assert found == [f"{name} Jaguar" for name in people]


def test_a_new_phrase_stays_out_of_the_named_sense_that_took_its_posts():
    sample = mixed(car=200, cat=100)
    named = edited(fit(sample), [Name("jaguar-1", "cars")])
    person = with_phrase("Megan Jaguar", 20, words=SHOWS + " engine wheels driving garage")
    assert "cars" in {each.name for each in Labeller([named]).label(person)}
    later = fit(sample + person, named)
    assert sense_of(later, person, "name") == "Megan Jaguar"
    assert senses_of(later, "car", field="name") == ["cars"]


def test_a_phrase_that_the_user_has_named_keeps_its_name():
    def sample(seed):
        return mixed(seed, car=200, cat=100) + with_phrase("Megan Jaguar", 20, seed)

    model, person = fit(sample(0)), with_phrase("Megan Jaguar", 20, 9)
    model = edited(model, [Name(sense_of(model, person), "actress")])
    for seed in 1, 2:
        model = fit(sample(seed), model)
    assert sense_of(model, person, "name") == "actress"


def test_no_name_or_keyword_is_filler_an_emoji_or_a_handle():
    noisy = [replace(p, text=f"@bigcatfan {p.text} lol 🐆 tomorrow") for p in posts("cat", 100)]
    model = fit(posts("car", 150) + noisy)
    shown = " ".join(
        [*(s.name for s in model.senses), *(" ".join(t.keywords) for t in model.topics)]
    )
    assert "jungle" in shown
    assert not [word for word in ("bigcatfan", "lol", "🐆", "tomorrow") if word in shown]


@pytest.fixture(scope="module")
def with_chatter():
    chatter = posts("chatter", 120, words=" ".join(everyday_words(300, 3000)))
    return fit(mixed(car=200, cat=100) + chatter), chatter


def test_posts_with_nothing_in_common_are_called_mixed_and_get_little_confidence(with_chatter):
    model, chatter = with_chatter
    labels = [each for each in Labeller([model]).label(chatter) if each.name.startswith("mixed")]
    assert len(labels) > 0.6 * len(chatter)
    assert max(each.confidence for each in labels) <= 0.5
    assert not [name for name in senses_of(model, "car", "cat", field="name") if "mixed" in name]


def test_groups_with_no_telling_word_are_one_mixed_sense():
    words = everyday_words(1000, 3000)
    fans = [
        Post(f"{handle}{at}", f"@{handle} Jaguar {word}", f"{handle}{at}")
        for start, handle in enumerate(["zq_one", "zq_two", "zq_three"])
        for at, word in enumerate(words[start:300:30])
    ]
    model = fit(mixed(car=200, cat=100) + fans)
    assert [sense.id for sense in model.senses if sense.mixed] == [sense_of(model, fans)]
    assert len(model.senses) == 3


def test_a_mixed_sense_that_the_user_names_is_trusted(with_chatter):
    model, chatter = with_chatter
    sense = next(each.id for each in model.senses if each.mixed)
    labels = Labeller([edited(model, [Name(sense, "talk")])]).label(chatter)
    assert max(each.confidence for each in labels if each.name == "talk") > 0.5


def test_thirty_posts_of_two_meanings_give_two_senses():
    one, other = thirty_posts()
    model = fit(one + other)
    assert len(model.senses) == 2
    assert sense_of(model, one) != sense_of(model, other)


def test_one_sense_from_a_tiny_sample_says_that_it_proves_nothing(caplog):
    model = fit(mixed(car=35))
    found = label(model, "jaguar engine")
    assert (found.name, found.confidence) == (TOO_FEW, 0.5)
    assert "35 posts are too few" in caplog.text
    found = label(fit(mixed(car=100), model), "jaguar engine")
    assert (found.sense, found.confidence) == ("jaguar-1", 1)
    assert found.name != TOO_FEW


def test_the_order_of_the_sample_changes_nothing():
    sample = mixed(car=100, cat=60) + with_phrase("Megan Jaguar", 12)
    one, other = fit(sample), fit(random.Random(1).sample(sample, len(sample)))
    assert (one.senses, one.topics) == (other.senses, other.topics)
    assert np.array_equal(one.weights, other.weights)


def test_only_the_posts_that_the_last_model_learnt_from_vote():
    sample = mixed(car=200, cat=100)
    named = edited(fit(sample), [Name("jaguar-1", "cars"), Name("jaguar-2", "cats")])
    corpus = read_corpus(named, sample + posts("guitar", 30))
    is_guitar = np.array([post.id.startswith("guitar") for post in corpus.posts])
    votes = count_votes(named, corpus, place_posts(corpus), is_guitar.astype(int))
    assert np.array_equal(votes.old_topic < 0, is_guitar)
    assert np.array_equal(votes.firmness == 0, is_guitar)


def test_the_senses_of_a_model_of_format_1_keep_their_ids_at_the_next_refit():
    model = Senses.load(FORMAT_1 / "saved.model").model("jaguar")
    sample = [Post(post["id"], post["text"]) for post in demo_posts()]
    learnt = fit(sample, replace(model, corrections=replace(model.corrections, frozen=False)))
    before, after = ([each.sense for each in Labeller([m]).label(sample)] for m in (model, learnt))
    assert learnt.learnt_from
    assert len(set(before) - {None}) > 1
    assert set(before) - {None} <= set(after)
    assert np.equal(before, after).mean() > 0.9


def test_a_sense_of_a_few_posts_in_a_full_sample_gets_them():
    person = with_phrase("Fiona Jaguar", 4)
    plain = posts("plain", 600, words=" ".join(everyday_words(1000, 3000)), length=7)
    model = fit(mixed(car=1200, cat=1200) + plain + person)
    assert sense_of(model, person, "name") == "Fiona Jaguar"
