"""State that workers of streamproc 0.1.0 left in Redis. format_1/write.py says how it was made."""

import base64
import gzip
import json
import tomllib
from contextlib import closing
from pathlib import Path

import pytest
from confluent_kafka import TopicPartition

from streamproc import Senses
from streamproc.pipeline.kafka.client.cluster import Cluster
from streamproc.senses.corrections.edits import Pin
from streamproc.store.database import Database
from streamproc.store.recovery import migration
from streamproc.store.recovery.opening import check_state

STATE = json.loads(gzip.decompress((Path(__file__).parent / "format_1/state.json.gz").read_bytes()))
COUNTS = ("totals", "posts", "senses:jaguar", "senses:apple")


@pytest.fixture
def old(pipeline, redis):
    database = Database(redis, pipeline.name)
    for key, value in STATE["keys"].items():
        database.redis.restore(key.replace("streamproc", pipeline.name), 0, base64.b64decode(value))
    database.redis.set(database.key("verified"), f"{database.server_id()} of a running worker")
    return database


def check_whole(senses):
    assert senses.terms() == ["apple", "jaguar", "zebra"]
    exported = tomllib.loads(senses.export_corrections())["terms"]["jaguar"]
    assert exported == tomllib.loads(STATE["corrections"])["terms"]["jaguar"]
    assert sorted([x.id, x.text] for x in senses.repository.answered("jaguar")) == sorted(
        STATE["answered"]
    )
    (snake,) = senses.repository.model("python").corrections.senses
    assert (snake.name, snake.pins[0].text) == ("snake", "venom")


def test_it_opens_whole_after_a_crash_in_any_step(old, pipeline, redis, monkeypatch):
    counts, token = list(map(pipeline.counts, COUNTS)), old.verification()
    sample = old.redis.hkeys(old.key_of("sample", "jaguar"))
    steps = migration.STEPS[1]
    for done in range(len(steps) + 1):
        monkeypatch.setitem(migration.STEPS, 1, [*steps[:done], lambda _: 1 / 0])
        with pytest.raises(ZeroDivisionError):
            check_state(old)
    monkeypatch.undo()

    senses = Senses.connect(redis, pipeline.name)
    check_whole(senses)
    assert list(map(pipeline.counts, COUNTS)) == counts
    assert {post.id for post in senses.repository.sample("jaguar")} <= set(
        map(bytes.decode, sample)
    )
    assert len(senses.repository.sample("jaguar")) == 44
    assert [event.event for event in senses.history("jaguar")].count("birth") >= 2
    labels = senses.label(each["text"] for each in STATE["messages"] if "text" in each)
    found = [(x.term, x.sense, x.name, x.confidence) for x in labels]
    assert found == [(x["term"], x["sense"], x["name"], x["confidence"]) for x in STATE["labels"]]
    # Workers of the old version find the token changed, look at the format, and stop.
    assert old.verification() not in (None, token)
    senses.correct("jaguar", Pin("team", "touchdown"))


def test_a_worker_goes_on_where_the_old_ones_stopped(old, pipeline, redis):
    messages, before = STATE["messages"], pipeline.counts("totals")
    pipeline.create(pipeline.input, partitions=1)
    pipeline.produce(messages)
    cluster = Cluster(pipeline.kafka, {})
    topic_id = cluster.describe(pipeline.input)[0]
    (offset,) = old.redis.hvals(old.key("marks"))
    old.redis.hset(old.key("marks"), f"kafka {topic_id} {pipeline.name} 0", offset)
    with closing(cluster.consumer(pipeline.name)) as group:
        place = TopicPartition(pipeline.input, 0, int(offset), f"streamproc {topic_id} 0a1b")
        group.commit(offsets=[place], asynchronous=False)

    # The first post was deleted, and now one that was answered is.
    gone = STATE["answered"][0][0]
    pipeline.produce([messages[0], {"id": "new", "text": "a jaguar by fender"}])
    pipeline.drain("--term=Jaguar", "--term=python")
    senses = Senses.connect(redis, pipeline.name)
    assert [(x["id"], x["name"]) for x in pipeline.read()] == [("new", "guitar")]
    assert pipeline.counts("totals")["labels"] == before["labels"] + 1
    assert senses.terms() == ["apple", "jaguar", "zebra"]

    # All of it is in the changelog now.
    old.redis.delete(*old.redis.keys(f"{pipeline.name}:*"))
    pipeline.produce([{"id": gone, "status": "deleted"}])
    pipeline.drain("--term=Jaguar", "--term=python")
    assert senses.terms() == ["apple", "jaguar", "zebra"]
    assert [post.id for post in senses.repository.answered("jaguar")] == [STATE["answered"][1][0]]
    assert senses.model("jaguar").corrections.muted == ["bot"]
