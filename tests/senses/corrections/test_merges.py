"""Where a merged sense's id leads, and which id a merge or a move keeps."""

import pytest

from streamproc import StreamprocError
from streamproc.senses.corrections.edits import (
    Answer,
    Describe,
    Freeze,
    Merge,
    Move,
    Name,
    Pin,
    Send,
    edited,
)
from streamproc.senses.events import next_version
from streamproc.senses.model import Sense
from tests.learning.made_up import posts
from tests.senses.corrections.systems import learn_from, sense_of
from tests.small import jaguar, label_of


def test_a_named_sense_that_is_merged_into_an_unnamed_one_keeps_its_id():
    model = edited(jaguar(), [Name("jaguar-2", "cat"), Merge(["cat"], "jaguar-1")])
    assert [label_of(model, f"jaguar {x}").sense for x in ("prey", "engine")] == ["jaguar-2"] * 2
    assert model.heir("jaguar-1") == "jaguar-2"


def test_an_id_that_was_merged_away_stands_for_its_heir():
    edits = [Name("jaguar-1", "car"), Name("jaguar-2", "car"), Send("jaguar-2", "cars")]
    (sense,) = edited(jaguar(), edits).corrections.senses
    assert (sense.id, sense.route.to) == ("jaguar-1", "cars")


def test_a_found_name_stands_for_its_sense_unless_two_have_it():
    assert edited(jaguar(), [Merge(["Coach"], "jungle")]).heir("jaguar-3") == "jaguar-2"
    with pytest.raises(StreamprocError, match="Name jaguar-2 first"):
        edited(jaguar(), [Send("jungle", "cats")])
    alike = jaguar(senses=[Sense(f"jaguar-{at}", "cars") for at in (1, 2, 3)])
    with pytest.raises(StreamprocError, match="give an id"):
        edited(alike, [Name("cars", "car")])


def test_merges_are_followed_along_a_chain_and_forgotten_when_undone(senses):
    car, cat, team = (sense_of(senses, meaning) for meaning in ("car", "cat", "team"))
    senses.correct("jaguar", Merge([team], cat))
    senses.correct("jaguar", Merge([cat], car))
    learn_from(senses, posts("car", 20, seed=5))
    assert [senses.model("jaguar").heir(each) for each in (car, cat, team)] == [car] * 3
    senses.undo("jaguar")
    assert [senses.model("jaguar").heir(each) for each in (car, cat, team)] == [car, cat, cat]


def test_a_merge_by_the_learner_is_recorded_and_outlasts_a_fit_from_before_it():
    regrouped = edited(jaguar(), [Merge(["jaguar-3"], "jaguar-2")])
    learnt = jaguar(topics=regrouped.topics, senses=regrouped.senses)
    merged, _ = next_version(jaguar(), learnt)
    assert next_version(merged, learnt)[0].merged == {"jaguar-3": "jaguar-2"}
    assert next_version(merged, jaguar())[0].merged == {}


@pytest.mark.parametrize("then", ["answer", "pin"])
def test_a_sense_that_a_topic_was_moved_to_keeps_its_id_and_posts_through_a_refit(senses, then):
    car, cat, team = (sense_of(senses, meaning) for meaning in ("car", "cat", "team"))
    topic = next(topic for topic in senses.model("jaguar").topics if topic.sense == team)
    senses.correct("jaguar", Move(topic.id, car))
    later = {"answer": Answer(posts("cat", 1, seed=3)[0], cat), "pin": Pin("zoo", "zoo")}
    senses.correct("jaguar", later[then])
    assert sense_of(senses, "car") == car
    assert {each.id: each.sense for each in senses.model("jaguar").topics}[topic.id] == car


@pytest.mark.parametrize("is_frozen", [False, True])
def test_undoing_a_merge_lets_a_later_description_take_its_posts(senses, is_frozen):
    car, cat = sense_of(senses, "car"), sense_of(senses, "cat")
    merge = senses.correct("jaguar", Merge([car], cat))
    senses.correct("jaguar", Describe("car", "the maker of luxury cars"))
    senses.correct("jaguar", Freeze(is_frozen))
    senses.undo("jaguar", merge.number)
    senses.correct("jaguar", Freeze(False))
    assert {label.name for label in senses.label(posts("car", 5, seed=99))} == {"car"}
    assert sense_of(senses, "cat") == cat


def test_a_described_sense_whose_name_is_cleared_keeps_its_id_and_posts(senses):
    senses.correct("jaguar", Describe("car", "the maker of luxury cars"))
    car = sense_of(senses, "car")
    senses.correct("jaguar", Name("car", None))
    assert sense_of(senses, "car") == car


def test_the_name_of_a_sense_that_was_merged_away_since_does_not_come_back(senses):
    senses.correct("jaguar", Name(sense_of(senses, "cat"), "cat"), Pin("zoo", "zoo"))
    zoo = senses.label("jaguar zoo")[0].sense
    cleared = senses.correct("jaguar", Name("zoo", None))
    senses.correct("jaguar", Merge([zoo], "cat"))
    with pytest.raises(StreamprocError, match="builds on"):
        senses.undo("jaguar", cleared.number)
