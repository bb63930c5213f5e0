from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamproc.entities.kb.build import build
from streamproc.entities.kb.sources.files import read_source
from streamproc.learning.classifier import fit_classifier
from streamproc.learning.corpus import read_corpus
from streamproc.learning.teaching.descriptions import read_description
from streamproc.learning.teaching.questions import questions
from streamproc.learning.teaching.targets import Taught
from streamproc.learning.topics.space import place_posts
from streamproc.senses.corrections.edits import Answer, Describe, edited
from streamproc.senses.labelling.labeller import Labeller
from streamproc.senses.model import MAX_TOPICS, Model
from streamproc.senses.wanted import wanted_sense
from tests.learning.made_up import WORDS, fit, label, mixed, posts, senses_of

SAMPLE = mixed(car=150, cat=80, team=40)
CAR, CAT = "the British car maker", "the big wild cat of the jungle"


def described(sample=SAMPLE, model=None, method="refined", **meanings):
    edits = [Describe(*each) for each in meanings.items()]
    return fit(sample, edited(model or Model("jaguar"), edits), method=method)


def share(model, sample, name):
    return np.mean([each.name == name for each in Labeller([model]).label(sample)])


@pytest.mark.parametrize("method", ["refined", "paper"])
def test_a_description_names_its_meaning_and_the_others_are_still_found(method):
    model = described(cars=CAR, method=method)
    car, cat, team = senses_of(model, "car", "cat", "team", field="name")
    assert car == "cars"
    assert len({car, cat, team}) == 3


def test_several_meanings_can_be_described():
    model = described(cars=CAR, animal=CAT, nfl="the American football team")
    assert senses_of(model, "car", "cat", "team", field="name") == ["cars", "animal", "nfl"]


def test_an_absent_meaning_gets_next_to_no_posts_until_it_comes():
    model = described(guitars="the guitar that rock bands play")
    assert share(model, SAMPLE, "guitars") < 0.02
    model = fit(SAMPLE + posts("guitar", 40), model)
    assert senses_of(model, "guitar", field="name") == ["guitars"]


def test_a_meaning_that_is_everything_gets_all():
    sample = mixed(car=150, recall=80)
    assert share(described(sample, cars=CAR), sample, "cars") > 0.98


@pytest.mark.parametrize("count", [0, 1, 29])
def test_it_labels_before_there_are_posts_to_learn_from(count):
    model = described(SAMPLE[:count], cars=CAR, animal=CAT)
    assert senses_of(model, "car", "cat", field="name") == ["cars", "animal"]
    assert share(model, posts("team", 40), "cars") < 0.2


def test_a_description_reaches_posts_in_another_language():
    model = described([], auto="der britische Hersteller von Autos und Sportwagen", tier=CAT)
    assert label(model, "Mein Jaguar braucht einen neuen Motor und Reifen").name == "auto"


def test_the_described_sense_keeps_its_id_as_posts_come():
    model, ids = described([], cars=CAR), set()
    for count in 10, 20, 40, 270:
        model = fit(SAMPLE[:count], model)
        ids |= {*senses_of(model, "car")}
    assert ids == {"jaguar-1"}
    assert len(set(senses_of(model, "car", "cat", "team"))) == 3


def test_taking_a_description_back_takes_away_what_it_taught():
    assert described([], described([], cars=CAR), cars=None).topics == []
    model = described(model=described(cars=CAR), cars=None)
    assert share(model, SAMPLE, "cars") == 0


def test_a_few_answers_overrule_a_description():
    model = described(wanted=CAT)
    for _ in range(3):
        asked = questions(model, SAMPLE, 5)
        names = ["other" if post.id.startswith("car") else "wanted" for post in asked]
        model = fit(SAMPLE, edited(model, map(Answer, asked, names)))
    assert senses_of(model, "cat", "team", field="name") == ["wanted", "wanted"]
    assert share(model, posts("car", 40), "wanted") == 0


@pytest.mark.parametrize("count", [0, 270])
def test_more_descriptions_than_topics_still_give_a_model(count):
    words = f"{WORDS['cat']} {WORDS['team']}".split()
    model = described(SAMPLE[:count], cars="a car", **{word: f"a {word}" for word in words})
    assert len(model.topics) <= MAX_TOPICS
    assert share(model, posts("car", 40), "cars") >= 0.5


@pytest.mark.parametrize("count", [0, 270])
@pytest.mark.parametrize("text", ["jaguar", "the", "zzqx", "???", "🐆", "jaguar " + "cat " * 400])
def test_any_description_gives_finite_weights(text, count):
    assert np.isfinite(described(SAMPLE[:count], wanted=text).weights).all()


@settings(max_examples=30)
@given(st.text(min_size=1), st.text(min_size=1))
def test_a_description_has_a_direction_or_none(name, text):
    length = np.linalg.norm(read_description(Model("jaguar"), name, text).direction)
    assert min(length, abs(length - 1)) < 1e-3


def test_an_entitys_title_will_do_with_a_knowledge_base(tmp_path):
    parts = "Quarterback", "Touchdown", "National Football League", "Stadium", "Playoffs"
    table = tmp_path / "relations.csv"
    table.write_text("subject,relation,object\n" + "".join(f"Qzx,has,{x}\n" for x in parts))
    build(read_source(str(table), None), tmp_path / "kb")
    model = edited(Model("jaguar"), [Describe("wanted", "Qzx")])
    assert share(fit(SAMPLE, model), posts("team", 40), "wanted") < 0.1
    model = fit(SAMPLE, model, kb=str(tmp_path / "kb"))
    for each in model, fit(SAMPLE, model, kb=str(tmp_path / "on another machine")):
        assert senses_of(each, "team", field="name") == ["wanted"]
        assert share(each, posts("cat", 40), "wanted") == 0


def test_only_a_lone_description_is_the_wanted_meaning():
    assert wanted_sense(described([], cars=CAR)).name == "cars"
    assert wanted_sense(described([], cars=CAR, animal=CAT)) is None


def test_a_described_sense_wins_only_posts_that_it_more_likely_has_than_not():
    """Every post is the described sense at 0.4, and one of two found senses at 0.3 each."""
    corpus = read_corpus(Model("jaguar"), SAMPLE)
    space, each = place_posts(corpus), np.ones((len(SAMPLE), 1), np.float32)
    train = partial(fit_classifier, corpus, space, np.arange(0))
    plain = train(each * np.float32([0.4, 0.3, 0.3]), each[:, 0])
    nobody, owners = np.full(len(SAMPLE), -1), np.array([0, -1, -1])
    likelihoods = each * np.float32([0.4, 0.6])
    taught = Taught(nobody, nobody, owners[:2], likelihoods, space.position, is_active=True)
    adjusted = taught.adjusted(plain, owners, np.arange(3), train)
    assert (plain.bias.argmax(), adjusted.bias.argmin()) == (0, 0)


def test_a_stray_post_of_a_described_meaning_makes_no_sense_of_its_own():
    model = fit(SAMPLE, edited(described(cars=CAR), [Answer(posts("car", 1)[0], "other")]))
    assert len({topic.sense for topic in model.topics}) == 3
