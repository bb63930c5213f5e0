import click
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamproc import Senses, StreamprocError
from streamproc.cli.options.side_files import by_term, parse_meaning, read_meanings
from tests.running import DEMO_FILE, records

CAR = "jaguar: car = the British maker of luxury cars"


def words(without):
    return (
        st.text(st.characters(exclude_characters=without), min_size=1).map(str.strip).filter(bool)
    )


@given(words("="), words("=:："), words(""))
def test_a_meaning_is_read_whatever_its_term_and_description_hold(term, name, description):
    assert parse_meaning(f" {term}:{name} = {description}") == (term, name, description)


@pytest.mark.parametrize(
    "text", ["subway", "subway: the chain", "a = b", ": a = b", "a: = b", "a: b = "]
)
def test_a_meaning_with_a_part_missing_is_refused(text):
    with pytest.raises(click.UsageError, match="is not a meaning"):
        parse_meaning(text)


@pytest.mark.parametrize(
    "content",
    [
        'term,name,description\njaguar,car,"cars, fast"\nJaguar,cat,a cat\n',
        "\ufeffMy brands\r\n\r\nDescription;Name;Term;Owner\r\n"
        "cars, fast;car;jaguar;\r\n;;;\r\na cat; cat ;JAGUAR;me",
        '{"term":"jaguar","name":"car","description":"cars, fast"}\n'
        '{"Term":"jaguar","name":"cat","description":"a cat"}',
    ],
)
def test_a_table_gives_a_term_several_meanings(tmp_path, content):
    (tmp_path / "meanings").write_text(content, "utf-8", newline="")
    found = by_term(read_meanings(str(tmp_path / "meanings")))
    assert found == {"jaguar": {"car": "cars, fast", "cat": "a cat"}}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("term,name,description\na,b,c\nd,e,\n", ":3: this meaning has no description"),
        ("term,name,description\n", "has no meanings"),
        ("term,description\na,b\n", "term, name, description"),
    ],
)
def test_a_mistake_in_the_table_is_named(tmp_path, content, cause):
    (tmp_path / "meanings.csv").write_text(content)
    with pytest.raises(StreamprocError, match=cause):
        read_meanings(str(tmp_path / "meanings.csv"))


def test_one_sentence_gives_a_feed_and_is_a_correction_like_the_others(streamproc, tmp_path):
    arguments = ("--meaning", CAR, "--only", "car", "--save-model", "model")
    labels = records(streamproc("label", DEMO_FILE, *arguments).stdout)
    assert {each["name"] for each in labels} == {"car"}
    assert any("engine" in each["text"] for each in labels)
    assert not any("rainforest" in each["text"] for each in labels)

    senses = Senses.load(tmp_path / "model")
    assert 'description = "the British maker of luxury cars"' in senses.export_corrections()
    senses.undo("jaguar")
    assert not any(sense.named for sense in senses.model("jaguar").senses)
    assert len(senses.model("jaguar").senses) >= 3


def test_a_meaning_is_added_to_a_saved_model_for_one_run(streamproc, model):
    labels = records(streamproc("label", DEMO_FILE, *model, "--meaning", CAR.upper()).stdout)
    assert {each["term"] for each in labels if each["name"] == "CAR"} == {"jaguar"}
    assert Senses.load(model[1]).corrections("jaguar") == []


def test_the_meanings_file_is_never_written_over(streamproc, tmp_path):
    (tmp_path / "m.csv").write_text("term,name,description\njaguar,car,cars\n")
    done = streamproc("label", DEMO_FILE, "--meanings", "m.csv", "-o", "m.csv", status=1)
    assert "also an input" in done.stderr
