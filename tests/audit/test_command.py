import csv
import json

import msgspec
import pytest
from click.testing import CliRunner

from streamproc import Senses
from streamproc.cli.commands.auditing import audit as command
from tests.audit.jaguars import POSTS, is_car, truth
from tests.running import write_records
from tests.services.chat_server import ChatServer

BY_TEXT = {post.text: post.id for post in POSTS}
ON_FILE = "posts.jsonl", "--model", "model"


@pytest.fixture(autouse=True)
def files(senses, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_records(tmp_path / "posts.jsonl", msgspec.to_builtins(POSTS))
    senses.save("model")


def audit(*arguments, code=0, **more):
    done = CliRunner().invoke(
        command, ["jaguar", *map(str, arguments)], catch_exceptions=False, **more
    )
    assert done.exit_code == code, done.output
    return done


def fill_in(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        rows = [(row["key"], "yes" if is_car(row["id"]) else "no") for row in csv.DictReader(file)]
    with open(path, "w", newline="") as file:
        csv.writer(file).writerows([("key", "answer"), *rows])


def test_keys_judge_the_posts_and_one_can_be_taken_back():
    done = audit(*ON_FILE, "--judge", "the press office", input="n u" + "y" * 20 + "ssq")
    assert "precision          100%" in done.stdout
    assert "20 posts judged blind by the press office (80 more" in done.stdout
    assert "\nMissed: " in done.stdout
    assert "jaguar-1" not in done.stderr
    assert Senses.load("model").quality("jaguar").judged == 20


def test_a_sheet_goes_out_comes_back_and_may_teach(senses):
    assert audit(*ON_FILE, "--sheet", "sheet.csv", "--questions", 400).stdout == ""
    fill_in("sheet.csv")
    result = json.loads(audit(*ON_FILE, "--answers", "sheet.csv", "--json", "--teach").stdout)
    figures = [result[name]["value"] for name in ("precision", "recall", "share")]
    assert figures == pytest.approx(truth(senses))
    taught = Senses.load("model")
    assert len(taught.model("jaguar").corrections.answered_texts) == 400
    assert taught.quality("jaguar").outdated


def test_a_teacher_judges_the_posts_of_a_period():
    with ChatServer(lambda text: "car" if is_car(BY_TEXT[text]) else "other") as server:
        teacher = "--teacher", server.url, "--teacher-model", "small"
        done = audit(*ON_FILE, *teacher, "--since", "2026-05-03", "--until", "2026-05-05")
    assert sorted(server.texts()) == sorted(post.text for post in POSTS[40:80])
    assert 'Of 40 posts with "jaguar" from 2026-05-03 to 2026-05-04' in done.stdout
    assert "the language model small. The figures are agreement with that model" in done.stdout


def test_with_no_file_it_measures_the_labels_in_the_archive(streamproc):
    streamproc("run", "--model", "model", "--input", "posts.jsonl", "-o", "labels.jsonl", "--drain")
    audit("--sheet", "sheet.csv", "--questions", 400, "--since", "2026-05-11")
    fill_in("sheet.csv")
    result = json.loads(audit("--answers", "sheet.csv", "--json").stdout)
    with open("labels.jsonl") as labels:
        feed = [each["id"] for each in list(map(json.loads, labels))[200:] if each["name"] == "car"]
    assert (result["posts"], result["feed"], result["since"]) == (200, len(feed), POSTS[200].time)
    assert result["precision"]["value"] == pytest.approx(sum(map(is_car, feed)) / len(feed))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--model", "model"), "name the FILEs"),
        (("posts.jsonl",), "Say where the senses are"),
        ((*ON_FILE, "--sheet", "a.csv", "--answers", "a.csv"), "only one of"),
    ],
)
def test_a_mistake_in_the_options_is_named(arguments, message):
    assert message in audit(*arguments, code=2).stderr
