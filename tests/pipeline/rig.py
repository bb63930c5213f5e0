"""A worker in the test's own process, on a real Redis, whose transport is two lists."""

import json
import uuid

import msgspec

from streamproc import Senses
from streamproc.pipeline.options import WorkerOptions
from streamproc.pipeline.run import make_worker
from streamproc.pipeline.transport import DeadLetterRecord, Delivery
from streamproc.posts.messages import read_messages
from streamproc.store.database import Database
from streamproc.store.ledger.ledger import Ledger
from streamproc.store.models.repository import RedisRepository


class Listed:
    changelog = kafka_setup = None

    def __init__(self):
        self.next, self.results, self.events, self.faults = Delivery(), [], [], []

    def fetch(self, limit):
        return self.next

    def publish(self, delivery, results):
        self.results.append(results)

    def announce(self, events):
        self.events += events

    def handle_fault(self, fault):
        self.faults.append(fault)

    def announced(self):
        return self.events

    def own_names(self):
        return set()

    def resume(self):
        pass

    keep_alive = is_finished = lag = resume


class Rig:
    """No learner runs or is waited for, so senses come from pins."""

    def __init__(self, redis, terms=("apple", "jaguar"), **options):
        self.database, self.transport = Database(redis, uuid.uuid4().hex), Listed()
        self.options = WorkerOptions(tuple(terms), **options)
        self.senses = Senses(RedisRepository(self.database))
        self.restart()

    def restart(self):
        self.worker = make_worker(self.database, self.transport, self.options)
        self.worker.offering._wait = lambda *_: None
        self.worker.read()

    def label(self, *messages, counted=True, published=None):
        """Takes a batch as far as its commit."""
        batch = read_messages(
            [json.dumps(each).encode() for each in messages], self.options.reading
        )
        old = Ledger(self.database).checkpoints().get("input", "")
        moves = {"input": (old, uuid.uuid4().hex)} if counted else {}
        letters = [DeadLetterRecord.of(each, "input") for each in batch.dead_letters]
        self.transport.next = Delivery(batch, letters, moves, published)
        return self.worker.label(self.worker.announce(self.worker.read()))

    def send(self, *messages, **how):
        self.worker.commit(self.label(*messages, **how))

    def output(self, route=None):
        own = [each.routed[route] if route else each.labels for each in self.transport.results]
        return [msgspec.to_builtins(record) for records in own for record in records]

    def counts(self, name):
        return self.database.numbers(f"{self.database.prefix}:{name}")
