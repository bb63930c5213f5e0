"""A worker among topics that it does not own."""

from datetime import UTC, datetime
from pathlib import Path

from confluent_kafka import Producer

from streamproc import Senses
from streamproc.senses.corrections.edits import Pin, Send
from streamproc.store.database import Database
from streamproc.store.models.routes import failed_routes
from tests.faults.scenario import says, stop
from tests.pipeline.kafka.schemas import writer
from tests.running import eventually
from tests.servers.registry import registry_server

CASES = Path(__file__).parents[2] / "posts" / "cases"


def test_kafkas_conventions_give_labels_and_deletions_and_no_dead_letter(pipeline):
    pipeline.create(pipeline.input, partitions=1)
    producer = Producer({"bootstrap.servers": pipeline.kafka})
    for name in ("debezium-schema-payload", "connect-twitter", "bluesky-embeds"):
        for line in (CASES / f"{name}.jsonl").read_bytes().splitlines():
            producer.produce(pipeline.input, line)
    for line in (CASES / "kafka-tombstone.tsv").read_bytes().splitlines():
        key, _, value = line.partition(b"\t")
        producer.produce(pipeline.input, value or None, key)
    assert producer.flush(60) == 0
    pipeline.drain("--meaning", "jaguar: car = the car maker")

    records = pipeline.read()
    deleted = {each["id"] for each in records if each["status"] == "deleted"}
    assert deleted == {"2", "3", "77", "1900000000000000001"}
    labels = {each["id"]: each for each in records if each["id"] not in deleted}
    assert len(labels) == 9
    assert labels["1"]["text"] == "Edited: saw a jaguar cub at the zoo"
    assert {each.get("found_in") for each in labels.values()} == {None, "alt", "card", "tags"}
    assert pipeline.read(f"{pipeline.output}.dead-letters") == []


def test_a_worker_stops_at_a_registry_that_is_too_old_and_rejects_nothing(pipeline):
    with registry_server() as registry:
        post = {"id": 1, "text": "jaguar", "created_at": datetime.now(UTC)}
        pipeline.produce([writer("protobuf", registry.url)(post)[0]])
        registry.is_old = True
        done = pipeline.drain("--term", "jaguar", "--schema-registry", registry.url, status=1)
    assert "The Schema Registry gives Protobuf schemas only as text" in done.stderr
    assert "Traceback" not in done.stderr
    assert pipeline.read(f"{pipeline.output}.dead-letters") == []


def test_a_worker_waits_for_the_registry_and_passes_headers_on(pipeline):
    pipeline.create(pipeline.input, partitions=1)
    producer, trace = Producer({"bootstrap.servers": pipeline.kafka}), [("traceparent", b"00-7")]
    with registry_server() as registry:
        for at, kind in enumerate(("avro", "protobuf", "json")):
            post = {"id": at + 1, "text": f"jaguar in {kind}", "created_at": datetime.now(UTC)}
            value, _ = writer(kind, registry.url)(post)
            producer.produce(pipeline.input, value, kind, headers=[*trace, ("private", b"x")])
        assert producer.flush(60) == 0
        registry.status = 503
        keep = ["--keep", "kafka.key", "--keep", "kafka.offset"]
        worker = pipeline.start("--term", "jaguar", "--schema-registry", registry.url, *keep)
        says(worker, "Waiting for the Schema Registry: .*503")
        registry.status = None
        eventually(lambda: pipeline.counts("totals").get("labels") == 3)
        stop(worker)

    assert {each["text"]: each["fields"] for each in pipeline.read()} == {
        f"jaguar in {kind}": {"kafka.key": kind, "kafka.offset": at}
        for at, kind in enumerate(("avro", "protobuf", "json"))
    }
    assert [each.headers() for each in pipeline.messages(pipeline.output)] == [trace] * 3
    assert pipeline.read(f"{pipeline.output}.dead-letters") == []


def test_a_route_that_cannot_be_used_is_reported_and_stops_nothing(pipeline, redis):
    name, database = pipeline.name, Database(redis, pipeline.name)
    routes = {"car": f"{name}_cars", "cat": f"{name}-cats", "loop": f"{name}-read-later"}
    pipeline.create(f"{name}.cars")  # Kafka takes '.' and '_' for the same
    worker = pipeline.start("--term", "jaguar")
    eventually(lambda: pipeline.redis.exists(f"{name}:verified"))
    senses = Senses.connect(redis, name)
    for sense, route in routes.items():
        senses.correct("jaguar", Pin(sense, sense), Send(sense, route))
    pipeline.drain("--input-topic", routes["loop"], "--group", f"{name}-other")

    def send(number):
        pipeline.produce({"id": f"{x}{number}", "text": f"jaguar {x}"} for x in routes)
        eventually(lambda: pipeline.counts("totals").get("labels") == 3 * number)

    send(1)
    failed = failed_routes(database)
    assert failed.keys() == {routes["car"], routes["loop"]}
    assert "collides" in failed[routes["car"]]
    assert [each["id"] for each in pipeline.read(routes["cat"])] == ["cat1"]
    assert pipeline.read(routes["loop"]) == []
    says(worker, f"Nothing goes to the route {routes['car']}")

    senses.correct("jaguar", Send("car", f"{name}.cars"))
    send(2)
    stop(worker)
    assert failed_routes(database).keys() == {routes["loop"]}
    assert [each["id"] for each in pipeline.read(f"{name}.cars")] == ["car2"]
