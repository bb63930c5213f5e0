import asyncio
import json
import logging
import time
from contextlib import closing

import pytest

from streamproc.errors import StreamprocError
from streamproc.posts.messages import read_messages
from streamproc.posts.record import ReadOptions
from streamproc.services.feeds import feed as feeds
from streamproc.services.feeds import mastodon, mastodon_timeline
from streamproc.services.feeds.bluesky import Jetstream
from streamproc.services.feeds.mastodon import Mastodon
from streamproc.services.feeds.service import Token, parse_url
from streamproc.services.feeds.x import X
from tests.running import eventually
from tests.services.servers import (
    TOKEN,
    Complain,
    Drop,
    JetstreamServer,
    MastodonServer,
    Refuse,
    Stall,
    XServer,
)

every_service = pytest.mark.parametrize(
    ("name", "make_server"),
    [
        ("bluesky", JetstreamServer),
        ("bluesky", lambda **options: JetstreamServer(version=2, **options)),
        ("bluesky", lambda **options: JetstreamServer(newer=True, **options)),
        ("mastodon", MastodonServer),
        ("x", XServer),
    ],
    ids=["jetstream-1", "jetstream-2", "jetstream-1-newer", "mastodon", "x"],
)
with_token = pytest.mark.parametrize(
    ("name", "make_server", "variable"),
    [("mastodon", MastodonServer, "MASTODON_ACCESS_TOKEN"), ("x", XServer, "X_BEARER_TOKEN")],
)


@pytest.fixture(autouse=True)
def tokens(monkeypatch):
    monkeypatch.setenv("MASTODON_ACCESS_TOKEN", TOKEN)
    monkeypatch.setenv("X_BEARER_TOKEN", TOKEN)
    monkeypatch.delenv("MASTODON_URL", raising=False)


@pytest.fixture
def waits(monkeypatch):
    """Shortens every wait, and lists the back-offs that would have been slept."""
    asked = []
    for service in (Jetstream, Mastodon, X):

        def delay(self, status, failures, real=service.delay):
            asked.append(real(self, status, failures))
            return 0.01

        monkeypatch.setattr(service, "delay", delay)
        monkeypatch.setattr(service, "silence", 0.7)
    return asked


class open_feed:
    """A feed whose loop runs only while the test waits for it."""

    def __init__(self, *arguments):
        self._feed, self._runner = feeds.Feed(*arguments), asyncio.Runner()
        self.run = self._runner.run
        self.run(self._feed.__aenter__())

    def take(self, limit, timeout):
        return self.run(self._feed.take(limit, timeout))

    def close(self):
        self.run(self._feed.__aexit__())
        self._runner.close()


def take(feed, count):
    """Exactly `count` events, read as a batch, and the cursor after them."""
    events, deadline = [], time.monotonic() + 30
    while len(events) < count:
        assert time.monotonic() < deadline, f"only {len(events)} of {count} events came"
        more, cursor = feed.take(count - len(events), 1)
        events += more
    batch = read_messages(events, ReadOptions())
    assert batch.dead_letters == []
    return batch, cursor


def ids(batch):
    return [post.id for post in batch.posts]


@every_service
def test_each_post_arrives_once_across_drops_stalls_and_refusals(name, make_server, waits):
    faults = [Drop(after=3), Refuse(503), Stall(after=4), Drop(), Refuse(429), Drop(after=2)]
    with make_server(faults=faults) as server:
        sent = [server.post(f"fish & chips <{number}>") for number in range(20)]
        with closing(open_feed(name, server.url, None)) as feed:
            batch, _ = take(feed, 20)
            eventually(lambda: feed.run(asyncio.sleep(0.05)) or server.sent == 20)
            assert feed.take(10, 0.1)[0] == []
    assert ids(batch) == sent
    assert batch.posts[7].text == "fish & chips <7>"
    assert batch.posts[7].time == "2026-05-01T12:00:00Z"
    assert not server.faults


