"""Mixes everything that can happen to a running system, and checks every view after each step.

STATEFUL=long runs many more steps, and STATEFUL_SEED other ones.
"""

import os
import random
import time
import uuid
from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test

from tests.running import Pipeline, Processes
from tests.stateful.checks import CHECKS, MODEL_CHECKS, ModelView, Views
from tests.stateful.session import Session
from tests.stateful.systems import Embedded, InMemory, OnKafka

IS_LONG = os.environ.get("STATEFUL") == "long"
PATIENCE = int(os.environ.get("PATIENCE", 40))
STEPS = [
    *["post", "refit", "edit", "edit", "delete", "delete_account", "restart", "add_term"],
    *["name", "describe", "merge", "move", "pin", "exclude", "answer", "answer", "mute", "alias"],
    *["route", "route", "freeze", "undo", "undo", "relabel", "relabel"],
    *["unname", "delete_sense", "teach", "drop_teacher", "roll_back"],
]


def check_once_caught_up(session):
    is_running = not isinstance(session.system, InMemory)
    deadline = time.monotonic() + PATIENCE * is_running
    while True:
        try:
            views = (Views if is_running else ModelView)(session)
            for check in CHECKS if is_running else MODEL_CHECKS:
                check(views)
            return session.checked({post: label["sense"] for post, label in views.today.items()})
        except AssertionError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.1)


def machine_on(start, steps, failures):
    """A real system's timing cannot be replayed or shrunk, so a failure is kept from Hypothesis."""

    class Whole(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.stack, self.session, self.taken = ExitStack(), None, 0

        # One rule draws the step, since Hypothesis would leave whole rules out of a short run.
        @rule(drawn=st.integers(0, 2**32))
        def step(self, drawn):
            self.taken += 1
            try:
                if not failures:
                    self.take(random.Random(f"{drawn} {self.taken}"))
            except Exception as failure:
                failures.append(failure)

        def take(self, chance):
            if not self.session:
                self.session = Session(start(self.stack))
                self.session.post(chance, 150)
                check_once_caught_up(self.session)
            step = chance.choice(steps)
            print(f"Step {self.taken}: {step}")
            getattr(self.session, step)(chance)
            check_once_caught_up(self.session)

        def teardown(self):
            self.stack.close()

    return Whole


@pytest.mark.timeout(7200 if IS_LONG else 600)
@pytest.mark.parametrize("where", ["memory", "embedded", "kafka"])
def test_every_view_agrees_after_every_step(where, request, tmp_path_factory):
    def start(stack):
        if where == "memory":
            return InMemory()
        streamproc = stack.enter_context(Processes(tmp_path_factory.mktemp(where)))
        if where == "embedded":
            return Embedded(streamproc)
        servers = map(request.getfixturevalue, ("kafka", "redis"))
        return OnKafka(Pipeline(*servers, streamproc, f"t{uuid.uuid4().hex[:12]}"))

    how = settings(
        max_examples=(6 if where == "memory" else 2) * (3 if IS_LONG else 1),
        stateful_step_count=60 if IS_LONG else 25,
        phases=[Phase.generate],
        derandomize=False,
        suppress_health_check=list(HealthCheck),
    )
    steps = [x for x in STEPS if where != "memory" or x not in ("relabel", "add_term")]
    failures, number = [], int(os.environ.get("STATEFUL_SEED", where == "kafka"))
    run_state_machine_as_test(seed(number)(machine_on(start, steps, failures)), settings=how)
    if failures:
        raise failures[0]
