"""A teacher that asks an OpenAI-compatible chat endpoint, hosted or local."""

import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import msgspec
import urllib3
from urllib3.exceptions import ConnectTimeoutError, HTTPError, ProxyError, SSLError

from streamproc.errors import StreamprocError
from streamproc.posts.record import Post
from streamproc.senses.teacher import MOST_FAILURES, QUESTIONS, TeacherError, Usage
from streamproc.services.addresses import is_loopback
from streamproc.services.http import client_for
from streamproc.services.teacher_prompt import read_answers, request_body

KEY_VARIABLE = "STREAMPROC_TEACHER_KEY"
REPLY_SECONDS = 300  # a local model on a CPU is slow
PAUSE_SECONDS = 10, 3600  # at first, and at most
# Of a reply. The first leaves room for the request in a context of 4,096 tokens, and the second is
# for a model whose reasoning has used up the first.
MOST_TOKENS = 2048, 16_384
_MOST_BYTES = 2**20
_PATH = "/chat/completions"
# Only a refusal is tried again: a request that timed out may have been paid for.
_RETRIES = urllib3.Retry(
    connect=0,
    read=False,
    other=0,
    status=3,
    status_forcelist=[429, 503],
    allowed_methods=["POST"],
    backoff_factor=1,
    retry_after_max=60,
    raise_on_status=False,
)


@dataclass(frozen=True, slots=True)
class TeacherOptions:
    """The key is not among them: it stays in the environment."""

    url: str
    model: str
    questions: int = QUESTIONS

    def client(self) -> "ChatTeacher":
        return ChatTeacher(self.url, self.model)


class _Message(msgspec.Struct):
    content: str | None = None
    refusal: str | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None


class _Choice(msgspec.Struct):
    message: _Message
    finish_reason: str | None = None


class _Tokens(msgspec.Struct):
    prompt_tokens: int = 0
    completion_tokens: int = 0


class _Completion(msgspec.Struct):
    choices: list[_Choice]
    usage: _Tokens | None = None


class _UnavailableError(TeacherError):
    """The server is down, busy or slow, so other posts would fare no better."""


