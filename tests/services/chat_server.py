"""A loopback server that speaks the chat completions protocol."""

import json
import threading
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class ChatServer(ThreadingHTTPServer):
    """`answer` gives the answer for a text. Each request takes the next of `faults`, which are
    (status, body, headers), and is sound once they have run out. It waits while `gate` is clear.
    `kind` takes a request's body and the sound content, and gives the status and the reply."""

    daemon_threads = True

    def __init__(self, answer=lambda text: "other", faults=(), kind=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer, self.faults, self.requests = answer, deque(faults), []
        self.kind = kind or (lambda _, content: (200, completion(content)))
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


def completion(content, finish_reason="stop", **more):
    choice = {"message": {"content": content, **more}, "finish_reason": finish_reason}
    return json.dumps({"choices": [choice], "usage": {"prompt_tokens": 70, "completion_tokens": 5}})


def _refusal(message):
    return 400, json.dumps({"error": {"message": message}})


def openai(body, content):
    if "max_tokens" in body:
        return _refusal("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
    if "\\" in json.dumps(body["response_format"], ensure_ascii=False):
        return _refusal('Invalid schema: " is not allowed in string literals.')
    return 200, completion(content)


def vllm(context):
    def reply(body, content):
        prompt = sum(len(message["content"]) for message in body["messages"]) // 4
        if prompt + body.get("max_completion_tokens", body.get("max_tokens", 0)) > context:
            return _refusal(
                "'max_tokens' or 'max_completion_tokens' is too large. "
                f"This model's maximum context length is {context} tokens."
            )
        return 200, completion(content)

    return reply


def ollama(body, content):
    """Without the one cap that it reads, this model never stops."""
    return 200, completion(content) if "max_tokens" in body else " " * 2**21


def lm_studio(_, content):
    return 200, completion("", reasoning_content=content)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers, body))
        self.server.gate.wait()
        if self.server.faults:
            status, reply, headers = self.server.faults.popleft()
        else:
            answers = {at: self.server.answer(x) for at, x in question(body)["posts"].items()}
            status, reply, headers = *self.server.kind(body, json.dumps(answers)), {}
        self.send_response(status)
        for name, value in {"Content-Length": len(reply.encode()), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply.encode())

    def log_message(self, *_):
        pass
