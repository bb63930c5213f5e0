import json
import subprocess
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.programs import program
from tests.running import Processes, eventually, records
from tests.web.client import client_of

QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync"]  # fmt: skip
PATIENCE = 60_000


class LiveRun:
    """An embedded run that reads what the test feeds it."""

    def __init__(self, streamproc, *arguments):
        self.streamproc = streamproc
        flags = ("--input", "-", "-o", "labels.jsonl", "--port", 0, *arguments)
        self.process = streamproc.start("run", *flags, stdin=subprocess.PIPE)
        self.api = client_of(self.process)

    def feed(self, posts):
        self.process.stdin.write("".join(json.dumps(post) + "\n" for post in posts).encode())
        self.process.stdin.flush()

    def settle(self, posts, *terms):
        """Feeds the posts, waits until they can be searched, and stops refits so that ids stay."""
        self.feed(posts)
        eventually(lambda: self.api.get("overview")["totals"]["posts"] >= len(posts))
        for term in terms:
            eventually(lambda term=term: self.is_archived(term))
            self.correct(term, action="freeze")

    def is_archived(self, term):
        published = sum(label["term"] == term for label in self.labels())
        page = self.api.get("search", term=term, limit=1)
        return not page["sampled"] and page["total"] == published

    def correct(self, term, **edit):
        return self.api.post("correct", term=term, edits=[edit])

    def labels(self):
        written = (self.streamproc.folder / "labels.jsonl").read_text()
        return records(written[: written.rfind("\n") + 1])


@pytest.fixture(scope="session")
def live_run(tmp_path_factory):
    @contextmanager
    def start(*arguments):
        with Processes(tmp_path_factory.mktemp("live")) as streamproc:
            run = LiveRun(streamproc, *arguments)
            with run.process.stdin:
                yield run

    return start


# Not for the session: Playwright keeps an event loop running, which other tests would trip over.
@pytest.fixture(scope="module")
def browser():
    path = program("chromium", "chromium-browser", "google-chrome")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def page(browser):
    """Fails its test on a script's error, a breach of the page's policy, or an alert box."""
    with browser.new_context(locale="en-US", viewport={"width": 1300, "height": 900}) as context:
        context.set_default_timeout(PATIENCE)
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("dialog", lambda box: (faults.append(box.message), box.dismiss()))
        page.on("console", lambda line: "Policy" in line.text and faults.append(line.text))
        yield page
    assert not faults
