"""Searching, counting and exporting, on posts from many years with a few that have no time."""

import csv
import io
import json
import socket
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import psutil
import pytest
from yarl import URL

from streamproc.senses.counts.periods import start_of
from streamproc.web.calls.posts import EXPORTED_AT_ONCE
from tests.running import demo_posts, eventually, records
from tests.web.client import client_of

NEWEST = datetime(2022, 7, 11, 12, 9, 59)
FORMULA = "=HYPERLINK(A1) jaguar"


@pytest.fixture(scope="module")
def run(live_run):
    texts = [post["text"] for post in demo_posts() if "jaguar" in post["text"].lower()]
    ages = [timedelta(hours=21 * at) for at in range(EXPORTED_AT_ONCE + 200, 0, -1)]
    ages += [timedelta(minutes=at) for at in range(90, -1, -1)]
    posts = [
        {"id": f"p{at}", "text": texts[at % len(texts)], "time": f"{NEWEST - age:%FT%TZ}"}
        for at, age in enumerate(ages)
    ]
    undated = [{"id": f"u{at}", "text": text} for at, text in enumerate([*texts[:6], FORMULA])]
    with live_run("--term", "jaguar") as run:
        run.settle([*posts, *undated], "jaguar")
        yield run


@pytest.fixture(scope="module")
def without_archive(run):
    redis = (run.streamproc.folder / ".streamproc/redis.url").read_text()
    return client_of(run.streamproc.start("dashboard", "--redis", redis, "--port", 0))


@pytest.fixture(params=["archive", "counters"])
def api(request, run):
    return run.api if request.param == "archive" else request.getfixturevalue("without_archive")


def by_sense(labels):
    return Counter(label["sense"] or "unsure" for label in labels)


def test_all_time_has_every_post_each_in_the_bar_of_its_time(run, api):
    view, labels = api.get("term", term="jaguar"), run.labels()
    timeline = view["timeline"]
    assert view["labels"] == by_sense(labels)
    assert timeline["undated"] == 7
    times = [start_of(label["time"]) for label in labels if "time" in label]
    heights = list(map(sum, zip(*timeline["labels"].values(), strict=True)))
    steps = zip(timeline["starts"], timeline["ends"], strict=True)
    assert heights == [sum(start <= time < end for time in times) for start, end in steps]
    assert sum(heights) == len(times)


@pytest.mark.parametrize(("span", "hours"), [("hour", 1), ("day", 24), ("week", 168)])
def test_a_span_has_the_figures_of_the_time_before_the_newest_post(run, api, span, hours):
    since = f"{NEWEST - timedelta(hours=hours):%FT%TZ}"
    expected = by_sense(label for label in run.labels() if label.get("time", "") > since)
    view = api.get("term", term="jaguar", span=span)
    assert view["labels"] == expected == api.get("overview", span=span)["terms"][0]["labels"]
    assert {sense: sum(row) for sense, row in view["timeline"]["labels"].items()} == expected
    assert view["timeline"]["undated"] == 0


def test_a_bar_has_as_many_posts_as_it_is_tall_and_zooms_to_finer_steps(run):
    timeline = run.api.get("term", term="jaguar")["timeline"]
    sense, row = next(iter(timeline["labels"].items()))
    at = row.index(max(row))
    bar = {"term": "jaguar", "since": timeline["starts"][at], "until": timeline["ends"][at]}
    assert run.api.get("search", sense=sense, **bar)["total"] == row[at]
    zoomed = run.api.get("term", **bar)
    assert zoomed["labels"][sense] == row[at]
    assert bar["since"] <= zoomed["timeline"]["starts"][0]
    assert zoomed["timeline"]["ends"][-1] <= bar["until"]
    assert zoomed["timeline"]["step"] < 31 * 86400 < timeline["step"]


def test_pages_give_each_match_once_in_order(run):
    query = {"term": "jaguar", "search": "forest -cat", "order": "least-sure", "limit": 40}
    page = run.api.get("search", **query)
    found, total = page["labels"], page["total"]
    while page["next"]:
        page = run.api.get("search", after=page["next"], **query)
        found += page["labels"]
    assert len({label["id"] for label in found}) == len(found) == total > 40
    confidences = [label["confidence"] for label in found]
    assert confidences == pytest.approx(sorted(confidences), abs=0.01)
    for label in found:
        assert {label["text"][a:b].lower() for a, b in label["marks"]} == {"forest"}