@pytest.mark.parametrize("version", [1, 2])
def test_a_saved_cursor_resumes_right_after_what_was_taken(version):
    with JetstreamServer(version) as server:
        sent = [server.post(f"post {number}") for number in range(10)]
        with closing(open_feed("bluesky", server.url, None)) as feed:
            _, cursor = take(feed, 4)
        server.identity()
        server.delete(sent[0])
        server.account("takendown")
        with closing(open_feed("bluesky", server.url, cursor)) as feed:
            batch, last = take(feed, 9)
            assert feed.take(10, 0.05) == ([], last)
    assert ids(batch) == sent[4:]
    assert [deletion.id for deletion in batch.deletions] == [sent[0], "account:did:plc:sample"]
    assert "app.bsky.feed.post" in server.requests[0].query.values()


def test_a_seq_that_is_too_old_resumes_at_the_oldest_post_kept(caplog):
    with JetstreamServer(version=2) as server:
        sent = [server.post(f"post {number}") for number in range(10)]
        with closing(open_feed("bluesky", server.url, None)) as feed:
            _, cursor = take(feed, 2)
        server.floor = 6
        with closing(open_feed("bluesky", server.url, cursor)) as feed:
            batch, _ = take(feed, 5)  # An #info frame comes first.
    assert ids(batch) == sent[6:]
    assert "some posts will be missing" in caplog.text


def test_a_seq_is_never_sent_to_another_host():
    with JetstreamServer(version=2, first_seq=500) as first, JetstreamServer(version=2) as second:
        first.post("seen")
        with closing(open_feed("bluesky", first.url, None)) as feed:
            _, cursor = take(feed, 1)
        sent = [second.post("not seen yet")]
        with closing(open_feed("bluesky", second.url, cursor)) as feed:
            assert ids(take(feed, 1)[0]) == sent
    assert int(second.requests[0].query["cursor"]) > 10**15


def test_a_damaged_cursor_is_refused():
    with JetstreamServer() as server, pytest.raises(StreamprocError, match="saved Bluesky cursor"):
        open_feed("bluesky", server.url, "{")


def test_a_full_queue_holds_the_server_back_and_is_not_taken_for_silence(monkeypatch, waits):
    monkeypatch.setattr(feeds, "MAX_QUEUED_BYTES", 2000)
    with JetstreamServer() as server:
        sent = [server.post("x" * 1000) for _ in range(30)]
        with closing(open_feed("bluesky", server.url, None)) as feed:
            feed.run(asyncio.sleep(1))
            first, _ = feed.take(100, 5)
            assert 1 <= len(first) <= 2
            assert ids(take(feed, 30 - len(first))[0]) == sent[len(first) :]
    assert len(server.requests) == 1


@with_token
def test_heartbeats_keep_a_quiet_connection_open(name, make_server, variable, waits):
    with make_server() as server, closing(open_feed(name, server.url, None)) as feed:
        assert feed.take(10, 1.2) == ([], None)
    assert waits == []


@with_token
def test_a_missing_token_names_its_variable(name, make_server, variable, monkeypatch):
    monkeypatch.delenv(variable)
    with make_server() as server, pytest.raises(StreamprocError, match=variable):
        open_feed(name, server.url, None)


