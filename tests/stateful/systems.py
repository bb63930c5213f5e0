"""streamproc in memory, embedded or on Kafka, as its users and subscribers reach it."""

import json
import pickle
import signal

import msgspec
from redis import Redis

from streamproc import Post, Senses, StreamprocError
from streamproc.learning.refit import refit
from streamproc.posts.record import Deletion
from streamproc.senses.corrections.edits import AnyEdit
from streamproc.senses.events import next_version
from streamproc.senses.repository import with_posts
from tests.running import records
from tests.stateful.session import TERM
from tests.web.client import client_of

SETTINGS = ("--term", TERM, "--refit-every", 1, "--port", 0)


def whole_lines(path):
    text = path.read_text() if path.exists() else ""
    return records(text[: text.rfind("\n") + 1])


class InMemory:
    """A saved model with no servers, on which corrections and refits meet hundreds of times."""

    prefix = "memory"

    def __init__(self):
        self._senses = Senses.learn([], [TERM])

    def summary(self):
        return msgspec.to_builtins(self._senses.describe(TERM))

    def today(self, posts):
        return msgspec.to_builtins(self._senses.label(posts))

    def correct(self, edits=None, number=None, rollback=False):
        try:
            if edits:
                effect = self._senses.correct(TERM, *msgspec.convert(edits, list[AnyEdit]))
            elif rollback:
                effect = self._senses.roll_back(TERM)
            else:
                effect = self._senses.undo(TERM, number)
        except StreamprocError as error:
            return {"error": str(error)}
        return msgspec.to_builtins(effect)

    def send(self, messages):
        """Every post with the term joins the sample, and many at once bring a refit."""
        repository = self._senses.repository
        repository.erase([msgspec.convert(x, Deletion) for x in messages if "status" in x])
        posts = [msgspec.convert(each, Post) for each in messages if "text" in each]
        posts = [post for post in posts if not repository.deleted([post])]
        state, old = repository.terms[TERM], repository.model(TERM)
        lacking = {post.id for post in posts} - {label.id for label in self._senses.label(posts)}
        state.sample = [post for post in with_posts(state.sample, posts) if post.id not in lacking]
        if len(posts) >= 40:
            new = refit(old, state.sample, repository.settings())
            assert new is old or repository.publish(*next_version(old, new), [])

    def restart(self, kill):
        self._senses = pickle.loads(pickle.dumps(self._senses))


class _Running:
    def summary(self):
        return self.api.get("term", term=TERM, span="all")

    def today(self, posts):
        return self.api.post("label", posts=posts, term=TERM)["labels"]

    def correct(self, **fields):
        if "rollback" in fields:  # only the commands and Python offer it
            try:
                return msgspec.to_builtins(
                    Senses.connect(self.redis_url, self.prefix).roll_back(TERM)
                )
            except StreamprocError as error:
                return {"error": str(error)}
        call = "correct" if "edits" in fields else "undo"
        reply = self.api.send(f"api/{call}", {"term": TERM, **fields})
        assert reply.status in (200, 400), reply.text
        return reply.json


class Embedded(_Running):
    prefix = "streamproc"

    def __init__(self, streamproc):
        self.streamproc, self._state = streamproc, streamproc.folder / ".streamproc"
        self.archive_flags = self.flags = ["--state", self._state]
        self._input = streamproc.folder / "posts.jsonl"
        self._input.touch()
        self._start()

    def _start(self):
        flags = ("--input", self._input, "-o", "labels.jsonl", *SETTINGS)
        self._run = self.streamproc.start("run", *flags)
        self.api = self.worker_api = client_of(self._run)
        self.redis_url = (self._state / "redis.url").read_text()
        self.redis = Redis.from_url(self.redis_url, decode_responses=True)

    def restart(self, kill):
        self._run.send_signal(signal.SIGKILL if kill else signal.SIGTERM)
        assert self._run.wait() == (-signal.SIGKILL if kill else 0)
        self._start()

    def send(self, messages):
        with self._input.open("a") as file:
            file.writelines(json.dumps(message) + "\n" for message in messages)

    def labels(self):
        return whole_lines(self.streamproc.folder / "labels.jsonl")

    def route(self, name):
        return whole_lines(self._state / "routes" / f"{name}.jsonl")

    def events(self):
        return whole_lines(self._state / "senses.jsonl")


class OnKafka(_Running):
    def __init__(self, pipeline):
        self._pipeline, self.streamproc = pipeline, pipeline.streamproc
        self.prefix, self.redis = pipeline.name, pipeline.redis
        self.redis_url = pipeline.place[1]
        self.flags = [*pipeline.place, "--kafka", pipeline.kafka]
        self.archive_flags = ["--state", self.streamproc.folder / "archive"]
        pipeline.create(pipeline.input, partitions=2)
        self._start()

    def _start(self):
        pipeline = self._pipeline
        self._worker = pipeline.start(*SETTINGS)
        self.worker_api = client_of(self._worker)
        flags = ("--output-topic", pipeline.output, "--port", 0)
        self._dashboard = self.streamproc.start(
            "dashboard", *self.flags, *self.archive_flags, *flags
        )
        self.api = client_of(self._dashboard)

    def restart(self, kill):
        for process in (self._worker, self._dashboard):
            process.send_signal(signal.SIGKILL if kill else signal.SIGTERM)
            assert process.wait() == (-signal.SIGKILL if kill else 0)
        self._start()

    def send(self, messages):
        self._pipeline.produce(messages)

    def labels(self):
        return self._pipeline.read()

    def route(self, name):
        topics = self._pipeline.admin.list_topics(timeout=30).topics
        return self._pipeline.read(name) if name in topics else []

    def events(self):
        return self._pipeline.read(f"{self._pipeline.output}.senses")
