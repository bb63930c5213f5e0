"""How the stream scales: from one worker to three, on one hot term, and with 4,000 terms.

    python -m benchmarks.scale POSTS TERMS [--only workers hot terms] [--size 400000]

Kafka and Redis are started as for the tests. The terms must be single words.
"""

import argparse
import os
import re
import statistics
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, contextmanager
from urllib.request import urlopen
from uuid import uuid4

import msgspec
import psutil
from confluent_kafka import Producer

from benchmarks.speed.workloads import lengthened
from streamproc import Senses
from streamproc.cli.commands.reading import read_files
from streamproc.cli.options.side_files import read_terms
from streamproc.posts.record import Deletion, ReadOptions
from streamproc.senses.corrections.edits import Freeze
from streamproc.text.terms import MOST_TERMS
from tests.faults.recount import Expected, check_counts, check_output, words_of
from tests.running import Pipeline, Processes, eventually
from tests.servers.kafka import broker_address
from tests.servers.ports import free_port
from tests.servers.redis import redis_server

PATIENCE = 7200
ROUNDS = 3


class Rig(Pipeline):
    """Workers with their default settings, and a Redis that nothing else uses."""

    def __init__(self, kafka, redis, streamproc, terms):
        super().__init__(kafka, redis.url, streamproc, f"scale-{uuid4().hex[:8]}")
        terms_file = streamproc.folder / "terms.txt"
        terms_file.write_text("\n".join(terms))
        self.flags = [flag for flag in self.flags if not flag.startswith("--kafka-option")]
        self.flags += ["--terms-file", terms_file]
        self.redis_url, self.sent = redis.url, 0
        self.create(self.input, partitions=6)

    def send(self, records):
        """In one transaction, so that workers meet all of it at once, as a backlog."""
        settings = {"transactional.id": self.name, "transaction.timeout.ms": 900_000}
        producer = Producer({"bootstrap.servers": self.kafka, **settings})
        producer.init_transactions()
        producer.begin_transaction()
        for record in records:
            while len(producer) > 50_000:
                producer.poll(0.05)
            producer.produce(self.input, msgspec.json.encode(record), record.id)
            self.sent += 1
        producer.commit_transaction()

    def catch_up(self):
        def counted():
            totals = self.counts("totals")
            return totals.get("posts", 0) + totals.get("deletions", 0)

        eventually(lambda: counted() == self.sent, PATIENCE)

    def redis_cpu(self):
        used = self.redis.info("cpu")
        return used["used_cpu_sys"] + used["used_cpu_user"]

    def redis_megabytes(self):
        return self.redis.info("memory")["used_memory"] / 1e6


@contextmanager
def rig_for(terms):
    with ExitStack() as stack:
        kafka = os.environ.get("TEST_KAFKA") or stack.enter_context(broker_address())
        redis = stack.enter_context(redis_server())
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        rig = Rig(kafka, redis, stack.enter_context(Processes(folder, echo=False)), terms)
        try:
            yield rig
        finally:
            topics = [name for name in rig.admin.list_topics().topics if name.startswith(rig.name)]
            for deleted in rig.admin.delete_topics(topics).values():
                deleted.result()


def megabytes(pid):
    return psutil.Process(pid).memory_info().rss / 1e6


def backlog(rig, how_many, posts):
    """Posts a worker CPU-second and a Redis CPU-second, and each worker's share of the posts."""
    ports = [free_port() for _ in range(how_many)]
    workers = [rig.start("--port", port) for port in ports]

    def has_settled():
        (group,) = (f.result() for f in rig.admin.describe_consumer_groups([rig.name]).values())
        return sum(bool(each.assignment.topic_partitions) for each in group.members) == how_many

    def cpu():
        return sum(sum(psutil.Process(worker.pid).cpu_times()[:2]) for worker in workers)

    def committed(port):
        metrics = urlopen(f"http://127.0.0.1:{port}/metrics").read().decode()
        return float(re.search(r"^streamproc_worker_posts_total (.*)", metrics, re.M)[1])

    eventually(has_settled, PATIENCE)
    rig.send(posts[: 50_000 * how_many])  # so that start-up is over, and the heap has grown
    rig.catch_up()
    rig.send(posts)
    before = cpu(), rig.redis_cpu()
    rig.catch_up()
    rates = len(posts) / (cpu() - before[0]), len(posts) / (rig.redis_cpu() - before[1])
    counts = list(map(committed, ports))
    for worker in workers:
        worker.terminate()
    assert [worker.wait() for worker in workers] == [0] * how_many
    return *rates, [count / sum(counts) for count in counts]


