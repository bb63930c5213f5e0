"""What holds for every view: plain text, phones, dark mode, outages and the token."""

from playwright.sync_api import expect

from tests.running import eventually
from tests.web.client import MARKUP, TOKEN, client_of
from tests.web.page.steps import button, card, held, later_label, link, panel, press_on, term_link

# Wider than any font that a system may put in place of the page's own.
WIDEST_FONT = """
const sheet = new CSSStyleSheet();
sheet.replaceSync("* { font-family: monospace !important; letter-spacing: 0.15em !important }");
document.adoptedStyleSheets = [sheet];
"""


def test_markup_in_a_post_a_name_and_a_term_is_shown_as_text(page, run):
    sense = run.api.get("term", term="apple")["senses"][0]["id"]
    run.api.post(
        "correct", term="apple", edits=[{"action": "name", "sense": sense, "name": MARKUP}]
    )
    run.api.post("terms", add=[MARKUP])
    run.feed([{"text": f"apple {MARKUP}", "author": MARKUP, "url": "javascript:alert(1)"}])

    page.goto(run.api.url)
    expect(term_link(page, MARKUP)).to_be_visible()
    card(page, "apple").locator("canvas").hover(position={"x": 45, "y": 50})
    expect(page.locator(".tip")).to_be_visible()
    term_link(page, "apple").click()
    expect(panel(page, "Latest posts").get_by_text(f"apple {MARKUP}", exact=True)).to_be_visible()
    expect(card(page, sense).get_by_role("heading")).to_have_text(MARKUP)
    page.locator(".time-chart").focus()
    page.keyboard.press("Home")
    expect(page.locator(".tip")).to_contain_text(MARKUP)
    elements = page.locator("main :is(img, script, [href^=javascript])")
    expect(elements).to_have_count(0)
    for view in ("posts&search=onerror", "review", "history"):
        page.goto(f"{run.api.url}#term=apple&view={view}")
        expect(page.get_by_text(MARKUP).first).to_be_visible()
        expect(elements).to_have_count(0)
    run.api.post("terms", remove=[MARKUP])


def test_entities_are_ranked_and_a_hashtag_has_a_cloud(page, run):
    run.feed([{"text": "Tim Cook of Apple showed the new iPhone in Cupertino #BigDay"}])
    entities = eventually(lambda: run.api.get("profile", of="#bigday")["entities"])
    page.goto(run.api.url)
    page.get_by_role("link", name="Entities").click()
    expect(panel(page, "Most mentioned").locator("canvas")).to_be_visible()
    page.get_by_label("Hashtag or author").fill("#BIGDAY")
    button(page, "Show").click()
    expect(page.get_by_role("heading", name="Entities seen with #BIGDAY")).to_be_visible()
    cloud = page.get_by_role("group", name="Entities of #bigday")
    expect(cloud.locator("text")).to_have_text([title for title, _ in entities])


def test_terms_are_added_with_their_meaning_and_removed_by_keyboard_alone(page, run):
    page.goto(run.api.url)
    press_on(page, button(page, "Add a term"))
    expect(page.get_by_label("Term", exact=True)).to_be_focused()
    page.keyboard.type("AC/DC, subway")
    expect(page.get_by_label("What do you mean by “subway”?")).to_be_visible()
    expect(page.get_by_text("only new posts will count")).to_be_visible()
    for _ in range(4):
        page.keyboard.press("Tab")
    page.keyboard.type("the sandwich chain")
    page.keyboard.press("Tab")
    page.keyboard.type("restaurant\n")
    expect(panel(page, "Question")).to_contain_text("Does “subway” mean restaurant here?")
    press_on(page, link(page, "Overview"))
    (meant,) = [each for each in run.api.get("term", term="subway")["senses"] if each["named"]]
    assert (meant["name"], meant["description"]) == ("restaurant", "the sandwich chain")
    later_label(run, "AC/DC are touring", term="AC/DC")

    press_on(page, term_link(page, "AC/DC"))
    press_on(page, button(page, "Remove term"))
    press_on(page, button(page, "Remove"))
    expect(card(page, "apple")).to_be_visible()
    expect(card(page, "AC/DC")).to_have_count(0)
    page.goto(f"{run.api.url}#term=AC/DC")
    expect(page.get_by_role("alert")).to_contain_text("is not tracked")
    run.api.post("terms", remove=["subway"])


