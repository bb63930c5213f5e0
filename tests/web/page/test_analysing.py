"""An analyst's week: brands with their past, side by side, and why one rose."""

import csv
import io
import json

import pytest
from playwright.sync_api import expect

from tests.running import demo_posts, eventually, write_records
from tests.web.client import client_of
from tests.web.page.steps import button, link, panel, submit

RECALLS = [
    "Jaguar announces a battery recall for its electric car",
    "Got the letter about the battery recall on my Jaguar today",
    "Dealers say the Jaguar battery recall will take months",
    "Is every Jaguar car part of this battery recall?",
    "Regulators forced a battery recall out of Jaguar after fires",
    "Parked the Jaguar outside until the battery recall is done",
]
LAST_DAY = "since=2026-05-02T00:00:00Z&until=2026-05-02T17:00:00Z"


@pytest.fixture
def posts(tmp_path):
    later = [
        {"id": f"late-{at}", "text": text, "time": f"2026-05-02T1{at}:00:00Z"}
        for at, text in enumerate([*RECALLS, "So good! #appleland"])
    ]
    return write_records(tmp_path / "posts.jsonl", [*demo_posts(), *later])


def cells(page, title):
    return page.locator(f".comparison td[data-title='{title}']")


def table(page):
    with page.expect_download() as download:
        button(page, "Download CSV").click()
    return list(csv.DictReader(io.StringIO(download.value.path().read_text("utf-8-sig"))))


def test_a_new_brand_gets_its_past_is_compared_and_says_why_it_rose(page, streamproc, posts):
    flags = ("--input", posts, "-o", "labels.jsonl", "--term", "apple", "--port", 0)
    api = client_of(streamproc.start("run", *flags))
    eventually(lambda: api.get("overview")["totals"]["posts"] > len(demo_posts()))
    page.goto(api.url)
    button(page, "Add a term").click()
    page.keyboard.type("jaguar")
    submit(page, "Add")
    expect(page.locator(".heading dd").first).to_have_text("186")
    page.goto(f"{api.url}#term=apple")
    button(page, "Add the spelling #appleland").click()
    submit(page, "Add")
    expect(page.locator(".heading dd").first).to_have_text("121")
    expect(button(page, "Add the spelling #appleland")).to_have_count(0)

    link(page, "Compare").click()
    expect(cells(page, "Posts")).to_have_text(["121", "186"])
    expect(cells(page, "Share of voice")).to_have_text(["39%", "61%"])
    page.goto(f"{api.url}#compare=&{LAST_DAY}")
    expect(cells(page, "Posts before")).to_have_text(["120", "180"])
    expect(cells(page, "Change")).to_have_text(["-99% Why?", "-97% Why?"])
    assert [row["posts"] for row in table(page) if row["row"] == "total"] == ["1", "6"]

    link(page, "Why?").last.click()
    why = panel(page, "What set it apart")
    expect(why).to_contain_text("6 posts, against 180")
    expect(why.locator(".post").first).to_contain_text("battery recall")
    why.get_by_role("link", name="battery recall").click()
    expect(page.locator(".results .post > p")).to_have_text(RECALLS[::-1])


def test_a_report_compares_feeds_as_the_server_does(page, streamproc, posts, tmp_path, run):
    meaning = "jaguar: @car = the British car maker"
    streamproc("label", write_records(posts, demo_posts()), "--term=apple", "--term=python",
               "--meaning", meaning, "--report=r.html")  # fmt: skip
    feeds = json.dumps([{"term": "jaguar"}, {"term": "apple"}])
    afternoon = "since=2026-05-01T14:00:00Z&until=2026-05-01T18:00:00Z"
    totals = []
    for address in (run.api.url, (tmp_path / "r.html").as_uri()):
        page.goto(f"{address}#compare={feeds}&{afternoon}")
        expect(cells(page, "Share before")).to_have_count(2)
        totals.append([row for row in table(page) if row["row"] == "total"])
        page.goto(f"{address}#compare={feeds}&since=2026-05-01T12:00:00Z&until=2026-05-09T00:00Z")
        expect(page.get_by_text("do not go back far enough")).to_be_visible()
        expect(cells(page, "Change")).to_have_count(0)
    assert totals[0] == totals[1] != []

    page.get_by_label("Add a feed").select_option(label="@car")
    button(page, "Remove jaguar").click()
    expect(page.locator(".comparison tbody th")).to_have_text(["apple", "jaguar: @car"])
    assert table(page)[1]["name"] == "'@car"
