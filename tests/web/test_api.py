import json
import os
import re
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from streamproc.web.calls import GETS, POSTS
from streamproc.web.calls.posts import MOST_POSTS, Export
from streamproc.web.guard import LARGEST_BODY
from tests.running import demo_posts, eventually, records
from tests.web.client import TOKEN, Client, client_of


@pytest.fixture(scope="module")
def run(live_run):
    with live_run("--term", "apple", "--term", "jaguar") as run:
        run.feed([{"no": "text"}])
        run.settle(demo_posts(), "apple", "jaguar")
        yield run


def test_counts_and_timelines_agree_with_the_published_labels(run):
    overview = run.api.get("overview")
    assert overview["totals"]["labels"] == len(run.labels())
    for each in overview["terms"]:
        published = sum(label["term"] == each["term"] for label in run.labels())
        assert each["posts"] == sum(each["labels"].values()) == published
        assert {s: sum(n) for s, n in each["timeline"]["labels"].items()} == each["labels"]


def test_overview_searches_and_pages(run):
    first, second = (each["term"] for each in run.api.get("overview")["terms"])
    assert [x["term"] for x in run.api.get("overview", limit=1)["terms"]] == [first]
    assert [x["term"] for x in run.api.get("overview", offset=1)["terms"]] == [second]
    assert [x["term"] for x in run.api.get("overview", search=" JÁG")["terms"]] == ["jaguar"]


def test_metrics_agree_with_the_published_labels(run):
    families = text_string_to_metric_families(run.api.send("metrics").text)
    samples = [sample for family in families for sample in family.samples]
    values = {sample.name: sample.value for sample in samples}
    assert values["streamproc_posts_total"] == len(demo_posts())
    assert values["streamproc_worker_posts_total"] == len(demo_posts())
    assert values["streamproc_dead_letters_total"] == values["streamproc_redis_up"] == 1
    counted = [sample for sample in samples if sample.name == "streamproc_labels_total"]
    assert sum(sample.value for sample in counted) == len(run.labels())
    for sample in counted:
        key = sample.labels["term"], sample.labels["status"], sample.labels["sense"] or None
        assert sample.value == sum(
            (x["term"], x["status"], x["sense"]) == key for x in run.labels()
        )


def test_a_batch_is_labelled_as_the_command_labels_it_and_not_counted(run):
    posts = "".join(json.dumps(post) + "\n" for post in demo_posts())
    expected = records(run.streamproc("label", "-", "--state", ".streamproc", input=posts).stdout)
    assert run.api.post("label", posts=demo_posts())["labels"] == expected
    only = run.api.post("label", posts=demo_posts(), term="JAGUAR")["labels"]
    assert only == [label for label in expected if label["term"] == "jaguar"]
    assert run.api.get("overview", limit=3)["totals"]["posts"] == len(demo_posts())


def test_posts_are_labelled_in_the_shape_that_the_worker_reads(live_run):
    with live_run("--term", "apple", "--text-column", "said", "--id-column", "key") as run:
        shaped = {"key": "7", "said": "An apple a day", "text": "not this"}
        eventually(lambda: run.api.get("overview")["tracked"])
        for post in (shaped, {"id": "7", "text": "An apple a day"}):
            (label,) = run.api.post("label", posts=[post])["labels"]
            assert (label["id"], label["text"]) == ("7", "An apple a day")
        assert run.api.post("label", posts=["An apple a day"])["labels"]


def test_graph_gives_each_keyword_the_sense_that_lists_it(run):
    graph, senses = run.api.get("graph", term="apple"), run.api.get("term", term="apple")["senses"]
    leading = {each["sense"]: each["keyword"] for each in graph["keywords"] if each["rank"] == 0}
    assert leading == {sense["id"]: sense["keywords"][0] for sense in senses}
    assert 0 < len(graph["edges"]) <= 3 * len(graph["keywords"])


