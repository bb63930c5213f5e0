"""The records that a run writes, as its subscribers meet them."""

import json
import re
import runpy
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import pytest
from confluent_kafka import Producer
from jsonschema import Draft202012Validator

from streamproc.entities.kb.build import build
from streamproc.entities.kb.sources.files import read_source
from tests.running import demo_posts, eventually, records, write_records
from tests.test_docs import ROOT, blocks

WRITER = runpy.run_path(str(ROOT / "scripts/write_schemas.py"))


def shipped(name):
    return json.loads((files("streamproc") / "schemas" / f"{name}.json").read_text())


@pytest.mark.parametrize("name", WRITER["RECORDS"])
def test_a_shipped_schema_is_that_of_the_code(name):
    assert shipped(name) == WRITER["schema"](name), "run scripts/write_schemas.py"
    assert not Draft202012Validator(shipped(name)).is_valid({"id": "1"})


def test_all_that_is_written_fits_its_schema(streamproc, tmp_path):
    tables = sorted(Path(str(files("streamproc") / "demo_kb")).glob("*.tsv"))
    build((fact for table in tables for fact in read_source(str(table), None)), tmp_path / "kb")
    posts = [post for post in demo_posts() if "jaguar" in post["text"].lower()]
    posts += [posts[0] | {"text": "edited"}, {"id": posts[1]["id"], "status": "deleted"}, {"a": 1}]
    write_records(tmp_path / "posts.jsonl", posts)
    run = ("run", "--term=jaguar", "--input=posts.jsonl", "--kb=kb", "--keep=id", "--drain")
    written = {"labels": streamproc(*run).stdout, "posts": streamproc("read", "posts.jsonl").stdout}
    for name, file in [("mentions", "entities"), ("sense-events", "senses"), ("dead-letters",) * 2]:
        written[name] = (tmp_path / f".streamproc/{file}.jsonl").read_text()
    assert '"withdrawn"' in written["labels"]
    for name, lines in written.items():
        validator = Draft202012Validator(shipped(name))
        assert lines
        assert [each for each in records(lines) if not validator.is_valid(each)] == []


def test_the_manuals_faust_app_follows_committed_labels(pipeline, kafka, tmp_path):
    pipeline.create(pipeline.output, partitions=1)
    aborting = Producer({"bootstrap.servers": kafka, "transactional.id": pipeline.name})
    aborting.init_transactions(60)
    aborting.begin_transaction()
    aborting.produce(pipeline.output, b'{"id": "aborted", "status": "deleted"}', "aborted")
    aborting.flush(60)
    aborting.abort_transaction(60)
    pipeline.produce([{"id": "1", "text": "a jaguar"}, {"id": "1", "text": "a cat"}])
    pipeline.drain("--term=jaguar")

    (code,) = blocks(ROOT / "docs/reference/records.md", "python")
    code = code.replace("localhost:9092", kafka).replace('"labels"', repr(pipeline.output))
    (tmp_path / "feed.py").write_text(code.replace('"feed"', repr(f"{pipeline.name}-feed")))
    shown, command = (
        tmp_path / "shown",
        [sys.executable, "-u", "feed.py", "worker", "--without-web"],
    )
    with shown.open("w") as file:
        app = subprocess.Popen(command, cwd=tmp_path, stdout=file, stderr=subprocess.STDOUT)
    try:
        eventually(lambda: "forget 1" in shown.read_text() or app.poll() is not None)
    finally:
        app.kill()
        app.wait()
    said = re.findall(r"(?:keep|forget) .*\S", shown.read_text())
    assert said == ["keep 1 as None: 'a jaguar'", "forget 1"], shown.read_text()
