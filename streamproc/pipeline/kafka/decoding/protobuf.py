"""Makes the classes that confluent-kafka's Protobuf deserialiser needs, from a registry."""

import base64
import io
from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from typing import Any

from confluent_kafka.schema_registry import Schema, SchemaRegistryClient
from confluent_kafka.schema_registry.common.serde import SchemaId
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer
from google.protobuf import descriptor_pool
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.json_format import Error, MessageToDict
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from streamproc.errors import StreamprocError

_NO_JSON = (Error, ValueError, TypeError, OverflowError)
_TOO_OLD = (
    "The Schema Registry gives Protobuf schemas only as text, so these messages cannot be read. "
    "They need Confluent Platform 7.8, Apicurio 3.1.2 or later."
)


def protobuf_deserialiser(schema: Schema, client: SchemaRegistryClient) -> Callable[[bytes], Any]:
    """`schema` is in its serialised form. Blocks while the schemas that it imports are fetched."""
    pool = descriptor_pool.DescriptorPool()
    file = _add(pool, "", schema, client, set())
    to_dict = partial(
        MessageToDict,
        always_print_fields_with_no_presence=True,
        preserving_proto_field_name=True,
        descriptor_pool=pool,
    )

    @lru_cache(100)
    def of_type(path: tuple[int, ...]) -> Any:
        names, types = [file.package] if file.package else [], file.message_type
        for index in path:
            names.append(types[index].name)
            types = types[index].nested_type
        kind: Any = GetMessageClass(pool.FindMessageTypeByName(".".join(names)))
        return ProtobufDeserializer(kind)

    def deserialise(message: bytes) -> Any:
        # A schema may define several types, and the message says which one it has.
        found = SchemaId("PROTOBUF")
        found.from_bytes(io.BytesIO(message))
        decoded = of_type(tuple(found.message_indexes or ()))(message)
        try:
            return to_dict(decoded)
        except _NO_JSON:
            _clear_unwritable(decoded, to_dict)
            return to_dict(decoded)

    return deserialise


def _clear_unwritable(message: Any, to_dict: Callable[[Any], Any]) -> None:
    """Drops the fields that JSON has no form for, such as a timestamp after the year 9999."""
    for field, value in message.ListFields():
        several = value.values() if isinstance(value, Mapping) else value
        parts = [value] if isinstance(value, Message) else several if field.message_type else ()
        for part in (each for each in parts if isinstance(each, Message)):
            if not part.DESCRIPTOR.full_name.startswith("google.protobuf."):
                _clear_unwritable(part, to_dict)
                continue
            try:
                to_dict(part)
            except _NO_JSON:
                message.ClearField(field.name)
                break


def _add(
    pool: Any, name: str, schema: Schema | None, client: SchemaRegistryClient, added: set[str]
) -> FileDescriptorProto:
    """Adds a file after its imports. One with no schema is among Google's and Confluent's own."""
    added.add(name)
    if schema:
        try:
            file = FileDescriptorProto.FromString(
                base64.b64decode(schema.schema_str or "", validate=True)
            )
        except ValueError:
            raise StreamprocError(_TOO_OLD) from None
    else:
        known = descriptor_pool.Default().FindFileByName(name)
        file = FileDescriptorProto.FromString(known.serialized_pb)
    file.name = name or "registered"
    references = {each.name: each for each in (schema and schema.references) or ()}
    for imported in file.dependency:
        if imported not in added:
            its_schema = None
            if found := references.get(imported):
                subject, version = found.subject or "", found.version or 1
                its_schema = client.get_version(subject, version, True, "serialized").schema
            _add(pool, imported, its_schema, client, added)
    pool.Add(file)
    return file
