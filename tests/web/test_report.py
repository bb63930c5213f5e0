from datetime import datetime, timedelta

from playwright.sync_api import expect

from streamproc.senses.labelling.labeller import Label
from streamproc.web.report import Report
from tests.running import demo_posts, records, write_records
from tests.web.client import MARKUP


def test_the_report_is_one_read_only_file_that_shows_markup_as_text(page, streamproc, tmp_path):
    odd = {"text": f"apple {MARKUP} <!-- ", "time": "2026-06-01T00:00:00Z"}
    write_records(tmp_path / "posts.jsonl", [*demo_posts(), odd])
    terms = ("--term", "apple", "--term", "__proto__")
    labels = records(streamproc("label", "posts.jsonl", *terms, "--report", "r.html").stdout)

    asked, address = [], (tmp_path / "r.html").as_uri()
    page.on("request", lambda request: asked.append(request.url))
    page.goto(address)
    expect(page.get_by_role("article", name="apple")).to_contain_text(f"Posts{len(labels)}")
    expect(page.get_by_role("article", name="__proto__")).to_contain_text("No posts yet")
    page.get_by_role("link", name="apple").click()
    expect(page.locator("canvas")).to_have_count(2)
    expect(page.locator(".sense")).to_have_count(len({each["sense"] for each in labels} - {None}))
    expect(page.locator(".latest .post p").first).to_have_text(odd["text"])
    expect(page.locator("main img, textarea, .sense button")).to_have_count(0)
    assert [url for url in asked if not url.startswith("data:")] == [address]


def test_a_long_file_is_counted_exactly_in_bounded_memory():
    report, start = Report(), datetime(2020, 1, 1)
    for batch in range(20):
        times = [start + timedelta(minutes=7 * (batch * 2000 + at)) for at in range(2000)]
        labels = [
            Label("", "a", "unsure", None, None, 0, [], None, "", time=f"{t:%FT%TZ}") for t in times
        ]
        report.add(len(labels), labels)
    assert len(report.moments("a")) < 3000
    assert sum(counts["unsure"] for counts in report.moments("a").values()) == 40_000
