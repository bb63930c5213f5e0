"""What workers of streamproc 0.2.0 left in Redis and in the changelog. See format_2/write.py."""

import base64
import gzip
import json
import tomllib
from pathlib import Path

from confluent_kafka import Producer

from streamproc import Senses
from streamproc.pipeline.kafka.client.cluster import Cluster
from streamproc.pipeline.kafka.client.transactions import Transactions
from streamproc.pipeline.kafka.recovery.changelog import KafkaChangelog
from streamproc.store.database import Database
from streamproc.store.models.repository import RedisRepository
from streamproc.store.recovery.preparation import claim

STATE = json.loads(gzip.decompress((Path(__file__).parent / "format_2/state.json.gz").read_bytes()))


def check_whole(senses):
    exported = tomllib.loads(senses.export_corrections())["terms"]
    assert exported == tomllib.loads(STATE["corrections"])["terms"]
    assert [label.sense for label in senses.label(STATE["posts"])] == STATE["senses"]
    assert len(senses.repository.answered("jaguar")) == 1
    assert senses.model("jaguar").corrected_in > 0


def test_redis_opens_whole_with_its_merges_on_the_model(redis, tmp_path):
    database = Database(redis, tmp_path.name)
    for key, value in STATE["keys"].items():
        database.redis.restore(key.replace("streamproc", tmp_path.name), 0, base64.b64decode(value))
    keys = [database.key("totals"), *(database.key_of(x, "jaguar") for x in ("senses", "named"))]
    counts = list(map(database.numbers, keys))
    heirs = database.redis.hgetall(database.key_of("heirs", "jaguar"))

    check_whole(senses := Senses.connect(redis, tmp_path.name))
    assert list(map(database.numbers, keys)) == counts
    assert counts[2]["guitar"] >= 4
    assert heirs
    assert senses.model("jaguar").merged == {x.decode(): y.decode() for x, y in heirs.items()}
    assert database.stored_format() == "3"


def test_the_changelog_fills_an_empty_redis(pipeline, redis):
    pipeline.create(topic := f"{pipeline.output}.changelog", 1, {"cleanup.policy": "compact"})
    producer = Producer({"bootstrap.servers": pipeline.kafka, "enable.idempotence": True})
    for key, value in STATE["changelog"].items():
        producer.produce(
            topic, base64.b64decode(value) or None, key.replace("streamproc", pipeline.name)
        )
    assert producer.flush(60) == 0
    cluster, repository = (
        Cluster(pipeline.kafka, {}),
        RedisRepository(Database(redis, pipeline.name)),
    )
    claim(repository.database)
    KafkaChangelog(
        cluster, topic, pipeline.name, Transactions(cluster, pipeline.name), repository
    ).restore()
    check_whole(Senses(repository))
