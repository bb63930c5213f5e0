"""What managed Kafka services ask of a client."""

import base64
import os
import socketserver
import struct
import threading
import time
import uuid
from urllib.parse import parse_qs, urlsplit

import pytest
from aws_msk_iam_sasl_signer import MSKAuthTokenProvider
from confluent_kafka import KafkaException

from streamproc.errors import StreamprocError
from streamproc.pipeline.kafka.client import cluster
from streamproc.pipeline.kafka.client.cluster import Cluster
from streamproc.pipeline.kafka.client.msk import with_iam_login

IAM = {"sasl.mechanism": "AWS_MSK_IAM"}
BROKER = "b-1.shop.abc123.c2.kafka.eu-west-1.amazonaws.com:9098"
API_VERSIONS, HANDSHAKE, AUTHENTICATE = 18, 17, 36


@pytest.fixture
def credentials(monkeypatch, tmp_path):
    """Made-up ones, with every other place where the signer would look closed to it."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
        monkeypatch.setenv(name, str(tmp_path / "none"))
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "MADEUP")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "made-up")


class Login(socketserver.StreamRequestHandler):
    """Speaks Kafka's protocol as far as the login, which it notes and refuses."""

    def handle(self):
        while size := self.rfile.read(4):
            request = self.rfile.read(int.from_bytes(size))
            kind, version = struct.unpack_from(">hh", request)
            if kind == API_VERSIONS:
                known = [(kind, 0, 0), (HANDSHAKE, 1, 1), (AUTHENTICATE, 0, 0)]
                reply = struct.pack(">hi", 35 if version else 0, len(known))
                reply += b"".join(struct.pack(">hhh", *each) for each in known)
            elif kind == HANDSHAKE:
                reply = struct.pack(">hih", 0, 1, 11) + b"OAUTHBEARER"
            else:
                self.server.tokens.append(request.partition(b"Bearer ")[2].split(b"\1")[0])
                reply = struct.pack(">hh", 58, 13) + b"Access denied" + bytes(4)
            self.wfile.write((len(reply) + 4).to_bytes(4) + request[4:8] + reply)


def signed_query(token):
    return parse_qs(urlsplit(base64.urlsafe_b64decode(f"{token}===").decode()).query)


def test_the_signers_token_reaches_the_broker_and_is_renewed_unasked(credentials, monkeypatch):
    monkeypatch.setenv("AWS_REGION", "eu-north-1")
    monkeypatch.setattr(cluster, "TIMEOUT", 2)
    sign, calls = MSKAuthTokenProvider.generate_auth_token, []

    def short_lived(region):
        calls.append(region)
        return sign(region)[0], (time.time() + 0.6) * 1000

    monkeypatch.setattr(MSKAuthTokenProvider, "generate_auth_token", short_lived)
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Login) as server:
        server.tokens, server.daemon_threads, server.block_on_close = [], True, False
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        address = f"127.0.0.1:{server.server_address[1]}"
        with pytest.raises(StreamprocError, match="Access denied"):
            Cluster(address, IAM | {"security.protocol": "SASL_PLAINTEXT"})
        server.shutdown()
    query = signed_query(server.tokens[0].decode())
    assert query["Action"] == ["kafka-cluster:Connect"]
    assert query["X-Amz-Credential"][0].split("/")[::2] == ["MADEUP", "eu-north-1", "aws4_request"]
    assert len(calls) > 3  # A check, the first login and a poll would make three.


def test_the_region_is_that_of_the_brokers_and_tls_is_on(credentials, monkeypatch):
    monkeypatch.setenv("AWS_REGION", "us-east-1")
    settings = with_iam_login(BROKER, IAM)
    token, expiry = settings["oauth_cb"](None)
    assert "/eu-west-1/" in signed_query(token)["X-Amz-Credential"][0]
    assert expiry == pytest.approx(time.time() + 900, abs=60)
    assert settings["security.protocol"] == "SASL_SSL"


def test_a_missing_region_or_credentials_is_named(credentials, monkeypatch):
    with pytest.raises(StreamprocError, match="set AWS_REGION"):
        with_iam_login("127.0.0.1:9098", IAM)
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    with pytest.raises(StreamprocError, match="AWS credentials"):
        with_iam_login(BROKER, IAM)


def test_a_topic_is_made_without_the_settings_that_kafka_refuses(kafka, caplog):
    broker, name = Cluster(kafka, {}), f"refused-{uuid.uuid4().hex[:8]}"
    broker.ensure_topic(name, 1, cleanup_policy="compact", segment_ms="0", retention_ms="-1")
    found = [broker.topic_setting(name, each) for each in ("cleanup.policy", "retention.ms")]
    assert found == ["compact", "-1"]
    assert [each for each in caplog.messages if "refuses" in each] == [
        f"Kafka refuses segment.ms=0, so {name} has the broker's default"
    ]
    with pytest.raises(KafkaException, match=r"cleanup\.policy"):
        broker.ensure_topic(f"{name}-2", 1, cleanup_policy="never", retention_ms="-1")
