"""Writes posts with confluent-kafka's own serialisers."""

import json

from confluent_kafka.schema_registry import SchemaRegistryClient, topic_subject_name_strategy
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf import descriptor_pool, text_format, timestamp_pb2
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.json_format import ParseDict
from google.protobuf.message_factory import GetMessageClass

AVRO = {
    "type": "record",
    "name": "Post",
    "fields": [
        {"name": "id", "type": "long"},
        {"name": "text", "type": "string"},
        {"name": "author", "type": ["null", "string"], "default": None},
        {"name": "created_at", "type": {"type": "long", "logicalType": "timestamp-millis"}},
        {"name": "likes", "type": "int", "default": 0},
    ],
}
_IMPORTED = """name: "place.proto" package: "feed" syntax: "proto3"
message_type { name: "Place" field { name: "city" number: 1 type: TYPE_STRING } }"""
_PROTO = """name: "post.proto" package: "feed" syntax: "proto3"
dependency: ["google/protobuf/timestamp.proto", "place.proto"]
message_type { name: "Other" }
message_type { name: "Feed" nested_type { name: "Post"
  field { name: "id" number: 1 type: TYPE_INT64 }
  field { name: "text" number: 2 type: TYPE_STRING }
  field { name: "author" number: 3 type: TYPE_STRING }
  field { name: "created_at" number: 4 type_name: ".google.protobuf.Timestamp" }
  field { name: "likes" number: 5 type: TYPE_INT32 }
  field { name: "place" number: 6 type_name: ".feed.Place" }
} }"""


def writer(kind, url, **settings):
    """Returns a function from a post, whose `created_at` is a datetime, to a value and headers."""
    client = SchemaRegistryClient({"url": url})
    conf = {"subject.name.strategy": topic_subject_name_strategy}
    conf |= {name.replace("_", "."): value for name, value in settings.items()}
    if kind == "avro":
        serialise, convert = AvroSerializer(client, json.dumps(AVRO), conf=conf), dict
    elif kind == "json":
        schema = json.dumps({"title": "Post", "type": "object"})
        serialise, convert = JSONSerializer(schema, client, conf=conf), _plain
    else:
        pool = descriptor_pool.DescriptorPool()
        pool.AddSerializedFile(timestamp_pb2.DESCRIPTOR.serialized_pb)
        for text in (_IMPORTED, _PROTO):
            pool.Add(text_format.Parse(text, FileDescriptorProto()))
        message = GetMessageClass(pool.FindMessageTypeByName("feed.Feed.Post"))
        serialise = ProtobufSerializer(message, client, conf)

        def convert(post):
            return ParseDict(_plain(post), message())

    def write(post):
        context = SerializationContext(kind, MessageField.VALUE, [])
        return serialise(convert(post), context), context.headers

    return write


def _plain(post):
    return post | {"created_at": post["created_at"].isoformat()}
