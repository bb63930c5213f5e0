"""Messages that are not posts, and posts that are hard to handle."""

import json
import resource
from itertools import product

import pytest

from tests.faults.embedded import Embedded
from tests.faults.recount import LONGEST_TEXT
from tests.faults.scenario import LONG
from tests.faults.traffic import as_bytes
from tests.running import records, write_records

NOT_POSTS = [
    b'{"id": "bytes", "text": "jaguar \xff\xfe"}',
    b'{"id": "null", "text": null}',
    b'{"id": "number", "text": 17}',
    b'{"id": "list", "text": ["jaguar"]}',
    b"jaguar, but not JSON",
    b"17",
    b"[" * 200_000,
    b'{"a":' * 100_000 + b"1" + b"}" * 100_000,
    as_bytes({"id": "huge", "text": "jaguar " * 1_500_000}),
]
_SLOW = [
    "a",
    "@",
    "#a",
    "a.",
    "http://",
    "&amp;",
    "&#",
    "\u0301",
    "_",
    "<a ",
    "jaguar ",
    "A_1",
    " ",
]
HARD_POSTS = [
    b'{"id": "odd-surrogate", "text": "jaguar \\ud83d"}',
    b'{"id": "odd-nul\\u0000", "text": "jaguar \\u0000", "author": "\\udc00"}',
    {"id": "odd-" + "é" * 990, "text": "jaguar apple"},
    {"id": "odd-controls", "text": "jaguar " + "\x01" * (LONGEST_TEXT - 7)},
    {"id": "odd-empty", "text": ""},
    *(
        {"id": f"odd-{time}", "text": "jaguar", "time": time}
        for time in ("0001-01-01T00:00:00Z", "9999-12-31T23:59:59Z", "0000-00-00T00:00:00Z", -1e30)
    ),
    *(
        {"id": f"odd-slow{at}", "text": ("jaguar " + each * LONGEST_TEXT)[:LONGEST_TEXT]}
        for at, each in enumerate(_SLOW)
    ),
]


def test_on_kafka_all_is_labelled_or_a_dead_letter_and_fits_its_topic(scenario):
    scenario.create(scenario.output, config={"max.message.bytes": 20_000})
    scenario.create(f"{scenario.output}.dead-letters", config={"max.message.bytes": 5_000})
    scenario.send(300)
    scenario.send([*NOT_POSTS, b"", None, *HARD_POSTS])
    scenario.send(300)
    scenario.flush()
    assert "Waiting for" not in scenario.drain().stderr.replace("Waiting for at least", "")
    labels = {each["id"]: each for each in scenario.verify()}
    assert labels["odd-controls"]["truncated"]
    assert labels["odd-surrogate"]["text"] == "jaguar \ufffd"


def test_embedded_all_is_labelled_or_a_dead_letter(streamproc):
    run = Embedded(streamproc)
    lines = b"".join(as_bytes(each) + b"\n" for each in (*NOT_POSTS, *HARD_POSTS))
    run.input.write_bytes(run.traffic.lines(300) + lines + run.traffic.lines(300))
    run.drain()
    labels = {each["id"]: each for each in run.verify()}
    assert len(labels["odd-controls"]["text"]) == LONGEST_TEXT


@pytest.mark.skipif(not LONG, reason="part of the long form")
def test_labels_that_outlast_a_transaction_are_sent_in_smaller_batches(pipeline):
    terms = [f"term{first}{second}" for first in "abcde" for second in "abcdefghij"]
    text = " ".join(terms).ljust(LONGEST_TEXT - 1) + "."
    pipeline.produce([{"id": str(at), "text": text} for at in range(80)])
    flags = [f"--term={term}" for term in terms]
    log = pipeline.drain(*flags, "--method=paper", "--kafka-option=transaction.timeout.ms=1000")
    assert "Waiting for Kafka" in log.stderr
    assert len({(each["id"], each["term"]) for each in pipeline.read()}) == 4000
    assert pipeline.counts("totals")["labels"] == len(pipeline.messages(pipeline.output)) == 4000


def test_a_label_that_cannot_fit_even_without_its_text_becomes_a_dead_letter(scenario):
    scenario.create(scenario.output, config={"max.message.bytes": 1_500})
    scenario.send([{"id": "x" * 1000, "text": "jaguar"}, {"id": "next", "text": "jaguar"}])
    scenario.flush()
    scenario.drain()
    assert [each["id"] for each in scenario.read()] == ["next"]
    (letter,) = scenario.read(f"{scenario.output}.dead-letters")
    assert "too large" in json.dumps(letter)


def test_a_drain_of_nothing_but_dead_letters_fails_and_its_advice_works(pipeline, streamproc):
    pipeline.produce([b"[", *({"id": str(at), "said\x1b[2J": "a jaguar"} for at in range(5))])
    log = pipeline.drain("--term=jaguar", status=1).stderr
    assert "Read nothing but 6 dead letters, most often for this reason: no text among" in log
    assert "new --group" in log
    status = streamproc("status", *pipeline.place).stdout
    assert "commonest reason for a dead letter: no text among" in status
    assert "\x1b" not in log + status
    pipeline.drain("--text-column=said\x1b[2J", f"--group={pipeline.name}-again")
    assert len(pipeline.read()) == 5


def test_long_posts_with_a_thousand_terms_are_refused_alone_in_little_memory(streamproc, tmp_path):
    terms = ["".join(each) + "term" for each in product("bcdfghjklm", repeat=3)]
    (tmp_path / "terms.txt").write_text("\n".join(terms))
    text = (" ".join(terms) + " ") * 12
    posts = [{"id": str(at), "text": text[:93_000]} for at in range(20)]
    write_records(tmp_path / "posts.jsonl", [*posts, {"id": "short", "text": terms[0]}])
    done = streamproc(
        *("run", "--terms-file=terms.txt", "--input=posts.jsonl", "--drain"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (3 * 10**9, 3 * 10**9)),
    )
    assert [each["id"] for each in records(done.stdout)] == ["short"]
    assert "20 dead letters, most often for this reason: its length times" in done.stderr
