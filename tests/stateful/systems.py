"""A running streamproc, embedded or on Kafka, as its users and subscribers reach it."""

import json
import signal

from redis import Redis

from tests.running import records
from tests.web.client import client_of

SETTINGS = ("--term", "jaguar", "--refit-every", 1, "--port", 0)


def whole_lines(path):
    text = path.read_text() if path.exists() else ""
    return records(text[: text.rfind("\n") + 1])


class Embedded:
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
        self.redis = Redis.from_url((self._state / "redis.url").read_text(), decode_responses=True)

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


class OnKafka:
    def __init__(self, pipeline):
        self._pipeline, self.streamproc = pipeline, pipeline.streamproc
        self.prefix, self.redis = pipeline.name, pipeline.redis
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
