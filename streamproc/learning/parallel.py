"""Runs independent jobs, such as the fits of many terms, on every core that the process may use."""

import os
import pickle
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from multiprocessing import resource_tracker
from typing import Any, TypeVar

from streamproc.errors import StreamprocError
from streamproc.memory import tune_memory

Result = TypeVar("Result")
_IDLE_SECONDS = 60  # then a helper ends, and the next call starts another


def on_every_core(
    function: Callable[..., Result], jobs: Iterable[tuple[Any, ...]], most_processes: int
) -> Iterator[Result]:
    """Yields `function(*job)` for each job in order. `jobs` may be read on another thread.

    A helper process takes about a second to start, so the caller says how many the work is worth.
    With one, or on one core, the jobs run here. Helpers do not import the caller's `__main__`.
    """
    if most_processes < 2:
        yield from (function(*job) for job in jobs)
        return
    import joblib  # type: ignore[import-untyped]  # slow to import

    # With the same settings at every call, helpers that are running are used again.
    with joblib.parallel_config("loky", inner_max_num_threads=1):
        run = joblib.Parallel(
            min(most_processes, joblib.cpu_count()),  # which obeys affinity and a cgroup's quota
            return_as="generator",
            batch_size=1,
            max_nbytes=None,  # or large arrays would be passed through files
            idle_worker_timeout=_IDLE_SECONDS,
            initializer=_become_helper,
            initargs=(os.getpid(),),
        )
    try:
        calls = (joblib.delayed(_call)(pickle.dumps((function, job))) for job in jobs)
        with _holding_back_ctrl_c():
            results = run(calls)
        yield from map(pickle.loads, results)
    except BrokenExecutor as error:
        raise StreamprocError(
            "A helper process was killed, perhaps for lack of memory. "
            "LOKY_MAX_CPU_COUNT=1 in the environment starts none."
        ) from error


def start_helpers(warm_up: Callable[[], object], most_processes: int) -> Future[None]:
    """Starts them in the background, for a call of `on_every_core` that comes once it is done."""

    def start() -> None:
        import joblib

        if (count := min(most_processes, joblib.effective_n_jobs(-1))) > 1:
            list(on_every_core(warm_up, [()] * count, count))

    return ThreadPoolExecutor(1).submit(start)


@contextmanager
def _holding_back_ctrl_c() -> Iterator[None]:
    """Helpers inherit the blocked signal, so it cannot interrupt them before they ignore it."""
    resource_tracker.ensure_running()  # its start would unblock the signal
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _call(pickled: bytes) -> bytes:
    """joblib's own pickler calls into Python for each object, which is slow for many posts."""
    function, job = pickle.loads(pickled)
    return pickle.dumps(function(*job))


def _become_helper(parent: int) -> None:
    """Leaves Ctrl-C to the parent, and ends with it however it ends."""

    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(0)

    tune_memory()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()
