"""streamproc 0.1.0 wrote format_1 and 0.2.0 wrote format_2, from the model-written demo posts."""

from pathlib import Path

import pytest

from streamproc import Senses, StreamprocError, edits
from tests.running import records

FOLDER = Path(__file__).parent / "format_1"
SECOND = FOLDER.with_name("format_2")
LABELS = records((FOLDER / "labels.jsonl").read_text("utf-8"))


def opened():
    return Senses.load(FOLDER / "saved.model")


def imported():
    senses = Senses.learn([], [])
    senses.import_corrections((FOLDER / "corrections.toml").read_text("utf-8"))
    return senses


def test_a_saved_model_gives_the_labels_that_it_gave_before():
    posts = [{key: each.get(key) for key in ("id", "text", "author")} for each in LABELS]
    labels = opened().label(posts)
    assert [x.sense for x in labels] == [x["sense"] for x in LABELS]
    # One post has a phrase that was pinned under the term's other spelling.
    pairs = [
        (x, y)
        for x, y in zip(labels, LABELS, strict=True)
        if x.evidence not in (["f-type"], ["duval"])
    ]
    assert len(pairs) >= len(LABELS) - 1
    assert all(x.confidence == pytest.approx(y["confidence"], abs=0.02) for x, y in pairs)


@pytest.mark.parametrize("source", [opened, imported])
def test_all_that_was_said_holds_and_two_spellings_have_become_one_term(source):
    senses = source()
    assert senses.terms() == ["jaguar", "python"]
    assert senses.model("python").corrections.frozen
    said = senses.model("Jaguar").corrections
    assert {sense.name: sense.route and sense.route.to for sense in said.senses} == {
        "car": "jaguar-cars",
        "team": "jaguar-team",
        "other": None,
    }
    answered = [senses.repository.posts("jaguar", [post])[post] for post in ("a1", "a2")]
    texts = ["JLR", "jag land rover", "Jaguar XF", "jaguar f-type", "jaguar duval"]
    names = [label.name for label in senses.label([*texts, *answered])]
    assert names == ["car"] * 4 + ["team", "other", "team"]
    assert senses.label([{"text": "jaguar XF", "author": "spam"}])[0].muted


def test_a_saved_model_can_be_corrected_and_saved_again(tmp_path):
    senses = opened()
    car = senses.label("jaguar brakes and tyres")[0].sense
    senses.correct("jaguar", edits.Pin("cat", "jungle"))
    senses.save(tmp_path / "model")
    senses = Senses.load(tmp_path / "model")
    assert senses.label("jaguar brakes and tyres")[0].sense == car
    assert senses.undo("jaguar").summary == 'Pinned "jungle" to "cat"'


def test_corrections_of_a_later_format_are_refused():
    with pytest.raises(StreamprocError, match="newer streamproc"):
        imported().import_corrections("format = 4")


def test_a_saved_model_of_format_2_keeps_its_labels_merges_and_history():
    senses = Senses.load(SECOND / "saved.model")
    before = records((SECOND / "labels.jsonl").read_text("utf-8"))
    posts = [{key: each[key] for key in ("id", "text", "author")} for each in before]
    assert [(x.sense, x.name) for x in senses.label(posts)] == [
        (x["sense"], x["name"]) for x in before
    ]
    assert senses.model("jaguar").heir("jaguar-3") == "jaguar-2"
    assert [post.text for post in senses.corrections("jaguar")[2].posts] == ["my jaguar purrs"]
    senses.undo("jaguar")
    assert senses.model("jaguar").merged == {"jaguar-1": "jaguar-4"}  # the description took it
    senses.correct("jaguar", edits.Pin("car", "gearbox"))
    assert len({label.sense for label in senses.label(posts)}) == 3


def test_corrections_of_format_2_are_imported_whole_even_with_a_pin_that_is_now_refused():
    senses = Senses.learn([], [])
    text = (SECOND / "corrections.toml").read_text("utf-8")
    senses.import_corrections(text)
    said = senses.model("jaguar").corrections
    assert [pin.text for pin in said.senses[0].pins] == ["land rover", "cars OR bikes"]
    assert (said.senses[0].route.to, said.muted, said.others) == ("jaguar-cars", ["spam"], ["a1"])
