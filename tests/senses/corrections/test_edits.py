"""What each kind of edit does to a small model."""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from streamproc.errors import StreamprocError
from streamproc.posts.record import Post
from streamproc.senses.corrections.applying import correct
from streamproc.senses.corrections.edits import (
    Alias,
    Answer,
    Delete,
    Describe,
    Exclude,
    Merge,
    Move,
    Mute,
    Name,
    Pin,
    Send,
    edited,
)
from streamproc.senses.corrections.record import Phrase
from streamproc.senses.corrections.toml_file import export_corrections, parse_corrections
from streamproc.senses.events import changes
from streamproc.senses.labelling.matches import spellings
from streamproc.senses.labelling.routes import Router
from streamproc.senses.model import Model, Sense, Topic
from streamproc.senses.packing import pack
from streamproc.senses.versions import worth_keeping
from tests.small import after, events, grouping, jaguar, label_of


def test_a_named_sense_keeps_its_id_and_labels_carry_the_name():
    model = after(Name("jaguar-1", "car"))
    label = label_of(model, "jaguar lease")
    assert (label.sense, label.name) == ("jaguar-1", "car")
    assert events(jaguar(), model) == [("rename", "jaguar-1", None)]


def test_a_second_sense_given_the_same_name_merges_into_the_first():
    named = after(Name("jaguar-2", "not ours"))
    model = edited(named, [Name("jaguar-3", "Not Ours")])
    assert label_of(model, "jaguar coach").sense == "jaguar-2"
    assert ("merge", "jaguar-3", "jaguar-2") in events(named, model)


def test_a_merge_keeps_the_pins_name_and_route_of_its_parts():
    model = after(
        Name("jaguar-3", "team"), Pin("team", "duval"), Send("team", "teams"),
        Merge(["team"], "jaguar-2"),
    )  # fmt: skip
    label = label_of(model, "jaguar duval")
    assert (label.sense, label.name) == ("jaguar-3", "team")
    assert Router.of([model]).route([label]) == {"teams": [label]}


def test_moving_a_topic_to_a_new_name_splits_a_sense_with_a_new_id_off():
    model = after(Merge(["jaguar-3"], "jaguar-2"), Move("jaguar-t2", "sales"))
    assert grouping(model) == {
        "t1": "jaguar-1",
        "t2": "jaguar-4",
        "t3": "jaguar-2",
        "t4": "jaguar-2",
    }
    assert ("split", "jaguar-4", "jaguar-1") in events(jaguar(), model)


def test_a_learner_cannot_take_a_topic_from_its_named_sense():
    model = after(Name("jaguar-1", "car"))
    regrouped = [replace(topic, sense="jaguar-2") for topic in model.topics]
    assert grouping(correct(replace(model, topics=regrouped)))["t2"] == "jaguar-1"


def test_a_named_sense_outlasts_its_topics_and_takes_back_one_like_them():
    model = after(Name("jaguar-2", "cat"))
    faded = correct(replace(model, topics=model.topics[:2], senses=model.senses[:1]))
    assert Sense("jaguar-2", "cat", True) in faded.senses
    topic = Topic("jaguar-t9", "jaguar-7", ["spots", "cub", "prey", "jungle"], 0.1, [])
    senses = [*faded.senses, Sense("jaguar-7", "spots")]
    returned = correct(replace(faded, topics=[*faded.topics, topic], senses=senses))
    assert grouping(returned)["t9"] == "jaguar-2"


