"""How claims find their topics again, after a refit or on another system."""

import pytest
from msgspec.structs import replace

from streamproc.senses.corrections.applying import correct
from streamproc.senses.corrections.edits import (
    Move,
    Mute,
    Name,
    Pin,
    edited,
)
from streamproc.senses.corrections.record import Corrections, SenseCorrections, TopicClaim
from streamproc.senses.corrections.toml_file import export_corrections, parse_corrections
from tests.small import after, grouping, jaguar, label_of


def test_an_exported_file_finds_its_topics_on_a_system_with_other_ids():
    model = after(Name("jaguar-2", "cat"), Pin("cat", "ZOO", match_case=True), Mute("spam"))
    said = parse_corrections(export_corrections([model], {"jaguar": {}}))["jaguar"]
    topics = jaguar().topics
    swapped = [*topics[:2], replace(topics[2], id="jaguar-t4"), replace(topics[3], id="jaguar-t3")]
    elsewhere = edited(jaguar(topics=swapped), [said])
    names = [label_of(elsewhere, f"jaguar {word}").name for word in ("prey", "coach", "ZOO", "zoo")]
    assert names == ["cat", "coach", "cat", None]


@pytest.mark.parametrize(
    ("claims", "found"),
    [
        ([TopicClaim(["cub", "fur", "paws"])], set()),
        ([TopicClaim(["cub", "fur", "paws"], phrases=["left:wild"])], {"t3"}),
        ([TopicClaim(["engine", "wheels", "tyres"])], {"t1", "t2"}),
        ([TopicClaim(["lease", "rent", "loan"])], set()),
    ],
)
def test_claims_from_elsewhere_find_a_topic_by_its_phrase_and_a_sense_by_keywords(claims, found):
    topics = jaguar().topics
    topics[2] = replace(topics[2], phrases=["left:wild"])
    said = Corrections(senses=[SenseCorrections("cat", topics=claims)])
    model = correct(jaguar(topics=topics, corrections=said))
    cat = model.corrections.senses[0].id
    assert {topic for topic, sense in grouping(model).items() if sense == cat} == found


def test_a_claim_that_waits_for_its_topic_is_exported():
    model = after(Name("jaguar-2", "cat"))
    faded = correct(replace(model, topics=model.topics[:2]))
    said = parse_corrections(export_corrections([faded], {"jaguar": {}}))
    assert label_of(edited(jaguar(), said.values()), "jaguar prey").name == "cat"


def test_a_topic_that_a_pin_won_is_exported_only_once_the_user_has_placed_it():
    def exported(model):
        said = parse_corrections(export_corrections([model], {"jaguar": {}}))
        return [claim.id for claim in said["jaguar"].senses[0].topics]

    pinned = after(Pin("zoo", "prey"))
    topics = [*pinned.topics[:3], replace(pinned.topics[3], sense="jaguar-4", found="jaguar-3")]
    taught = correct(replace(pinned, topics=topics))
    assert exported(taught) == []
    assert exported(edited(taught, [Move("jaguar-t4", "zoo")])) == ["jaguar-t4"]


def test_a_claim_whose_topic_has_another_id_now_follows_its_keywords():
    model = after(Name("jaguar-1", "car"))
    topics = [model.topics[0], replace(model.topics[1], id="jaguar-t9", sense="jaguar-2")]
    assert grouping(correct(replace(model, topics=topics)))["t9"] == "jaguar-1"
