import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamproc.errors import StreamprocError
from streamproc.posts.record import Post
from streamproc.senses.teacher import TeacherError, Usage
from streamproc.services import teacher
from streamproc.services.teacher import KEY_VARIABLE, ChatTeacher
from streamproc.services.teacher_prompt import LONGEST_TEXT, request_body
from tests.services.chat_server import (
    ChatServer,
    completion,
    lm_studio,
    ollama,
    openai,
    question,
    vllm,
)

KEY = "sk-test-4711"
MEANINGS = {"car": "the car maker"}
POSTS = [Post("id-1", "my jaguar broke down", "ann"), Post("id-2", "a jaguar in the zoo", "bob")]


def ask(client):
    return client("jaguar", MEANINGS, POSTS)


def test_it_reads_every_kind_of_answer_and_counts_the_tokens():
    replies = iter(["car", {"name": "cat", "description": "the animal"}, "other", None])
    with ChatServer(lambda _: next(replies)) as server:
        client = ChatTeacher(server.url, "small")
        assert ask(client) + ask(client) == ["car", "cat = the animal", "other", None]
    assert client.usage == Usage(posts=4, requests=2, prompt_tokens=140, completion_tokens=10)


def test_only_the_term_the_descriptions_and_the_texts_are_sent():
    with ChatServer() as server:
        ask(ChatTeacher(server.url, "small"))
    [(_, headers, body)] = server.requests
    texts = {"1": POSTS[0].text, "2": POSTS[1].text}
    assert question(body) == {"term": "jaguar", "meanings": MEANINGS, "posts": texts}
    assert not {"id-1", "ann"} & set(json.dumps(body).replace("\\", "").split('"'))
    assert "Authorization" not in headers


@pytest.mark.parametrize("path", ["", "/", "/v1", "/v1/", "/v1/chat/completions"])
def test_the_url_may_be_the_server_its_api_or_the_endpoint(path):
    with ChatServer() as server:
        ask(ChatTeacher(server.url.removesuffix("/v1") + path, "small"))
    assert server.requests[0][0] == "/v1/chat/completions"


@given(st.text(max_size=200))
def test_a_posts_text_stays_one_string_of_the_question(text):
    plain, body = (request_body("m", "jaguar", MEANINGS, [each]) for each in ("", text))
    assert question(body)["posts"] == {"1": text}
    assert body["messages"][0] == plain["messages"][0]
    assert body["response_format"] == plain["response_format"]


def test_a_long_post_is_cut_around_the_term():
    text = "a " * 2000 + "Jaguar" + " b" * 2000
    [sent] = question(request_body("m", "jaguar", {}, [text]))["posts"].values()
    assert len(sent) == LONGEST_TEXT
    assert "a Jaguar b" in sent


@pytest.mark.parametrize(
    "reply",
    [
        "<html>",
        '{"choices": []}',
        completion(None),
        completion("The first is a car."),
        completion('{"1": "car"}'),
        completion('{"1": "car", "2": "car", "3": "car"}'),
        completion('{"1": "car", "2": "boat"}'),
        completion('{"1": "car", "2": 7}'),
        completion('{"1": "car", "2": {"name": "cat"}}'),
        " " * 2**21,
    ],
    ids=range(10),
)
def test_a_reply_outside_the_schema_is_refused(reply):
    with ChatServer(faults=[(200, reply, {})]) as server, pytest.raises(TeacherError) as caught:
        ask(ChatTeacher(server.url, "small"))
    assert not caught.value.is_free


@pytest.mark.parametrize("kind", [openai, vllm(4096), vllm(1024), ollama, lm_studio])
@pytest.mark.parametrize("name", ["car", 'the "Big Cat"', "a\\b"])
def test_the_first_call_succeeds_on_each_kind_of_server(kind, name):
    posts = [Post(str(at), f"jaguar {at} " * 100) for at in range(10)]
    with ChatServer(lambda _: name, kind=kind) as server:
        client = ChatTeacher(server.url, "small")
        assert client("jaguar", {name: "the car maker"}, posts) == [name] * 10
        before = len(server.requests)
        client("jaguar", {name: "the car maker"}, POSTS)
    assert len(server.requests) == before + 1


