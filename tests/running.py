"""Drives streamproc from outside, as its users do."""

import json
import subprocess
import sys
import time
from contextlib import closing
from importlib.resources import files
from pathlib import Path

from confluent_kafka import (
    OFFSET_BEGINNING,
    Consumer,
    IsolationLevel,
    KafkaError,
    KafkaException,
    Producer,
    TopicPartition,
)
from confluent_kafka.admin import AdminClient, NewTopic, OffsetSpec
from redis import Redis

DEMO_FILE = Path(str(files("streamproc") / "demo_posts.jsonl"))
DEMO_TERMS = ("--term", "apple", "--term", "jaguar", "--term", "python")
# So that a killed worker's partitions are taken over in a moment.
QUICK_TAKEOVER = {"session.timeout.ms": 3000, "transaction.timeout.ms": 3000}


def records(text):
    return [json.loads(line) for line in text.split("\n") if line]


def demo_posts():
    return records(DEMO_FILE.read_text("utf-8"))


def write_records(path, posts):
    path.write_text("".join(json.dumps(post) + "\n" for post in posts))
    return path


def eventually(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never came about"
        time.sleep(0.05)
    return result


class Processes:
    def __init__(self, folder, echo=True):
        self.folder, self._started, self._echo = Path(folder), [], echo

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._started:
            process.kill()
            process.wait()
            if self._echo:
                print(process.log.read_text())  # pytest shows it if the test failed

    def __call__(self, *arguments, status=0, **how):
        """Runs a command to its end, and checks its exit status."""
        done = subprocess.run(
            _command(arguments), cwd=self.folder, capture_output=True, text=True, timeout=240, **how
        )
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def start(self, *arguments, **how):
        """The process's standard error goes to the file at its `log`."""
        log = self.folder / f"process-{len(self._started)}.log"
        with log.open("w") as file:
            process = subprocess.Popen(_command(arguments), cwd=self.folder, stderr=file, **how)
        process.log = log
        self._started.append(process)
        return process


class Pipeline:
    """Topics, a group and a key prefix of one test's own."""

    def __init__(self, kafka, redis, streamproc, name):
        self.kafka, self.streamproc, self.name = kafka, streamproc, name
        self.input, self.output = f"{name}-posts", f"{name}-labels"
        self.redis = Redis.from_url(redis, decode_responses=True)
        self.place = ["--redis", redis, "--prefix", name]
        self.flags = [*self.place, "--kafka", kafka, "--group", name]
        self.flags += ["--input-topic", self.input, "--output-topic", self.output]
        self.flags += [f"--kafka-option={key}={value}" for key, value in QUICK_TAKEOVER.items()]
        self.admin = AdminClient({"bootstrap.servers": kafka, "log_level": 0})

    def create(self, topic, partitions=3, config=None):
        self.admin.create_topics([NewTopic(topic, partitions, config=config or {})])[topic].result()
        # The broker takes up new partitions a moment later.
        self._ends([TopicPartition(topic, at) for at in range(partitions)])

    def produce(self, messages):
        """Each is a post, keyed by its id, or a message's raw value."""
        if self.input not in self.admin.list_topics(timeout=30).topics:
            try:
                self.create(self.input)
            except KafkaException as error:  # a worker that is starting makes it too
                if error.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:
                    raise
        producer = Producer({"bootstrap.servers": self.kafka, "enable.idempotence": True})
        for each in messages:
            is_post = isinstance(each, dict)
            value, key = (json.dumps(each), each.get("id")) if is_post else (each, None)
            while len(producer) > 50_000:
                producer.poll(0.05)
            producer.produce(self.input, value, key)
        assert producer.flush(60) == 0

    def start(self, *arguments, **how):
        return self.streamproc.start("run", *self.flags, *arguments, **how)

    def drain(self, *arguments, **how):
        return self.streamproc("run", "--drain", *self.flags, *arguments, **how)

    def counts(self, key):
        found = self.redis.hgetall(f"{self.name}:{key}")
        return {field: int(count) for field, count in found.items()}

    def messages(self, topic):
        """All that a `read_committed` consumer sees, once open transactions have ended."""
        settings = {"bootstrap.servers": self.kafka, "group.id": "reader", "fetch.wait.max.ms": 20}
        settings |= {"isolation.level": "read_committed", "enable.partition.eof": True}
        with closing(Consumer(settings | {"enable.auto.commit": False})) as consumer:
            partitions = consumer.list_topics(topic, 30).topics[topic].partitions
            starts = [TopicPartition(topic, at, OFFSET_BEGINNING) for at in partitions]
            left = self._ends(starts)
            consumer.assign(starts)
            found = []
            while left:
                for message in consumer.consume(10_000, 0.05):
                    if not message.error():
                        found.append(message)
                    if message.offset() >= left.get(message.partition(), 0):
                        left.pop(message.partition(), None)
        return found

    def _ends(self, partitions):
        """By a new client, since an old one remembers leaders from before a broker's restart."""

        def ask():
            admin = AdminClient({"bootstrap.servers": self.kafka, "log_level": 0})
            asked = admin.list_offsets(
                dict.fromkeys(partitions, OffsetSpec.latest()),
                isolation_level=IsolationLevel.READ_UNCOMMITTED,
            )
            if any(end.exception() for end in asked.values()):
                return None
            return {each.partition: end.result().offset for each, end in asked.items()}

        return eventually(ask) if partitions else {}

    def read(self, topic=None):
        return [json.loads(message.value()) for message in self.messages(topic or self.output)]


def _command(arguments):
    return [sys.executable, "-m", "streamproc", *map(str, arguments)]
