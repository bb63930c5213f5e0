"""A teacher that asks an OpenAI-compatible chat endpoint, hosted or local."""

import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import msgspec
import urllib3
from urllib3.exceptions import ConnectTimeoutError, HTTPError, ProxyError, SSLError

from streamproc.errors import StreamprocError
from streamproc.posts.record import Post
from streamproc.senses.teacher import QUESTIONS, TeacherError, Usage
from streamproc.services.addresses import is_loopback
from streamproc.services.teacher_prompt import read_answers, request_body

KEY_VARIABLE = "STREAMPROC_TEACHER_KEY"
REPLY_SECONDS = 300  # a local model on a CPU is slow
PAUSE_SECONDS = 10, 900  # after one failure, and at most
MOST_TOKENS = 4096  # of a reply, with room for a model that reasons first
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


class _Choice(msgspec.Struct):
    message: _Message


class _Tokens(msgspec.Struct):
    prompt_tokens: int = 0
    completion_tokens: int = 0


class _Completion(msgspec.Struct):
    choices: list[_Choice]
    usage: _Tokens | None = None


class ChatTeacher:
    """`url` is the API's base, such as http://localhost:8080/v1. `usage` adds up its requests.

    A call is one request. It blocks until the reply, and raises `TeacherError` for any failure.
    After one, calls fail at once until `paused_until`, which backs off while failures go on.
    """

    def __init__(self, url: str, model: str) -> None:
        self.usage, self.paused_until = Usage(), 0.0
        self._model, self._pause = model, 0
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        self._url, self._host = _checked(url, self._key)
        direct = is_loopback(self._host) or proxy_bypass(self._host)
        proxy = None if direct else getproxies().get(urlsplit(url).scheme)
        self._http = _through(proxy) if proxy else urllib3.PoolManager()

    def __call__(
        self, term: str, meanings: Mapping[str, str], posts: Sequence[Post]
    ) -> list[str | None]:
        if time.monotonic() < self.paused_until:
            raise TeacherError(self.usage.error or "", is_free=True)
        body = request_body(self._model, term, meanings, [post.text for post in posts])
        self.usage.requests += 1
        try:
            reply = self._send(msgspec.json.encode(body | {"max_completion_tokens": MOST_TOKENS}))
            answers = self._read(reply, meanings, len(posts))
        except TeacherError as error:
            self._pause = min(max(2 * self._pause, PAUSE_SECONDS[0]), PAUSE_SECONDS[1])
            self.paused_until = time.monotonic() + self._pause
            self.usage.failures += 1
            self.usage.posts += 0 if error.is_free else len(posts)
            self.usage.error = str(error)
            raise
        self._pause, self.usage.error = 0, None
        self.usage.posts += len(posts)
        return answers

    def _send(self, body: bytes) -> bytes:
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
                        raise self._error("sent a reply that does not end")
        except HTTPError as error:
            cause = getattr(error, "reason", None) or error
            if isinstance(cause, ConnectTimeoutError | ProxyError | SSLError):
                raise self._error(f"cannot be reached ({type(cause).__name__})", True) from None
            raise self._error(f"gave no reply ({type(cause).__name__})") from None
        if response.status in (401, 403):  # such a reply may quote part of the key
            raise self._error(f"refused the key in {KEY_VARIABLE} ({response.status})", True)
        if response.status != 200:
            said = f"answered {response.status}: {reply.decode(errors='replace')}"
            raise self._error(said, response.status < 500 or response.status == 503)
        return reply

    def _read(self, reply: bytes, meanings: Mapping[str, str], count: int) -> list[str | None]:
        try:
            completion = msgspec.json.decode(reply, type=_Completion)
            if completion.usage:
                self.usage.prompt_tokens += completion.usage.prompt_tokens
                self.usage.completion_tokens += completion.usage.completion_tokens
            return read_answers(completion.choices[0].message.content or "", meanings, count)
        except (ValueError, IndexError, RecursionError) as error:
            raise self._error(f"broke the schema of its reply: {error}") from None

    def _error(self, what: str, is_free: bool = False) -> TeacherError:
        what = what.replace(self._key, "[key]") if self._key else what
        what = "".join(each if each.isprintable() else " " for each in what[:250])
        return TeacherError(f"The teacher at {self._host} {' '.join(what.split())}", is_free)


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


def _through(proxy: str) -> urllib3.ProxyManager:
    login = urllib3.make_headers(proxy_basic_auth=urllib3.util.parse_url(proxy).auth)
    return urllib3.ProxyManager(proxy, proxy_headers=login)
