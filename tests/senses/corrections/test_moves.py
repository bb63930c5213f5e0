"""A move lasts. Where it and answers contradict each other, the later one decides."""

import pytest
from msgspec.structs import replace

from streamproc.senses.corrections.applying import correct
from streamproc.senses.corrections.edits import Answer, Describe, Freeze, Move
from streamproc.senses.events import next_version
from tests.learning.made_up import posts
from tests.senses.corrections.systems import POSTS, copy, learn_from, learnt, sense_of

ANSWERED = [post for post in POSTS if post.id.startswith("team")][:20]


def answer(senses, sense, by="user"):
    senses.correct("jaguar", *(Answer(post, sense, by) for post in ANSWERED))


def move(senses, meaning, to):
    sense, topics = sense_of(senses, meaning), senses.model("jaguar").topics
    return senses.correct("jaguar", *(Move(each.id, to) for each in topics if each.sense == sense))


def name_after_a_refit(senses, seed=5):
    """The name that the team's unseen posts then get."""
    learn_from(senses, posts("team", 20, seed))
    (name,) = {label.name for label in senses.label(posts("team", 5, seed=99))}
    return name


@pytest.mark.parametrize("by", ["user", "teacher"])
def test_a_move_outlasts_earlier_answers_which_hold_for_their_own_posts(senses, by):
    answer(senses, "first", by)
    move(senses, "team", "second")
    assert [name_after_a_refit(senses, seed) for seed in (5, 6)] == ["second"] * 2
    assert {label.name for label in senses.label(ANSWERED)} == {"first"}


def test_a_move_into_a_described_sense_outlasts_answers_of_other(senses):
    senses.correct("jaguar", Describe("brand", "the maker of luxury cars"))
    answer(senses, "other")
    move(senses, "team", "brand")
    assert name_after_a_refit(senses) == "brand"
    assert {label.name for label in senses.label(posts("car", 20, seed=99))} == {"brand"}


def test_a_move_outlasts_answers_that_a_freeze_held_back(senses):
    senses.correct("jaguar", Freeze())
    answer(senses, "first")
    move(senses, "team", "second")
    senses.correct("jaguar", Freeze(False))
    assert name_after_a_refit(senses) == "second"


def test_a_move_of_another_topic_leaves_the_answers_overruled(senses):
    answer(senses, "first")
    move(senses, "team", "second")
    name_after_a_refit(senses)
    move(senses, "cat", "third")
    assert name_after_a_refit(senses, seed=6) == "second"


@pytest.mark.parametrize("how", ["answer again", "move back", "undo"])
def test_overruled_answers_can_be_made_to_teach_again(senses, how):
    answer(senses, "first")
    move(senses, "team", "second")
    {
        "answer again": lambda: answer(senses, "first"),
        "move back": lambda: move(senses, "team", "first"),
        "undo": lambda: senses.undo("jaguar"),
    }[how]()
    assert senses.model("jaguar").corrections.overruled == []
    assert name_after_a_refit(senses) == "first"


def test_the_move_holds_where_the_corrections_are_imported(senses):
    answer(senses, "first")
    move(senses, "team", "second")
    elsewhere = copy(learnt())
    elsewhere.import_corrections(senses.export_corrections())
    assert name_after_a_refit(elsewhere) == "second"


def test_a_topic_that_later_answers_take_leaves_its_id_to_no_remnant(senses):
    car, was = sense_of(senses, "car"), sense_of(senses, "team")
    moved = {topic.id for topic in senses.model("jaguar").topics if topic.sense == was}
    move(senses, "team", car)
    team = [post for post in POSTS if post.id.startswith("team")]
    answers = (Answer(post, "first" if at >= 10 else car) for at, post in enumerate(team))
    senses.correct("jaguar", *answers)
    assert moved.isdisjoint(topic.id for topic in senses.model("jaguar").topics)


def test_a_move_holds_in_a_rollback_though_its_topic_has_ended_since(senses):
    before, car = senses.model("jaguar"), sense_of(senses, "car")
    moved = [topic for topic in before.topics if topic.sense == car][-1]
    senses.correct("jaguar", Move(moved.id, "second"))
    old = senses.model("jaguar")
    topics = [replace(x, id="jaguar-t9") if x.id == moved.id else x for x in old.topics]
    refitted = replace(old, topics=topics, topics_made=9, fitted_at=old.fitted_at + 1)
    # A like topic has taken its place, and then drifts away from it.
    refitted = correct(refitted)
    topics = [replace(x, keywords=["else"]) if x.id == "jaguar-t9" else x for x in refitted.topics]
    assert senses.repository.publish(
        *next_version(old, correct(replace(refitted, topics=topics))), []
    )
    senses.roll_back("jaguar", before.version)
    senses_by_topic = {topic.id: topic.sense for topic in senses.model("jaguar").topics}
    assert senses_by_topic[moved.id] == old.corrections.senses[0].id != car
