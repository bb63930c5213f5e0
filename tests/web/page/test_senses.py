"""Correcting a term's senses, with a preview before and an undo after."""

import re
import signal

from playwright.sync_api import expect

from tests.running import demo_posts, eventually
from tests.web.page.steps import button, card, dialog, later_label, link, panel, submit, term_link


def senses_of(run, term):
    return run.api.get("term", term=term)["senses"]


def standing(run, term):
    """The corrections since the test began."""
    entries = run.api.get("history", term=term)["corrections"][1:]
    return [entry["summary"] for entry in entries if not entry.get("undone")]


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

        term_link(page, "jaguar").click()
        expect(panel(page, "Keyword graph").locator("canvas")).to_be_visible()
        expect(page.get_by_text("Frozen")).to_be_visible()
        kept, absorbed = run.api.get("term", term="jaguar")["senses"][:2]
        button(card(page, kept["id"]), "Name").click()
        page.get_by_label("Name", exact=True).fill("the chosen one")
        submit(page, "Save name")
        expect(card(page, kept["id"]).get_by_role("heading")).to_have_text("the chosen one")
        later_label(run, kept["examples"][0]["text"], sense=kept["id"], name="the chosen one")

        button(card(page, absorbed["id"]), "Merge").click()
        dialog(page).get_by_role("combobox").select_option(label="the chosen one")
        submit(page, "Merge")
        expect(card(page, absorbed["id"])).to_have_count(0)
        later_label(run, absorbed["examples"][0]["text"], sense=kept["id"], name="the chosen one")
        counts = run.api.get("term", term="jaguar")["labels"]
        assert counts[kept["id"]] >= kept["labels"] + absorbed["labels"]

        run.process.send_signal(signal.SIGINT)
        assert run.process.wait(60) == 0
        assert not re.search("Traceback|Warning", run.process.log.read_text())
        expect(page.get_by_role("alert").first).to_contain_text("The server is not answering")
        expect(card(page, kept["id"])).to_be_visible()


def test_a_pinned_phrase_decides_a_typed_post_and_is_highlighted(page, run):
    page.goto(f"{run.api.url}#term=jaguar")
    page.get_by_label("A post to label").fill("nothing to see")
    expect(panel(page, "Try a post")).to_contain_text("does not hold “jaguar”")
    page.get_by_label("A post to label").fill("🎸🎸 &amp; my Fender Jaguar")
    button(page, "Pin a phrase").first.click()
    page.get_by_label("Every post with the phrase").fill("fender")
    page.get_by_label("has the sense").select_option(label="A new sense…")
    page.get_by_label("Its name").fill("unsure")
    button(dialog(page), "Preview").click()
    expect(dialog(page).get_by_role("alert")).to_contain_text("cannot be a name")
    page.get_by_label("Its name").fill("the guitar")
    button(dialog(page), "Preview").click()
    submit(page, "Pin")
    expect(panel(page, "Try a post").locator(".sense-name")).to_have_text("the guitar")
    expect(panel(page, "Try a post").locator("mark")).to_have_text(["Fender"])

    later_label(run, "A sunburst Fender Jaguar for sale", name="the guitar")
    button(page, "Remove fender").click()
    expect(page.get_by_role("list", name="Pinned")).to_have_count(0)


def test_a_move_shows_its_posts_first_and_is_undone_from_the_history(page, run):
    sense, other = senses_of(run, "python")[:2]
    topic, counts = sense["topics"][0], run.api.get("term", term="python")["labels"]
    page.goto(f"{run.api.url}#term=python")
    card(page, sense["id"]).locator("summary").click()
    expect(panel(page, topic["id"]).first).to_contain_text(topic["examples"][0]["text"])
    button(page, f"Move {topic['id']}").click()
    dialog(page).get_by_role("combobox").select_option(other["id"])
    move = {"action": "move", "topic": topic["id"], "sense": other["id"]}
    shift = run.api.post("correct", term="python", edits=[move], dry_run=True)["shifts"][0]
    expect(panel(page, "Preview")).to_contain_text(f"{shift['posts']} from")
    expect(panel(page, "Preview")).to_contain_text(shift["changed"][0]["text"])
    assert standing(run, "python") == []
    submit(page, "Move")
    (grown,) = [each for each in senses_of(run, "python") if each["id"] == other["id"]]
    assert grown["share"] > other["share"]
    expect(card(page, other["id"]).locator("header b")).not_to_have_text(f"{other['share']:.0%}")

    link(page, "History").click()
    page.get_by_role("button", name="Undo: Moved the topic").click()
    expect(panel(page, "Preview")).to_contain_text(f"{shift['posts']} from")
    submit(page, "Undo")
    assert senses_of(run, "python")[:2] == [sense, other]
    assert run.api.get("term", term="python")["labels"] == counts


