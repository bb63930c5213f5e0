"""Finding posts, correcting them where they stand, and taking them away."""

import csv
import re

from playwright.sync_api import expect

from tests.running import demo_posts, eventually, records
from tests.web.client import client_of
from tests.web.page.steps import button, dialog, held, later_label, link, panel, submit


def texts(page):
    return page.locator(".results .post > p")


def downloaded(page):
    with page.expect_download() as download:
        button(page, "Download CSV").click()
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        return [row["id"] for row in csv.DictReader(file)]


def test_filters_live_in_the_address_survive_back_and_decide_the_download(page, run):
    sense = run.api.get("search", term="jaguar", search="forest")["labels"][0]["sense"]
    query = {"term": "jaguar", "search": "forest", "sense": sense, "order": "least-sure"}
    expected = run.api.get("search", **query)["labels"]
    page.goto(f"{run.api.url}#term=jaguar&view=posts")
    expect(texts(page)).to_have_count(50)
    first = texts(page).all_text_contents()
    link(page, "Next").click()
    expect(page.get_by_text("51–100")).to_be_visible()
    expect(texts(page).first).not_to_have_text(first[0])
    link(page, "Previous").click()
    expect(texts(page)).to_have_text(first)

    page.keyboard.press("/")
    page.keyboard.type("forest\n")
    page.locator(f".facets a[href*='sense={sense}']").click()
    page.get_by_label("Order").select_option("least-sure")
    expect(texts(page)).to_have_text([label["text"] for label in expected])
    assert downloaded(page) == [label["id"] for label in expected]

    link(page, "History").click()
    page.go_back()
    page.reload()
    expect(texts(page)).to_have_text([label["text"] for label in expected])
    expect(page.get_by_label("Words to find")).to_have_value("forest")
    for _ in range(3):
        page.go_back()
    expect(texts(page)).to_have_text(first)
    expect(page.get_by_label("Words to find")).to_have_value("")


def test_a_bar_opens_its_posts_and_a_drag_zooms(page, run):
    timeline = run.api.get("term", term="python")["timeline"]
    heights = list(map(sum, zip(*timeline["labels"].values(), strict=True)))
    lowest, row = min(timeline["labels"].items(), key=lambda each: (not each[1][0], each[0]))
    page.goto(f"{run.api.url}#term=python")
    chart = page.locator(".time-chart")
    expect(chart.locator("canvas")).to_be_visible()
    box = chart.bounding_box()
    chart.click(position={"x": 44, "y": box["height"] - 82})
    expect(page).to_have_url(re.compile(f"sense={lowest}"))
    expect(texts(page)).to_have_count(row[0])

    page.go_back()
    expect(page.locator(".keywords canvas")).to_be_visible()
    figure = page.locator(".heading dd").first
    expect(figure).to_have_text(str(sum(heights)))
    chart.focus()
    for key in ("Home", "Shift+ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(figure).to_have_text(str(sum(heights[:2])))
    button(page, "Zoom out").first.click()
    expect(figure).to_have_text(str(sum(heights)))

    box = chart.bounding_box()
    page.mouse.move(box["x"] + 44, box["y"] + 60)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + 60, steps=3)
    page.mouse.up()
    expect(figure).not_to_have_text(str(sum(heights)))
    assert heights[0] < int(figure.text_content()) < sum(heights)


def test_a_post_is_corrected_by_keys_stays_in_view_and_leaves_the_download(page, run):
    sense, other = sorted(each["id"] for each in run.api.get("term", term="apple")["senses"])[:2]
    wrong = run.api.get("search", term="apple", sense=sense)["labels"][1]
    page.goto(f"{run.api.url}#term=apple&view=posts&sense={sense}")
    post = page.locator(".results .post").nth(1)
    expect(post).to_contain_text(wrong["text"])
    page.keyboard.type("jjw")
    expect(panel(post, "Why")).to_contain_text("Topic:")
    page.keyboard.press("c")
    expect(post.get_by_role("group")).to_be_visible()
    page.keyboard.press("2")
    expect(post).to_contain_text("your answer")
    expect(post).to_contain_text(wrong["text"])
    expect(post).to_be_focused()
    (answer,) = run.api.get("answers", term="apple")["answers"]
    assert (answer["post"]["id"], answer["sense"]) == (wrong["id"], other)
    assert wrong["id"] not in downloaded(page)
    assert wrong["id"] not in [each["id"] for each in run.api.get("posts", term="apple")["labels"]]

    button(post, "Take back").click()
    eventually(lambda: not run.api.get("answers", term="apple")["answers"])
    assert wrong["id"] in downloaded(page)