def test_a_dry_run_changes_nothing_and_a_change_shows_at_once(run):
    def name():
        return run.api.get("term", term="apple")["senses"][0]["name"]

    edit = {"action": "name", "sense": run.api.get("term", term="apple")["senses"][0]["id"]}
    effect = run.api.post("correct", term="apple", edits=[edit | {"name": "new"}], dry_run=True)
    assert effect["shifts"][0]["after"] == "new" != name()
    run.api.post("correct", term="apple", edits=[edit | {"name": "new"}])
    assert name() == "new"


def test_a_change_made_elsewhere_shows_at_once_and_every_count_is_the_archives(run):
    before = run.api.get("term", term="jaguar")
    pin = ("jaguar", "woods", "forest", "--state", ".streamproc")
    run.streamproc("pin", *pin)
    term = run.api.get("term", term="jaguar")
    (woods,) = [sense for sense in term["senses"] if sense["name"] == "woods"]
    assert woods["labels"] == term["labels"][woods["id"]] == term["archive"]["differing"] > 0
    assert term["labels"] == run.api.get("counts", term="jaguar")["labels"] != before["labels"]
    run.api.post("undo", term="jaguar")


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("api/term", None, 400, "The request needs `term`."),
        ("api/term?term=pear", None, 400, "'pear' is not tracked"),
        ("api/overview?limit=101", None, 400, "`limit` must be at most 100."),
        ("api/overview?limit=many", None, 400, "`limit` must be a whole number."),
        ("api/overview?span=year", None, 400, "`span` cannot be 'year'."),
        ("api/overview?span=day&since=2026-01-01", None, 400, "only one"),
        ("api/search?term=apple&since=soon", None, 400, "soon"),
        ("api/search?term=apple&after=x", None, 400, "not a page"),
        ("api/export?term=apple&sense=pear", None, 400, "has no sense 'pear'"),
        ("api/export?term=apple&format=exe", None, 400, "`format` cannot be 'exe'."),
        ("api/nothing", None, 404, "Not Found"),
        ("api/label", None, 405, "Not Allowed"),
        ("api/label", b"", 400, "not JSON"),
        ("api/label", b'{"posts": ["\xff apple"]}', 400, "not JSON"),
        ("api/label", b'{"posts": [{"a":' + b"[" * 100_000, 400, "not JSON"),
        ("api/label", {"texts": ["apple"]}, 400, "The request cannot have `texts`."),
        ("api/label", {"posts": [7]}, 400, "`posts[0]` must be a text or an object."),
        ("api/label", {"posts": [{"text": None}]}, 400, "Not a post"),
        ("api/label", {"posts": ["apple"] * (MOST_POSTS + 1)}, 400, "at most 10000"),
        ("api/terms", {"meanings": {"pear": {"unsure": "a fruit"}}}, 400, "cannot be a name"),
        ("api/undo", {"term": "apple", "number": 99}, 400, "no correction 99"),
        ("api/label", b" " * (LARGEST_BODY + 1), 413, "at most 8,000,000 bytes"),
        ("api/correct", {"term": "apple", "edits": [{"action": "burn"}]}, 400, "burn"),
        ("api/terms", {"add": ["pear", "!!"], "remove": ["apple"]}, 400, "no letter"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_request_is_told_its_cause_and_changes_nothing(run, path, body, status, cause):
    reply = run.api.send(path, body)
    assert (reply.status, cause in reply.json["error"]) == (status, True), reply.text
    assert run.api.post("terms")["terms"] == ["apple", "jaguar"]


def test_a_body_saved_with_a_byte_order_mark_is_read(run):
    assert run.api.send("api/label", '{"posts": ["apple"]}'.encode("utf-8-sig")).json["labels"]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Host": "[::1]:8080"}, 200),
        ({"Host": "LOCALHOST"}, 200),
        ({"Host": "rebound.example:8080"}, 403),
        ({"Host": "127.0.0.1.example"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Content-Type": "text/plain"}, 415),
    ],
)
def test_only_this_machine_and_no_other_site_is_served(run, headers, status):
    reply = run.api.send("api/terms", {}, headers)
    assert reply.status == status
    assert "frame-ancestors 'none'" in reply.headers["Content-Security-Policy"]
    assert "Access-Control-Allow-Origin" not in reply.headers


def test_a_token_guards_all_but_the_probes_and_the_empty_page(run, monkeypatch):
    monkeypatch.setenv("STREAMPROC_TOKEN", TOKEN)
    process = run.streamproc.start("dashboard", "--port", 0)
    url = client_of(process).url
    paths = ["", "static/app.js", "healthz", "livez", "readyz", "metrics", "api/overview"]
    for token in (None, TOKEN[:-1], "é" * 20):
        assert [Client(url, token).send(path).status for path in paths] == [200] * 5 + [401] * 2
    assert {Client(url, TOKEN).send(path).status for path in paths} == {200}
    assert TOKEN not in process.log.read_text()

    # A ticket is good for one export, and for nothing else.
    assert Client(url).send("api/ticket", {}).status == 401
    ticket = Client(url, TOKEN).post("ticket")["ticket"]
    paths = [f"api/{call}?term=apple&ticket={ticket}" for call in ("search", "export", "export")]
    assert [Client(url).send(path).status for path in paths] == [401, 200, 401]


@pytest.mark.parametrize(
    ("token", "flags", "cause"),
    [
        ("", ["--host", "0.0.0.0", "--state", "nowhere"], "set STREAMPROC_TOKEN"),
        ("short", [], "at least 16"),
        ("", ["--state", "nowhere"], "No run has kept its state"),
    ],
)
def test_the_command_refuses_in_one_line(streamproc, monkeypatch, token, flags, cause):
    monkeypatch.setenv("STREAMPROC_TOKEN", token)
    (line,) = streamproc("dashboard", *flags, status=1).stderr.splitlines()
    assert cause in line


def test_a_port_in_use_is_refused_in_one_line(run):
    port = re.search(r":(\d+)/", run.api.url)[1]
    (line,) = run.streamproc("dashboard", "--port", port, status=1).stderr.splitlines()
    assert "Address already in use" in line


def test_the_dashboard_follows_a_restarted_run_and_leaves_no_process_when_killed(live_run):
    with live_run("--term", "apple") as first:
        process = first.streamproc.start("dashboard", "--port", 0)
        api = client_of(process)
        eventually(lambda: api.get("overview")["tracked"] == 1)
        first.process.terminate()
        first.process.wait()
        eventually(lambda: api.send("api/overview").json == {"error": "The run has stopped."})
        with type(first)(first.streamproc, "--term", "pear").process.stdin:
            eventually(lambda: "pear" in api.send("api/overview").text)

            children = psutil.Process(process.pid).children()
            (viewing,) = [
                each for each in children if "streamproc.child calls" in " ".join(each.cmdline())
            ]
            viewing.kill()
            eventually(lambda: api.send("api/terms", {}).status == 200)
            children = psutil.Process(process.pid).children()
            os.kill(process.pid, signal.SIGKILL)
            eventually(lambda: not any(map(_is_running, children)))


def _is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_many_pages_at_once_are_all_answered(run):
    with ThreadPoolExecutor(100) as pages:
        replies = list(pages.map(run.api.send, ["api/posts?term=apple"] * 100))
    assert {reply.status for reply in replies} == {200}


def test_the_docs_list_every_call():
    docs = (Path(__file__).parents[2] / "docs/reference/api.md").read_text()
    calls = {("GET", kind) for kind in (*GETS, Export)} | {("POST", kind) for kind in POSTS}
    groups = dict(re.findall(r"^\| \*(\w+)\* \|(.*)", docs, re.M))
    rows = re.findall(r"^\| `(GET|POST) /api/(\w+)` \|(.*?)\|", docs, re.M)

    def fields(cell):
        named = re.findall(r"(?<!\*)\*(\w+)\*", cell)
        return set(re.findall(r"`(\w+)`", cell)).union(
            *(fields(groups[name].partition("|")[0]) for name in named)
        )

    assert {(method, name): fields(cell) for method, name, cell in rows} == {
        (method, kind.__name__.lower()): set(kind.__struct_fields__) for method, kind in calls
    } | {("POST", "ticket"): set()}