def test_a_name_that_would_merge_is_previewed_and_a_name_can_be_cleared(page, run):
    first, second = senses_of(run, "python")[:2]
    run.correct("python", action="name", sense=first["id"], name="taken")
    page.goto(f"{run.api.url}#term=python")
    button(card(page, second["id"]), "Name").click()
    page.keyboard.type("Taken\n")
    expect(panel(page, "Preview")).to_contain_text("to taken")
    button(page, "Cancel").click()
    assert len(standing(run, "python")) == 1

    button(card(page, first["id"]), "Rename").click()
    page.get_by_label("Name", exact=True).clear()
    submit(page, "Save name")
    expect(button(card(page, first["id"]), "Name")).to_be_visible()
    button(page.locator(".notice"), "Undo").click()
    expect(card(page, first["id"]).get_by_role("heading")).to_have_text("taken")


def test_an_empty_sense_is_deleted(page, run):
    pin = {"action": "pin", "sense": "nothing", "phrase": "xylophone"}
    run.api.post("correct", term="python", edits=[pin, pin | {"remove": True}])
    page.goto(f"{run.api.url}#term=python")
    button(page, "Delete").click()
    expect(page.get_by_role("heading", name="nothing")).to_have_count(0)
    assert "nothing" not in [sense["name"] for sense in senses_of(run, "python")]


def test_cancel_stops_an_edit_that_is_being_checked_and_is_not_offered_once_it_is_sent(page, run):
    sense, held = senses_of(run, "python")[0]["id"], []
    page.goto(f"{run.api.url}#term=python")
    page.route("**/api/correct", lambda route: held.append(route))

    def name_it():
        button(card(page, sense), "Name").click()
        with page.expect_request("**/api/correct"):
            page.keyboard.type("wanted\n")

    def let_through():
        eventually(lambda: page.wait_for_timeout(1) or held)
        with page.expect_response("**/api/correct"):
            held.pop().continue_()

    name_it()
    button(page, "Cancel").click()
    let_through()
    name_it()
    assert standing(run, "python") == []
    let_through()
    expect(button(page, "Cancel")).to_be_disabled()
    for _ in range(2):
        page.keyboard.press("Escape")
    expect(button(page, "Saving…")).to_be_visible()
    let_through()
    expect(card(page, sense).get_by_role("heading")).to_have_text("wanted")
    assert len(standing(run, "python")) == 1


def test_a_form_says_what_it_did_and_refuses_a_name_of_spaces(page, run):
    sense = senses_of(run, "python")[0]
    page.goto(f"{run.api.url}#term=python")
    button(card(page, sense["id"]), "Name").click()
    page.keyboard.type("  \n")
    expect(dialog(page).get_by_role("alert")).to_be_visible()
    button(page, "Cancel").click()

    phrase = sense["keywords"][0]
    button(card(page, sense["id"]), "Pin").click()
    page.get_by_label("Every post with the phrase").fill(f"{phrase} OR snake")
    button(dialog(page), "Preview").click()
    expect(dialog(page).get_by_role("alert")).to_be_visible()
    page.get_by_label("Every post with the phrase").fill(phrase)
    page.get_by_label("Keep such posts out").check()
    button(dialog(page), "Preview").dblclick()
    expect(panel(page, "Preview")).to_contain_text(re.compile(rf"\d+ of the sampled .* “{phrase}”"))
    expect(panel(page, "Preview")).to_contain_text(f"from {sense['name']} to")
    assert standing(run, "python") == []
    submit(page, "Exclude")
    expect(page.locator(".notice")).to_contain_text(f'Excluded "{phrase}" from "{sense["name"]}".')


def test_routing_under_a_name_that_exists_previews_the_merge_and_routes_that_sense(page, run):
    first, second = senses_of(run, "python")[:2]
    run.correct("python", action="name", sense=first["id"], name="taken")
    page.goto(f"{run.api.url}#term=python")
    button(card(page, second["id"]), "Route").click()
    page.get_by_label("a name for the sense").fill("taken")
    page.get_by_label("Send its labels to").fill("both")
    button(dialog(page), "Save route").click()
    expect(panel(page, "Preview")).to_contain_text(f"from {second['name']} to taken")
    submit(page, "Save route")
    expect(card(page, first["id"])).to_contain_text("routed to both")
