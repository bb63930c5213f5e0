import os
import subprocess
import sys
from contextlib import ExitStack

import psutil
import pytest

from streamproc.child import ChildEndedError, ChildProcess
from tests.running import eventually


def test_a_child_answers_raises_and_is_replaced_until_it_is_stopped():
    with ExitStack() as stack:
        stack.callback((child := ChildProcess("test")).stop)
        first = child.call("os:getpid")
        assert first != os.getpid()
        assert child.call("builtins:print", "not a reply") is None
        with pytest.raises(ValueError, match="invalid literal"):
            child.call("builtins:int", "x")
        assert child.call("os:getpid") == first
        with pytest.raises(ChildEndedError, match="exit status 3"):
            child.call("os:_exit", 3)
        assert child.call("os:getpid") != first
    with pytest.raises(ChildEndedError):
        child.call("os:getpid")


@pytest.mark.parametrize("error", ["KeyboardInterrupt", "ImportError"])
def test_a_child_ends_quietly_though_a_library_turns_the_stop_into_an_error(error, tmp_path):
    (library := tmp_path / "library.py").write_text(
        "import signal\n"
        "try: signal.raise_signal(signal.SIGTERM)\n"
        "except SystemExit: pass\n"
        f"raise {error}"
    )
    with (tmp_path / "errors").open("wb") as errors, ExitStack() as stack:
        stack.callback((child := ChildProcess("test", errors=errors)).stop)
        with pytest.raises(ChildEndedError, match="exit status 0"):
            child.call("runpy:run_path", str(library))
    assert (tmp_path / "errors").read_text() == ""


def test_a_busy_child_ends_when_its_parent_is_killed():
    program = (
        "from streamproc.child import ChildProcess; child = ChildProcess('test'); "
        "print(child.call('os:getpid'), flush=True); child.call('time:sleep', 600)"
    )
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as parent:
        child = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
    eventually(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE, 30)
