"""Headless Chromium on a live run."""

import re
import signal
from importlib.resources import files
from uuid import uuid4

import pytest
from playwright.sync_api import expect

from streamproc.entities.kb.build import build
from streamproc.entities.kb.sources.files import read_source
from tests.running import demo_posts, eventually, records
from tests.web.client import MARKUP, TOKEN, client_of


@pytest.fixture(scope="module")
def run(live_run, tmp_path_factory):
    kb = tmp_path_factory.mktemp("kb") / "kb"
    tables = sorted(map(str, (files("streamproc") / "demo_kb").iterdir()))
    build((fact for table in tables for fact in read_source(table, None)), kb)
    with live_run("--term", "apple", "--term", "jaguar", "--kb", kb) as run:
        run.feed(demo_posts())
        eventually(lambda: run.api.get("overview")["totals"]["posts"] >= len(demo_posts()))
        run.api.post("correct", term="apple", edits=[{"action": "freeze"}])  # so its ids stay put
        yield run


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def panel(page, title):
    return page.get_by_role("region", name=title)


def card(page, name):
    return page.get_by_role("article", name=name, exact=True)


def submit(page, action):
    button(page.get_by_role("dialog"), action).click()
    expect(page.get_by_role("dialog")).to_have_count(0)


def later_label(run, text, **wanted):
    """Feeds the text until its label is as wanted, since a correction takes a moment to arrive."""

    def arrived():
        run.feed([{"id": uuid4().hex, "text": text}])
        return any(({"text": text} | wanted).items() <= each.items() for each in run.labels())

    eventually(arrived)


def test_senses_appear_and_once_renamed_and_merged_show_in_later_labels(page, live_run):
    with live_run("--term", "jaguar") as run:
        page.goto(run.api.url)
        expect(card(page, "jaguar")).to_contain_text("No posts yet")
        run.feed([{"text": "A jaguar, all alone"}])
        expect(card(page, "jaguar")).to_contain_text("Still learning")
        run.feed(demo_posts())
        expect(card(page, "jaguar").locator("canvas")).to_be_visible()
        expect(page.get_by_text(f"Posts read{len(demo_posts()) + 1}")).to_be_visible()
        expect(page.locator(".health")).to_have_text("live")
        run.api.post("correct", term="jaguar", edits=[{"action": "freeze"}])

        page.get_by_role("link", name="jaguar").click()
        expect(panel(page, "Keyword graph").locator("canvas")).to_be_visible()
        expect(page.get_by_text("Frozen")).to_be_visible()
        kept, absorbed = run.api.get("term", term="jaguar")["senses"][:2]
        button(card(page, kept["id"]), "Name").click()
        page.get_by_label("Name", exact=True).fill("the chosen one")
        submit(page, "Save name")
        expect(card(page, kept["id"]).get_by_role("heading")).to_have_text("the chosen one")
        later_label(run, kept["examples"][0]["text"], sense=kept["id"], name="the chosen one")

        button(card(page, absorbed["id"]), "Merge").click()
        page.get_by_label("Into").select_option(label="the chosen one")
        submit(page, "Merge")
        expect(card(page, absorbed["id"])).to_have_count(0)
        later_label(run, absorbed["examples"][0]["text"], sense=kept["id"], name="the chosen one")
        card(page, kept["id"]).get_by_text("History").click()
        expect(card(page, kept["id"])).to_contain_text(f"Took in “{absorbed['name']}”")
        counts = run.api.get("term", term="jaguar")["labels"]
        assert counts[kept["id"]] >= kept["labels"] + absorbed["labels"]

        run.process.send_signal(signal.SIGINT)
        assert run.process.wait(60) == 0
        assert not re.search("Traceback|Warning", run.process.log.read_text())
        expect(page.get_by_role("alert").first).to_contain_text("The server is not answering")
        expect(card(page, kept["id"])).to_be_visible()


def test_markup_in_a_post_a_name_and_a_term_is_shown_as_text(page, run):
    sense = run.api.get("term", term="apple")["senses"][0]["id"]
    run.api.post(
        "correct", term="apple", edits=[{"action": "name", "sense": sense, "name": MARKUP}]
    )
    run.api.post("terms", add=[MARKUP])
    run.feed([{"text": f"apple {MARKUP}", "author": MARKUP, "url": "javascript:alert(1)"}])

    page.goto(run.api.url)
    expect(page.get_by_role("link", name=MARKUP)).to_be_visible()
    card(page, "apple").locator("canvas").hover(position={"x": 45, "y": 50})
    expect(page.locator(".tip")).to_be_visible()
    page.get_by_role("link", name="apple").click()
    expect(panel(page, "Latest posts").get_by_text(f"apple {MARKUP}", exact=True)).to_be_visible()
    expect(card(page, sense).get_by_role("heading")).to_have_text(MARKUP)
    chart = panel(page, "Share over time").locator("canvas")
    for x in range(45, 300, 8):
        chart.hover(position={"x": x, "y": 50})
        if MARKUP in (page.locator(".tip").text_content() or ""):
            break
    expect(page.locator(".tip")).to_contain_text(MARKUP)
    expect(page.locator("main :is(img, script, [href^=javascript])")).to_have_count(0)
    run.api.post("terms", remove=[MARKUP])


