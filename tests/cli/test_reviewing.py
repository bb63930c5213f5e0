import re

from streamproc import Senses
from tests.running import DEMO_FILE, records
from tests.services.chat_server import ChatServer

MEANING = "--meaning", "jaguar: car = the British car maker"


def test_review_of_a_described_meaning_asks_yes_or_no(streamproc, tmp_path):
    streamproc("label", DEMO_FILE, *MEANING, "--save-model", "model")
    asked = Senses.load(tmp_path / "model").questions("jaguar", 5)
    shown = streamproc("review", "jaguar", "--model", "model", input="ysyunq").stderr
    said = Senses.load(tmp_path / "model").model("jaguar").corrections
    assert (said.senses[0].answers, said.others) == ([asked[0].id], [asked[2].id])
    assert "car?   y  yes   n  no" in shown
    assert "a new sense" not in shown


def test_label_writes_its_labels_though_the_teacher_fails(streamproc):
    with ChatServer(faults=[(404, "no such model", {})]) as server:
        flags = "--teacher", server.url, "--teacher-model", "small"
        done = streamproc("label", DEMO_FILE, *MEANING, "--term", "apple", *flags, "--only", "car")
    assert records(done.stdout)
    assert "404: no such model" in done.stderr
    assert len(server.requests) == 1


def test_label_asks_and_then_writes_only_labels_that_obey_the_answers(streamproc, tmp_path):
    flags = "--ask", "7", "--only", "car", "--save-model", "model"
    done = streamproc("label", DEMO_FILE, *MEANING, *flags, input="yes\nno\n" * 9)
    said = Senses.load(tmp_path / "model").model("jaguar").corrections
    written = {each["id"] for each in records(done.stdout)}
    assert (len(said.senses[0].answers), len(said.others)) == (4, 3)
    assert written.issuperset(said.senses[0].answers)
    assert written.isdisjoint(said.others)
    assert "--ask" not in done.stderr


def test_only_says_what_it_left_out_and_how_to_check(streamproc):
    done = streamproc("label", DEMO_FILE, *MEANING, "--only", "car", "--ask", "3", input="")
    [(left, total, senses)] = re.findall(r"left out (\d+) of (\d+) posts: (.*)", done.stderr)
    assert int(total) - int(left) == len(records(done.stdout)) > 0
    assert sum(map(int, re.findall(r"(\d+) in ", senses))) == int(left)
    assert "--ask 10" in done.stderr
