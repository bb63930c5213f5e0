"""What every measurement needs: the inputs, a folder, and the cost of a command."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import psutil

from benchmarks.speed import workloads

PEERS = Path(__file__).with_name("peers")
STREAMPROC = [sys.executable, "-m", "streamproc"]
# Spinning threads would only add to the peers' CPU time.
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


@dataclass
class Cost:
    cpu: float
    children_cpu: float
    wall: float
    megabytes: float


def cost(*command):
    """Runs the command to its end."""
    with tempfile.TemporaryFile("w+") as log:  # a pipe would fill up and stop the command
        return _cost(command, log)


def _cost(command, log):
    started, peak = time.perf_counter(), 0
    process = psutil.Popen(
        list(map(str, command)),
        env=os.environ | ONE_THREAD,
        stdout=subprocess.DEVNULL,
        stderr=log,
    )
    # Until it is reaped, its own time can be told from its children's.
    while not os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT | os.WNOHANG):
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.01)
    wall, times = time.perf_counter() - started, process.cpu_times()
    if process.wait():
        log.seek(0)
        raise RuntimeError(f"{command} failed:\n{log.read()}")
    children = times.children_user + times.children_system
    return Cost(times.user + times.system, children, wall, peak / 2**20)


@dataclass
class Bench:
    posts: list
    terms: list
    background: list
    size: int
    folder: Path
    peer_python: str

    @cached_property
    def posts_file(self):
        return workloads.write(self.folder / "posts.jsonl", self.posts)

    @cached_property
    def long_file(self):
        longer = workloads.lengthened(self.posts, self.size)
        return workloads.write(self.folder / "long.jsonl", longer)

    @cached_property
    def terms_file(self):
        return self.write_terms(self.terms)

    @cached_property
    def learning(self):
        """The cost of `label` on the posts, which leaves its model in the folder."""
        files = ["-o", self.folder / "labels.jsonl", "--save-model", self.folder / "model"]
        return cost(*STREAMPROC, "label", self.posts_file, "--terms-file", self.terms_file, *files)

    @cached_property
    def model(self):
        return self.learning and self.folder / "model"

    @cached_property
    def peer_model(self):
        self.peer("job.py", "fit", self.posts_file, self.terms_file, self.folder / "peer-model")
        return self.folder / "peer-model"

    def peer(self, script, *arguments):
        return cost(self.peer_python, PEERS / script, *arguments)

    def write_terms(self, terms):
        path = self.folder / f"{len(terms)}-terms.txt"
        path.write_text("\n".join(terms))
        return path
