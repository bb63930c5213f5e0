"""Keeps a learner running in a process of its own, where it cannot hold up labelling."""

import logging
import os
import pickle
import subprocess
import sys
from contextlib import suppress

from streamproc.pipeline.options import WorkerOptions
from streamproc.store.database import Database

log = logging.getLogger(__name__)
_STOP_SECONDS = 5


class LearnerProcess:
    def __init__(self, database: Database, options: WorkerOptions) -> None:
        level = log.getEffectiveLevel()
        self._set_up = pickle.dumps((database.url, database.prefix, options, level))
        self._stopped = False
        self._process = self._start()

    def restart_if_dead(self) -> None:
        if not self._stopped and self._process.poll() is not None:
            log.warning("The learner ended with status %d: starting another", self._process.poll())
            self._process.communicate()
            self._process = self._start()

    def stop(self) -> None:
        if self._stopped:
            return
        self._stopped = True
        self._process.terminate()
        try:
            self._process.communicate(timeout=_STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()

    def _start(self) -> "subprocess.Popen[bytes]":
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "streamproc.pipeline.learner"],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            # Its matrices are too small to gain from more threads, which only spin.
            env={**os.environ, "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"},
            start_new_session=True,  # after Ctrl-C, the last batch may still need a model
        )
        assert process.stdin
        with suppress(BrokenPipeError):
            process.stdin.write(self._set_up)
            process.stdin.flush()
        return process
