"""What shows of a term that cannot be labelled."""

import pytest

from streamproc.pipeline.worker.heartbeat import Heartbeat
from streamproc.senses.corrections.edits import Pin
from streamproc.senses.labelling.matches import TermMatcher
from streamproc.store.monitoring.status import read_status
from tests.pipeline.rig import Rig


@pytest.mark.parametrize(
    "mend", [Rig.restart, lambda rig: rig.senses.correct("apple", Pin("fruit", "pie"))]
)
def test_the_status_names_the_term_until_it_is_labelled_again(redis, monkeypatch, caplog, mend):
    rig, match = Rig(redis), TermMatcher.match
    heartbeat = Heartbeat(rig.database, rig.worker.health)

    def shown():
        heartbeat.beat()
        status = read_status(rig.database)
        return [each.term for each in status.terms if each.set_aside], status.workers[0].state

    with monkeypatch.context() as patch:
        patch.setattr(
            TermMatcher, "match", lambda x, y: 1 / 0 if "apple" in x.terms else match(x, y)
        )
        rig.send({"id": "1", "text": "apple jaguar"})
    assert shown() == (["apple"], "running without apple")
    with caplog.at_level("INFO"):
        heartbeat.sum_up()
    assert "Stopped after 1 posts. Labelling fails for apple" in caplog.text

    mend(rig)
    rig.send({"id": "2", "text": "apple"})
    assert shown() == ([], "running")
    assert [each["term"] for each in rig.output()] == ["jaguar", "apple"]
