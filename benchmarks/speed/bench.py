"""What every measurement needs: the inputs, a folder, and the cost of a command."""

import ctypes
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import psutil

import streamproc
from benchmarks.speed import workloads

PEERS = Path(__file__).with_name("peers")
STREAMPROC = [sys.executable, "-P", "-m", "streamproc"]
# Spinning threads would only add to the peers' CPU time.
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
_PR_SET_CHILD_SUBREAPER = 36  # from prctl.h


@dataclass
class Cost:
    """`children_cpu` is that of every process that the command started, however it ended."""

    cpu: float
    children_cpu: float
    wall: float
    megabytes: float

    @property
    def all_cpu(self):
        return self.cpu + self.children_cpu


def cost(*command, source=None):
    """Runs the command to its end. `source` is a folder with another release's package."""
    # A helper that outlives its parent then becomes this process's child, and can be counted.
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1)
    environment = os.environ | ONE_THREAD | ({"PYTHONPATH": str(source)} if source else {})
    with tempfile.TemporaryFile("w+") as log:  # a pipe would fill up and stop the command
        others, before, started = _children(), _reaped_cpu(), time.perf_counter()
        process = psutil.Popen(
            list(map(str, command)), env=environment, stdout=subprocess.DEVNULL, stderr=log
        )
        # Until it is reaped, its own time can be told from its children's.
        peak = 0
        while not os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT | os.WNOHANG):
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.005)
        wall, own = time.perf_counter() - started, sum(process.cpu_times()[:2])
        if process.wait():
            log.seek(0)
            raise RuntimeError(f"{command} failed:\n{log.read()}")
    while orphans := _children() - others:
        psutil.wait_procs(orphans)
    return Cost(own, max(_reaped_cpu() - before - own, 0), wall, peak / 2**20)


def _children():
    return set(psutil.Process().children())


def _reaped_cpu():
    used = os.times()
    return used.children_user + used.children_system


def against_baseline(name, seconds):
    """Prints the seconds of this release and, if they were taken, of the baseline."""
    own, *before = seconds
    compared = [f"; the baseline: {each:.2f} s, a ratio of {own / each:.2f}" for each in before]
    print(f"{name}, by the clock: {own:.2f} s", *compared, sep="")


@dataclass
class Bench:
    posts: list
    terms: list
    background: list
    size: int
    folder: Path
    peer_python: str
    baseline: Path | None

    @property
    def sources(self):
        """This release's folder, and then the baseline's if there is one."""
        return [Path(streamproc.__file__).parents[1], *filter(None, [self.baseline])]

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
