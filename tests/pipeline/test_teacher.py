import json
import random
import uuid

import pytest

from streamproc.api import Senses
from streamproc.pipeline.learner.teacher import LiveTeacher
from streamproc.services import teacher as client
from streamproc.services.teacher import KEY_VARIABLE, TeacherOptions
from streamproc.store.database import Database
from streamproc.store.models.repository import RedisRepository
from streamproc.store.models.teacher import teacher_usage
from streamproc.store.recovery.preparation import verify
from tests.learning.made_up import WORDS, mixed
from tests.running import eventually, records, write_records
from tests.services.chat_server import ChatServer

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


@pytest.mark.parametrize(("status", "answers"), [(404, 40), (500, 30)])
def test_a_failure_is_reported_and_costs_only_what_may_have_been_read(
    live, monkeypatch, status, answers
):
    monkeypatch.setattr(client, "PAUSE_SECONDS", (0, 0))
    start(live)
    with ChatServer(sound, [(status, "trouble", {})]) as server:
        asking = teacher(live, server)
        asking.ask_about_all()
        assert f"{status}: trouble" in state(live)[1].error
        asking.ask_about_all()
    given, usage = state(live)
    assert (given, usage.posts, usage.failures, usage.error) == (answers, 40, 1, None)


def test_a_random_model_is_asked_no_more_but_another_is(live):
    start(live)
    choose = random.Random(0).choice
    with ChatServer(lambda _: choose(["car", "other"])) as server:
        teacher(live, server, 80).ask_about_all()
        answers, usage = state(live)
        assert (answers, usage.ignored) == (0, True)
        teacher(live, server, 200).ask_about_all()
        assert len(server.texts()) == usage.posts
    with ChatServer(sound) as server:
        teacher(live, server, usage.posts + 10, "large").ask_about_all()
    assert (state(live)[0], state(live)[1].ignored) == (10, False)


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
        eventually(lambda: "20 answers of the teacher" in run.log.read_text())
        status = streamproc("status").stdout
        run.terminate()
        run.wait()
    assert "2 requests" in status
    assert "sk-test" not in status + run.log.read_text()
    assert sum(each["name"] == "car" for each in records(labels.read_text())) >= 170
