"""Terms and spellings that come and go, and get their past, in a run in the test's own process."""

import json
import tempfile
import uuid
from collections import Counter
from functools import partial
from pathlib import Path

import msgspec
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from streamproc import Senses
from streamproc.pipeline.embedded.file import FileInput
from streamproc.pipeline.embedded.outputs import Outputs
from streamproc.pipeline.embedded.past import FilePast
from streamproc.pipeline.embedded.transport import EmbeddedTransport
from streamproc.pipeline.options import WorkerOptions
from streamproc.pipeline.past.runner import PastRunner
from streamproc.pipeline.run import make_worker
from streamproc.posts.record import ReadOptions
from streamproc.senses.corrections.edits import Alias, Pin, Send
from streamproc.store.database import Database
from streamproc.store.ledger.ledger import Ledger
from streamproc.store.models.repository import RedisRepository
from streamproc.store.past.requests import ask_for_past, keeps_past, past_progress
from streamproc.store.recovery import format_2
from tests.faults.recount import held_after
from tests.running import records


@pytest.fixture(autouse=True, scope="module")
def small_steps():
    """Each turn of the worker takes one step of the past, and a page has two posts."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("streamproc.pipeline.past.runner._TURN_SECONDS", 0)
        patch.setattr("streamproc.pipeline.past.job._MOST_POSTS", 2)
        patch.setattr("streamproc.pipeline.embedded.file.GATHER_SECONDS", 0)
        patch.setattr("os.fsync", lambda _: None)
        yield


class Run:
    """It tracks apple from the start. No learner runs."""

    def __init__(self, redis, folder):
        self.database, self.folder = Database(redis, uuid.uuid4().hex), Path(folder)
        self.senses, self.file = Senses(RedisRepository(self.database)), self.folder / "posts.jsonl"
        self.file.touch()
        self.source = None
        self.restart()

    def restart(self, name=None, **reading):
        if self.source:
            self.close()
        if name:
            self.file = self.folder / name
            self.file.touch()
        options = WorkerOptions(("apple",), file=str(self.file), reading=ReadOptions(**reading))
        ledger = Ledger(self.database)
        self.source = FileInput(options.file, options.reading, drain=False)
        self.source.start(ledger.checkpoints())
        outputs = Outputs(self.folder, str(self.folder / "labels.jsonl"), ledger, (), False)
        self.worker = make_worker(self.database, EmbeddedTransport(self.source, outputs), options)
        self.worker.offering._wait = lambda *_: None
        past = partial(FilePast, ledger, options.file, options.reading, outputs)
        self.worker.past = PastRunner(self.senses.repository, "", past, self.worker.models.current)
        self.turn()

    def close(self):
        self.worker.past.close()
        self.source.close()

    def send(self, *messages):
        with self.file.open("a") as file:
            file.writelines(json.dumps(each) + "\n" for each in messages)
        self.turn()

    def turn(self):
        if delivery := self.worker.announce(self.worker.read()):
            self.worker.commit(self.worker.label(delivery))

    def take_in(self, term, since=None):
        ask_for_past(self.database, self.senses.add_term(term), since)
        while past_progress(self.database)[term].state not in ("done", "failed"):
            self.turn()
        return past_progress(self.database)[term]

    def read(self, name="labels.jsonl"):
        return records((self.folder / name).read_text()) if (self.folder / name).exists() else []

    def counts(self, name):
        return self.database.numbers(f"{self.database.prefix}:{name}")


@pytest.fixture
def run(redis, tmp_path):
    yield (run := Run(redis, tmp_path))
    run.close()


IDS = st.sampled_from("12345678")
WORDS = st.lists(st.sampled_from(["apple", "jaguar", "jag", "zoo"]), max_size=3)
STEPS = st.one_of(
    st.lists(st.tuples(IDS, WORDS), min_size=1, max_size=5),
    st.lists(st.tuples(IDS, WORDS | st.none()), min_size=1, max_size=2),
    st.sampled_from(["track", "alias", "ask", "ask", "restart", "posts.jsonl", "more.jsonl"]),
    st.integers(1, 6),
)


@settings(max_examples=15)
@given(st.lists(STEPS, min_size=4, max_size=14))
@example([[("1", ["jag"]), ("2", ["jag", "apple"])], *["alias", "ask", 12] * 3])
@example([[(x, ["jaguar", "zoo"]) for x in "12345"], "ask", 3, [("5", ["zoo"]), ("4", None)]])
def test_subscribers_end_up_with_every_post_and_none_is_counted_twice(redis, steps):
    with tempfile.TemporaryDirectory() as folder:
        run, latest, deleted, has_alias = Run(redis, folder), {}, set(), False

        def track():
            if "jaguar" not in run.senses.terms():
                term = run.senses.add_term("jaguar")
                run.senses.correct(term, Pin("cat", "zoo"), Send("cat", "cats"))

        for step in steps:
            if isinstance(step, list):
                messages = []
                for post, words in step:
                    if words is None:
                        deleted.add(post)
                        messages.append({"id": post, "status": "deleted"})
                    else:
                        latest[post] = " ".join([*words, uuid.uuid4().hex])
                        messages.append({"id": post, "text": latest[post]})
                run.send(*messages)
            elif isinstance(step, int):
                for _ in range(step):
                    run.turn()
            elif step == "restart" or step.endswith(".jsonl"):
                run.restart(None if step == "restart" else step)
            else:
                track()
                if step == "alias":
                    run.senses.correct("jaguar", Alias("jag", remove=has_alias))
                    has_alias = not has_alias
                elif step == "ask":
                    ask_for_past(run.database, "jaguar")
        track()
        assert run.take_in("jaguar").state == "done"
        run.close()
        output, routed = run.read(), run.read("routes/cats.jsonl")

    spellings = {"apple": {"apple"}, "jaguar": {"jaguar", "jag"} if has_alias else {"jaguar"}}
    wanted = {
        (post, term): text
        for post, text in latest.items()
        for term, own in spellings.items()
        if post not in deleted and own.intersection(text.split())
    }
    assert held_after(output) == wanted
    assert held_after(routed) == {
        x: text for x, text in wanted.items() if x[1] == "jaguar" and "zoo" in text
    }
    labelled = {(each["term"], each["text"]) for each in output if "term" in each}
    assert Counter(run.counts("posts")) == Counter(term for term, _ in labelled)
    totals = Counter(run.counts("totals"))
    assert totals["posts"] - totals["unmatched"] - totals["suppressed"] == len(
        {x for _, x in labelled}
    )


def dated(*days):
    return [{"id": str(day), "text": "jaguar", "time": f"2026-05-0{day}T00:00:00Z"} for day in days]


def test_an_earlier_start_adds_only_the_earlier_posts(run):
    run.send(*dated(1, 2, 3), {"id": "undated", "text": "jaguar"})
    assert keeps_past(run.database)
    assert run.take_in("jaguar", "2026-05-03T00:00:00Z").labels == 2
    assert run.take_in("jaguar", "2026-05-02T00:00:00Z").labels == 1
    assert [each["id"] for each in run.read()] == ["3", "undated", "2"]
    assert run.counts("posts") == {"jaguar": 3}


def test_a_deleted_account_keeps_only_its_later_posts(run):
    run.send(*(post | {"author": "ann"} for post in dated(1, 3)))
    run.send({"status": "deleted", "account": "ann", "time": "2026-05-02T00:00:00Z"})
    run.take_in("jaguar")
    assert [each["id"] for each in run.read() if "term" in each] == ["3"]


def test_a_file_that_has_gone_fails_the_request_and_not_the_run(run):
    run.send(*dated(1))
    run.file.unlink()
    assert "Cannot read" in run.take_in("jaguar").error


def said(**texts):
    return [{"id": post, "text": text} for post, text in texts.items()]


def test_the_past_has_every_file_s_posts_in_their_latest_versions(run):
    run.send(*said(a="jaguar 1", b="jaguar 1", c="jaguar 1", d="jaguar 1"))
    run.restart("more.jsonl", text_column="words")
    edits = said(b="jaguar 2", c="gone", e="jaguar 2", f="jaguar 2")
    run.send(*({"id": x["id"], "words": x["text"], "text": "other"} for x in edits))
    run.send({"id": "d", "status": "deleted"})
    run.restart("posts.jsonl")
    run.send(*said(e="jaguar 3", f="gone"))
    assert run.take_in("jaguar").gap is None
    latest = {"a": "jaguar 1", "b": "jaguar 2", "e": "jaguar 3"}
    assert {post: text for (post, _), text in held_after(run.read()).items()} == latest
    assert run.take_in("jaguar").labels == 0
    assert run.counts("posts") == {"jaguar": 3}


def test_the_past_has_a_rotated_file_and_stops_at_one_that_is_gone(run):
    for day in (1, 2, 3):
        run.send(*dated(day))
        run.file.rename(f"{run.file}.{day}")
        run.restart("posts.jsonl")
    run.send(*dated(4))
    (run.folder / "posts.jsonl.2").rename(run.folder / "away")
    assert f"leaves out {run.file}," in run.take_in("jaguar").gap
    assert [each["id"] for each in run.read()] == ["3", "4"]
    (run.folder / "away").rename(run.folder / "posts-2.jsonl")
    assert run.take_in("jaguar").gap is None
    assert [each["id"] for each in run.read()] == ["3", "4", "1", "2"]


def test_a_file_that_the_last_release_began_has_its_past_too(run):
    run.send(*dated(1, 2, 3), {"id": "old", "text": "apple"})
    redis, key = run.database.redis, run.database.key
    for name, value in Ledger(run.database).checkpoints().items():
        old = {x: msgspec.json.decode(value)[x] for x in ("position", "size", "checksum")}
        redis.hset(key("marks"), name, json.dumps(old))
    redis.delete(key("editions"), key("taken-up"))
    format_2.upgrade_inputs(run.database)
    run.restart()
    run.send(*dated(4))
    run.senses.add_term("jaguar")
    run.send(*dated(5))
    assert (run.take_in("jaguar").labels, run.take_in("apple").labels) == (4, 0)
    assert [each["id"] for each in run.read()] == ["old", "5", "1", "2", "3", "4"]


def test_the_words_that_a_new_term_passes_over_are_counted_once(run):
    texts = ["#fordfiesta", "#fordfiesta", "ford", "@fordservice"]
    run.send(*({"id": str(at), "text": text} for at, text in enumerate(texts)))
    run.send({"id": "3", "status": "deleted"})
    for _ in range(2):
        run.take_in("ford")
        assert run.senses.repository.passed_over("ford") == {"#fordfiesta": 2}
