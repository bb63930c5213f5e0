import time
from string import ascii_lowercase
from urllib.parse import urlsplit

import pytest

from streamproc.errors import StreamprocError
from streamproc.services import autocomplete
from streamproc.services.autocomplete import suggestions
from tests.services.servers import Drop, Refuse, Stall, SuggestionServer

APPLE = ["apple app store", "apple crème brûlée", "apple pie"]


@pytest.mark.parametrize("charset", ["utf-8", "iso-8859-1"])
def test_each_letter_is_asked_once_and_then_cached(charset):
    cache = {}
    with SuggestionServer(APPLE, charset=charset) as server:
        assert suggestions("apple", server.url, cache) == APPLE
        assert suggestions("apple", server.url, cache) == APPLE
    assert [r.query["q"] for r in server.requests] == [f"apple {c}" for c in ascii_lowercase]


def test_google_is_asked_for_utf8(monkeypatch):
    with SuggestionServer(["ягуар animal"]) as server:
        local = f"http://{server.host}/?{urlsplit(autocomplete.GOOGLE).query}"
        monkeypatch.setattr(autocomplete, "GOOGLE", local)
        assert suggestions("ягуар", "google", {}) == ["ягуар animal"]
    assert server.requests[0].query["ie"] == server.requests[0].query["oe"] == "utf-8"


def test_a_term_with_punctuation_stays_one_query():
    with SuggestionServer(["at&t/ü? outage"]) as server:
        assert suggestions("at&t/ü?", server.url, {}) == ["at&t/ü? outage"]


@pytest.mark.parametrize("fault", [Refuse(403), Refuse(200), Drop(), Stall()], ids=str)
def test_a_failure_gives_what_there_is_and_is_remembered_for_a_while(fault, monkeypatch, caplog):
    monkeypatch.setattr(autocomplete, "TIMEOUT_SECONDS", 1)
    cache = {}
    with SuggestionServer(APPLE, faults=[None, None, None, fault]) as server:
        assert suggestions("apple", server.url, cache) == APPLE[:2]
        assert suggestions("jaguar", server.url, cache) == []
        assert len(server.requests) == 4
        monkeypatch.setattr(autocomplete, "REFUSED_SECONDS", -1)
        assert suggestions("apple", server.url, cache) == APPLE
        assert len(server.requests) == 27
    assert "Autocomplete at 127.0.0.1 failed" in caplog.text


def test_old_completions_are_renewed_but_serve_if_that_fails(monkeypatch):
    cache = {}
    with SuggestionServer(APPLE) as server:
        suggestions("apple", server.url, cache)
        monkeypatch.setattr(autocomplete, "FRESH_SECONDS", -1)
        server.completions = ["apple tart"]
        assert suggestions("apple", server.url, cache) == ["apple tart"]
        server.faults.append(Refuse(429))
        assert suggestions("apple", server.url, cache) == ["apple tart"]


def test_requests_to_another_machine_are_paced(monkeypatch):
    pauses = []
    monkeypatch.setattr(autocomplete, "is_loopback", lambda host: False)
    monkeypatch.setattr(autocomplete, "_next_request", 0)
    monkeypatch.setattr(time, "monotonic", lambda: 100.0)
    monkeypatch.setattr(time, "sleep", pauses.append)
    monkeypatch.setenv("no_proxy", "*")
    with SuggestionServer(APPLE) as server:
        suggestions("apple", server.url, {})
        monkeypatch.undo()
    assert pauses == [0, *[1] * 25]


def test_a_file_gives_the_lines_and_saved_replies_of_the_term(tmp_path):
    path = tmp_path / "completions.txt"
    path.write_text('Apple pie\r\n\npineapple juice\n["apple i", ["iphone 17"]]\njaguar xf\n')
    assert suggestions("apple", str(path), {}) == ["Apple pie", "iphone 17"]


@pytest.mark.parametrize("source", ["gogle", "https://example.com/complete"])
def test_a_source_that_cannot_work_is_an_error(source):
    with pytest.raises(StreamprocError, match="autocomplete source"):
        suggestions("apple", source, {})
