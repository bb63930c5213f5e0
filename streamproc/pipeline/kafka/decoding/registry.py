"""Turns Avro, Protobuf and JSON Schema messages into JSON, by their schemas in a registry."""

import io
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

import msgspec
from confluent_kafka.schema_registry import Schema, SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer
from confluent_kafka.schema_registry.common.serde import SchemaId
from confluent_kafka.schema_registry.error import SchemaRegistryError
from confluent_kafka.schema_registry.json_schema import JSONDeserializer
from fastavro.read import LOGICAL_READERS

from streamproc.errors import StreamprocError
from streamproc.pipeline.kafka.decoding.protobuf import protobuf_deserialiser
from streamproc.pipeline.transport import UnavailableError

# The worker tries again itself, and can be stopped meanwhile.
_DEFAULTS = {"timeout": 5, "max.retries": 0}
_NUMBERS = {*_DEFAULTS, "cache.capacity", "retries.wait.ms", "retries.max.wait.ms"}
_NO_SUCH_SCHEMA = 40403
# A registry without GUIDs answers so when asked for one, and so does a wrong address.
_NO_SUCH_PATH = (400, 404, 405, 501)
_UNUSED_ID = 2**31 - 1
# After its first byte, a message has an id of 4 bytes or a GUID of 16.
_FRAME_BYTES = {0: 5, 1: 17}
# Ids are enough to find a schema. Naming a subject would need more requests, and more rights.
_NO_SUBJECT = {"subject.name.strategy": lambda *_: None}
_encode = msgspec.json.Encoder(enc_hook=str).encode

Deserialiser = Callable[[bytes], Any]


class _UnknownSchemaError(Exception):
    pass


class SchemaRegistry:
    def __init__(self, settings: Mapping[str, str]) -> None:
        """`settings` are confluent-kafka's. Raises StreamprocError for a bad one."""
        try:
            given = {k: int(v) if k in _NUMBERS else v for k, v in settings.items()}
            # A client's cache does not tell a schema's text from its serialised form.
            self._client, self._protobuf = _Client(_DEFAULTS | given), _Client(_DEFAULTS | given)
        except (ValueError, TypeError, OSError) as error:
            reason = str(error).replace(settings.get("url", "\0"), "(the URL given)")
            raise StreamprocError(f"Bad Schema Registry option: {reason}") from None
        self._avro = AvroDeserializer(self._client, conf=_NO_SUBJECT)
        self._json = JSONDeserializer(None, None, self._client, _NO_SUBJECT | {"validate": False})
        self._deserialiser = lru_cache(1000)(self._find_deserialiser)

    def to_json(self, messages: Mapping[int, bytes]) -> tuple[dict[int, bytes], dict[int, str]]:
        """The JSON of these messages, and for those that have none, the reason.

        Blocks for the first message of each schema. Raises UnavailableError if the registry fails,
        and StreamprocError if it is too old.
        """
        decoded, reasons, unknown = {}, {}, set()
        for at, message in messages.items():
            frame = message[: _FRAME_BYTES[message[0]]]
            try:
                if frame in unknown:  # asked once a batch, since it may yet be registered
                    raise _UnknownSchemaError
                decoded[at] = _encode(self._deserialiser(frame)(message))
            except _UnknownSchemaError:
                unknown.add(frame)
                reasons[at] = "the Schema Registry does not have its schema"
            except (UnavailableError, StreamprocError):
                raise
            except Exception as error:  # the decoders raise errors of every kind for damaged input
                reasons[at] = f"it does not fit its schema ({type(error).__name__})"
        return decoded, reasons

    def _find_deserialiser(self, frame: bytes) -> Deserialiser:
        found = SchemaId("AVRO")
        found.from_bytes(io.BytesIO(frame))

        def schema_from(client: SchemaRegistryClient, form: str | None) -> Schema:
            if found.id is None:
                return client.get_schema_by_guid(str(found.guid), form)
            return client.get_schema(found.id, None, form)

        kind = schema_from(self._client, None).schema_type
        if kind == "PROTOBUF":
            return protobuf_deserialiser(schema_from(self._protobuf, "serialized"), self._protobuf)
        deserialiser: Deserialiser = self._json if kind == "JSON" else self._avro
        return deserialiser


def _blaming_the_registry(request: Callable[..., Any]) -> Callable[..., Any]:
    def ask(client: SchemaRegistryClient, *arguments: Any, **named: Any) -> Any:
        try:
            return request(client, *arguments, **named)
        except Exception as error:
            if isinstance(error, SchemaRegistryError) and (
                error.error_code == _NO_SUCH_SCHEMA
                or (error.http_status_code in _NO_SUCH_PATH and _is_a_registry(client))
            ):
                raise _UnknownSchemaError from None
            raise UnavailableError("the Schema Registry", str(error)[:200]) from error

    return ask


def _is_a_registry(client: SchemaRegistryClient) -> bool:
    try:
        SchemaRegistryClient.get_schema(client, _UNUSED_ID)
    except Exception as error:
        return isinstance(error, SchemaRegistryError) and error.error_code == _NO_SUCH_SCHEMA
    return True


def _or_as_written(read: Callable[..., Any]) -> Callable[..., Any]:
    """Avro's timestamps go beyond Python's. The largest long often stands for "never"."""

    def lenient(data: Any, *schemas: Any) -> Any:
        try:
            return read(data, *schemas)
        except (OverflowError, ValueError):
            return data

    return lenient


LOGICAL_READERS.update({kind: _or_as_written(read) for kind, read in LOGICAL_READERS.items()})


class _Client(SchemaRegistryClient):
    """The deserialisers ask for schemas as they go, and a failure there is not the message's."""

    get_schema = _blaming_the_registry(SchemaRegistryClient.get_schema)
    get_schema_by_guid = _blaming_the_registry(SchemaRegistryClient.get_schema_by_guid)
    get_version = _blaming_the_registry(SchemaRegistryClient.get_version)
