"""Measuring a feed on the page."""

from playwright.sync_api import expect

from tests.web.page.steps import button, panel


def test_an_audit_is_judged_blind_shown_and_outdated_by_teaching(page, run):
    sense = run.api.get("term", term="jaguar")["senses"][0]
    page.goto(f"{run.api.url}#term=jaguar&view=audit&sense={sense['id']}")
    latest = panel(page, "Latest audit")
    expect(latest).to_contain_text("has not been measured")
    page.get_by_label("Posts to judge").select_option("50")
    with page.expect_response("**/api/draw") as drawn:
        button(page, "Start").click()
    posts = drawn.value.json()["posts"]
    assert not {"sense", "name", "confidence"} & set().union(*posts)

    for number, key in [(1, "n"), (2, "u"), (1, "s"), *((at, "y") for at in range(2, 51))]:
        expect(panel(page, "Question")).to_contain_text(f"{number} of 50")
        page.keyboard.press(key)
    expect(latest).to_contain_text("49 posts judged blind")
    assert (
        run.api.get("quality", term="jaguar", sense=sense["id"])["quality"]["share"]["value"] == 1
    )
    expect(panel(page, "Missed").locator(".post")).to_have_count(5)
    expect(latest).not_to_contain_text("Outdated")

    button(page, "Teach").click()
    expect(latest).to_contain_text("Outdated")
