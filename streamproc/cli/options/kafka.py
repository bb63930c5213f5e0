"""The options that say which Kafka, topics and group a command uses."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

import click

from streamproc.cli.options.common import gathered, is_flag
from streamproc.errors import StreamprocError
from streamproc.pipeline.kafka.client.settings import REGISTRY, from_environment

if TYPE_CHECKING:
    from streamproc.pipeline.kafka.client.cluster import Cluster, Topics


def _cluster(
    kafka: str | None, kafka_option: tuple[str, ...], schema_registry: str | None
) -> Callable[[], "Cluster"] | None:
    """Settings from the file, the environment and flags add up, the later beating the earlier."""
    in_file = (click.get_current_context().default_map or {}).get("kafka_option", [])
    in_variables = [f"{name}={value}" for name, value in from_environment().items()]
    pairs = [*in_file, *in_variables, *(kafka_option if is_flag("kafka_option") else ())]
    if not all("=" in pair for pair in pairs):
        raise click.UsageError("Write each --kafka-option as KEY=VALUE.")
    settings = {key.strip(): value for key, _, value in (pair.partition("=") for pair in pairs)}
    if schema_registry:
        settings[f"{REGISTRY}url"] = schema_registry
    # Child processes are handed this, so it has to be something that can be pickled.
    return partial(_connect, kafka, settings) if kafka else None


def _connect(servers: str, settings: dict[str, str]) -> "Cluster":
    from streamproc.pipeline.kafka.client.cluster import Cluster

    return Cluster(servers, settings)


_CLIENT = (
    click.option("--kafka", metavar="HOST:PORT", help="Kafka's bootstrap servers."),
    click.option(
        "--kafka-option",
        metavar="KEY=VALUE",
        multiple=True,
        help="Any librdkafka setting. Repeatable.",
    ),
)
_REGISTRY = click.option(
    "--schema-registry", metavar="URL", help="To read Avro, Protobuf and JSON Schema messages."
)
kafka_options = gathered("connect", _cluster, *_CLIENT, _REGISTRY)
# For a command that reads no posts from Kafka.
producer_options = gathered(
    "connect", lambda kafka, kafka_option: _cluster(kafka, kafka_option, None), *_CLIENT
)


def _topics(
    input_topic: str,
    output_topic: str,
    senses_topic: str | None,
    dead_letter_topic: str | None,
    entities_topic: str | None,
    changelog_topic: str | None,
) -> "Topics":
    from streamproc.pipeline.kafka.client.cluster import Topics

    return Topics(
        input_topic,
        output_topic,
        senses_topic or f"{output_topic}.senses",
        dead_letter_topic or f"{output_topic}.dead-letters",
        entities_topic or f"{output_topic}.entities",
        changelog_topic or f"{output_topic}.changelog",
    )


topic_options = gathered(
    "topics",
    _topics,
    click.option("--input-topic", default="posts", show_default=True),
    click.option("--output-topic", default="labels", show_default=True),
    click.option("--senses-topic", help="[default: OUTPUT-TOPIC.senses]"),
    click.option("--dead-letter-topic", help="[default: OUTPUT-TOPIC.dead-letters]"),
    click.option("--entities-topic", help="[default: OUTPUT-TOPIC.entities]"),
    click.option("--changelog-topic", help="[default: OUTPUT-TOPIC.changelog]"),
)
group_option = click.option(
    "--group", default="streamproc", show_default=True, help="Kafka consumer group."
)


@contextmanager
def naming_refusals() -> Iterator[None]:
    from confluent_kafka import KafkaException

    from streamproc.pipeline.kafka.client.errors import is_refusal, reason_of

    try:
        yield
    except KafkaException as error:
        outcome = "refused" if is_refusal(error) else "failed:"
        raise StreamprocError(f"Kafka {outcome} {reason_of(error)}") from error
