import json
import pickle
from datetime import date

import pandas as pd
import polars as pl
import pytest
from msgspec.structs import replace

from streamproc import Post, Senses, StreamprocError, edits
from tests.entities.conftest import demo_kb  # noqa: F401
from tests.running import DEMO_FILE
from tests.senses.corrections.systems import POSTS, labels_of

CAR = "Jaguar engine and gearbox"


def test_labels_are_dicts_with_the_other_keys_of_their_posts(senses):
    day = date(2026, 5, 1)
    labels = senses.label([{"id": 1, "text": CAR, "day": day, "name": "Ann"}, CAR])
    assert labels[0].fields == {"day": day, "name": "Ann"}
    assert dict(labels[0]) == labels[0].to_dict()
    assert (dict(labels[0])["name"], dict(labels[0])["day"]) == ("car", day)
    assert json.loads(json.dumps(labels[1].to_dict()))["evidence"] == labels[1].evidence
    for make in (pd.DataFrame, pl.DataFrame):
        assert list(make(labels)["name"]) == ["car", "car"]


def test_other_keys_stay_with_their_post_among_deletions(senses):
    posts = [
        {"id": "1", "status": "deleted"},
        {"text": CAR, "n": 1},
        Post("2", CAR, fields={"n": 2}),
    ]
    assert [label.fields for label in senses.label(posts)] == [{"n": 1}, {"n": 2}]


def test_missing_values_are_passed_over(senses):
    nan = float("nan")
    posts = [None, nan, pd.NA, {"text": nan}, {"text": CAR, "author": nan, "time": pd.NaT}]
    assert [(x.name, x.author, x.time) for x in senses.label(posts)] == [("car", None, None)]


def test_a_dicts_keys_can_be_named(senses):
    (label,) = senses.label([{"a": CAR, "b": 7, "c": 8}], text_column="a", id_column="b")
    assert (label.id, label.name, label.fields) == ("7", "car", {"c": 8})
    with pytest.raises(TypeError, match="txt_column"):
        senses.label([CAR], txt_column="a")
    with pytest.raises(StreamprocError, match="Not a post") as raised:
        senses.label([{"a": 1}])
    assert "--" not in str(raised.value)


@pytest.mark.parametrize("post", [CAR, {"id": 17, "text": CAR}, {"text": CAR, "author": "ann"}])
def test_a_text_or_a_dict_can_be_answered(senses, post):
    senses.correct("jaguar", edits.Answer(post, "team"))
    assert senses.label([post])[0].name == "team"


def test_a_label_can_be_answered(senses):
    senses.correct("jaguar", edits.Answer(senses.label(POSTS[:1])[0], "mine"))
    assert senses.label(POSTS[:1])[0].name == "mine"


def test_each_sense_has_its_likelihood(senses):
    senses.correct("jaguar", edits.Exclude("car", "toy"))
    plain, barred = (x["likelihoods"] for x in senses.label([CAR, "toy " + CAR], likelihoods=True))
    assert (set(plain), max(plain, key=plain.get)) == ({"car", "cat", "team"}, "car")
    assert (barred["car"], sum(barred.values())) == (0, pytest.approx(1, 0.01))


def test_a_pickle_labels_alike_and_keeps_its_threshold():
    senses = Senses.learn(POSTS, ["jaguar"], unsure_below=0.99)
    assert None in {sense for sense, _, _ in labels_of(senses)}
    assert labels_of(pickle.loads(pickle.dumps(senses))) == labels_of(senses)


def test_a_refit_after_a_correction_names_senses_after_entities_too(demo_kb):  # noqa: F811
    posts = [json.loads(line) for line in DEMO_FILE.read_text("utf-8").splitlines()]
    cats = "A wild jaguar hunts its prey in the rainforest"
    senses = Senses.learn(posts, ["jaguar"], kb=demo_kb)
    name = senses.label(cats)[0].name
    assert name in {sense.entity for sense in senses.model("jaguar").senses}
    state = senses.repository.terms["jaguar"]
    unnamed = [replace(sense, entity=None, name="x") for sense in state.models[-1].senses]
    state.models[-1] = replace(state.models[-1], senses=unnamed, suggestions=["jaguar xf"])
    senses.correct("jaguar", edits.Mute("nobody"))
    assert senses.label(cats)[0].name == name
    assert senses.model("jaguar").suggestions == ["jaguar xf"]
    with pytest.raises(StreamprocError):
        Senses.learn(posts, ["jaguar"], kb=demo_kb / "missing")


def test_a_teacher_is_asked_no_more_than_allowed_and_can_be_dropped():
    asked = []

    def teacher(term, meanings, posts):
        asked.extend(posts)
        assert meanings == {"car": "the car maker"}
        return ["car" if post.id.startswith("car") else "other" for post in posts]

    meanings = {"jaguar": {"car": "the car maker"}}
    senses = Senses.learn(POSTS, meanings=meanings, teacher=teacher, questions=20)
    assert len(asked) == len(senses.model("jaguar").corrections.teacher_answers) == 20
    assert senses.label(CAR)[0].name == "car"
    assert [entry.by for entry in senses.corrections("jaguar")] == ["user", "teacher"]
    senses.correct("jaguar", edits.DropTeacher())
    assert senses.model("jaguar").corrections.answers() == {}


def test_a_posts_other_keys_are_not_saved(tmp_path):
    posts = [{"id": post.id, "text": post.text, "owner": object()} for post in POSTS[:3]]
    senses = Senses.learn(posts, ["jaguar"], answers={"jaguar": {POSTS[0].id: "mine"}})
    senses.correct("jaguar", edits.Answer(posts[1] | {"id": "new"}, "mine"))
    senses.save(tmp_path / "model")
    assert {post.fields for post in senses.repository.sample("jaguar")} == {None}