def test_a_pinned_phrase_decides_a_typed_post_and_is_highlighted(page, run):
    page.goto(f"{run.api.url}#term=jaguar")
    page.get_by_label("A post to label").fill("nothing to see")
    expect(panel(page, "Try a post")).to_contain_text("does not hold “jaguar”")
    page.get_by_label("A post to label").fill("🎸🎸 &amp; my Fender Jaguar")
    button(page, "Pin a phrase").first.click()
    page.get_by_label("Every post with the phrase").fill("fender")
    page.get_by_label("has the sense").select_option(label="A new sense…")
    page.get_by_label("Its name").fill("unsure")
    button(page.get_by_role("dialog"), "Pin").click()
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("cannot be a name")
    page.get_by_label("Its name").fill("the guitar")
    submit(page, "Pin")
    expect(panel(page, "Try a post").locator(".sense-name")).to_have_text("the guitar")
    expect(panel(page, "Try a post").locator("mark")).to_have_text(["Fender"])

    later_label(run, "A sunburst Fender Jaguar for sale", name="the guitar")
    latest = panel(page, "Latest posts")
    button(latest, "the guitar").click()
    expect(latest.get_by_text("A sunburst Fender Jaguar for sale").first).to_be_visible()
    assert set(latest.locator(".post .sense-name").all_inner_texts()) == {"the guitar"}
    button(page, "Remove fender").click()
    expect(page.get_by_role("list", name="Pinned")).to_have_count(0)


def test_a_topic_is_moved_and_a_question_answered(page, run):
    sense = run.api.get("term", term="apple")["senses"][0]
    topic = sense["topics"][0]["id"]
    page.goto(f"{run.api.url}#term=apple")
    card(page, sense["id"]).get_by_text("Topics").click()
    button(page, f"Move {topic}").click()
    page.get_by_role("dialog").get_by_role("combobox").select_option(label="A new sense…")
    page.get_by_label("Its name").fill("moved here")
    submit(page, "Move")
    expect(page.locator(".notice")).to_contain_text("Moved.")

    review = panel(page, "Review")
    button(review, "Ask me").click()
    skipped = review.locator(".post p").text_content()
    button(review, "Skip").click()
    expect(review.locator(".post p")).not_to_have_text(skipped)
    asked = review.locator(".post p").text_content()
    button(review, "moved here").click()
    expect(review).to_contain_text("1 answer")

    said = records(run.streamproc("senses", "apple", "--json").stdout)[0]["corrections"]
    (moved,) = [each for each in said["senses"] if each.get("name") == "moved here"]
    assert moved["topics"]
    assert moved["answers"] == [post["id"] for post in demo_posts() if post["text"] == asked]


def test_a_term_is_added_and_removed_with_the_keyboard_alone(page, run):
    def press_on(name):
        target = button(page, name).or_(page.get_by_role("link", name=name))
        expect(target).to_be_visible()
        for _ in range(30):
            page.keyboard.press("Tab")
            if target.evaluate("element => element === document.activeElement"):
                return page.keyboard.press("Enter")
        pytest.fail(f"Tab never reaches {name}")

    page.goto(run.api.url)
    press_on("Add a term")
    expect(page.get_by_label("Term", exact=True)).to_be_focused()
    page.keyboard.type("AC/DC\n")
    later_label(run, "AC/DC are touring", term="AC/DC")
    press_on("AC/DC")
    press_on("Remove term")
    press_on("Remove")
    expect(card(page, "apple")).to_be_visible()
    expect(card(page, "AC/DC")).to_have_count(0)
    page.goto(f"{run.api.url}#term=AC/DC")
    expect(page.get_by_role("alert")).to_contain_text("is not tracked")


def test_entities_are_ranked_and_a_hashtag_has_a_cloud(page, run):
    run.feed([{"text": "Tim Cook of Apple showed the new iPhone in Cupertino #BigDay"}])
    entities = eventually(lambda: run.api.get("profile", of="#bigday")["entities"])
    page.goto(run.api.url)
    page.get_by_role("link", name="Entities").click()
    expect(panel(page, "Most mentioned").locator("canvas")).to_be_visible()
    page.get_by_label("Hashtag or author").fill("#BIGDAY")
    button(page, "Show").click()
    cloud = page.get_by_role("group", name="Entities of #bigday")
    expect(cloud.locator("text")).to_have_text([title for title, _ in entities])


@pytest.mark.parametrize("place", ["", "term=apple", "entities="])
def test_a_view_fits_a_phone_and_fetches_only_from_its_server(page, run, place):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(f"{run.api.url}#{place}")
    expect(page.locator("canvas").first).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert all(url.startswith(run.api.url) for url in asked)


def test_the_dashboard_command_asks_for_its_token(page, run, monkeypatch):
    monkeypatch.setenv("STREAMPROC_TOKEN", TOKEN)
    page.goto(client_of(run.streamproc.start("dashboard", "--port", 0)).url)
    page.get_by_label("STREAMPROC_TOKEN").fill("something-else")
    button(page, "Sign in").click()
    expect(page.get_by_role("alert")).to_have_text("That is not the token.")
    page.get_by_label("STREAMPROC_TOKEN").fill(TOKEN)
    button(page, "Sign in").click()
    expect(card(page, "apple")).to_be_visible()


def test_another_site_can_neither_read_nor_change_anything(browser, run):
    """The same server under its other name is another site to the browser."""
    with browser.new_context(bypass_csp=True) as context:
        other = context.new_page()
        other.goto(run.api.url.replace("127.0.0.1", "localhost") + "healthz")
        outcomes = other.evaluate(
            """async (api) => {
              const body = '{"add": ["intruder"]}', json = {"Content-Type": "application/json"};
              const tries = await Promise.allSettled([
                fetch(api + "overview"),
                fetch(api + "terms", {method: "POST", body, headers: json}),
                fetch(api + "terms", {method: "POST", body, mode: "no-cors"}),
                fetch("/api/overview"),
              ]);
              return tries.map((each) => each.status);
            }""",
            f"{run.api.url}api/",
        )
    assert outcomes == ["rejected", "rejected", "rejected", "fulfilled"]
    assert "intruder" not in run.api.post("terms")["terms"]
