"""What every scenario does before and after its faults. `FAULTS=long` asks for the long form."""

import os
import re
import signal
import uuid
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path

import psutil
from confluent_kafka import Producer

from streamproc import Senses
from streamproc.senses.corrections.edits import Mute, Name, Pin, Send
from tests.faults.recount import Expected, check_counts, check_output, check_route, check_sense_ids
from tests.faults.traffic import FLAGS, TERMS, Traffic, as_bytes, meaning_of, repeating, vocabulary
from tests.running import Pipeline, eventually

LONG = os.environ.get("FAULTS") == "long"


class Tripwire:
    """Give `environment` to a process, and it or its learner gets the signal at that point."""

    def __init__(self, folder, point, signal_name="SIGKILL"):
        self._file = Path(folder, f"tripped-{uuid.uuid4().hex}")
        folders = [str(Path(__file__).with_name("tripwire")), os.environ.get("PYTHONPATH")]
        self.environment = os.environ | {
            "PYTHONPATH": os.pathsep.join(filter(None, folders)),
            "TRIPWIRE": f"streamproc.{point} {signal_name} {self._file}",
        }

    def frozen_process(self):
        process = psutil.Process(int(self.wait()))
        eventually(lambda: process.status() == psutil.STATUS_STOPPED)
        return process

    def wait(self):
        return eventually(lambda: self._file.exists() and self._file.read_text())


def says(process, pattern, times=1):
    """Waits until a running process has logged this so many times."""

    def logged():
        assert process.poll() is None, "the process has ended"
        return len(re.findall(pattern, process.log.read_text())) >= times

    eventually(logged)


def stop(*processes, how=signal.SIGTERM):
    for process in processes:
        process.send_signal(how)
    assert [process.wait(90) for process in processes] == [0] * len(processes)
    assert not any("Traceback" in process.log.read_text() for process in processes)


def check_meanings(output):
    """No sense id has stood for two meanings, and most posts got a sense."""
    labels = [each for each in output if "term" in each and meaning_of(each)]
    meanings = defaultdict(set)
    for label in labels:
        meanings[label["sense"]].add(meaning_of(label))
    assert {sense: found for sense, found in meanings.items() if sense and len(found) > 1} == {}
    assert sum(label["status"] == "labelled" for label in labels) > 0.8 * len(labels)


def check_samples(expected, repository):
    """No sample holds a deleted post, or the old text of an edited one."""
    for term in TERMS:
        for post in repository.posts(term, [*expected.versions, *expected.deletions]).values():
            assert post.id not in expected.deletions
            if len(versions := expected.versions[post.id]) > 1:
                assert post.text == versions[-1][1]


class Scenario(Pipeline):
    def __init__(self, kafka, redis, streamproc):
        super().__init__(kafka, redis, streamproc, f"f{uuid.uuid4().hex[:12]}")
        self.flags += FLAGS
        self.traffic, self.sent, self._url, self._kept = Traffic(), 0, redis, None
        self._routed = None
        self.create(self.input, config={"max.message.bytes": 20_000_000})
        self._settings = {"bootstrap.servers": kafka, "enable.idempotence": True, "log_level": 0}
        self._producer = Producer(self._settings | {"message.max.bytes": 20_000_000})

    def send(self, messages):
        """Does not wait for the broker. A number stands for so much ordinary traffic."""
        for each in self.traffic.messages(messages) if isinstance(messages, int) else messages:
            self._producer.produce(
                self.input, as_bytes(each), each["id"] if isinstance(each, dict) else None
            )
            self.sent += 1
        self._producer.poll(0)

    def flush(self):
        assert self._producer.flush(90) == 0

    def forget_input(self):
        """For a topic that has been made again, which the old producer would not find at once."""
        self._producer = Producer(self._settings)

    @contextmanager
    def flowing(self):
        with repeating(lambda: self.send(25), 0.05):
            yield

    def counted(self):
        totals = self.counts("totals")
        return sum(totals.get(name, 0) for name in ("posts", "deletions", "dead_letters"))

    def catch_up(self):
        """Waits until all that has been sent so far is counted."""
        sent = self.sent
        eventually(lambda: self.counted() >= sent)

    def senses(self):
        return Senses.connect(self._url, self.name)

    def begin(self, **how):
        """Starts a worker, lets it learn, and makes corrections that `verify` will look for."""
        self.send(600)
        self.flush()
        worker = self.start(**how)
        self.catch_up()
        cat = self._senses_of_probes()[0]
        self.senses().correct("jaguar", Name(cat, "big cat"), Pin(cat, "whiskers"))
        self._kept = self._what_must_last()
        return worker

    def edit_and_route(self):
        """After `begin`. From now on posts are edited, and `verify` looks at the route too."""
        self.traffic.repeats, senses = 0.2, self.senses()
        senses.correct("jaguar", Send("big cat", f"{self.name}-cats"))
        cat, since = self._senses_of_probes()[0], senses.model("jaguar").version
        self._routed = lambda label: label["sense"] == cat and label["model"] >= since

    def mute_recent_authors(self, how_many):
        """From now on, the latest posts would get other labels if they were labelled again."""
        authors = [f"user{self.traffic.made - back}" for back in range(1, how_many + 1)]
        self.senses().correct("jaguar", *map(Mute, authors))
        return authors

    def inputs(self):
        self.flush()
        found = self.messages(self.input)
        return {f"{m.topic()}/{m.partition()}/{m.offset()}": m.value() for m in found}

    def verify(self, *workers, inputs=None, lost_output=()):
        """Lets the workers catch up, stops them, and recounts."""
        self.flush()
        self.catch_up()
        stop(*workers)
        expected, output = Expected.of(inputs or self.inputs(), TERMS), [*lost_output, *self.read()]
        check_output(expected, output, self.read(f"{self.output}.dead-letters"))
        if self._routed:
            routed = self.read(f"{self.name}-cats")
            assert any("withdrawn" in each for each in routed)
            check_route(expected, output, routed, self._routed)
        check_counts(expected, output, self.counts)
        check_sense_ids(output, self.read(f"{self.output}.senses"))
        check_meanings(output)
        assert self._kept in (None, self._what_must_last())
        assert self.redis.keys(f"{self.name}:staged:*") == []
        check_samples(expected, self.senses().repository)
        return output

    def _senses_of_probes(self):
        probes = [[term, *vocabulary(each)[:9]] for term in TERMS for each in ("cat", "car")]
        return [label.sense for label in self.senses().label(map(" ".join, probes))]

    def _what_must_last(self):
        said = self.senses().model("jaguar").corrections.senses
        return self._senses_of_probes(), [(each.id, each.name, each.pins) for each in said]