def test_a_sense_that_fades_away_is_retired():
    model = jaguar()
    faded = replace(model, topics=model.topics[:3], senses=model.senses[:2])
    assert events(model, faded) == [("retirement", "jaguar-3", None)]
    assert events(faded, model) == [("birth", "jaguar-3", None)]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("jungle prey at Jaguar", "car"),
        ("jungle prey JAGUAR", "brand"),
        ("jungle prey Jaguar", "jungle"),
        ("Atari JAGUAR prey", "jungle"),
        ("JLR jungle", "car"),
        ("the jag's prey", "jungle"),
    ],
)
def test_pins_exclusions_and_aliases_decide_before_the_weights(text, name):
    model = after(
        Name("jaguar-1", "car"), Pin("car", "at jaguar"), Alias("JLR", "car"), Alias("jag"),
        Pin("brand", "JAGUAR", match_case=True), Exclude("brand", "atari jaguar"),
    )  # fmt: skip
    assert label_of(model, text).name == name


def test_an_excluded_post_takes_its_next_best_sense():
    model = after(Exclude("jaguar-1", "toy"))
    assert label_of(model, "toy jaguar engine wheels spots").sense == "jaguar-2"


def test_a_sense_can_be_declared_before_any_post():
    model = edited(Model("subway"), [Pin("restaurant", "at subway")])
    label = label_of(model, "lunch at Subway")
    assert (label.sense, label.name, label.evidence) == ("subway-1", "restaurant", ["at subway"])
    assert label_of(model, "on the subway").status == "unsure"


def test_a_muted_author_is_unsure_and_goes_to_no_route():
    model = after(Name("jaguar-1", "car"), Send("car", "cars", with_unsure=True), Mute("@Spam"))
    muted, vague = label_of(model, "jaguar engine", "spam"), label_of(model, "jaguar")
    assert (muted.status, muted.muted) == ("unsure", True)
    assert Router.of([model]).route([muted, vague]) == {"cars": [vague]}


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (Name("jaguar-9", "car"), "has no sense"),
        (Name("jaguar-1", "jaguar-2"), "cannot be a name"),
        (Name("jaguar-1", "unsure"), "cannot be a name"),
        (Move("jaguar-t9", "car"), "has no topic"),
        (Pin("jaguar-1", "wheels", remove=True), "no phrase"),
        (Send("jaguar-1", "cars"), "Name jaguar-1 first"),
        (Send("cat", "../cats"), "Cannot route"),
        (Mute("spam", remove=True), "no author"),
        (Delete("cat"), "not empty"),
        (Describe("jaguar-1", "cars"), "Name jaguar-1 first"),
        (Describe("cat", " "), "1 to 2,000 characters"),
    ],
)
def test_a_mistaken_edit_is_refused_with_its_cause(edit, cause):
    with pytest.raises(StreamprocError, match=cause):
        after(Name("jaguar-2", "cat"), edit)


senses = st.sampled_from(["jaguar-1", "jaguar-2", "jaguar-3", "jaguar-4", "a", "b"])


any_edit = st.one_of(
    st.builds(Name, senses, st.sampled_from("ab")),
    st.builds(Merge, st.lists(senses, max_size=2), senses),
    st.builds(Move, st.sampled_from([topic.id for topic in jaguar().topics]), senses),
    st.builds(Pin, senses, st.sampled_from("xy")),
    st.builds(Answer, st.just(Post("1", "jaguar")), senses),
)


@given(st.lists(any_edit, max_size=8))
def test_any_edits_leave_a_sound_model_that_survives_export_and_reuses_no_id(edits):
    model, gone = jaguar(), set()
    for edit in edits:
        before = {sense.id for sense in model.senses}
        with suppress(StreamprocError):
            model = edited(model, [edit])
        ids = [sense.id for sense in model.senses]
        gone |= before - set(ids)
        assert gone.isdisjoint(ids)
        assert len(ids) == len(set(ids))
        assert {topic.sense for topic in model.topics} <= set(ids)
    assert pack(correct(model)) == pack(model)
    text = export_corrections([model], {"jaguar": {"1": Post("1", "jaguar")}})
    again = edited(model, parse_corrections(text).values())
    assert grouping(again) == grouping(model)
    assert label_of(again, "jaguar").status == label_of(model, "jaguar").status


