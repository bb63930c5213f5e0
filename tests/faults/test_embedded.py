"""The embedded run, killed, stopped, short of room, and with its files changed under it."""

import os
import random
import resource
import shutil
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from streamproc import Senses
from streamproc.senses.corrections.edits import Pin
from streamproc.store.models.repository import RedisRepository
from streamproc.store.private import visit_state
from tests.faults.embedded import Embedded
from tests.faults.recount import Expected, check_output
from tests.faults.scenario import LONG, Tripwire, says, stop
from tests.faults.traffic import FLAGS, TERMS, as_bytes, repeating
from tests.running import eventually, records

AFTER_STAGING = "store.ledger.ledger Ledger.stage after"
AFTER_WRITING = "pipeline.embedded.transport EmbeddedTransport.publish after"


@pytest.fixture
def run(streamproc):
    return Embedded(streamproc)


@pytest.fixture
def unarchived(run):
    """For faults that do not reach the archive, which spares its process."""
    run.flags.append("--no-archive")


@pytest.mark.timeout(1800)
def test_kills_lose_and_double_nothing_and_leave_no_redis(run, tmp_path):
    run.traffic.repeats = 0.1
    run.append(600)
    for step in [*[AFTER_STAGING] * LONG, AFTER_WRITING]:
        assert run.start(env=Tripwire(tmp_path, step).environment).wait(90) == -signal.SIGKILL
    assert run.written()
    chance = random.Random(1)
    with repeating(lambda: run.append(40 if LONG else 8), 0.02):
        for _ in range(30 if LONG else 2):
            written, process = run.written(), run.start()
            eventually(lambda: run.written() > written)  # noqa: B023
            assert run.redis_processes()
            time.sleep(chance.random() / 2)
            process.kill()
            eventually(lambda: not run.redis_processes())
    run.drain()
    run.verify()


@pytest.mark.usefixtures("unarchived")
def test_a_file_that_another_program_wrote_is_never_cut(run, tmp_path):
    run.append(300)
    run.start(env=Tripwire(tmp_path, AFTER_WRITING).environment).wait(90)
    run.output.write_text('{"mine": true}\n')
    run.drain()
    mine, *rest = run.output.read_text().splitlines(keepends=True)
    assert mine == '{"mine": true}\n'
    run.output.write_text("".join(rest))
    run.verify()


def test_ctrl_c_and_sigterm_end_cleanly_and_a_second_run_is_refused(run):
    with repeating(lambda: run.append(40 if LONG else 8), 0.02):
        # As a terminal does it: to the whole process group.
        first = run.start(start_new_session=True)
        eventually(run.written)
        refusal = run.drain(status=1).stderr
        assert refusal.count("\n") == 1
        assert "in use by another streamproc" in refusal
        os.killpg(first.pid, signal.SIGINT)
        assert first.wait(60) == 0
        assert not run.redis_processes()
        written, second = run.written(), run.start()
        eventually(lambda: run.written() > written)
    run.catch_up()
    stop(second)
    run.verify()


def test_a_stop_while_a_batch_waits_for_the_learner_is_clean(run, tmp_path):
    run.append(600)
    wire = Tripwire(tmp_path, "learning.refit refit before", "SIGSTOP")
    process = run.start(env=wire.environment)
    learner = wire.frozen_process()
    stop(process)
    assert not learner.is_running()
    run.drain()
    run.verify()


@pytest.mark.usefixtures("unarchived")
def test_an_input_that_is_rotated_or_overwritten_is_read_from_its_start(run):
    def take_stock(name):
        return {f"{place} {name}": each for place, each in run.inputs().items()}

    def write_anew(how_many):
        run.input.write_bytes(b"")
        append_posts(how_many)

    def append_posts(how_many):
        with run.input.open("ab") as file:
            lines = run.traffic.lines(how_many).splitlines(keepends=True)
            file.writelines(line for line in lines if b"cut off" not in line)

    append_posts(400)
    process = run.start()
    run.catch_up()
    process.send_signal(signal.SIGSTOP)
    append_posts(50)  # it has not seen these when the file loses its name
    inputs = take_stock("rotated")
    run.input.rename(run.input.with_suffix(".1"))
    write_anew(100)
    process.send_signal(signal.SIGCONT)
    inputs |= take_stock("second")
    run.catch_up(inputs)
    says(process, "has been replaced")
    stop(process)

    write_anew(500)
    assert "has been replaced" in run.drain().stderr
    append_posts(50)  # these come, and the file is rotated, while no run is going
    inputs |= take_stock("third")
    run.input.rename(run.input.with_suffix(".2"))
    write_anew(100)
    run.drain()
    run.drain()
    run.verify(inputs | take_stock("fourth"))


