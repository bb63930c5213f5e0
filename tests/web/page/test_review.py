"""Answering questions, one key each."""

from playwright.sync_api import expect

from tests.running import eventually
from tests.web.page.steps import button, panel, submit


def question(page):
    return page.locator(".question .post > p")


def press(page, key):
    """Returns the text of the post that the key was for, once the next is shown."""
    text = question(page).text_content()
    page.keyboard.press(key)
    expect(question(page)).not_to_have_text(text)
    return text


def saved(page, run, term, count):
    def stored():
        page.wait_for_timeout(1)  # lets the page's calls through a route
        found = run.api.get("answers", term=term)["answers"]
        return len(found) == count and {each["post"]["text"]: each["sense"] for each in found}

    return eventually(stored)


def test_keys_answer_without_waiting_and_an_answer_is_taken_back(page, run):
    first, second = sorted(each["id"] for each in run.api.get("term", term="apple")["senses"])[:2]
    page.goto(f"{run.api.url}#term=apple&view=review")
    expect(question(page).locator("mark").first).to_have_text("apple", ignore_case=True)
    page.route("**/api/correct", lambda route: route.abort())
    given = {press(page, key): sense for key, sense in [("1", first), ("2", second)] * 2}
    skipped, mistake = press(page, "s"), press(page, "2")
    expect(panel(page, "Answers").get_by_text("saving…")).to_have_count(5)
    page.unroute("**/api/correct")
    assert saved(page, run, "apple", 5) == given | {mistake: second}

    press(page, "u")
    expect(question(page)).to_have_text(mistake)
    press(page, "1")
    earliest = panel(page, "Answers").get_by_role("article").last
    expect(earliest).to_contain_text(next(iter(given)))
    button(earliest, "Take back").click()
    expect(question(page)).to_have_text(next(iter(given)))
    expect(panel(page, "Question")).to_be_focused()
    assert saved(page, run, "apple", 4) == dict(list(given.items())[1:]) | {mistake: first}
    assert skipped not in [press(page, "s") for _ in range(12)]


def test_an_answer_that_is_refused_takes_no_other_with_it(page, run):
    run.correct("python", action="pin", sense="doomed", phrase="xylophone")
    page.goto(f"{run.api.url}#term=python&view=review")
    doomed = panel(page, "Question").get_by_role("button", name="doomed")
    key = doomed.get_attribute("aria-keyshortcuts")
    page.route("**/api/correct", lambda route: route.abort())
    kept = press(page, "1")
    press(page, key)
    run.api.post("undo", term="python")
    page.unroute("**/api/correct")
    expect(page.locator(".notice")).to_contain_text("That was not done. python has no sense")
    assert list(saved(page, run, "python", 1)) == [kept]


def test_describing_a_meaning_leads_straight_to_its_questions_of_yes_or_no(page, run):
    page.goto(f"{run.api.url}#term=jaguar")
    button(page, "Describe a meaning").click()
    page.get_by_label("Name", exact=True).fill("car")
    page.get_by_label("What it means").fill("the British car maker")
    button(page, "Preview").click()
    submit(page, "Add meaning")
    expect(panel(page, "Question")).to_contain_text("Does “jaguar” mean car here?")
    yes, no = press(page, "y"), press(page, "n")
    wanted = run.api.get("questions", term="jaguar")["wanted"]
    assert saved(page, run, "jaguar", 2) == {yes: wanted, no: "other"}
    expect(page.get_by_label("Answers so far")).to_have_attribute("value", "2")