def test_a_context_of_4096_tokens_takes_the_very_first_request():
    with ChatServer(kind=vllm(4096)) as server:
        ChatTeacher(server.url, "small")("jaguar", MEANINGS, [Post("1", "jaguar " * 200)] * 10)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    "form", ["```json\n%s\n```", "<think>Is it {a car}?</think>\n%s", "Here it is: %s."]
)
def test_json_is_found_in_a_fence_or_after_thinking(form):
    with ChatServer(faults=[(200, completion(form % '{"1": "car", "2": null}'), {})]) as server:
        assert ask(ChatTeacher(server.url, "small")) == ["car", None]


def test_a_model_whose_reasoning_uses_up_the_tokens_gets_more():
    cut_short = 200, completion("", "length", reasoning_content="Let me think"), {}
    with ChatServer(faults=[cut_short]) as server:
        assert ask(ChatTeacher(server.url, "small")) == ["other", "other"]
    assert tuple(body["max_tokens"] for *_, body in server.requests) == teacher.MOST_TOKENS


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (completion(None, refusal="I cannot help"), "refused to answer: I cannot help"),
        (completion("", "length"), "ran out of tokens"),
        (completion('{"1": "ca', "length"), "ran out of tokens"),
        (completion(None, "content_filter"), "content filter"),
        (completion(" ", "tool_calls"), "empty reply .*tool_calls"),
    ],
    ids=range(5),
)
def test_an_empty_reply_names_its_cause(reply, cause):
    faults = [(200, reply, {})] * 2
    with ChatServer(faults=faults) as server, pytest.raises(TeacherError, match=cause):
        ask(ChatTeacher(server.url, "small"))


def test_a_rate_limit_is_waited_out():
    with ChatServer(faults=[(429, "", {"Retry-After": "0"})]) as server:
        assert ask(ChatTeacher(server.url, "small")) == ["other", "other"]
    assert len(server.requests) == 2


def test_a_slow_reply_is_not_asked_for_twice_and_later_calls_fail_at_once(monkeypatch):
    monkeypatch.setattr(teacher, "REPLY_SECONDS", 0.5)
    with ChatServer() as server:
        server.gate.clear()
        client = ChatTeacher(server.url, "small")
        for is_free in False, True:
            with pytest.raises(TeacherError, match="no reply") as caught:
                ask(client)
            assert caught.value.is_free == is_free
        assert len(server.requests) <= 1
    assert (client.usage.requests, client.usage.failures, client.usage.posts) == (1, 1, 0)


def test_a_server_that_is_down_costs_nothing():
    with ChatServer() as server:
        client = ChatTeacher(server.url, "small")
    with pytest.raises(TeacherError, match="cannot be reached") as caught:
        ask(client)
    assert caught.value.is_free


@pytest.mark.parametrize("status", [400, 401, 500])
def test_the_key_is_sent_and_never_repeated(monkeypatch, status):
    monkeypatch.setenv(KEY_VARIABLE, KEY)
    with ChatServer(faults=[(status, f"bad key {KEY}\x1b[2J", {})]) as server:
        client = ChatTeacher(server.url, "small")
        with pytest.raises(TeacherError, match=str(status)) as caught:
            ask(client)
    assert server.requests[0][1]["Authorization"] == f"Bearer {KEY}"
    assert KEY not in f"{caught.value} {client.usage}"
    assert str(caught.value).isprintable()


def test_neither_a_redirect_nor_a_proxy_gets_a_request_for_loopback(monkeypatch):
    with ChatServer() as elsewhere:
        monkeypatch.setenv("http_proxy", elsewhere.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "")
        moved = 307, "", {"Location": f"{elsewhere.url}/chat/completions"}
        with ChatServer(faults=[moved]) as server, pytest.raises(TeacherError, match="307"):
            ask(ChatTeacher(server.url, "small"))
    assert not elsewhere.requests


@pytest.mark.parametrize(
    "url",
    ["http://llm.invalid/v1", f"https://u:{KEY}@llm.invalid", "localhost:8080", "file:///v1", ""],
)
def test_a_url_that_is_unsafe_or_none_is_refused_before_any_request(monkeypatch, url):
    monkeypatch.setenv(KEY_VARIABLE, KEY)
    with pytest.raises(StreamprocError) as caught:
        ChatTeacher(url, "small")
    assert KEY not in str(caught.value)