@pytest.mark.parametrize("full", ["labels", "state"])
def test_a_write_that_fails_gives_one_error_and_the_next_run_goes_on(run, full):
    run.append(1000)
    # No file may pass this size: the labels' because of what it already holds, or else Redis's.
    padding, most = (b"\n" * 9_900_000, 10_000_000) if full == "labels" else (b"", 100_000)
    run.output.write_bytes(padding)
    limited = run.drain(
        status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (most, most))
    )
    assert ("Cannot write" if full == "labels" else "is the disk full") in limited.stderr
    assert run.output.read_bytes() == padding
    run.output.write_bytes(b"")
    run.drain()
    run.verify()


@pytest.mark.skipif(not os.environ.get("SMALL_DISK"), reason="SMALL_DISK names no folder to fill")
@pytest.mark.parametrize("room", [50_000, 400_000, 1_500_000, 2_500_000])
def test_a_disk_that_really_fills_up(streamproc, room):
    folder = Path(os.environ["SMALL_DISK"], f"run-{room}")
    assert shutil.disk_usage(folder.parent).total < 200_000_000
    folder.mkdir()
    try:
        run, ballast = Embedded(streamproc, folder), folder / "ballast"
        run.append(30_000)
        ballast.write_bytes(bytes(shutil.disk_usage(folder).free - room))
        for _ in range(2):
            assert "Error: " in run.drain(status=1).stderr
        ballast.unlink()
        run.drain()
        run.verify()
    finally:
        shutil.rmtree(folder)


def test_a_pipe_is_labelled_as_it_comes_and_a_stop_is_clean(run, streamproc):
    posts = [line for line in run.traffic.lines(400).splitlines() if b"cut off" not in line]
    expected = Expected.of(dict(enumerate(posts)), TERMS)
    with run.output.open("wb") as output:
        process = streamproc.start(
            "run", *FLAGS, "--input", "-", stdin=subprocess.PIPE, stdout=output
        )
    with process.stdin:
        process.stdin.write(b"\n".join(posts) + b"\n")
        process.stdin.flush()
        run.catch_up(dict(enumerate(posts)))
        stop(process)
    check_output(expected, records(run.output.read_text()), [])


def test_sigterm_commits_all_that_was_taken_from_a_pipe_that_never_pauses(run, streamproc):
    (reading, writing), sent = os.pipe(), []

    def write():
        sent.extend(lines := [as_bytes(each) + b"\n" for each in run.traffic.posts(300)])
        os.write(writing, b"".join(lines))

    with ThreadPoolExecutor() as thread, open(reading, "rb") as pipe:
        process = streamproc.start("run", *FLAGS, "--input=-", "-o", run.output, stdin=pipe)
        with repeating(write, 0.02):
            try:
                eventually(lambda: "model 1" in process.log.read_text())
                stop(process)
            finally:
                left = thread.submit(pipe.read)
        os.close(writing)
    taken = b"".join(sent).removesuffix(left.result()).splitlines()
    check_output(Expected.of(dict(enumerate(taken)), TERMS), run.read(run.output), [])


def test_a_folder_that_is_moved_after_a_crash_goes_on_where_it_was(streamproc, tmp_path):
    (tmp_path / "old").mkdir(mode=0o755)
    (tmp_path / "old/state").mkdir(mode=0o755)
    run = Embedded(streamproc, tmp_path / "old", tmp_path / "old")
    run.input.write_bytes(b"".join(as_bytes(each) + b"\n" for each in run.traffic.posts(300)))
    run.drain()
    with run.input.open("ab") as file:
        file.write(b'{"id": "cat/new", "text": "jaguar"}\nbroken\n')
    run.start(env=Tripwire(tmp_path, AFTER_WRITING).environment).wait(90)
    eventually(lambda: not run.redis_processes())

    (tmp_path / "old").rename(tmp_path / "new")
    run = Embedded(streamproc, tmp_path / "new", tmp_path / "new")
    log = run.drain().stderr
    assert "1 dead letter, most often for this reason: not valid JSON" in log
    assert "is a copy" not in log
    run.verify()
    assert [each for each in [run.state, *run.state.rglob("*")] if each.stat().st_mode & 0o77] == []


@pytest.mark.usefixtures("unarchived")
def test_no_id_is_used_again_after_a_backup_is_restored(run, tmp_path):
    def make_senses(name):
        with visit_state(run.state) as database:
            senses = Senses(RedisRepository(database))
            for term in ("jaguar", senses.add_term("later")):
                senses.correct(term, Pin(name, name))
            return [e for term in senses.terms() for e in senses.history(term) if e.name == name]

    run.append(300)
    run.drain()
    shutil.copytree(run.state, tmp_path / "backup")
    events = make_senses("first")
    for name in ("second", "third"):
        shutil.rmtree(run.state)
        shutil.copytree(tmp_path / "backup", run.state)
        events += make_senses(name)
    assert len({each.sense for each in events}) == len({each.id for each in events}) == 6
    run.append(100)
    run.drain()
    run.verify()
