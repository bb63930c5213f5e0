"""A loopback server that speaks the chat completions protocol."""

import json
import threading
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class ChatServer(ThreadingHTTPServer):
    """`answer` gives the answer for a text. Each request takes the next of `faults`, which are
    (status, body, headers), and is sound once they have run out. It waits while `gate` is clear."""

    daemon_threads = True

    def __init__(self, answer=lambda text: "other", faults=()):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer, self.faults, self.requests = answer, deque(faults), []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.gate = threading.Event()
        self.gate.set()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.gate.set()
        self.shutdown()
        self.server_close()

    def texts(self):
        return [text for *_, body in self.requests for text in question(body)["posts"].values()]


def question(body):
    return json.loads(body["messages"][-1]["content"])


def completion(content):
    usage = {"prompt_tokens": 70, "completion_tokens": 5}
    return json.dumps({"choices": [{"message": {"content": content}}], "usage": usage})


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers, body))
        self.server.gate.wait()
        if self.server.faults:
            status, reply, headers = self.server.faults.popleft()
        else:
            answers = {at: self.server.answer(x) for at, x in question(body)["posts"].items()}
            status, reply, headers = 200, completion(json.dumps(answers)), {}
        self.send_response(status)
        for name, value in {"Content-Length": len(reply.encode()), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply.encode())

    def log_message(self, *_):
        pass
