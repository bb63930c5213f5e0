"""What a user does on the page."""

import re
from contextlib import contextmanager
from uuid import uuid4

import pytest
from playwright.sync_api import expect

from tests.running import eventually


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def link(within, name):
    return within.get_by_role("link", name=name, exact=True)


def panel(page, title):
    return page.get_by_role("region", name=title)


def card(page, name):
    return page.get_by_role("article", name=name, exact=True)


def term_link(page, term):
    return card(page, term).get_by_role("heading").get_by_role("link")


def dialog(page):
    return page.get_by_role("dialog")


def submit(page, action):
    button(dialog(page), action).click()
    expect(dialog(page)).to_have_count(0)


def press_on(page, target):
    """Reaches it with Tab alone."""
    expect(target).to_be_visible()
    for _ in range(80):
        page.keyboard.press("Tab")
        if target.evaluate("element => element === document.activeElement"):
            return page.keyboard.press("Enter")
    pytest.fail(f"Tab never reaches {target}")


def later_label(run, text, **wanted):
    """Feeds the text until its label is as wanted, since a correction takes a moment to arrive."""

    def arrived():
        run.feed([{"id": uuid4().hex, "text": text}])
        return any(({"text": text} | wanted).items() <= each.items() for each in run.labels())

    eventually(arrived)


@contextmanager
def held(page, *calls):
    """Keeps the page waiting for these calls."""
    address, waiting = re.compile(f"/api/({'|'.join(calls)})\\b"), []
    page.route(address, lambda route: waiting.append(route))
    yield
    page.route(address, lambda route: route.continue_())
    for route in waiting:
        route.continue_()
