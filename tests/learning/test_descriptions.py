import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamproc.entities.kb.build import build
from streamproc.entities.kb.sources.files import read_source
from streamproc.learning.teaching import beliefs
from streamproc.learning.teaching.descriptions import read_description
from streamproc.learning.teaching.questions import questions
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
    assert share(model, posts("car", 40), "cars") >= 0.4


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


def test_confidence_stays_near_the_prior(monkeypatch):
    def prior(sample, _):
        is_car = [[post.id.startswith("car")] for post in sample.corpus.posts]
        return np.where(is_car, np.log(0.8 / 0.2), -4)

    monkeypatch.setattr(beliefs, "log_odds", prior)
    labels = Labeller([described(cars=CAR)]).label(posts("car", 40, seed=99))
    assert np.mean([each.confidence for each in labels]) == pytest.approx(0.8, abs=0.07)


@pytest.mark.parametrize("count", [0, 230])
def test_a_post_of_the_name_alone_is_not_unsure(count):
    model = described(mixed(car=150, recall=80)[:count], cars=CAR)
    assert label(model, "Jaguar!!").status == "labelled"


@pytest.mark.parametrize("count", [0, 270])
def test_not_means_not(count):
    model = described(SAMPLE[:count], cars=f"{CAR}, not Jaguar Wright or the big wild cat")
    text = "Jaguar Wright is driving a turbo diesel coupe"
    assert label(described(SAMPLE[:count], cars=CAR), text).name == "cars"
    assert label(model, text).name != "cars"
    assert share(model, posts("car", 40), "cars") > 0.9
    assert share(model, posts("cat", 40), "cars") == 0


def test_what_one_description_negates_another_can_have():
    model = described(cars=f"{CAR}, not the big cat", animal=CAT)
    assert senses_of(model, "car", "cat", field="name") == ["cars", "animal"]


@pytest.mark.parametrize("text", ["cars", "Jaguar Cars", "Automarke", "la marca de coches"])
def test_any_wording_gives_the_same_feed(text):
    car, cat = senses_of(described(wanted=text), "car", "cat", field="name")
    assert car == "wanted" != cat


@pytest.mark.parametrize("answer", ["wanted", "other"])
def test_ten_answers_settle_how_much_of_the_term_is_wanted(answer):
    model = described(wanted=CAR)
    for _ in range(2):
        model = fit(SAMPLE, edited(model, [Answer(p, answer) for p in questions(model, SAMPLE, 5)]))
    assert share(model, SAMPLE, "wanted") == pytest.approx(int(answer == "wanted"), abs=0.1)


def test_a_stray_post_of_a_described_meaning_makes_no_sense_of_its_own():
    model = fit(SAMPLE, edited(described(cars=CAR), [Answer(posts("car", 1)[0], "other")]))
    assert len({topic.sense for topic in model.topics}) == 3
