import json
import random
from datetime import UTC, datetime

import pytest
from confluent_kafka import Message
from confluent_kafka.schema_registry import header_schema_id_serializer

from streamproc.errors import StreamprocError
from streamproc.pipeline.kafka.decoding.reader import MessageReader
from streamproc.pipeline.transport import UnavailableError
from streamproc.posts.record import Post, ReadOptions
from tests.pipeline.kafka.schemas import writer
from tests.servers.ports import closed_port
from tests.servers.registry import registry_server

KINDS = ("avro", "protobuf", "json")
POST = {"id": 2**60, "text": "jaguar é", "author": "ann", "likes": 0}
POST["created_at"] = datetime(2026, 5, 1, 12, tzinfo=UTC)
READ = Post(str(2**60), "jaguar é", "ann", "2026-05-01T12:00:00Z")


@pytest.fixture
def registry():
    with registry_server() as server:
        yield server


def message(value, headers=None, offset=0):
    value = json.dumps(value).encode() if isinstance(value, dict) else value
    return Message("posts", 2, offset, key=b"k\xff", value=value, headers=headers)


def read(messages, *keep, url=None):
    return MessageReader(ReadOptions(keep=keep), {"url": url} if url else {}).read(messages)


@pytest.mark.parametrize("kind", KINDS)
def test_messages_with_schemas_are_read_like_json(registry, kind):
    in_value = writer(kind, registry.url)(POST)
    in_header = writer(kind, registry.url, schema_id_serializer=header_schema_id_serializer)(POST)
    plain = {"id": "1", "text": "apple", "likes": 3}
    messages = [message(*in_value), message(plain), message(*in_header)]

    batch, _, headers = read(messages, "likes", "kafka.headers", url=registry.url)
    assert [post.fields for post in batch.posts] == [{"likes": 0}, {"likes": 3}, {"likes": 0}]
    assert not any(headers.values())
    assert read(messages, url=registry.url)[0].posts == [READ, Post("1", "apple"), READ]
    reasons = [letter.reason for letter in read(messages[:1])[0].dead_letters]
    assert reasons == ["it was written through a Schema Registry: give --schema-registry"]


@pytest.mark.parametrize("kind", KINDS)
def test_a_damaged_message_is_at_worst_a_dead_letter(registry, kind):
    whole, chance = writer(kind, registry.url)(POST)[0], random.Random(0)
    values = [whole[:cut] for cut in range(len(whole))]
    for at in chance.choices(range(5, len(whole)), k=200):
        values.append(whole[:at] + chance.randbytes(1) + whole[at + 1 :])
    batch, places, _ = read(list(map(message, [*values, whole])), url=registry.url)
    assert batch.posts[-1] == READ
    assert len(places) + len(batch.dead_letters) == len(values) + 1
    assert len(batch.dead_letters) > 20
    assert all(letter.raw == values[letter.place] for letter in batch.dead_letters)


def test_an_unknown_schema_is_asked_for_once_and_makes_dead_letters(registry):
    batch, _, _ = read([message(b"\0\0\0\0\x09abc")] * 50, url=registry.url)
    reasons = [letter.reason for letter in batch.dead_letters]
    assert reasons == ["the Schema Registry does not have its schema"] * 50
    assert registry.requests == 1


@pytest.mark.parametrize("kind", KINDS)
def test_a_registry_that_fails_rejects_nothing(registry, kind):
    messages = [message(*writer(kind, registry.url)(POST))]
    registry.login = "app:hunter2"
    secured = registry.url.replace("//", "//app:hunter2@")
    reader = MessageReader(ReadOptions(), {"url": secured})
    for registry.status in (500, 503, 429, 403, 404):
        with pytest.raises(UnavailableError, match=str(registry.status)):
            reader.read(messages)
    registry.status = None
    with closed_port() as port:
        for url in (f"http://app:hunter2@127.0.0.1:{port}", registry.url, f"{secured}/wrong"):
            with pytest.raises(UnavailableError) as caught:
                read(messages, url=url)
            assert "hunter2" not in str(caught.value)
    assert reader.read(messages)[0].posts == [READ]


def test_a_bad_registry_address_is_refused_without_its_password():
    with pytest.raises(StreamprocError, match="Bad Schema Registry option") as caught:
        read([], url="app:hunter2@registry")
    assert "hunter2" not in str(caught.value)


def test_each_post_keeps_the_parts_of_its_own_message():
    headers = [("traceparent", b"00-1"), ("tenant", b"a"), ("secret", b"b")]
    values = [b"{", {"id": "0", "status": "deleted"}, {"id": "1", "text": "a", "likes": 1}]
    messages = [message(value, headers, at) for at, value in enumerate(values)]
    messages.append(message({"id": "2", "text": "b"}, None, 7))

    batch, _, passed = read(messages, "likes", "kafka.key", "kafka.partition", "kafka.offset")
    first = {"likes": 1, "kafka.key": "k\\xff", "kafka.partition": 2, "kafka.offset": 2}
    assert batch.posts[0].fields == first
    assert batch.posts[1].fields["kafka.offset"] == 7
    assert passed == {"1": headers[:1], "2": []}
    assert read(messages, "kafka.headers.tenant")[2]["1"] == headers[:2]
    assert read(messages, "kafka.headers")[2]["1"] == headers
    with pytest.raises(StreamprocError, match=r"Cannot keep kafka\.ofset"):
        read(messages, "kafka.ofset")