def test_every_view_fits_a_dark_phone_in_any_font_and_fetches_only_from_its_server(page, run):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.set_viewport_size({"width": 360, "height": 740})
    page.emulate_media(color_scheme="dark")
    page.add_init_script(WIDEST_FONT)
    for place, shown in {
        "": ".term-card canvas",
        "compare=&span=hour": ".halves canvas",
        "entities=": ".mentions canvas",
        "term=apple": ".keywords canvas",
        "term=apple&view=posts": ".results .post",
        "term=apple&view=posts&span=hour": ".why",
        "term=apple&view=review": ".question .post",
        "term=apple&view=audit": ".empty strong",
        "term=apple&view=history": ".entries li",
    }.items():
        page.goto(f"{run.api.url}#{place}")
        expect(page.locator(shown).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 360, place
        shares = page.locator(".legend b")
        assert shares.evaluate_all("all => all.every((each) => each.offsetHeight < 30)"), place
    expect(page.locator("body")).to_have_css("background-color", "rgb(17, 21, 27)")
    assert all(url.startswith(run.api.url) for url in asked)


def test_an_outage_is_told_plainly_and_its_errors_go_when_it_ends(page, run):
    page.goto(f"{run.api.url}#term=apple")
    expect(page.get_by_label("A post to label")).to_be_visible()
    page.route("**/api/**", lambda route: route.abort())
    page.get_by_label("A post to label").fill("apple pie")
    expect(panel(page, "Try a post").get_by_role("alert")).to_have_text(
        "The server is not answering."
    )
    expect(page.locator(".health")).to_have_text("not connected")
    page.unroute("**/api/**")
    expect(page.get_by_role("alert")).to_have_count(0)


def test_the_dashboard_command_asks_for_its_token_until_sign_out(page, run, monkeypatch):
    monkeypatch.setenv("STREAMPROC_TOKEN", TOKEN)
    page.goto(client_of(run.streamproc.start("dashboard", "--port", 0)).url)
    page.get_by_label("STREAMPROC_TOKEN").fill("something-else")
    button(page, "Sign in").click()
    expect(page.get_by_role("alert")).to_have_text("That is not the token.")
    page.get_by_label("STREAMPROC_TOKEN").fill(TOKEN)
    with held(page, "overview"):
        button(page, "Sign in").click()
        expect(button(page, "Checking…")).to_be_visible()
        expect(page.get_by_role("alert")).to_have_count(0)
    term_link(page, "apple").click()
    link(page, "Posts").click()
    with page.expect_download() as download:
        button(page, "Download JSON Lines").click()
    assert '"term":"apple"' in download.value.path().read_text()
    button(page, "Sign out").click()
    expect(button(page, "Sign in")).to_be_visible()
    assert page.evaluate("sessionStorage.length") == 0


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


def test_a_description_stays_with_its_term_as_the_terms_are_retyped(page, run):
    page.goto(run.api.url)
    button(page, "Add a term").click()
    terms = page.get_by_label("Term", exact=True)
    terms.fill("ford, subwy")
    page.get_by_label("mean by “ford”").fill("the car maker")
    page.get_by_label("mean by “subwy”").fill("the sandwich chain")
    for typed in ("subwy", "subway", "kia, subway"):
        terms.fill(typed)
        described = page.get_by_label(f"mean by “{typed.split()[-1]}”")
        expect(described).to_have_value("the sandwich chain")
    expect(page.get_by_label("mean by “kia”")).to_have_value("")


def test_the_second_click_of_a_double_click_does_not_reach_what_the_first_uncovers(page, run):
    page.goto(f"{run.api.url}#term=apple")
    button(page, "Dates…").click()
    page.evaluate("""() => {
      window.reached = [];
      for (const name of ["pointerdown", "pointerup", "click"])
        document.body.addEventListener(name, (event) => reached.push(event.target.textContent));
    }""")
    button(page, "Cancel").dblclick()
    assert page.evaluate("reached") == ["Cancel"] * 3