@contextmanager
def with_models(posts, terms):
    """The models are frozen, so that no run waits for a learner and all runs use the same."""
    with rig_for(terms) as rig:
        step = max(len(posts) // 20_000, 1)
        rig.send(posts[::step])
        assert rig.start("--drain").wait() == 0
        live = Senses.connect(rig.redis_url, rig.name)
        for term in terms:
            live.correct(term, Freeze())
        yield rig


def workers(posts, terms, size):
    with with_models(posts, terms) as rig:
        long, runs = list(lengthened(posts, size)), {1: [], 3: []}
        for how_many in [1, 3] * ROUNDS:
            runs[how_many].append(backlog(rig, how_many, long))
    medians = {}
    for how_many, results in runs.items():
        own, redis, _ = zip(*results, strict=True)
        medians[how_many] = statistics.median(own)
        print(f"{how_many} at work: {medians[how_many]:,.0f} posts a worker CPU-second", end=" ")
        print(f"({min(own):,.0f} to {max(own):,.0f}); {statistics.median(redis):,.0f} a Redis one")
    print(f"from one worker to three: {medians[3] / medians[1] - 1:+.1%}")


def hot(posts, terms, size):
    term, own = hottest(posts, terms)
    with with_models(own, [term]) as rig:
        rate, redis, shares = backlog(rig, 3, list(lengthened(own, size)))
    print(f"only {term!r}: three workers took {', '.join(f'{each:.1%}' for each in shares)}")
    print(f"  {rate:,.0f} posts a worker CPU-second; {redis:,.0f} a Redis one")


def hottest(posts, terms):
    found = [words_of(post.text).intersection(terms) for post in posts]
    ((term, _),) = Counter(term for each in found for term in each).most_common(1)
    return term, [post for post, held in zip(posts, found, strict=True) if term in held]


def many_terms(posts, terms, _):
    """The rarest words that have enough posts to learn from fill the list up."""
    # The recount does not read small capitals as letters, and streamproc does.
    posts = [post for post in posts if not re.search("[ᴀ-ᴢʙɢɪɴʀʏʜʟ]", post.text)]
    counts = Counter(word for post in posts for word in words_of(post.text) - {*terms})
    words = [w for w, n in counts.most_common() if n >= 35 and w.isascii() and len(w) > 3]
    # The recount takes "shouldn" for a word of "shouldn't", and streamproc does not.
    stems = {stem for post in posts for stem in re.findall(r"(\w+)['’ʼ‘`´]t", post.text.lower())}
    words = [word for word in words if word not in stems]
    terms = [*terms, *words[len(terms) - MOST_TERMS :]]
    with rig_for(terms) as rig:
        rig.send(posts)
        started, worker = time.monotonic(), rig.start()
        rig.catch_up()
        process, seconds = psutil.Process(worker.pid), time.monotonic() - started
        (learner,) = process.children()
        labels = rig.read()
        modelled = {label["term"] for label in labels if label["model"]}
        share = sum(label["model"] is not None for label in labels) / len(labels)
        print(f"{len(terms):,} terms: {len(labels):,} labels in {seconds:.0f} s;", end=" ")
        print(f"{len(modelled):,} terms and {share:.1%} of labels had a model")
        for name, each in (("worker", process), ("learner", learner)):
            print(f"  {name}: {sum(each.cpu_times()[:2]):.0f} CPU s, {megabytes(each.pid):.0f} MB")
        print(f"  Redis: {rig.redis_cpu():.0f} CPU s, {rig.redis_megabytes():.0f} MB")
        expected = Expected.of(dict(enumerate(map(msgspec.json.encode, posts))), terms)
        check_output(expected, labels, [])
        check_counts(expected, labels, rig.counts)
        print("  labels and counts agree with a recount")
        before = rig.redis_cpu()
        rig.send([Deletion(post.id) for post in posts[:: len(posts) // 20_000][:20_000]])
        rig.catch_up()
        print(f"  20,000 deletions: {rig.redis_cpu() - before:.2f} CPU s of Redis")


def command_line(description, parts, size):
    """Runs the chosen parts, each on the posts, the terms and the size."""
    parser = argparse.ArgumentParser(description=description.splitlines()[0])
    parser.add_argument("posts")
    parser.add_argument("terms")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--size", type=int, default=size, help="posts in a run")
    given = parser.parse_args()
    posts = [post for batch in read_files([given.posts], ReadOptions()) for post in batch.posts]
    for name in given.only:
        parts[name](posts, read_terms(given.terms), given.size)


if __name__ == "__main__":
    command_line(__doc__, {"workers": workers, "hot": hot, "terms": many_terms}, 400_000)
