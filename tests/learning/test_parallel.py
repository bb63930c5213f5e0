import os
import signal
import subprocess
import sys
from pathlib import Path

import joblib
import psutil
import pytest

import streamproc
from streamproc.errors import StreamprocError
from streamproc.learning.parallel import on_every_core

pytestmark = pytest.mark.skipif(joblib.cpu_count() < 2, reason="needs two cores")

# It has no `__main__` guard, and its teacher holds a lock, which cannot be pickled.
SCRIPT = """
import json, sys, threading, time
import psutil
from streamproc import Senses
from streamproc.learning import file_learner

print("started")
posts = [json.loads(line) for line in open(sys.argv[1])]
lock = threading.Lock()

def teacher(term, meanings, asked):
    with lock:
        return ["car" if "drive" in post.text else None for post in asked]

def labels():
    answers = {"jaguar": {posts[0]["id"]: "car"}}
    meanings = {"jaguar": {"car": "the car maker"}}
    given = {"meanings": meanings, "answers": answers, "teacher": teacher, "questions": 10}
    return Senses.learn(posts, ["apple"], **given).label(posts)

alone = labels()
assert not psutil.Process().children()
file_learner.POSTS_WORTH_A_PROCESS = 1
print(len(alone) > 200 and labels() == alone)
print(*(child.pid for child in psutil.Process().children()), flush=True)
time.sleep(300)
"""


def test_a_script_gets_the_same_labels_on_every_core_and_leaves_no_process_if_killed(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    posts = Path(streamproc.__file__).with_name("demo_posts.jsonl")
    command = [sys.executable, tmp_path / "script.py", posts]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as script:
        started, same, pids = (script.stdout.readline().strip() for _ in range(3))
        helpers = [psutil.Process(int(pid)) for pid in pids.split()]
        script.kill()
    assert (started, same) == ("started", "True")
    assert len(helpers) >= 2
    _, left = psutil.wait_procs(helpers, timeout=20)
    assert [each for each in left if each.status() != psutil.STATUS_ZOMBIE] == []


def test_ctrl_c_does_not_reach_a_helper_that_is_still_starting(tmp_path):
    # Python imports this file as it starts, long before a helper can ignore the signal.
    (tmp_path / "sitecustomize.py").write_text(
        "import os, sys\n"
        "if any('popen_loky' in word for word in sys.orig_argv):\n"
        f"    os.kill(os.getpid(), {signal.SIGINT:d})\n"
    )
    script = (
        "import signal\n"
        "from streamproc.learning.parallel import on_every_core\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "print(*on_every_core(abs, [(-1,), (-2,)], 2))\n"
        "signal.raise_signal(signal.SIGINT)\n"
    )
    path = os.pathsep.join([str(tmp_path), str(Path(streamproc.__file__).parents[1])])
    done = subprocess.run(
        [sys.executable, "-c", script],
        env=os.environ | {"PYTHONPATH": path},
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert done.stdout == "1 2\n"
    assert done.stderr.count("KeyboardInterrupt") == 1  # the script's own, once the work is done


def test_a_helper_that_is_killed_ends_the_work_with_a_message():
    with pytest.raises(StreamprocError, match="killed"):
        list(on_every_core(os._exit, [(1,), (1,)], most_processes=2))