def test_exports_and_counts_are_what_the_commands_write(run):
    exported = run.api.send("api/export?term=jaguar&order=oldest")
    assert exported.text == run.streamproc("posts", "jaguar").stdout
    assert len(records(exported.text)) == len(run.labels()) > EXPORTED_AT_ONCE
    counted = records(run.streamproc("counts", "jaguar", "--by", "month").stdout)
    assert run.api.get("counts", term="jaguar", by="month")["counts"] == counted


def test_a_table_has_one_header_and_no_formula(run):
    reply = run.api.send("api/export?term=jaguar&format=csv")
    rows = list(csv.DictReader(io.StringIO(reply.text.removeprefix("\ufeff"), newline="")))
    assert sorted(row["id"] for row in rows) == sorted(label["id"] for label in run.labels())
    assert f"'{FORMULA}" in {row["text"] for row in rows}
    assert reply.headers.get_filename() == "jaguar.csv"
    assert reply.headers["X-Content-Type-Options"] == "nosniff"


def test_without_an_archive_the_sample_is_searched(without_archive):
    page = without_archive.get("search", term="jaguar", search="forest")
    found = page["labels"]
    assert page["sampled"]
    assert found
    assert all("forest" in label["text"].lower() for label in found)


def test_a_comparison_and_a_rise_count_what_the_chart_does(run):
    view = run.api.get("term", term="jaguar", span="week")
    sense = max(view["labels"], key=view["labels"].get)
    feeds = json.dumps([{"term": "jaguar", "sense": sense}, {"term": "JAGUAR"}])
    compared = run.api.get("compare", feeds=feeds, span="week", format="csv")
    part, whole = compared["feeds"]
    assert (part["posts"], whole["posts"]) == (view["labels"][sense], sum(view["labels"].values()))
    assert compared["table"].count('"total"') == 2
    why = run.api.get("why", term="jaguar", span="week")
    assert (why["posts"], why["before"]) == (whole["posts"], whole["before"])


def test_a_move_reaches_past_posts_by_itself_and_subscribers_by_relabelling(run):
    def settled():
        view = run.api.get("term", term="jaguar")
        return view if not view["archive"]["waiting"] else None

    before = settled()
    topic = before["senses"][0]["topics"][0]["id"]
    run.correct("jaguar", action="move", topic=topic, sense="moved")
    view = eventually(settled)
    (moved,) = [sense["id"] for sense in view["senses"] if sense["name"] == "moved"]
    found = run.api.get("search", term="jaguar", sense=moved)
    assert view["archive"]["differing"] >= view["labels"][moved] == found["total"] > 0
    assert all(label["sent"] != moved for label in found["labels"])
    assert view["posts"] == sum(view["labels"].values()) == before["posts"]

    run.api.post("relabel", term="jaguar")
    eventually(lambda: settled()["archive"]["differing"] == 0)
    run.api.post("undo", term="jaguar")
    assert eventually(settled)["labels"].keys() == before["labels"].keys()


def test_a_cancelled_download_is_no_fault(run):
    with socket.create_connection(("127.0.0.1", URL(run.api.url).port)) as connection:
        connection.sendall(b"GET /api/export?term=jaguar HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert b"200 OK" in connection.recv(100)
    assert len(records(run.api.send("api/export?term=jaguar").text)) > EXPORTED_AT_ONCE
    assert "Traceback" not in run.process.log.read_text()


def test_a_search_that_takes_long_holds_up_no_other_view(run):
    process = run.streamproc.start("dashboard", "--port", 0)
    api = client_of(process)
    found = api.get("search", term="jaguar", search="forest")["total"]
    [searching] = [x for x in psutil.Process(process.pid).children() if "calls" in x.cmdline()]
    with ThreadPoolExecutor() as threads:
        searching.suspend()
        try:
            slow = threads.submit(api.get, "counts", term="jaguar", search="forest")
            views = [threads.submit(api.get, x, term="jaguar") for x in ("term", "search")]
            assert views[0].result(60)["posts"] == views[1].result(60)["total"] > found
            assert not slow.done()
        finally:
            searching.resume()
    assert sum(slow.result()["labels"].values()) == found > 0
