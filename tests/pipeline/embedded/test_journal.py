import uuid

import pytest

from streamproc.pipeline.embedded.journal import Journal
from streamproc.pipeline.embedded.outputs import Outputs, last_output, remember_output
from streamproc.store.database import Database
from streamproc.store.ledger.ledger import EMBEDDED_BATCH, Entry, Ledger


@pytest.fixture
def ledger(redis):
    return Ledger(Database(redis, uuid.uuid4().hex))


@pytest.mark.parametrize(
    ("since", "left"),
    [
        (b"old\none\ntwo\n", b"old\n"),
        (b"old\non", b"old\n"),
        (b"old\none\ntwo\nmore\n", b"old\none\ntwo\nmore\n"),
        (b"old\nmine\n", b"old\nmine\n"),
        (b"o", b"o"),
    ],
)
def test_only_its_own_bytes_are_cut_off(ledger, tmp_path, since, left):
    (path := tmp_path / "labels").write_bytes(b"old\n")
    Journal(ledger, tmp_path, None).append([{path: b"one\n"}, {path: b"two\n"}])
    path.write_bytes(since)
    Journal(ledger, tmp_path, None).undo()
    assert path.read_bytes() == left


def test_the_append_of_a_batch_that_was_applied_stays(ledger, tmp_path):
    journal, path = Journal(ledger, tmp_path, None), tmp_path / "labels"
    ledger.stage(EMBEDDED_BATCH, Entry({"input": ("", "1")}))
    journal.append([{path: b"one\n"}])
    ledger.apply(EMBEDDED_BATCH)
    journal.undo()
    assert path.read_bytes() == b"one\n"


def test_a_copy_of_a_folder_cuts_its_own_output_and_not_the_originals(ledger, tmp_path):
    original, copy = tmp_path / "original", tmp_path / "copy"
    Journal(ledger, tmp_path, original).append([{original: b"one\n"}])
    copy.write_bytes(b"one\n")
    Journal(ledger, tmp_path, copy).undo()
    assert (original.read_bytes(), copy.read_bytes()) == (b"one\n", b"")


def test_a_copy_leaves_the_originals_output_alone_and_a_moved_folder_keeps_it(ledger, tmp_path):
    state, copy, output = tmp_path / "state", tmp_path / "copy", tmp_path / "labels.jsonl"
    state.mkdir()
    copy.mkdir()
    remember_output(state, ledger.database, output)
    Journal(ledger, state, output).append([{output: b"one\n"}])
    assert last_output(copy, ledger.database) is None
    Outputs(copy, None, ledger, (), archive=False).journal.undo()
    assert output.read_bytes() == b"one\n"
    state.rmdir()
    assert output.samefile(last_output(copy, ledger.database))
