"""A term that is added with its past, through kills, while posts, edits and deletions go on."""

import signal

from streamproc import Senses
from streamproc.senses.corrections.edits import Pin, Send
from streamproc.store.models.repository import RedisRepository
from streamproc.store.past.requests import ask_for_past, past_progress
from streamproc.store.private import visit_state
from tests.faults.embedded import Embedded
from tests.faults.recount import Expected, check_past, check_sense_ids, held_after
from tests.faults.scenario import LONG, Tripwire, check_samples, stop
from tests.faults.traffic import TERMS, repeating, vocabulary
from tests.running import eventually

PINNED = vocabulary("cat")[0]
PUBLISHING = {
    "file": "pipeline.embedded.past FilePast.publish",
    "topic": "pipeline.kafka.past TopicPast.publish",
}


def without_apple(flags):
    at = flags.index("apple")
    del flags[at - 1 : at + 1]


def add_apple(senses, route):
    senses.correct(senses.add_term("apple"), Pin("pinned", PINNED), Send("pinned", route))


def check_route(output, routed):
    wanted = {x["text"] for x in output if x.get("term") == "apple" and x["name"] == "pinned"}
    assert len(wanted) > 20
    assert held_after(routed) == {
        cell: text
        for cell, text in held_after(output).items()
        if cell[1] == "apple" and text in wanted
    }


def test_a_file_s_past_is_taken_in_once_through_kills(streamproc, tmp_path):
    run = Embedded(streamproc)
    without_apple(run.flags)
    run.traffic.repeats = 0.1
    run.append(1500)
    run.drain()
    with visit_state(run.state) as database:
        add_apple(Senses(RedisRepository(database)), "picked")

    # The command begins with no run there, and runs take over from it.
    command = ["terms", "--add", "Apple", "--since", "2020-01-01", "--state", run.state]
    written = run.written()
    wire = Tripwire(tmp_path, f"{PUBLISHING['file']} after")
    assert streamproc.start(*command, env=wire.environment).wait(90) == -signal.SIGKILL
    assert run.written() > written
    with repeating(lambda: run.append(20), 0.05):
        for point in [f"{PUBLISHING['file']} before"] * LONG + [f"{PUBLISHING['file']} after"]:
            assert run.start(env=Tripwire(tmp_path, point).environment).wait(90) == -signal.SIGKILL
    run.drain()
    assert "Published 0 labels" in streamproc(*command).stderr

    expected, output = Expected.of(run.inputs(), TERMS), run.read(run.output)
    with visit_state(run.state) as database:
        check_past(expected, output, "apple", lambda x: database.numbers(f"streamproc:{x}"))
        check_samples(expected, RedisRepository(database))
    check_route(output, run.read(run.state / "routes/picked.jsonl"))
    check_sense_ids(output, run.read(run.state / "senses.jsonl"))
    assert sum(each["status"] == "labelled" for each in output) > 0.7 * len(output)


def test_a_topic_s_past_is_taken_in_once_through_kills(scenario, streamproc, tmp_path):
    without_apple(scenario.flags)
    scenario.traffic.repeats, route = 0.1, f"{scenario.name}-picked"
    scenario.send(1500)
    scenario.flush()
    scenario.drain()
    senses = scenario.senses()
    add_apple(senses, route)

    command = ["terms", "--add", "apple", "--since", "2020-01-01", *scenario.place]
    if LONG:  # one command freezes with a page staged, and another dies inside its transaction
        wire = Tripwire(tmp_path, f"{PUBLISHING['topic']} before", "SIGSTOP")
        frozen = streamproc.start(*command, env=wire.environment)
        wire.frozen_process()
        wire = Tripwire(tmp_path, "pipeline.kafka.past produce after")
        assert streamproc.start(*command, env=wire.environment).wait(90) == -signal.SIGKILL
    else:
        ask_for_past(senses.repository.database, "apple")
    with scenario.flowing():
        for when in ["before"] * LONG + ["after"] * (1 + LONG):
            wire = Tripwire(tmp_path, f"{PUBLISHING['topic']} {when}")
            assert scenario.start(env=wire.environment).wait(90) == -signal.SIGKILL
        workers = [scenario.start() for _ in range(1 + LONG)]
        eventually(lambda: past_progress(senses.repository.database)["apple"].state == "done")
    if LONG:
        frozen.send_signal(signal.SIGCONT)
        assert frozen.wait(90) == 0
    assert "Published 0 labels" in streamproc(*command).stderr
    scenario.flush()
    scenario.catch_up()
    stop(*workers)

    expected, output = Expected.of(scenario.inputs(), TERMS), scenario.read()
    check_past(expected, output, "apple", scenario.counts)
    check_route(output, scenario.read(route))
    check_sense_ids(output, scenario.read(f"{scenario.output}.senses"))
    check_samples(expected, senses.repository)
    assert scenario.redis.keys(f"{scenario.name}:staged:*") == []
