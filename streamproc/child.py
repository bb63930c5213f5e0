"""Runs functions in a process of their own, which ends with its parent however that ends.

The child does not import the parent's main module. It gets its calls through a pipe, where no
password shows.
"""

import logging
import os
import pickle
import pkgutil
import queue
import signal
import subprocess
import sys
import threading
import traceback
from contextlib import suppress
from typing import IO, Any

from streamproc.logs import start_logging
from streamproc.memory import tune_memory
from streamproc.stopping import exit_if_stopping, exit_on

log = logging.getLogger("streamproc.child")
_STOP_SECONDS = 5  # a learner may need most of it to save a teacher's reply
Job = tuple[str, *tuple[object, ...]]  # a function and its arguments


class ChildEndedError(Exception):
    """The process ended, or was stopped, before it had answered."""


class ChildProcess:
    """It starts with its first call. Functions are named as "module:function", so that the parent
    need not import them. Arguments and results are pickled."""

    def __init__(
        self, name: str, json_logs: bool = False, niceness: int = 5, errors: IO[bytes] | None = None
    ) -> None:
        """Its standard error goes to `errors`, or where the parent's does."""
        self._name, self._errors = name, errors
        self._set_up = json_logs, log.getEffectiveLevel(), niceness
        self._process: subprocess.Popen[bytes] | None = None
        self._is_stopped = False

    def call(self, function: str, *arguments: object) -> Any:
        """Blocks until the function returns or raises there. One thread may call at a time."""
        if not (self._process and self._process.poll() is None):
            self._start()
        assert self._process
        assert self._process.stdout
        self._send((function, arguments, True))
        try:
            result, error = pickle.load(self._process.stdout)
        except (EOFError, ValueError, pickle.UnpicklingError):
            raise ChildEndedError(f"exit status {self._process.wait()}") from None
        if error:
            raise error
        return result

    def keep_running(self, function: str, *arguments: object) -> None:
        """Starts the process on this function, unless it is running or has been stopped."""
        if self._is_stopped or (self._process and self._process.poll() is None):
            return
        if self._process:
            status = self._process.returncode
            log.warning("The %s ended with status %d: starting another", self._name, status)
        self._start()
        self._send((function, arguments, False))

    def stop(self) -> None:
        """Blocks until it has ended for good, and kills it if that takes long."""
        self._is_stopped = True
        self._end()

    def _start(self) -> None:
        if self._is_stopped:
            raise ChildEndedError("it has been stopped")
        self._end()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, self._name],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            # Its matrices are too small to gain from more threads, which only spin.
            env={**os.environ, "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"},
            start_new_session=True,  # after Ctrl-C, the last batch may still need a model
        )
        self._send(self._set_up)

    def _send(self, message: object) -> None:
        assert self._process
        assert self._process.stdin
        with suppress(BrokenPipeError, ValueError):  # it has ended, or is being stopped
            # Pickled twice, so that the thread which reads it there imports nothing.
            self._process.stdin.write(pickle.dumps(pickle.dumps(message)))
            self._process.stdin.flush()

    def _end(self) -> None:
        if process := self._process:
            process.terminate()
            try:
                process.wait(_STOP_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
            for pipe in filter(None, (process.stdin, process.stdout)):
                with suppress(BrokenPipeError):
                    pipe.close()


@exit_on(signal.SIGTERM)
def _serve() -> None:
    """The end of the parent, like SIGTERM, raises SystemExit in the function that is running."""
    tune_memory()
    messages, replies = queue.SimpleQueue[bytes](), os.fdopen(os.dup(1), "wb")
    main = threading.get_ident()
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)

    def listen() -> None:
        with open(0, "rb", closefd=False) as pipe, suppress(EOFError, pickle.UnpicklingError):
            while True:
                messages.put(pickle.load(pipe))
        signal.pthread_kill(main, signal.SIGTERM)  # so that it wakes from any wait

    def end_if_swallowed(unraisable: "sys.UnraisableHookArgs") -> None:
        # Python drops an exception that is raised in a finaliser or a weak reference's callback.
        if unraisable.exc_type is SystemExit:
            os._exit(0)
        sys.__unraisablehook__(unraisable)

    sys.unraisablehook = end_if_swallowed
    threading.Thread(target=listen, daemon=True).start()
    json_logs, level, niceness = pickle.loads(messages.get())
    start_logging(json_logs)
    logging.getLogger("streamproc").setLevel(level)
    os.nice(niceness)
    while True:
        function, arguments, wants_reply = pickle.loads(messages.get())
        if not wants_reply:
            pkgutil.resolve_name(function)(*arguments)
            return
        result = fault = None
        try:
            result = pkgutil.resolve_name(function)(*arguments)
        except Exception as error:
            exit_if_stopping()
            error.add_note(traceback.format_exc())
            fault = error
        with suppress(BrokenPipeError):
            replies.write(pickle.dumps((result, fault)))
            replies.flush()


if __name__ == "__main__":
    _serve()
