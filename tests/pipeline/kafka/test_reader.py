import io
import json
import random
from datetime import UTC, datetime

import fastavro
import pytest
from confluent_kafka import Message
from confluent_kafka.schema_registry import (
    Schema,
    SchemaRegistryClient,
    header_schema_id_serializer,
)

from streamproc.errors import StreamprocError
from streamproc.pipeline.kafka.decoding.reader import MessageReader
from streamproc.pipeline.transport import UnavailableError
from streamproc.posts.record import Batch, Deletion, Post, ReadOptions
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


def message(value, headers=None, offset=0, key=b"k\xff"):
    value = json.dumps(value).encode() if isinstance(value, dict) else value
    return Message("posts", 2, offset, key=key, value=value, headers=headers)


def read(messages, *keep, url=None, **options):
    return MessageReader(ReadOptions(keep=keep, **options), {"url": url} if url else {}).read(
        messages
    )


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


def avro(registry, fields, record):
    """Written without its logical types, as Java would write any long."""
    schema = {
        "type": "record",
        "name": "Row",
        "fields": [{"name": n, "type": t} for n, t in fields.items()],
    }
    client = SchemaRegistryClient({"url": registry.url})
    id = client.register_schema("-".join(fields), Schema(json.dumps(schema), "AVRO"))
    fastavro.schemaless_writer(body := io.BytesIO(), schema, record)
    return b"\0" + id.to_bytes(4) + body.getvalue()


def test_an_old_registry_stops_the_reading_of_protobuf_and_is_blamed(registry):
    messages = [message(*writer("protobuf", registry.url)(POST))]
    registry.is_old = True
    with pytest.raises(StreamprocError, match=r"Schema Registry .* Confluent Platform 7\.8"):
        read(messages, url=registry.url)


def test_a_stray_byte_1_is_a_dead_letter_where_the_registry_has_no_guids(registry):
    good, stray = message(*writer("avro", registry.url)(POST)), message(b"\1" + b"x" * 30)
    registry.is_old = True
    batch = read([stray, message(b"\1short"), good], url=registry.url)[0]
    assert (batch.posts, len(batch.dead_letters)) == ([READ], 2)
    with pytest.raises(UnavailableError, match="404"):
        read([stray], url=f"{registry.url}/wrong")


@pytest.mark.parametrize("compression", [b"\0", b"\5"])
def test_glues_framing_is_named(registry, compression):
    for url in (None, registry.url):
        [letter] = read([message(b"\3" + compression + bytes(range(30)))], url=url)[0].dead_letters
        assert "AWS Glue" in letter.reason


def test_a_timestamp_out_of_range_does_not_cost_the_post(registry):
    stamp = {"type": "long", "logicalType": "timestamp-millis"}
    fields = {"id": "long", "text": "string", "created_at": stamp, "expires": stamp}
    row = {"id": 1, "text": "a", "created_at": 1777636800000, "expires": 2**63 - 1}
    # Field 4, a Timestamp whose seconds are the largest long, is merged into the one before it.
    protobuf = writer("protobuf", registry.url)(POST)[0] + b"\x22\x0a\x08" + b"\xff" * 8 + b"\x7f"
    batch = read([message(avro(registry, fields, row)), message(protobuf)], url=registry.url)[0]
    assert batch.posts == [Post("1", "a", time=READ.time), Post(READ.id, READ.text, "ann")]


@pytest.mark.parametrize(
    "key",
    [
        *(b"77", b'"77"', (77).to_bytes(4), (77).to_bytes(8), b'{"id": 77}', b'{"comment_no": 77}'),
        b'{"schema": {"type": "struct"}, "payload": {"id": 77}}',
        b'{"tenant": "a", "id": 77}',
        b'{"id": "{\\"$oid\\": \\"77\\"}"}',
    ],
)
def test_a_tombstone_deletes_the_post_in_its_key_at_its_place(key):
    values = [{"id": 77, "text": "a"}, {"id": "5", "status": "deleted"}, None]
    batch = read([message(value, key=key) for value in [None, *values]])[0]
    assert batch == Batch([Post("77", "a")], [Deletion("77"), Deletion("5"), Deletion("77")])
    assert batch.deleted_at == [0, 1, 1]


def test_a_key_with_a_schema_serves_a_tombstone_and_a_change_without_a_row(registry):
    key = avro(registry, {"id": "long"}, {"id": 77})
    values = [{"before": None, "after": None, "op": "d"}, None, {"schema": None, "payload": None}]
    batch = read([message(value, key=key) for value in values], url=registry.url)[0]
    assert batch == Batch(deletions=[Deletion("77")] * 2)
    assert read([message(None, key=key)], url=registry.url)[0].deletions == [Deletion("77")]


@pytest.mark.parametrize("row", [{"id": 77, "text": "a"}, None])
@pytest.mark.parametrize("cut", [0, 1])
def test_a_delete_and_its_tombstone_are_one_deletion_even_if_read_again(row, cut):
    values = [(b"77", {"op": "d", "before": row, "after": None}), (b"77", None), (b"78", None)]
    reader = MessageReader(ReadOptions(), {})
    messages = [message(value, key=key) for key, value in values]
    for _ in range(2):
        batches = [reader.read(part)[0] for part in (messages[:cut], messages[cut:])]
        assert [each.id for batch in batches for each in batch.deletions] == ["77", "78"]
        assert not any(batch.dead_letters for batch in batches)


def test_a_tombstone_deletes_nothing_where_keys_are_not_ids():
    reader = MessageReader(ReadOptions(), {})
    reader.read([message({"id": 5, "text": "a"}, key=b"77")])
    batch = reader.read([message(None, key=b"5"), message(None, key=None)])[0]
    assert batch.deletions == []
    assert "keys are not the posts' ids" in batch.dead_letters[0].reason
    assert batch.dead_letters[1].reason == "an empty message"


def test_the_key_can_be_named_as_the_id():
    messages = [message({"body": "a"}, key=b"77"), message(None, key=b"77")]
    assert read(messages, id_column="kafka.key")[0] == Batch([Post("77", "a")], [Deletion("77")])


def test_a_cloudevents_header_gives_a_post_its_missing_time():
    headers = [("ce_time", b"2026-06-01T02:00:00+02:00")]
    values = [{"id": "1", "text": "a"}, {"id": "2", "text": "b", "time": READ.time}]
    posts = read([message(value, headers) for value in values])[0].posts
    assert [post.time for post in posts] == ["2026-06-01T00:00:00Z", READ.time]


def test_an_id_that_different_posts_share_stops_the_reading_until_one_is_named():
    rows = [{"post_id": n % 2, "body": f"comment {n}", "user": f"u{n}"} for n in range(12)]
    reader = MessageReader(ReadOptions(), {})
    with pytest.raises(StreamprocError, match=r"share 'post_id'.*--id-column ''"):
        [reader.read([message(row)]) for row in rows]
    assert len({post.id for post in read([*map(message, rows)], id_column="")[0].posts}) == 12
    changes = [message({"op": "u", "after": row}) for row in rows]
    assert {post.id for post in read(changes)[0].posts} == {"0", "1"}


def test_an_edit_among_the_first_messages_stops_nothing():
    rows = [{"id": 1, "uri": f"at://{n}", "body": f"version {n}", "user": "ann"} for n in range(9)]
    assert {post.id for post in read([*map(message, rows)])[0].posts} == {"1"}
