"""Answers, and how the teacher's give way to the user's."""

import pytest

from streamproc.posts.record import Post
from streamproc.senses.corrections.edits import (
    Answer,
    Describe,
    DropTeacher,
    Exclude,
    Merge,
    Move,
    Mute,
    Name,
    Pin,
    edited,
)
from streamproc.senses.corrections.facts import facts_of
from streamproc.senses.corrections.toml_file import export_corrections, parse_corrections
from streamproc.senses.excerpts import excerpts
from streamproc.senses.labelling.matches import TermMatcher
from streamproc.senses.labelling.rules import Rules
from tests.small import after, jaguar, label_of


def test_an_answer_holds_for_its_post_and_not_for_another_with_the_same_id():
    model = after(Answer(Post("1", "jaguar engine"), "jaguar-2"))
    assert label_of(model, "jaguar engine").sense == "jaguar-2"
    assert label_of(model, "jaguar wheels").sense == "jaguar-1"


POST = Post("1", "jaguar engine prey")


TEACHERS = Answer(POST, "jaguar-3", "teacher")


@pytest.mark.parametrize(
    ("edits", "sense"),
    [
        ([TEACHERS], "jaguar-3"),
        ([TEACHERS, Answer(POST, "jaguar-2")], "jaguar-2"),
        ([Answer(POST, "jaguar-2"), TEACHERS], "jaguar-2"),
        ([Answer(POST, "jaguar-2"), Mute("a"), TEACHERS], "jaguar-2"),
        ([Pin("jaguar-2", "prey"), TEACHERS], "jaguar-2"),
        ([Exclude("jaguar-3", "prey"), TEACHERS], "jaguar-1"),
        ([Pin("jaguar-2", "prey"), Answer(POST, "jaguar-3")], "jaguar-3"),
        ([TEACHERS, DropTeacher()], "jaguar-1"),
        ([TEACHERS, Answer(POST, "jaguar-3"), DropTeacher()], "jaguar-3"),
    ],
)
def test_the_teachers_answer_loses_to_all_that_the_user_says(edits, sense):
    assert label_of(after(*edits), POST.text).sense == sense


def test_the_teacher_changes_no_name_or_description_of_the_users():
    users = after(Name("jaguar-1", "car"), Describe("car", "the maker"), Pin("jaguar-2", "zoo"))
    said = [Name("car", "auto", "teacher"), Describe("car", "cars", "teacher")]
    assert (
        edited(users, [*said, Name("jaguar-2", "car", "teacher")]).corrections == users.corrections
    )


def test_dropping_the_teacher_leaves_only_what_the_user_has_used():
    taught = after(
        Name("jaguar-1", "car", "teacher"), Describe("car", "cars", "teacher"),
        Describe("zoo", "a zoo", "teacher"), Answer(POST, "guitar", "teacher"),
        Answer(Post("2", "jaguar"), "other", "teacher"), Pin("zoo", "zoo"),
    )  # fmt: skip
    said = edited(taught, [DropTeacher()]).corrections
    assert [(each.name, each.description) for each in said.senses] == [("zoo", None)]
    assert (said.answers(), said.teacher_answers) == ({}, [])


def test_other_is_none_of_the_named_meanings_once_one_is_described():
    car = [Name("jaguar-1", "car"), Describe("car", "the maker")]
    assert label_of(after(*car, Answer(POST, "Other")), POST.text).sense == "jaguar-2"
    assert label_of(after(car[0], Answer(POST, "other")), POST.text).name == "other"
    named = after(*car, Name("jaguar-3", "other"), Answer(POST, "other"))
    assert label_of(named, POST.text).sense == "jaguar-3"


def test_the_file_keeps_descriptions_and_who_said_what():
    posts = {post.id: post for post in (POST, Post("2", "jaguar"), Post("3", "a jaguar"))}
    model = after(
        Describe("car", "the maker"), Describe("zoo", "a zoo", "teacher"),
        Answer(POST, "car", "teacher"), Answer(posts["2"], "other"), Answer(posts["3"], "car"),
    )  # fmt: skip
    said = parse_corrections(export_corrections([model], {"jaguar": posts}))
    assert set(facts_of(edited(jaguar(), said.values()))) == set(facts_of(model))


def test_an_answer_to_the_part_of_a_long_post_that_was_sampled_holds_for_the_post():
    text = "so " * 2000 + "jaguar engine"
    (excerpt,) = excerpts(TermMatcher([jaguar()]).match([Post("1", text)]), [0])
    model = after(Answer(excerpt, "jaguar-2"))
    assert len(excerpt.text) < len(text)
    assert label_of(model, text).sense == "jaguar-2"
    assert label_of(model, text + " wheels").sense == "jaguar-1"


def test_dropping_the_teacher_keeps_the_users_merges_and_moves():
    model = after(
        Merge(["jaguar-3"], "jaguar-2"), Describe("zoo", "a zoo", "teacher"),
        Move("jaguar-t1", "zoo"), DropTeacher(),
    )  # fmt: skip
    assert [(s.name, len(s.topics)) for s in model.corrections.senses] == [(None, 2), ("zoo", 1)]


def test_the_rule_for_an_answer_says_whether_it_is_other():
    posts = [POST, Post("2", "jaguar")]
    model = after(Describe("car", "cars"), Answer(posts[0], "car"), Answer(posts[1], "other"))
    rules = Rules([model]).apply(TermMatcher([model]).match(posts))
    assert [rules[row].is_other for row in range(2)] == [False, True]


def test_the_teacher_may_better_its_own_description():
    model = after(Describe("zoo", "a zoo", "teacher"), Describe("zoo", "a big zoo", "teacher"))
    assert model.corrections.senses[0].description == "a big zoo"


def test_other_keeps_its_meaning_once_the_teacher_has_used_it():
    model = after(Answer(Post("2", "jaguar"), "other", "teacher"), Mute("a"), Answer(POST, "other"))
    assert model.corrections.others == ["2", "1"]