class ChatTeacher:
    """`url` is the API's base, such as http://localhost:8080/v1. `usage` adds up its calls.

    A call blocks until the reply, and raises `TeacherError` for any failure. After a few in a row,
    or if the server is unavailable, calls fail at once until `paused_until`, which backs off.
    """

    def __init__(self, url: str, model: str) -> None:
        self.model, self.usage, self.paused_until = model, Usage(), 0.0
        self._pause = self._failures = 0
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        self._url, self._host = _checked(url, self._key)
        self._http = client_for(self._url)
        # Ollama reads only this name, and OpenAI's newer models ask for another.
        self._cap_name, self._cap = "max_tokens", MOST_TOKENS[0]

    def __call__(
        self, term: str, meanings: Mapping[str, str], posts: Sequence[Post]
    ) -> list[str | None]:
        if time.monotonic() < self.paused_until:
            raise TeacherError(self.usage.error or "", is_free=True)
        self.usage.requests += 1
        try:
            answers = self._ask(term, meanings, [post.whole_text for post in posts])
        except TeacherError as error:
            self._failures += 1
            if self._failures >= MOST_FAILURES or isinstance(error, _UnavailableError):
                self._pause = min(max(2 * self._pause, PAUSE_SECONDS[0]), PAUSE_SECONDS[1])
                self.paused_until = time.monotonic() + self._pause
            self.usage.failures += 1
            self.usage.error = str(error)
            raise
        self._pause = self._failures = 0
        self.usage.posts, self.usage.error = self.usage.posts + len(posts), None
        return answers

    def _ask(self, term: str, meanings: Mapping[str, str], texts: list[str]) -> list[str | None]:
        """Fits the request to what the server says of its limits, and remembers them."""
        body = request_body(self.model, term, meanings, texts)
        while True:
            cap = {self._cap_name: self._cap} if self._cap else {}
            status, reply = self._send(msgspec.json.encode(body | cap))
            complaint = reply.decode(errors="replace") if status == 400 else ""
            is_too_long = "context" in complaint.lower()
            if is_too_long and cap:
                self._cap = 0  # so small a context is a cap in itself
            elif is_too_long and (half := len(texts) // 2):
                first = self._ask(term, meanings, texts[:half])
                return first + self._ask(term, meanings, texts[half:])
            elif "max_completion_tokens" in complaint and "max_tokens" in cap:
                self._cap_name = "max_completion_tokens"
            else:
                choice = self._choice(status, reply)
                if choice.finish_reason != "length" or self._cap != MOST_TOKENS[0]:
                    return self._answers(choice, meanings, len(texts))
                self._cap = MOST_TOKENS[1]

    def _send(self, body: bytes) -> tuple[int, bytes]:
        headers = {"Content-Type": "application/json", "User-Agent": "streamproc"}
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        try:
            with self._http.request(
                "POST",
                self._url,
                body=body,
                headers=headers,
                timeout=urllib3.Timeout(connect=10, read=REPLY_SECONDS),
                retries=_RETRIES,
                redirect=False,  # which could take the key and the posts elsewhere
                preload_content=False,
            ) as response:
                reply, deadline = b"", time.monotonic() + REPLY_SECONDS
                while part := response.read1(_MOST_BYTES):
                    reply += part
                    if len(reply) > _MOST_BYTES or time.monotonic() > deadline:
                        raise _UnavailableError(self._said("sent a reply that does not end"))
        except HTTPError as error:
            cause = getattr(error, "reason", None) or error
            is_unsent = isinstance(cause, ConnectTimeoutError | ProxyError | SSLError)
            what = "cannot be reached" if is_unsent else "gave no reply"
            said = self._said(f"{what} ({type(cause).__name__})")
            raise _UnavailableError(said, is_unsent) from None
        return response.status, reply

    def _choice(self, status: int, reply: bytes) -> _Choice:
        if status in (401, 403):  # such a reply may quote part of the key
            said = self._said(f"refused the key in {KEY_VARIABLE} ({status})")
            raise _UnavailableError(said, is_free=True)
        if status != 200:
            said = self._said(f"answered {status}: {reply.decode(errors='replace')}")
            # A post may be the cause of these, as when a content filter turns it away.
            if status == 400 or (status >= 500 and status != 503):
                raise TeacherError(said)
            raise _UnavailableError(said, is_free=True)
        try:
            completion = msgspec.json.decode(reply, type=_Completion)
            if completion.usage:
                self.usage.prompt_tokens += completion.usage.prompt_tokens
                self.usage.completion_tokens += completion.usage.completion_tokens
            return completion.choices[0]
        except (ValueError, IndexError, RecursionError) as error:
            raise TeacherError(self._said(f"sent no chat completion: {error}")) from None

    def _answers(
        self, choice: _Choice, meanings: Mapping[str, str], count: int
    ) -> list[str | None]:
        message, reason = choice.message, choice.finish_reason
        content = (message.content or "").strip()
        # LM Studio gives the JSON of some models as their reasoning.
        reasoning = reason != "length" and (message.reasoning_content or message.reasoning)
        try:
            return read_answers(content or reasoning or "", meanings, count)
        except (ValueError, RecursionError) as error:
            cause = f"broke the schema of its reply: {error}"
        if message.refusal:
            cause = f"refused to answer: {message.refusal}"
        elif reason == "length":
            cause = "ran out of tokens (finish_reason: length), perhaps on its reasoning"
        elif reason == "content_filter":
            cause = "was stopped by its content filter (finish_reason: content_filter)"
        elif not content:
            cause = f"sent an empty reply (finish_reason: {reason or 'none given'})"
        raise TeacherError(self._said(cause))

    def _said(self, what: str) -> str:
        what = what.replace(self._key, "[key]") if self._key else what
        what = "".join(each if each.isprintable() else " " for each in what[:250])
        return f"The teacher at {self._host} {' '.join(what.split())}"


def _checked(url: str, key: str) -> tuple[str, str]:
    """The address to post to, and its host."""
    try:
        parts = urllib3.util.parse_url(url)
    except ValueError:
        parts = urllib3.util.Url()
    host = (parts.host or "").strip("[]")
    if parts.scheme not in ("http", "https") or not host:
        raise StreamprocError("The teacher's URL should look like http://localhost:8080/v1.")
    if parts.auth:
        raise StreamprocError(f"The teacher's key belongs in {KEY_VARIABLE}, not in its URL.")
    if key and parts.scheme == "http" and not is_loopback(host):
        raise StreamprocError(f"{KEY_VARIABLE} goes only over https, or to this machine.")
    if not all("!" <= each <= "~" for each in key):
        raise StreamprocError(f"{KEY_VARIABLE} holds a character that no key has.")
    path = (parts.path or "").rstrip("/").removesuffix(_PATH) or "/v1"
    return parts._replace(path=path + _PATH).url, host