def test_a_sense_is_named_and_routed_from_its_posts(page, run):
    sense = run.api.get("term", term="python")["senses"][0]
    page.goto(f"{run.api.url}#term=python&view=posts&sense={sense['id']}")
    button(page, "Route").click()
    page.get_by_label("a name for the sense").fill("wanted")
    page.get_by_label("Send its labels to").fill("feed")
    submit(page, "Save route")
    later_label(run, sense["examples"][0]["text"], name="wanted")
    routed = run.streamproc.folder / ".streamproc/routes/feed.jsonl"
    assert {
        label["name"]
        for label in eventually(lambda: routed.exists() and records(routed.read_text()))
    } == {"wanted"}


def test_on_kafka_a_feed_is_browsed_corrected_relabelled_and_downloaded(page, pipeline):
    pipeline.produce(demo_posts())
    pipeline.drain("--term", "jaguar")
    flags = ("--kafka", pipeline.kafka, "--state", "archive", "--port", 0)
    api = client_of(pipeline.streamproc.start("dashboard", *pipeline.place, *flags))
    published = pipeline.read()
    page.goto(f"{api.url}#term=jaguar&view=posts")
    expect(page.get_by_role("heading", name=f"{len(published)} posts")).to_be_visible()

    link(page, "Senses").click()
    button(page, "Pin a phrase").click()
    page.get_by_label("Every post with the phrase").fill("rainforest")
    page.get_by_label("has the sense").select_option(label="A new sense…")
    page.get_by_label("Its name").fill("woods")
    button(dialog(page), "Preview").click()
    submit(page, "Pin")
    expect(page.locator(".standing")).to_contain_text("from what subscribers were sent")
    button(page, "Relabel").click()
    submit(page, "Relabel")
    expect(page.locator(".notice")).to_contain_text(re.compile(r"Sent \d+ labels of jaguar"))
    expect(page.locator(".standing")).to_have_count(0)

    woods = {label["id"] for label in pipeline.read() if label.get("name") == "woods"}
    assert woods >= {each["id"] for each in published if " rainforest " in each["text"]} != set()
    page.locator(".legend").get_by_role("link", name="woods").click()
    expect(page.get_by_role("heading", name=f"{len(woods)} posts")).to_be_visible()
    assert set(downloaded(page)) == woods


def test_a_query_is_waited_for_and_a_broken_one_is_refused_with_its_cause(page, run):
    query = '(forest OR "big cat") -jungle'
    found = run.api.get("search", term="jaguar", search=query)["total"]
    page.goto(f"{run.api.url}#term=jaguar&view=posts")
    expect(texts(page)).to_have_count(50)
    field = page.get_by_label("Words to find")
    field.fill("(forest OR")
    field.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("Cannot search: OR needs a word after it.")
    expect(button(page, "Download CSV")).to_have_count(0)

    with held(page, "search", "counts"):
        field.fill(query)
        field.press("Enter")
        expect(page.get_by_role("heading", name="Counting…")).to_be_visible()
        expect(page.get_by_role("progressbar", name="Waiting")).to_be_visible()
        expect(page.get_by_role("alert")).to_have_count(0)
    expect(page.get_by_role("heading", name=f"{found} posts")).to_be_visible()
    expect(texts(page)).to_have_count(found)


def test_an_open_list_drops_a_deleted_post_which_cannot_be_answered(page, run):
    time = "2026-05-01T21:00:00Z"
    doomed = {"id": "doomed", "text": "My apple pie 🥧☀️ 张", "author": "baker", "time": time}
    run.feed([doomed])
    eventually(lambda: run.api.get("search", term="apple", search="@baker 张")["total"])
    page.goto(f"{run.api.url}#term=apple&view=posts")
    expect(texts(page).first).to_have_text(doomed["text"])
    others = texts(page).all_text_contents()[1:]
    run.feed([{"delete": {"status": {"id_str": "doomed"}}}])
    expect(texts(page)).to_have_text(others)
    edit = {"action": "answer", "post": doomed, "sense": "food"}
    assert "deleted" in run.api.send("api/correct", {"term": "apple", "edits": [edit]}).text


def test_a_download_is_named_after_its_sense(page, run):
    sense = run.api.get("term", term="python")["senses"][0]["id"]
    run.correct("python", action="name", sense=sense, name="big/small snake")
    page.goto(f"{run.api.url}#term=python&view=posts&sense={sense}")
    with page.expect_download() as download:
        button(page, "Download CSV").click()
    assert download.value.suggested_filename == "python-big-small-snake.csv"


def test_a_long_relabelling_of_the_archive_shows_how_far_it_has_come(page, run):
    summary = run.api.get("term", term="apple")
    summary["archive"].update(posts=1000, waiting=250)
    page.route("**/api/term?*", lambda route: route.fulfill(json=summary))
    page.goto(f"{run.api.url}#term=apple&view=history")
    expect(page.locator(".standing")).to_have_text("Bringing past posts up to date: 75%")
    summary["archive"].update(waiting=0, differing=57)
    expect(page.locator(".standing")).to_contain_text("57 posts differ")
