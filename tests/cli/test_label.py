import csv
import re

import msgspec
import pytest

from streamproc import Senses, StreamprocError
from tests.running import DEMO_FILE, DEMO_TERMS, demo_posts, records, write_records

CAR, CAT = "New Jaguar sedan: the engine and gearbox", "A wild jaguar hunts in the rainforest"


def test_each_post_and_term_gets_one_label_and_the_run_ends_with_a_table(learnt):
    labelled = [(label["id"], label["term"]) for label in learnt.labels]
    assert len(labelled) == len(set(labelled))
    assert set(labelled) >= {
        (post["id"], term)
        for post in demo_posts()
        for term in DEMO_TERMS[1::2]
        if re.search(rf"\b{term}\b", re.sub(r"https?://\S+", "", post["text"]), re.IGNORECASE)
    }
    unmatched = len(demo_posts()) - len({post for post, _ in labelled})
    assert f"{unmatched} held no term" in learnt.stderr
    assert all(label["sense"] in learnt.stderr for label in learnt.labels if label["sense"])


def test_the_api_a_saved_model_and_standard_input_give_the_same_labels(learnt, model, streamproc):
    senses = Senses.learn(demo_posts(), DEMO_TERMS[1::2])
    assert msgspec.to_builtins(senses.label(demo_posts())) == learnt.labels
    assert records(streamproc("label", DEMO_FILE, *model).stdout) == learnt.labels
    piped = streamproc("label", "-", *DEMO_TERMS, input=DEMO_FILE.read_text("utf-8"))
    assert records(piped.stdout) == learnt.labels


def test_a_loaded_model_tells_new_texts_apart(learnt):
    car, cat = Senses.load(learnt.model).label([CAR, "no term here", CAT])
    assert None not in (car.sense, cat.sense)
    assert car.sense != cat.sense


def test_too_few_posts_are_unsure_under_no_model(streamproc):
    done = streamproc("label", "-", "--term", "Jaguar", input=f'{{"id": 7, "text": "{CAR}"}}\n')
    (label,) = records(done.stdout)
    assert (label["id"], label["term"], label["sense"], label["model"]) == (
        "7",
        "Jaguar",
        None,
        None,
    )
    assert "too few posts" in done.stderr


def test_a_deletion_is_passed_on_and_leaves_the_saved_model(learnt, streamproc, tmp_path):
    example = Senses.load(learnt.model).describe("jaguar").senses[0].examples[0]
    deletion = {"id": example.id, "status": "deleted"}
    write_records(tmp_path / "posts.jsonl", [*demo_posts(), deletion])
    done = streamproc("label", "posts.jsonl", "--term", "jaguar", "--save-model", "model")
    assert records(done.stdout)[-1] == deletion
    assert example.id not in {
        p.id for p in Senses.load(tmp_path / "model").repository.sample("jaguar")
    }


def test_answers_name_the_senses_and_only_keeps_one(streamproc, tmp_path):
    words = {"gearbox": "car", "engine": "car", "rainforest": "cat", "quarterback": "team"}
    answers = [
        {"id": post["id"], "term": "jaguar", "sense": sense}
        for post in demo_posts()
        for word, sense in words.items()
        if word in post["text"] and "jaguar" in post["text"].lower()
    ]
    write_records(tmp_path / "answers.jsonl", answers)
    arguments = (
        "--term",
        "jaguar",
        "--answers",
        "answers.jsonl",
        "--only",
        "car",
        "-o",
        "cars.csv",
    )
    streamproc("label", DEMO_FILE, *arguments)
    with (tmp_path / "cars.csv").open(encoding="utf-8-sig") as table:
        rows = list(csv.DictReader(table))
    assert {row["name"] for row in rows} == {"car"}
    assert 40 < len(rows) < 80


def test_a_flag_beats_the_environment_which_beats_the_file(streamproc, tmp_path, monkeypatch):
    (tmp_path / "settings.toml").write_text('term = ["from file"]\nsample_size = 500\nport = 1')
    text = "from file, from variable, from flag\n"

    def terms(*flags):
        done = streamproc("label", "-", "--config", "settings.toml", *flags, input=text)
        return [label["term"] for label in records(done.stdout)]

    assert terms() == ["from file"]
    monkeypatch.setenv("STREAMPROC_TERM", "from variable,variable")
    assert terms() == ["from variable", "variable"]
    assert terms("--term", "from flag") == ["from flag"]


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["posts.txt"], 2, "Give --term"),
        (["missing.txt", "--term", "a"], 1, "missing.txt"),
        (["posts.txt", "--term", "?"], 1, "no letter"),
        (["posts.txt", "--model", "posts.txt"], 1, "not a saved model"),
        (["posts.txt", "--term", "a", "--save-model", "posts.txt"], 1, "already an input"),
        (["posts.txt", "--term", "a", "-o", "posts.txt"], 1, "also an input"),
        (["posts.txt", "--config", "typo.toml"], 2, "Did you mean 'term'"),
    ],
)
def test_a_mistake_gives_its_cause_and_harms_no_file(
    streamproc, tmp_path, arguments, status, cause
):
    (tmp_path / "posts.txt").write_text("a post\n")
    (tmp_path / "typo.toml").write_text("trem = 'a'")
    assert cause in streamproc("label", *arguments, status=status).stderr
    assert (tmp_path / "posts.txt").read_text() == "a post\n"


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [(lambda data: data[:-99], "damaged"), (lambda data: data.replace(b"\n", b"0\n", 1), "newer")],
)
def test_a_model_that_cannot_be_opened_says_why(learnt, tmp_path, spoil, cause):
    (tmp_path / "model").write_bytes(spoil(learnt.model.read_bytes()))
    with pytest.raises(StreamprocError, match=cause):
        Senses.load(tmp_path / "model")


def test_the_demo_shows_senses_labels_and_mentions_and_leaves_nothing(streamproc, tmp_path):
    shown = streamproc("demo").stdout
    assert all(len(set(re.findall(rf"{term}-\d+", shown))) > 1 for term in DEMO_TERMS[1::2])
    assert " = " in shown
    assert not list(tmp_path.iterdir())
