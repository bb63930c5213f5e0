import pytest

from tests.running import DEMO_FILE, Pipeline
from tests.servers.kafka import NoKafkaError, jar_broker

PASSWORD = "a, secret=word"
SETTINGS = """
[kafka-option]
security.protocol = "SASL_PLAINTEXT"
sasl.mechanism = "PLAIN"
"sasl.username" = "app"
"""


@pytest.fixture
def broker(kafka):
    try:
        with jar_broker(sasl=PASSWORD) as broker:
            yield broker
    except NoKafkaError as error:
        pytest.skip(str(error))


def test_sasl_settings_reach_every_client_and_no_log(broker, redis, streamproc, monkeypatch):
    (streamproc.folder / "kafka.toml").write_text(SETTINGS)
    monkeypatch.setenv("STREAMPROC_CONFIG", "kafka.toml")
    pipeline = Pipeline(broker.address, redis, streamproc, "sasl")
    secured = ("--kafka", broker.sasl_address)
    ingest = ("ingest", DEMO_FILE, *secured, "--topic", pipeline.input)

    monkeypatch.setenv("STREAMPROC_KAFKA_OPTION_SASL_PASSWORD", "mistaken")
    refusal = streamproc(*ingest, status=1).stderr
    assert "uthentication" in refusal
    assert "mistaken" not in refusal

    monkeypatch.setenv("STREAMPROC_KAFKA_OPTION_SASL_PASSWORD", PASSWORD)
    logs = streamproc(*ingest).stderr + pipeline.drain("--term", "apple", *secured).stderr
    assert len(pipeline.read()) == pipeline.counts("posts")["apple"] > 100
    assert PASSWORD not in logs
