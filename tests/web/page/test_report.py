import re
from collections import Counter

from playwright.sync_api import expect

from tests.running import demo_posts, records, write_records
from tests.web.client import MARKUP
from tests.web.page.steps import button, link, term_link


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
    term_link(page, "apple").click()
    expect(page.locator("canvas")).to_have_count(2)
    expect(page.locator(".sense")).to_have_count(len({each["sense"] for each in labels} - {None}))
    expect(page.locator("main img, textarea, .sense button")).to_have_count(0)
    link(page, "Posts").click()
    expect(page.locator(".post > p").first).to_have_text(odd["text"])
    page.get_by_label("Words to find").fill("PIE")
    button(page, "Search").click()
    pies = sum("pie" in re.findall(r"\w+", label["text"].lower()) for label in labels)
    expect(page.get_by_role("heading", name=f"{pies} posts")).to_be_visible()
    expect(page.locator(".post")).to_have_count(pies)
    expect(page.locator("main img, .post button")).to_have_count(0)
    assert [url for url in asked if not url.startswith("data:")] == [address]


def test_shares_are_of_all_posts_when_only_a_few_have_a_time(page, streamproc, tmp_path):
    posts = [{"text": post["text"]} for post in demo_posts()]
    dated = [post for post in demo_posts() if "jaguar" in post["text"].lower()][:3]
    write_records(tmp_path / "posts.jsonl", [*posts, *dated])
    labels = records(streamproc("label", "posts.jsonl", "--term=jaguar", "--report=r.html").stdout)
    page.goto((tmp_path / "r.html").as_uri() + "#term=jaguar")
    counts = Counter(label["sense"] for label in labels).most_common()
    expect(page.locator(".legend small")).to_have_text([str(count) for _, count in counts])
    expect(page.locator(".time-chart")).to_have_count(0)
    link(page, f"{len(labels) - 3} undated posts").click()
    expect(page.get_by_role("heading", name=f"{len(labels) - 3} posts")).to_be_visible()
