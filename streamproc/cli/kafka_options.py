"""The options that say which Kafka, topics and group a command uses."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING

import click

from streamproc.cli.options import gathered, is_flag

if TYPE_CHECKING:
    from streamproc.pipeline.kafka.cluster import Cluster, Topics

_KAFKA_VARIABLE = "STREAMPROC_KAFKA_OPTION_"


def _cluster(kafka: str | None, kafka_option: tuple[str, ...]) -> Callable[[], "Cluster"] | None:
    """Settings from the file, the environment and flags add up, the later beating the earlier."""
    in_file = (click.get_current_context().default_map or {}).get("kafka_option", [])
    in_variables = [
        f"{name.removeprefix(_KAFKA_VARIABLE).lower().replace('_', '.')}={value}"
        for name, value in os.environ.items()
        if name.startswith(_KAFKA_VARIABLE)
    ]
    pairs = [*in_file, *in_variables, *(kafka_option if is_flag("kafka_option") else ())]
    if not all("=" in pair for pair in pairs):
        raise click.UsageError("Write each --kafka-option as KEY=VALUE.")
    settings = {key.strip(): value for key, _, value in (pair.partition("=") for pair in pairs)}

    def connect() -> "Cluster":
        from streamproc.pipeline.kafka.cluster import Cluster

        return Cluster(kafka or "", settings)

    return connect if kafka else None


kafka_options = gathered(
    "connect",
    _cluster,
    click.option("--kafka", metavar="HOST:PORT", help="Kafka's bootstrap servers."),
    click.option(
        "--kafka-option",
        metavar="KEY=VALUE",
        multiple=True,
        help="Any librdkafka setting. Repeatable.",
    ),
)


def _topics(
    input_topic: str,
    output_topic: str,
    senses_topic: str | None,
    dead_letter_topic: str | None,
    entities_topic: str | None,
) -> "Topics":
    from streamproc.pipeline.kafka.cluster import Topics

    return Topics(
        input_topic,
        output_topic,
        senses_topic or f"{output_topic}.senses",
        dead_letter_topic or f"{output_topic}.dead-letters",
        entities_topic or f"{output_topic}.entities",
    )


topic_options = gathered(
    "topics",
    _topics,
    click.option("--input-topic", default="posts", show_default=True),
    click.option("--output-topic", default="labels", show_default=True),
    click.option("--senses-topic", help="[default: OUTPUT-TOPIC.senses]"),
    click.option("--dead-letter-topic", help="[default: OUTPUT-TOPIC.dead-letters]"),
    click.option("--entities-topic", help="[default: OUTPUT-TOPIC.entities]"),
)
group_option = click.option(
    "--group", default="streamproc", show_default=True, help="Kafka consumer group."
)
