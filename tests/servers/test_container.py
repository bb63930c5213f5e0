"""The container's branch, through testcontainers and Docker's client, to a stand-in engine.

It shows what the engine is asked for. It cannot show that the image then runs.
"""

import io
import json
import struct
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from testcontainers.core.config import ConnectionMode, testcontainers_config

from tests.servers.kafka import IMAGE, container_broker


class Engine(BaseHTTPRequestHandler):
    def answer(self):
        path, seen = self.path.partition("?")[0], self.server.seen
        body = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        seen[self.command, path.rpartition("/")[2]] = body
        if path.endswith("/logs"):
            line = b"[KafkaRaftServer nodeId=1] Kafka Server started\n"
            reply = struct.pack(">BxxxL", 1, len(line)) + line
        else:
            created = json.loads(seen.get(("POST", "create"), "{}"))
            bound = created.get("HostConfig", {}).get("PortBindings")
            state = {"Config": {"Tty": False}, "State": {"Status": "running"}}
            state |= {"Id": "broker", "ApiVersion": "1.45", "NetworkSettings": {"Ports": bound}}
            reply = json.dumps([] if path.endswith("/networks") else state).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    do_GET = do_POST = do_PUT = do_DELETE = answer

    def log_message(self, *_):
        pass


@pytest.fixture
def engine(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Engine) as server:
        server.seen = {}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("DOCKER_HOST", f"tcp://127.0.0.1:{server.server_port}")
        monkeypatch.delenv("DOCKER_TLS_VERIFY", raising=False)
        monkeypatch.delenv("DOCKER_CERT_PATH", raising=False)
        for name, value in {
            "tc_properties": {},
            "tc_host_override": None,
            "_ryuk_disabled": True,
            "connection_mode_override": ConnectionMode.docker_host,
        }.items():
            monkeypatch.setattr(testcontainers_config, name, value)
        yield server.seen
        server.shutdown()


def test_the_broker_is_on_loopback_can_hold_transactions_and_is_removed(engine):
    with container_broker(19999) as address:
        assert address == "127.0.0.1:19999"
        assert ("DELETE", "broker") not in engine
    assert ("DELETE", "broker") in engine

    created = json.loads(engine["POST", "create"])
    assert created["Image"] == IMAGE
    bindings = {"9093/tcp": [{"HostIp": "127.0.0.1", "HostPort": "19999"}]}
    assert created["HostConfig"]["PortBindings"] == bindings
    assert "KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR=1" in created["Env"]
    with tarfile.open(fileobj=io.BytesIO(engine["PUT", "archive"])) as archive:
        script = archive.extractfile(archive.getmembers()[0]).read().decode()
    assert "KAFKA_ADVERTISED_LISTENERS=PLAINTEXT://127.0.0.1:19999," in script
