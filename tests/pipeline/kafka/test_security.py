"""A broker that asks for a password and has ACLs."""

import pytest
from confluent_kafka.admin import (
    AclBinding,
    AclBindingFilter,
    AclOperation,
    AclPermissionType,
    ResourcePatternType,
    ResourceType,
)

from streamproc import Senses
from streamproc.senses.corrections.edits import Pin, Send
from tests.faults.scenario import LONG
from tests.running import DEMO_FILE, Pipeline, eventually
from tests.servers.kafka import NoKafkaError, jar_broker

PASSWORD = "a, secret=word"
SETTINGS = """
[kafka-option]
security.protocol = "SASL_PLAINTEXT"
sasl.mechanism = "PLAIN"
"sasl.username" = "app"
"""


@pytest.fixture(scope="module")
def broker(kafka):
    try:
        with jar_broker(sasl=PASSWORD) as broker:
            yield broker
    except NoKafkaError as error:
        pytest.skip(str(error))


@pytest.fixture
def secured(broker, redis, streamproc, monkeypatch, request):
    """A pipeline whose commands connect as the user, who has the rights in the manual."""
    (streamproc.folder / "kafka.toml").write_text(SETTINGS)
    monkeypatch.setenv("STREAMPROC_CONFIG", "kafka.toml")
    monkeypatch.setenv("STREAMPROC_KAFKA_OPTION_SASL_PASSWORD", PASSWORD)
    pipeline = Pipeline(broker.address, redis, streamproc, request.node.name[:20])
    pipeline.flags += ["--kafka", broker.sasl_address]
    name, output = pipeline.name, pipeline.output
    both = [output, f"{output}.senses", f"{output}.changelog", f"{pipeline.input}.ingested"]
    rights = [
        ("Topic", topic, right) for topic in (pipeline.input, *both) for right in ("Read", "Write")
    ]
    rights += [("Topic", f"{output}.dead-letters", "Write"), ("Topic", f"{name}*", "Create")]
    rights += [("Group", name, "Read"), ("Transactional_id", f"{name}-*", "Write")]
    rights += [("Group", "streamproc-ingest*", "Read")]
    rights += [("Transactional_id", "streamproc-ingest-*", "Write")]
    for right in rights:
        change_acl(pipeline, *right, "ALLOW")
    return pipeline


def change_acl(pipeline, kind, name, operation, permission, remove=False):
    pattern = ResourcePatternType.PREFIXED if name[-1] == "*" else ResourcePatternType.LITERAL
    rule = (ResourceType[kind.upper()], name.rstrip("*"), pattern, "User:app", "*")
    rule += (AclOperation[operation.upper()], AclPermissionType[permission])
    admin, binding, wanted = pipeline.admin, AclBinding(*rule), AclBindingFilter(*rule)
    (asked,) = (admin.delete_acls([wanted]) if remove else admin.create_acls([binding])).values()
    asked.result()
    eventually(lambda: bool(admin.describe_acls(wanted).result()) != remove)


def test_sasl_and_the_documented_acls_are_enough(secured, broker, redis, streamproc, monkeypatch):
    ingest = ("ingest", DEMO_FILE, "--kafka", broker.sasl_address, "--topic", secured.input)
    with monkeypatch.context() as patch:
        patch.setenv("STREAMPROC_KAFKA_OPTION_SASL_PASSWORD", "mistaken")
        refusal = streamproc(*ingest, status=1).stderr
    assert "uthentication" in refusal
    assert "mistaken" not in refusal

    logs = streamproc(*ingest).stderr + secured.drain("--term", "apple").stderr
    assert len(secured.read()) == secured.counts("posts")["apple"] > 100
    assert PASSWORD not in logs
    assert PASSWORD not in str(secured.redis.hgetall(f"{secured.name}:setups"))

    # The user may create this route, and not write to it.
    route = f"{secured.name}-fruit"
    Senses.connect(redis, secured.name).correct("apple", Pin("pie", "pie"), Send("pie", route))
    assert "Only Redis has this change" in streamproc("mute", "apple", "x", *secured.place).stderr
    secured.produce([{"id": "last", "text": "apple pie"}])
    assert f"Nothing goes to the route {route}: Kafka refused" in secured.drain().stderr
    assert "last" in [each["id"] for each in secured.read()]


def test_a_missing_acl_is_named_at_the_start(secured):
    name, output = secured.name, secured.output
    secured.produce([{"id": "1", "text": "apple"}])
    cases = [("Topic", output, "Read", f"Read on the topic {output}")]
    if LONG:
        cases = [("Topic", f"{name}*", "Create", f"on the topic {output}.changelog"), *cases]
        written = [output, *(f"{output}.{x}" for x in ("senses", "changelog", "dead-letters"))]
        cases += [("Topic", x, "Write", f"on the topic {x}") for x in written]
        cases += [
            ("Topic", x, "Read", f"Read on the topic {x}") for x in (secured.input, *written[1:3])
        ]
    cases += [("Group", name, "Read", f"Read on the group {name}")]
    cases += [("Transactional_id", f"{name}-*", "Write", f"the transactional ids {name}-*")]
    for *right, expected in cases:
        change_acl(secured, *right, "DENY")
        error = secured.drain("--term", "apple", status=1).stderr.splitlines()[-1]
        assert error.startswith("Error: Kafka refused")
        assert expected in error
        change_acl(secured, *right, "DENY", remove=True)
