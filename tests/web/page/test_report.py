import re
from collections import Counter
from itertools import compress, cycle

from playwright.sync_api import expect

from streamproc import Senses, StreamprocError
from streamproc.text.query import parse
from streamproc.text.searching import Searcher
from streamproc.web.report import Report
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


TEXTS = [
    "Apple recalls a battery", "#AppleRecall in the U.S. 🍎☀️", "Crème brûlée &amp; pineapple",
    "애플이 배터리를 리콜했다", "我喜欢苹果手机", "@BBCNews: apple's fine https://example.com/battery",
]  # fmt: skip
QUERIES = [
    "apple", "recall*", "apple -battery", "recall OR settlement", '"recalls a"', "“a bat”*",
    '"a bat*"', "NOT (apple OR creme)", "apple AND NOT NOT fine", "CREME & brulee", "amp", "☀",
    "@ann", '"@bbcnews"', "news", "배터리", "苹果", "u.s.", "(apple", "apple)", "apple OR",
    '"apple', "a*e", "AND", "!!",
]  # fmt: skip


def test_a_reports_search_finds_what_the_archives_finds_and_says_what_it_lacks(page, tmp_path):
    def found_by_archive(query):
        try:
            found = Searcher(parse(query)).finds(TEXTS, [post["author"] for post in posts])
        except StreamprocError:
            return None
        return list(compress(TEXTS, found))

    posts = [{"text": text, "author": author} for text, author in zip(TEXTS, cycle(["Ann", "bo"]))]
    Report().save(Senses.learn([], ["apple"]), tmp_path / "r.html")
    page.goto((tmp_path / "r.html").as_uri())
    found = page.evaluate(
        """async ([posts, queries]) => {
          const { searcher } = await import("data/report/search.js");
          const texts = async (query) => posts.flatMap(searcher(query)).map(({ text }) => text);
          return Promise.all(queries.map((query) => texts(query).catch(() => null)));
        }""",
        [posts, QUERIES],
    )
    assert dict(zip(QUERIES, found, strict=True)) == {q: found_by_archive(q) for q in QUERIES}
    page.goto((tmp_path / "r.html").as_uri() + "#term=apple&view=posts&search=a NEAR/2 b")
    expect(page.get_by_role("alert")).to_contain_text("a report file does not take NEAR")


def test_a_search_in_a_report_that_lacks_some_posts_says_so(page, tmp_path, monkeypatch):
    monkeypatch.setattr("streamproc.web.report.posts.MOST_POSTS", 20)
    posts = [{"id": at, "text": f"☀️ 张 😠 day {at}"} for at in range(25)]
    senses, report = Senses.learn(posts, ["😠"]), Report()
    report.add(len(posts), senses.label(posts))
    report.save(senses, tmp_path / "r.html")
    page.goto((tmp_path / "r.html").as_uri() + "#term=😠&view=posts&search=☀️ 张")
    expect(page.get_by_role("heading", name="20 posts in this report")).to_be_visible()
    expect(page.get_by_text("This report holds 20 of the term's 25 posts")).to_be_visible()
    expect(page.locator(".post").first.locator("mark")).to_have_text(["☀️", "张"])


def test_bars_after_a_silence_are_dated_and_a_bare_topic_has_a_heading(page, tmp_path):
    Report().save(Senses.learn([], ["apple"]), tmp_path / "r.html")
    page.goto((tmp_path / "r.html").as_uri())
    ticks, heading = page.evaluate(
        """async () => {
          const { barsOption, columnsOf } = await import("charts/bars.js");
          const { topicTitle } = await import("parts/format.js");
          const days = [...Array(19).keys(), ...Array.from(Array(19), (_, at) => 40 + at), 400];
          const starts = days.map((day) => day * 86400);
          const ends = starts.map((start) => start + 86400);
          const timeline = { step: 86400, starts, ends, labels: { a: days } };
          const { xAxis } = barsOption(timeline, [{ id: "a" }], columnsOf(timeline), 340, {});
          return [xAxis.data.map(({ value }) => value), topicTitle({ keywords: [] }, 3)];
        }"""
    )
    assert (ticks[0], ticks[20], ticks[-1]) == ("Jan 1\n1970", "Feb 10\n1970", "Feb 5\n1971")
    assert heading == "Posts with no keyword in common"


def test_a_bar_of_the_comparison_opens_as_many_posts_as_it_counts(page, tmp_path):
    """A term with few posts has longer steps of its own than the comparison has."""
    words = ["jaguar"] * 10 + ["python"]
    posts = [
        {"id": f"{day}-{at}", "text": word, "time": f"2026-05-{day:02}T12:00:00Z"}
        for day in range(1, 31)
        for at, word in enumerate(words)
    ]
    senses, report = Senses.learn(posts, ["python", "jaguar"]), Report()
    report.add(len(posts), senses.label(posts))
    report.save(senses, tmp_path / "r.html")
    since, until = "2026-05-05T00:00:00Z", "2026-05-08T00:00:00Z"
    page.goto(f"{(tmp_path / 'r.html').as_uri()}#compare=&since={since}&until={until}")
    link(page, "python").click()
    expect(page.get_by_role("heading", name="3 posts", exact=True)).to_be_visible()
    expect(page.locator(".results .post")).to_have_count(3)