@with_token
def test_a_refused_token_is_fatal_and_never_shown(name, make_server, variable, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv(variable, "wrong-secret")
    with (
        make_server() as server,
        closing(open_feed(name, server.url, None)) as feed,
        pytest.raises(StreamprocError, match=f"refused {variable}") as raised,
    ):
        feed.take(1, 10)
    assert "wrong-secret" not in str(raised.value) + caplog.text


def test_a_token_is_not_sent_unencrypted_beyond_this_machine():
    with pytest.raises(StreamprocError, match="unencrypted"):
        Token("X_BEARER_TOKEN", "").headers_for(parse_url("http://example.com"))


def test_a_wrong_address_is_fatal():
    with (
        JetstreamServer() as server,
        closing(open_feed("bluesky", f"ws://{server.host}/other", None)) as feed,
        pytest.raises(StreamprocError, match="HTTP 404"),
    ):
        feed.take(1, 10)


def test_x_backs_off_as_its_documentation_asks_and_only_reads_the_stream(waits):
    faults = [Drop(), Drop(), *[Refuse(503)] * 8, Refuse(429), Refuse(429), Drop(after=2)]
    with XServer(faults) as server:
        server.error()
        sent = [server.post("one"), server.post("two", author="other")]
        with closing(open_feed("x", server.url, None)) as feed:
            batch, _ = take(feed, 2)
    assert waits == [0.25, 0.5, 5, 10, 20, 40, 80, 160, 320, 320, 60, 120, 0.25]
    assert ids(batch) == sent
    assert batch.posts[1].author == "other"
    assert {(r.method, r.path) for r in server.requests} == {("GET", "/2/tweets/search/stream")}
    assert "note_tweet" in server.requests[0].query["tweet.fields"]


def test_mastodon_streams_from_the_host_that_the_server_names(monkeypatch):
    with MastodonServer() as instance, MastodonServer() as instance.streaming:
        monkeypatch.setenv("MASTODON_URL", instance.url)
        id = instance.streaming.post("soon gone")
        instance.streaming.delete(id)
        with closing(open_feed("mastodon", None, None)) as feed:
            batch, _ = take(feed, 2)
    assert (ids(batch), batch.deletions[0].id) == ([id], id)
    assert "Authorization" not in instance.requests[0].headers


def test_a_mastodon_websocket_address_gives_the_same_stream():
    with MastodonServer() as server:
        server.post("pie")
        url = f"ws://{server.host}/api/v1/streaming?stream=hashtag:local&tag=apple"
        with closing(open_feed("mastodon", url, None)) as feed:
            take(feed, 1)
    assert server.requests[0].path_qs == "/api/v1/streaming/hashtag/local?tag=apple"


def after_a_gap(server, count, path=""):
    """A new feed with the last one's cursor, and the ids of the posts that came between them."""
    server.post("before")
    with closing(open_feed("mastodon", server.url, None)) as feed:
        _, cursor = take(feed, 1)
    missed = [server.post(f"post {number}", streamed=False) for number in range(count)]
    return closing(open_feed("mastodon", server.url + path, cursor)), missed


def test_mastodon_s_posts_of_a_gap_come_once_and_in_order_from_the_timeline(waits):
    with MastodonServer(timeline_faults=[None, Refuse(502)]) as server:
        resumed, missed = after_a_gap(server, 100)
        with resumed as feed:
            assert ids(take(feed, 100)[0]) == missed
            later = server.post("later")
            batch, cursor = take(feed, 1)
            assert ids(batch) == [later]
        last = server.post("last", streamed=False)
        with closing(open_feed("mastodon", server.url, cursor)) as feed:
            assert ids(take(feed, 1)[0]) == [last]


@pytest.mark.parametrize(
    ("faults", "fetched", "said"),
    [
        ([], 80, "too long"),
        ([None, Refuse(429)], 40, "HTTP 429"),
        ([Refuse(200)], 0, "not a list of posts"),
        ([Refuse(503)] * 20, 0, "keeps failing"),
    ],
)
def test_a_gap_that_cannot_be_filled_does_not_hold_up_the_stream(
    faults, fetched, said, waits, monkeypatch, caplog
):
    monkeypatch.setattr(mastodon_timeline, "MOST_PAGES", 2)
    with MastodonServer(timeline_faults=faults) as server:
        resumed, missed = after_a_gap(server, 100)
        with resumed as feed:
            eventually(lambda: feed.run(asyncio.sleep(0.05)) or said in caplog.text)
            later = server.post("later")
            assert ids(take(feed, fetched + 1)[0]) == [*missed[100 - fetched :], later]


def test_a_mastodon_cursor_is_not_used_for_another_stream():
    with MastodonServer() as server:
        resumed, _ = after_a_gap(server, 3, "/?stream=hashtag&tag=apple")
        with resumed as feed:
            assert feed.take(1, 0.3)[0] == []
            later = server.post("#apple")
            assert ids(take(feed, 1)[0]) == [later]


def test_mastodon_has_no_default_server():
    with pytest.raises(StreamprocError, match="MASTODON_URL"):
        open_feed("mastodon", None, None)


@every_service
@pytest.mark.parametrize("fault", [Stall(), Refuse(429)], ids=["stalled", "backing-off"])
def test_leaving_the_block_leaves_no_task(name, make_server, fault):
    async def read(url):
        async with feeds.Feed(name, url, None) as feed:
            await feed.take(1, 0.1)
        assert asyncio.all_tasks() == {asyncio.current_task()}

    with make_server(faults=[fault]) as server:
        asyncio.run(read(server.url))


def test_events_that_wait_can_be_taken_after_disconnecting():
    async def read(url):
        async with feeds.Feed("x", url, None) as feed:
            await feed.take(0, 30)
        return (await feed.take(5, 30))[0], (await feed.take(5, 30))[0]

    with XServer() as server:
        id = server.post("paid for")
        waiting, rest = asyncio.run(read(server.url))
    assert (ids(read_messages(waiting, ReadOptions())), rest) == ([id], [])


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("saved", ["with its seq", "with only a time"])
def test_what_the_newer_server_sends_again_is_passed_over(version, saved):
    with JetstreamServer(version, newer=True) as server:
        sent = [server.post(f"post {number}") for number in range(10)]
        with closing(open_feed("bluesky", server.url, None)) as feed:
            _, cursor = take(feed, 6)
        if saved == "with only a time":  # as the first release wrote it
            cursor = json.dumps(json.loads(cursor) | {"seq": None, "checksum": 1})
        with closing(open_feed("bluesky", server.url, cursor)) as feed:
            assert ids(take(feed, 4)[0]) == sent[6:]
    assert (server.requests[1].query["cursor"] == "6") == (saved == "with its seq")


@pytest.mark.parametrize(
    ("line", "expected", "said"),
    [
        ({"errors": [{"title": "operational-disconnect"}]}, [5, 10, 20], "operational-disconnect"),
        (
            {
                "title": "Refused",
                "detail": f"{TOKEN}\x1b",
                "connection_issue": "TooManyConnections",
            },
            [60, 120, 240],
            "Refused: ***.",
        ),
    ],
)
def test_an_error_inside_the_x_stream_is_logged_and_backs_off(line, expected, said, waits, caplog):
    with XServer([Complain(line)] * 3) as server:
        sent = [server.post("at last")]
        with closing(open_feed("x", server.url, None)) as feed:
            assert ids(take(feed, 1)[0]) == sent
    assert waits[:3] == expected
    assert said in caplog.text


OFF = {"local": "disabled", "remote": "disabled"}


def test_a_public_feed_that_is_off_is_refused_with_an_address_that_works():
    with MastodonServer() as server:
        server.access = {"live_feeds": OFF, "hashtag_feeds": {"local": "authenticated"}}
        sent = [server.post("#apple pie")]
        with (
            closing(open_feed("mastodon", server.url, None)) as feed,
            pytest.raises(StreamprocError, match="turned its public feed off") as raised,
        ):
            feed.take(1, 10)
        offered = str(raised.value).split("'")[1].replace("NAME", "apple")
        with closing(open_feed("mastodon", offered, None)) as feed:
            assert ids(take(feed, 1)[0]) == sent
    assert server.requests[-1].path_qs == "/api/v1/streaming/hashtag?tag=apple"


@pytest.mark.parametrize(
    ("path", "access", "said"),
    [
        ("", {"local": "public", "remote": "disabled"}, "off for remote posts"),
        ("/api/v1/streaming/public", OFF, "turned its public feed off"),
        ("", {}, "no post has come"),
    ],
)
def test_a_public_feed_that_may_still_give_posts_is_warned_of(
    path, access, said, monkeypatch, caplog
):
    monkeypatch.setattr(mastodon, "_NO_POSTS_SECONDS", -1 if not access else 120)
    with MastodonServer() as server:
        server.access = {"live_feeds": access}
        server.delete("1")
        with closing(open_feed("mastodon", server.url + path, None)) as feed:
            take(feed, 1)
    assert said in caplog.text
