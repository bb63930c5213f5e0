"""The paths from Kafka to Kafka."""

import subprocess
import threading
import time
from contextlib import closing
from uuid import uuid4

import msgspec
import numpy as np
from confluent_kafka import Consumer, Producer
from confluent_kafka.admin import AdminClient, NewTopic
from redis import Redis

from benchmarks.speed import workloads
from benchmarks.speed.bench import PEERS, STREAMPROC, against_baseline, cost

_PEERS = ("bare_loop", "on_quix", "on_bytewax")
_START_UP_POSTS = 1_000
_RATE, _SECONDS, _WARM_UP_SECONDS = 2_000, 60, 10


class Streams:
    def __init__(self, bench, broker, redis):
        self.bench, self.broker, self.redis = bench, broker, redis
        self._admin = AdminClient({"bootstrap.servers": broker, "log_level": 0})
        self._prefix, self._topics = None, []

    def kafka(self):
        bench = self.bench
        topics = self._filled(bench.long_file)
        peers = {name: self._peer_rate(name, topics) for name in _PEERS}
        # The first pass multiplies each term's posts, so its batches often wait for refits.
        for state in ("catching up", "settled"):
            if state == "settled":  # new ids, or the posts would be taken for edits
                more = workloads.lengthened(bench.posts, bench.size, first_id=bench.size)
                topics = self._filled(workloads.write(bench.folder / "more.jsonl", more))
            own, beside = self._own_rate(bench.terms_file, topics)
            whole = own / (1 + sum(beside))
            print(f"Kafka to Kafka, {state}: {whole:,.0f} posts a CPU-second of all processes")
            print(f"  the worker alone: {own:,.0f}", end="; ")
            print(f"beside its CPU: Redis {beside[0]:.0%}, the learner {beside[1]:.0%}")
            for name, rate in peers.items():
                print(f"  {name}: {rate:,.0f}, a ratio of {whole / rate:.2f}")

    def first_run(self):
        """A worker that knows nothing yet drains a backlog of half the size."""
        bench, seconds = self.bench, []
        posts = workloads.lengthened(bench.posts, bench.size // 2)
        topic = self._ingested(workloads.write(bench.folder / "half.jsonl", posts))
        for source in bench.sources:
            command = self._command(uuid4().hex, bench.terms_file, topic, self._topic())
            seconds.append(cost(*command, "--drain", source=source).wall)
        against_baseline(f"a worker's first run, {bench.size // 2:,} posts", seconds)

    def firehose(self):
        bench = self.bench
        terms = workloads.more_terms(bench.terms, 1_000)
        posts = workloads.firehose(bench.posts, bench.background, terms, bench.size)
        topics = self._filled(workloads.write(bench.folder / "firehose.jsonl", posts))
        bare = self._peer_rate("bare_loop", topics)
        for tracked in (bench.terms, terms):
            own, beside = self._own_rate(bench.write_terms(tracked), topics)
            print(
                f"firehose, {len(tracked):,} terms: {own:,.0f} posts a worker CPU-second,", end=" "
            )
            print(f"{own / bare:.0%} of the bare loop's {bare:,.0f}", end="; ")
            print(f"with all processes, {own / (1 + sum(beside)) / bare:.0%}")

    def latency(self):
        source, target, sent = self._topic(), self._topic(), {}
        command = self._worker(self.bench.terms_file, source, target)
        settings = {"bootstrap.servers": self.broker, "group.id": target}
        settings |= {"isolation.level": "read_committed", "auto.offset.reset": "earliest"}
        with closing(Consumer(settings)) as consumer:
            consumer.subscribe([target])
            worker = subprocess.Popen(list(map(str, command)), stderr=subprocess.DEVNULL)
            sender = threading.Thread(target=self._send_steadily, args=(source, sent))
            sender.start()
            fits, seconds, measured_from = self._fits(), [], time.time() + _WARM_UP_SECONDS
            # It reads on after the last post is sent, so that the latest labels count too.
            while (messages := consumer.consume(1, 5)) or sender.is_alive():
                messages += consumer.consume(10_000, 0)
                now, starts = time.time(), [sent[each.key().decode()] for each in messages]
                seconds += [now - start for start in starts if start > measured_from]
            worker.terminate()
            worker.wait()
        median, tail = np.percentile(seconds, [50, 99]) * 1000
        print(f"latency at {_RATE:,} posts a second: median {median:.0f} ms,", end=" ")
        print(f"99th percentile {tail:.0f} ms, over {self._fits() - fits} refits")

    def close(self):
        """Workers name their other topics after their output."""
        own = [x for x in self._admin.list_topics().topics if x.startswith(tuple(self._topics))]
        for deleted in self._admin.delete_topics(own).values() if own else ():
            deleted.result()

    def _send_steadily(self, topic, sent):
        producer = Producer({"bootstrap.servers": self.broker})
        size, started = _RATE * (_SECONDS + _WARM_UP_SECONDS), time.time()
        for at, post in enumerate(workloads.lengthened(self.bench.posts, size, 10**9)):
            if at % 10 == 0:
                time.sleep(max(started + at / _RATE - time.time(), 0))
                producer.poll(0)
            sent[post.id] = time.time()
            producer.produce(topic, msgspec.json.encode(post), post.id)
        producer.flush()

    def _fits(self):
        return sum(map(int, Redis.from_url(self.redis).hvals(f"{self._prefix}:versions")))

    def _own_rate(self, terms_file, topics):
        """Also Redis's and the learner's CPU, as shares of the worker's. None counts start-up."""
        commands = [self._worker(terms_file, topic, self._topic()) for topic in topics]
        used = []
        for command in commands:
            redis_before = self._redis_cpu()
            run = cost(*command, "--drain")
            used.append([run.cpu, self._redis_cpu() - redis_before, run.children_cpu])
        # The short run's learner may do refits, which must not be taken off as start-up.
        importing = cost(STREAMPROC[0], "-c", "import streamproc.pipeline.learner.learner")
        used[0][2] = min(importing.cpu, used[1][2])
        worker, *beside = np.subtract(used[1], used[0])
        return (self.bench.size - _START_UP_POSTS) / worker, [cpu / worker for cpu in beside]

    def _peer_rate(self, name, topics):
        runs = []
        for topic, size in zip(topics, (_START_UP_POSTS, self.bench.size), strict=True):
            arguments = (self.broker, topic, self._topic(), size)
            if name == "bare_loop":  # on the product's own version of the client
                runs.append(cost(STREAMPROC[0], PEERS / "bare_loop.py", *arguments))
            else:
                runs.append(self.bench.peer(f"{name}.py", *arguments, self.bench.peer_model))
        return (self.bench.size - _START_UP_POSTS) / (runs[1].all_cpu - runs[0].all_cpu)

    def _worker(self, terms_file, source, target):
        """The first call learns the models that every run then starts from."""
        if self._prefix is None:
            self._prefix = uuid4().hex
            posts = self._ingested(self.bench.posts_file)
            cost(*self._worker(self.bench.terms_file, posts, self._topic()), "--drain")
        return self._command(self._prefix, terms_file, source, target)

    def _command(self, prefix, terms_file, source, target):
        places = ["--kafka", self.broker, "--redis", self.redis, "--prefix", prefix]
        topics = ["--input-topic", source, "--output-topic", target, "--group", target]
        return [*STREAMPROC, "run", "--terms-file", terms_file, *places, *topics]

    def _filled(self, path):
        """A topic with the first few posts, to time start-up on, and one with them all."""
        few = self.bench.folder / "first.jsonl"
        with path.open("rb") as lines:
            start = b"".join(next(lines) for _ in range(_START_UP_POSTS))
        few.write_bytes(start.replace(b'{"id":"', b'{"id":"first-'))
        return self._ingested(few), self._ingested(path)

    def _ingested(self, path):
        topic = self._topic()
        used = cost(*STREAMPROC, "ingest", path, "--kafka", self.broker, "--topic", topic)
        if path.name in ("posts.jsonl", "long.jsonl"):
            print(f"ingest {path.name}: {used.cpu:.1f} CPU s, {used.megabytes:.0f} MB")
        return topic

    def _topic(self):
        self._topics.append(name := f"speed-{uuid4().hex}")
        self._admin.create_topics([NewTopic(name, 6)])[name].result()
        return name

    def _redis_cpu(self):
        used = Redis.from_url(self.redis).info("cpu")
        parts = ("sys", "user", "sys_children", "user_children")  # children rewrite its file
        return sum(used[f"used_cpu_{part}"] for part in parts)