def test_few_versions_are_kept_but_they_reach_far_back():
    kept = []
    for version in range(1, 5001):
        kept = worth_keeping([*kept, version], version)
        assert len(kept) <= 8
        assert kept[-3:] == list(range(max(version - 2, 1), version + 1))
    assert kept[0] < 4500


def test_pinning_a_phrase_again_moves_it():
    model = after(Pin("jaguar-1", "Land Rover"), Pin("jaguar-2", "land-rover"))
    assert label_of(model, "jaguar land rover").sense == "jaguar-2"
    assert (
        label_of(
            edited(model, [Pin("jaguar-2", "LAND ROVER", remove=True)]), "jaguar land rover"
        ).sense
        is None
    )


def test_a_pin_with_capitals_is_removed_by_its_text_and_an_exclusion_is_for_each_sense():
    model = after(
        Pin("jaguar-2", "XF", match_case=True), Pin("jaguar-2", "XF", remove=True),
        Exclude("jaguar-1", "toy"), Exclude("jaguar-2", "toy"), Mute("a"), Mute("@A", remove=True),
    )  # fmt: skip
    assert label_of(model, "toy jaguar XF engine prey", "a").sense == "jaguar-3"


def test_a_pin_with_capitals_stands_beside_one_without():
    model = after(Pin("jaguar-1", "xf"), Pin("jaguar-2", "XF", match_case=True))
    assert [label_of(model, f"jaguar {xf}").sense for xf in ("xf", "XF")] == [
        "jaguar-1",
        "jaguar-2",
    ]


def test_a_cleared_name_leaves_the_sense_its_id_and_posts():
    named = after(Name("jaguar-2", "cat"), Describe("cat", "the big cat"))
    model = edited(named, [Name("cat", None)])
    label = label_of(model, "jaguar prey")
    assert (label.sense, label.name) == ("jaguar-2", "jungle, prey")
    assert model.corrections.senses[0].description is None
    assert events(named, model) == [("rename", "jaguar-2", None)]


def test_an_empty_sense_is_deleted_with_its_rules():
    declared = after(Pin("zoo", "zoo"), Answer(Post("1", "jaguar zoo"), "zoo"))
    model = edited(declared, [Delete("zoo")])
    assert (model.senses, model.corrections) == (jaguar().senses, jaguar().corrections)
    assert events(declared, model) == [("retirement", "jaguar-4", None)]


def test_a_sense_with_no_topics_is_announced_as_merged():
    declared = after(Describe("zoo", "a  zoo\nanimal"))
    model = edited(declared, [Name("jaguar-2", "cat"), Merge(["zoo"], "cat"), Pin("cat", "zoo")])
    assert model.corrections.senses[0].description == "a zoo animal"
    assert ("merge", "jaguar-4", "jaguar-2") in events(declared, model)


def test_the_same_change_never_has_the_same_event_id_twice():
    named = after(Name("jaguar-1", "car"))
    assert changes(jaguar(), named)[0].id != changes(jaguar(), named)[0].id


def test_an_alias_is_removed_wherever_it_is():
    model = after(Alias("jag"), Alias("JLR", "jaguar-1"))
    model = edited(model, [Alias("jag", remove=True), Alias("JLR", remove=True)])
    assert spellings(model) == ["jaguar"]


def test_a_phrase_pinned_again_without_its_capitals_is_one_pin():
    model = after(Pin("zoo", "XF", match_case=True), Pin("zoo", "XF"))
    assert model.corrections.senses[0].pins == [Phrase("XF")]


def test_a_new_name_from_the_learner_is_no_event():
    renamed = [replace(sense, name="new") for sense in jaguar().senses]
    assert events(jaguar(), jaguar(senses=renamed)) == []


def test_an_empty_sense_whose_name_is_cleared_goes_by_its_id():
    model = after(Pin("zoo", "zoo"), Name("zoo", None))
    assert label_of(model, "jaguar zoo").name == "jaguar-4"
