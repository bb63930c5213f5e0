"""The part of a Schema Registry's REST API that confluent-kafka's serialisers use, on loopback."""

import base64
import json
import threading
import uuid
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        registry, url = self.server, urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        registry.requests += 1
        login = registry.login and f"Basic {base64.b64encode(registry.login.encode()).decode()}"
        if registry.status or (login and self.headers.get("Authorization") != login):
            status = registry.status or 401
            reply = {"error_code": status, "message": self.responses[status][0]}
        else:
            status, reply = self.find(list(map(unquote, url.path.split("/")[1:])), body)
        if reply.get("schemaType") == "PROTOBUF" and self.command == "GET":
            # A real registry gives the text of the .proto file, unless asked otherwise.
            is_serialised = parse_qs(url.query).get("format") == ["serialized"]
            is_serialised = is_serialised and not registry.is_old
            reply = reply if is_serialised else reply | {"schema": 'syntax = "proto3";'}
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def find(self, path, body):
        schemas = self.server.schemas
        match self.command, path:
            case "POST", ["subjects", subject, *_]:
                given = json.loads(body) | {"subject": subject}
                found = [each for each in schemas if each | given == each]
                if not found:
                    version = 1 + sum(each["subject"] == subject for each in schemas)
                    names = {"id": len(schemas) + 1, "guid": str(uuid.uuid4()), "version": version}
                    schemas += (found := [given | names])
            case "GET", ["schemas", kind, name] if kind == "ids" or not self.server.is_old:
                found = [each for each in schemas if name in (str(each["id"]), each["guid"])]
            case "GET", ["subjects", subject, "versions", version]:
                found = [
                    x for x in schemas if (x["subject"], str(x["version"])) == (subject, version)
                ]
            case _:
                return 404, {"error_code": 404, "message": "HTTP 404 Not Found"}
        return (200, found[0]) if found else (404, {"error_code": 40403, "message": "Not found"})

    do_GET = do_POST = answer

    def log_message(self, *_):
        pass


@contextmanager
def registry_server():
    """Set its `status` to have every request fail, and its `login` to ask for a password.

    One that `is_old` has no GUIDs, and gives Protobuf schemas only as text.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.schemas, server.status, server.login, server.requests = [], None, None, 0
        server.is_old = False
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
