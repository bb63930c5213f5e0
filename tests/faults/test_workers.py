"""Workers and learners that die, freeze, join and leave."""

import random
import signal
import time

import msgspec
import pytest

from streamproc.store.monitoring.status import read_status
from tests.faults.scenario import LONG, Tripwire, says, stop
from tests.running import eventually

AFTER_OFFERING = "store.samples.candidates Candidates.offer after"
AFTER_STAGING = "pipeline.kafka.consuming.publisher Publisher.publish before"
IN_THE_TRANSACTION = "pipeline.kafka.client.sender send after"
AFTER_COMMITTING = "pipeline.kafka.consuming.publisher Publisher.publish after"
IN_A_FIT = "learning.refit refit after"


def status(scenario):
    return msgspec.to_builtins(read_status(scenario.senses().repository.database))


def test_a_crash_after_each_step_of_a_commit_loses_and_doubles_nothing(scenario, tmp_path):
    stop(scenario.begin())
    scenario.edit_and_route()
    steps = [AFTER_OFFERING, AFTER_STAGING] * LONG + [IN_THE_TRANSACTION, AFTER_COMMITTING]
    for step in steps:
        scenario.send(80)
        scenario.flush()
        assert scenario.start(env=Tripwire(tmp_path, step).environment).wait(90) == -signal.SIGKILL
    assert scenario.counted() < scenario.sent

    scenario.mute_recent_authors(30)
    assert "recounting" not in scenario.drain().stderr
    scenario.verify()


@pytest.mark.timeout(3600)
def test_three_workers_are_killed_stopped_and_replaced_at_random(scenario):
    chance, workers = random.Random(1), [scenario.begin(), scenario.start(), scenario.start()]
    scenario.edit_and_route()
    with scenario.flowing():
        for turn in range(60 if LONG else 4):
            counted = scenario.counted()
            eventually(lambda: scenario.counted() > counted + 200)  # noqa: B023
            time.sleep(chance.random())
            victim = workers.pop(chance.choice([0, 0, 1, 2]))
            if turn % 6 == 1:
                says(victim, "posts read")
                stop(victim)
            else:
                victim.kill()
            workers.append(scenario.start())

        def all_at_work():
            busy = [each["id"] for each in status(scenario)["workers"] if each["posts_per_second"]]
            return {int(each.rpartition("/")[2]) for each in busy} >= {w.pid for w in workers}

        eventually(all_at_work)
    scenario.verify(*workers)


@pytest.mark.parametrize("step", [AFTER_STAGING, *[IN_THE_TRANSACTION, AFTER_COMMITTING] * LONG])
def test_a_worker_frozen_past_its_session_publishes_nothing_twice(scenario, tmp_path, step):
    other = scenario.begin()
    wire = Tripwire(tmp_path, step, "SIGSTOP")
    with scenario.flowing():
        sleeper = scenario.start(env=wire.environment)
        wire.frozen_process()
    scenario.catch_up()
    eventually(lambda: sum(w["state"] != "silent" for w in status(scenario)["workers"]) == 1)
    sleeper.send_signal(signal.SIGCONT)
    says(sleeper, "Carrying on|Finding its place")
    scenario.send(200)
    scenario.verify(other, sleeper)


def test_a_backlog_waits_for_the_successor_of_a_learner_killed_in_a_fit(scenario, tmp_path):
    worker = scenario.begin(env=Tripwire(tmp_path, IN_A_FIT).environment)
    says(worker, "The learner ended with status -9: starting another")
    output = scenario.verify(worker)
    assert all(each["model"] for each in output if "term" in each)


def test_a_stale_learner_does_not_publish(scenario, tmp_path):
    wire = Tripwire(tmp_path, IN_A_FIT, "SIGSTOP")
    scenario.send(600)
    scenario.flush()
    first = scenario.start(env=wire.environment)
    stale = wire.frozen_process()
    try:
        waiting = [("waiting for the learner", 600)]
        eventually(lambda: [(w["state"], w["lag"]) for w in status(scenario)["workers"]] == waiting)
        second = scenario.start("--refit-every", 1)  # or a few late posts could wait for minutes
        scenario.catch_up()
        eventually(lambda: not any(scenario.counts("waiting").values()))
        versions = scenario.counts("versions")
    finally:
        stale.resume()
    says(first, "dropping a refit that was overtaken")
    assert scenario.counts("versions") == versions
    eventually(lambda: [each["lag"] for each in status(scenario)["workers"]] == [0, 0])
    assert all(0 <= each["model_age"] < 300 for each in status(scenario)["terms"])
    scenario.verify(first, second)
    events = [each["id"] for each in scenario.read(f"{scenario.output}.senses")]
    assert len(events) == len(set(events))
