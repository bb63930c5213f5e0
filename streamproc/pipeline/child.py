"""Work that runs in a process of its own beside a worker, where it cannot hold up labelling."""

import logging
import os
import pickle
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from typing import Any

from streamproc.logs import start_logging

log = logging.getLogger(__name__)
_STOP_SECONDS = 5


class ChildProcess:
    """Runs `python -m MODULE`, which gets `set_up` from `serve_as_child`."""

    def __init__(self, name: str, module: str, set_up: object, json_logs: bool) -> None:
        self._name, self._module = name, module
        self._set_up = pickle.dumps(set_up) + pickle.dumps((json_logs, log.getEffectiveLevel()))
        self._stopped = False
        self._process: subprocess.Popen[bytes] | None = None

    def keep_running(self) -> None:
        """Starts it, unless it is running or has been stopped."""
        if self._stopped or (self._process and self._process.poll() is None):
            return
        if self._process:
            status = self._process.returncode
            log.warning("The %s ended with status %d: starting another", self._name, status)
            self._process.communicate()
        self._process = self._start()

    def stop(self) -> None:
        """Blocks until it has ended, and kills it if that takes long."""
        was_stopped, self._stopped = self._stopped, True
        if was_stopped or not self._process:
            return
        self._process.terminate()
        try:
            self._process.communicate(timeout=_STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()

    def _start(self) -> "subprocess.Popen[bytes]":
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", self._module],
            stdin=subprocess.PIPE,  # where no password shows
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


def serve_as_child() -> Any:
    """Returns the set-up. From now on, the end of the worker raises SystemExit in this thread."""
    set_up, (json_logs, level) = pickle.load(sys.stdin.buffer), pickle.load(sys.stdin.buffer)
    start_logging(json_logs)
    logging.getLogger("streamproc").setLevel(level)
    os.nice(5)

    def stop_with_worker() -> None:
        os.read(0, 1)  # returns when the worker has gone, however it went
        os.kill(os.getpid(), signal.SIGTERM)

    def end_if_swallowed(unraisable: "sys.UnraisableHookArgs") -> None:
        # Python drops an exception that is raised in a finaliser or a weak reference's callback.
        if unraisable.exc_type is SystemExit:
            os._exit(0)
        sys.__unraisablehook__(unraisable)

    def stop(*_: object) -> None:
        # A second comes when the worker's pipe closes, and would break into the clean-up.
        signal.signal(signal.SIGTERM, lambda *_: None)
        sys.exit()

    sys.unraisablehook = end_if_swallowed
    signal.signal(signal.SIGTERM, stop)
    threading.Thread(target=stop_with_worker, daemon=True).start()
    return set_up
