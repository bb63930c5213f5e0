import json
import threading
import uuid
from unittest.mock import patch

import pytest

from streamproc.api import Senses
from streamproc.learning.editor import Editor
from streamproc.pipeline.learner.teacher import LiveTeacher, finish_teaching
from streamproc.services import teacher as client
from streamproc.services.teacher import KEY_VARIABLE, TeacherOptions
from streamproc.store.database import Database
from streamproc.store.models.repository import RedisRepository
from streamproc.store.models.teacher import teacher_usage
from streamproc.store.recovery.preparation import verify
from tests.learning.made_up import WORDS, mixed
from tests.running import eventually, records, write_records
from tests.services.chat_server import ChatServer, completion

SAMPLE = mixed(car=180, cat=120)
CAR = "the car maker"


def sound(text):
    return "car" if set(text.split()) & set(WORDS["car"].split()) else "other"


@pytest.fixture
def live(redis):
    repository = RedisRepository(Database(redis, f"s{uuid.uuid4().hex[:12]}"))
    verify(repository, list)
    return Senses(repository)


def start(live, posts=SAMPLE):
    live.adopt(Senses.learn(posts, meanings={"jaguar": {"car": CAR}}))


def teacher(live, server, questions=40, model="small"):
    return LiveTeacher(live.repository.database, TeacherOptions(server.url, model, questions))


def state(live):
    answers = live.model("jaguar").corrections.teacher_answers
    return len(answers), teacher_usage(live.repository.database)["jaguar"]


def test_the_cap_holds_through_restarts(live):
    start(live)
    with ChatServer(sound) as server:
        for _ in range(3):
            teacher(live, server).ask_about_all()
    answers, usage = state(live)
    assert answers == usage.posts == len(set(server.texts())) == len(server.texts()) == 40
    assert (usage.requests, usage.prompt_tokens) == (4, 280)


def test_a_young_term_keeps_questions_for_later_posts(live):
    start(live, SAMPLE[:60])
    with ChatServer(sound) as server:
        teacher(live, server, 100).ask_about_all()
    assert len(server.texts()) == 20


@pytest.mark.parametrize("fault", [(404, ""), (500, ""), (200, completion("Sorry!"))])
def test_a_failure_costs_no_questions_and_teaching_goes_on(live, monkeypatch, fault):
    monkeypatch.setattr(client, "PAUSE_SECONDS", (0, 0))
    start(live)
    with ChatServer(sound, [(*fault, {})]) as server:
        teacher(live, server).ask_about_all()
    given, usage = state(live)
    assert (given, usage.posts, usage.failures, usage.error) == (40, 40, 1, None)


def test_a_teacher_that_keeps_failing_is_reported_and_left_to_rest(live):
    start(live)
    with ChatServer(sound, [(500, "trouble", {})] * 9) as server:
        teacher(live, server).ask_about_all()
    given, usage = state(live)
    assert (given, usage.posts, len(server.requests)) == (0, 0, 3)
    assert "500: trouble" in usage.error


def test_each_reply_is_in_the_model_before_the_next_request(live):
    def counting(text):
        held.add(len(live.model("jaguar").corrections.teacher_answers))
        return sound(text)

    start(live)
    held = set()
    with ChatServer(counting) as server:
        teacher(live, server).ask_about_all()
    assert held == {0, 10, 20, 30}


def test_a_reply_outlives_a_learner_that_is_killed_while_it_refits(live):
    start(live)
    with ChatServer(sound) as server:
        with patch.object(Editor, "correct", side_effect=SystemExit), pytest.raises(SystemExit):
            teacher(live, server, 10).ask_about_all()
        teacher(live, server, 10).ask_about_all()
    assert state(live)[0] == len(server.texts()) == 10


def test_a_drain_waits_for_the_questions_that_another_learner_is_asking(live):
    start(live)
    with ChatServer(sound) as server:
        server.gate.clear()
        threading.Thread(target=teacher(live, server).ask_about_all).start()
        eventually(lambda: server.requests)
        threading.Timer(0.2, server.gate.set).start()
        options = TeacherOptions(server.url, "small", 40)
        finish_teaching(live.repository.database, options, threading.Event())
        assert state(live)[0] == len(server.texts()) == 40


def test_a_term_that_is_removed_meanwhile_gets_no_answers(live):
    def removing(text):
        live.repository.untrack("jaguar")
        return sound(text)

    start(live)
    with ChatServer(removing) as server:
        teacher(live, server, 10).ask_about_all()
    assert live.repository.model("jaguar").corrections.teacher_answers == []


def test_labels_flow_while_the_teacher_hangs(streamproc, tmp_path, monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, "sk-test-4711")
    rows = [{"id": post.id, "text": post.text} for post in SAMPLE]
    posts, labels = write_records(tmp_path / "posts.jsonl", rows[:150]), tmp_path / "labels.jsonl"
    with ChatServer(sound) as server:
        server.gate.clear()
        flags = "--teacher", server.url, "--teacher-model", "small", "--questions", 20
        run = streamproc.start(
            "run", "--meaning", f"jaguar: car = {CAR}", "--input", posts, "-o", labels, *flags
        )
        eventually(lambda: server.requests)
        with posts.open("a") as file:
            file.writelines(json.dumps(row) + "\n" for row in rows[150:])
        eventually(lambda: labels.exists() and labels.read_text().count("\n") == len(rows))
        assert len(server.requests) == 1
        server.gate.set()
        eventually(lambda: run.log.read_text().count("10 answers of the teacher") == 2)
        status = streamproc("status").stdout
        run.terminate()
        run.wait()
    assert "2 requests" in status
    assert "sk-test" not in status + run.log.read_text()
    assert sum(each["name"] == "car" for each in records(labels.read_text())) >= 170
