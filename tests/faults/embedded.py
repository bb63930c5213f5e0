"""An embedded run in a test's folder, and its recount."""

import re
from contextlib import suppress

import psutil

from streamproc.store.models.repository import RedisRepository
from streamproc.store.monitoring.status import read_status
from streamproc.store.private import visit_state
from tests.faults.recount import Expected, check_counts, check_output, check_sense_ids
from tests.faults.scenario import check_meanings, check_samples
from tests.faults.traffic import FLAGS, TERMS, Traffic
from tests.running import eventually, records


class Embedded:
    def __init__(self, streamproc, folder=None, input_folder=None):
        self.streamproc, self.traffic, folder = streamproc, Traffic(), folder or streamproc.folder
        self.input = (input_folder or streamproc.folder).resolve() / "posts.jsonl"
        self.output, self.state = folder / "labels.jsonl", folder / "state"
        self.flags = [*FLAGS, "--input", self.input, "-o", self.output, "--state", self.state]
        self.input.touch()
        self._servers = set()

    def append(self, how_many):
        with self.input.open("ab") as file:
            file.write(self.traffic.lines(how_many))

    def start(self, *arguments, **how):
        return self.streamproc.start("run", *self.flags, *arguments, **how)

    def drain(self, *arguments, **how):
        return self.streamproc("run", "--drain", *self.flags, *arguments, **how)

    def written(self):
        """How many lines the output has."""
        return self.output.read_bytes().count(b"\n") if self.output.exists() else 0

    def inputs(self):
        lines = enumerate(self.input.read_bytes().split(b"\n"), 1)
        return {f"{self.input}:{number}": line for number, line in lines if line}

    def catch_up(self, inputs=None):
        expected = Expected.of(inputs or self.inputs(), TERMS)
        eventually(lambda: self.written() >= expected.labels.total() + expected.deletions.total())

    def verify(self, inputs=None):
        expected, output = Expected.of(inputs or self.inputs(), TERMS), self.read(self.output)
        check_output(expected, output, self.read(self.state / "dead-letters.jsonl"))
        with visit_state(self.state) as database:
            check_counts(expected, output, lambda name: database.numbers(f"streamproc:{name}"))
            assert read_status(database).workers == []
            check_samples(expected, RedisRepository(database))
        check_sense_ids(output, self.read(self.state / "senses.jsonl"))
        check_meanings(output)
        eventually(lambda: not self.redis_processes())
        return output

    def read(self, path):
        return records(path.read_text("utf-8")) if path.exists() else []

    def redis_processes(self):
        """Those of the servers that it has seen in the folder's log that are still running."""
        log = self.state / "redis.log"
        self._servers |= set(
            re.findall(r"^(\d+):M ", log.read_text(), re.M) if log.exists() else ()
        )
        found = []
        for pid in self._servers:
            with suppress(psutil.Error):
                if (process := psutil.Process(int(pid))).cwd() == str(self.state.resolve()):
                    found.append(process)
        return found
