"""Times the JSON API at the usual size and at ten times that, and what busy pages cost a worker.

python benchmarks/dashboard.py POSTS TERMS_FILE [--only api|pages]
"""

import argparse
import json
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import quote

import psutil
from msgspec.structs import replace

from streamproc.store.models.repository import RedisRepository
from streamproc.store.private import visit_state

COMMAND = [sys.executable, "-m", "streamproc"]
PAGES, WINDOWS, WINDOW_SECONDS = 20, 10, 6


@contextmanager
def served(*arguments, **how):
    """Yields the process, and a function that makes a call."""
    with tempfile.NamedTemporaryFile("w+") as log:
        process = subprocess.Popen([*COMMAND, *arguments, "--port", "0"], stderr=log, **how)
        try:
            while not (found := re.search(r"at http://(\S+)/", Path(log.name).read_text())):
                assert process.poll() is None, Path(log.name).read_text()
                time.sleep(0.1)

            own = threading.local()  # like a browser, each page keeps its connection

            def call(path, body=None, headers=()):
                if not hasattr(own, "connection"):
                    own.connection = HTTPConnection(found[1])
                method, data = (
                    ("GET", None) if body is None else ("POST", json.dumps(body).encode())
                )
                headers = {"Content-Type": "application/json", **dict(headers)}
                own.connection.request(method, f"/{path}", data, headers)
                reply = own.connection.getresponse()
                content = reply.read()
                assert reply.status == 200, content
                return content

            yield process, call
        finally:
            process.terminate()
            process.wait()


def cpu_seconds(process):
    """By part: the process itself, its Redis, and those that answer calls."""
    root = psutil.Process(process.pid)
    seconds = Counter(server=sum(root.cpu_times()[:2]))
    for child in root.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if "valkey" in child.name():
                seconds["redis"] += sum(child.cpu_times()[:2])
            elif "streamproc.child calls" in " ".join(child.cmdline()):
                seconds["api"] += sum(child.cpu_times()[:2])
    return seconds


def learn(posts, state, *flags):
    command = ["run", "--input", posts, "--state", state, "--drain", *flags]
    subprocess.run([*COMMAND, *command], check=True, capture_output=True)


def enlarge(state, terms):
    """Tracks further terms, each with a copy of the one term's model."""
    with visit_state(Path(state)) as database:
        repository = RedisRepository(database)
        (hot,) = repository.tracked()
        model = repository.model(hot)
        for term in (f"copy{at}" for at in range(terms - 1)):
            repository.publish(replace(model, term=term, version=1), [])
            database.redis.sadd(database.key("terms"), term)


def time_calls(state, texts):
    """For each call, in seconds: the first, the median of later ones, and their mean CPU."""
    with served("dashboard", "--state", state) as (process, call):
        busiest = json.loads(call("api/overview?limit=1&span=hour"))["terms"][0]
        term, sense = busiest["term"], busiest["senses"][0]["id"]
        query = f"?term={quote(term)}"
        feeds = [{"term": term, "sense": each["id"]} for each in busiest["senses"][:5]]

        def edit(**fields):
            return {"term": term, "edits": [{"sense": sense, **fields}], "dry_run": True}

        calls = {
            "overview": ("api/overview",),
            **{name: (f"api/{name}{query}",) for name in ("term", "graph", "posts", "questions")},
            **{name: (f"api/{name}{query}",) for name in ("search", "counts", "export")},
            "search, a word": (f"api/search{query}&search=today",),
            "feeds": ("api/feeds",),
            "compare": (f"api/compare?feeds={quote(json.dumps(feeds))}",),
            "why": (f"api/why{query}&span=month",),
            "label, one text": ("api/label", {"term": term, "posts": [f"{term} {texts[0]}"]}),
            "label, a batch": ("api/label", {"posts": texts}),
            "correct, name": ("api/correct", edit(action="name", name="named")),
            "correct, pin": ("api/correct", edit(action="pin", phrase="today")),
            "explain": ("api/explain", {"term": term, "post": f"{term} {texts[0]}"}),
            "metrics": ("metrics",),
        }
        results = {}
        for name, request in calls.items():
            first = time.perf_counter()
            call(*request)
            first = time.perf_counter() - first
            times, spent = [], 0.0
            while len(times) < 3 or (len(times) < 20 and sum(times) < 5):
                before, started = cpu_seconds(process).total(), time.perf_counter()
                call(*request)
                times.append(time.perf_counter() - started)
                spent += cpu_seconds(process).total() - before
            results[name] = first, statistics.median(times), spent / len(times)
        return results


def time_api(arguments, folder, lines):
    texts = [json.loads(line)["text"] for line in lines[:: max(len(lines) // 10_000, 1)]][:10_000]
    words = Counter(word for text in texts for word in set(text.split()) if word.isalpha())
    large = f"{folder}/large"
    learn(arguments.posts, large, "--term", words.most_common(1)[0][0], "--sample-size", "20000")
    enlarge(large, 10 * len(Path(arguments.terms).read_text().splitlines()))
    usual, tenfold = time_calls(f"{folder}/usual", texts[::10]), time_calls(large, texts)
    print("| Call, in ms | Usual: first | later | CPU | Ten times: first | later | CPU |")
    print("|---" * 7 + "|")
    for name in usual:
        print(
            f"| {name} |",
            " | ".join(f"{1000 * each:,.0f}" for each in usual[name] + tenfold[name]),
            "|",
        )


def browse(call, term, until):
    """What the overview and a term's view ask for between them, every two seconds."""
    paths = ["overview?limit=0", *(f"{view}?term={quote(term)}" for view in ("term", "posts"))]
    while (started := time.monotonic()) < until:
        for path in ["overview", *paths]:
            call(f"api/{path}", headers={"Cache-Control": "max-age=2"})
        time.sleep(max(min(started + 2, until) - time.monotonic(), 0))


def time_pages(folder, lines):
    """Windows with and without pages alternate while a worker labels as fast as it can."""
    state, content = f"{folder}/usual", b"".join(lines)
    run = ("run", "--input", "-", "--state", state)
    with served(*run, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as (process, call):

        def feed():
            with suppress(BrokenPipeError):
                while True:
                    process.stdin.write(content)

        terms = [each["term"] for each in json.loads(call("api/overview?limit=100"))["terms"]]
        for term in terms:  # or refits would decide the pace
            call("api/correct", {"term": term, "edits": [{"action": "freeze"}]})
        threading.Thread(target=feed, daemon=True).start()
        time.sleep(WINDOW_SECONDS)
        spent = {False: Counter(), True: Counter()}
        with visit_state(Path(state)) as database:

            def reading():
                posts = database.numbers(database.key("totals"))["posts"]
                return {**cpu_seconds(process), "posts": posts, "clock": time.monotonic()}

            for busy in [False, True, True, False] * (WINDOWS // 2):
                before, until = reading(), time.monotonic() + WINDOW_SECONDS
                pages = [
                    threading.Thread(target=browse, args=(call, terms[at % 5 % len(terms)], until))
                    for at in range(PAGES if busy else 0)
                ]
                for page in pages:
                    page.start()
                time.sleep(WINDOW_SECONDS)
                for page in pages:
                    page.join()
                spent[busy].update({name: now - before[name] for name, now in reading().items()})

    print("\n| Pages | Posts a second | Per CPU-second of worker and Redis | Cores for the API |")
    print("|---|---|---|---|")
    for busy, own in spent.items():
        posts, clock, cpu = own["posts"], own["clock"], own["server"] + own["redis"]
        rates = f"{posts / clock:,.0f} | {posts / cpu:,.0f}"
        print(f"| {PAGES * busy} | {rates} | {own['api'] / clock:.2f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("posts")
    parser.add_argument("terms")
    parser.add_argument("--only", choices=["api", "pages"])
    arguments = parser.parse_args()
    read = subprocess.run([*COMMAND, "read", arguments.posts], check=True, capture_output=True)
    lines = [line for line in read.stdout.splitlines(keepends=True) if b'"text"' in line]
    with tempfile.TemporaryDirectory() as folder:
        learn(arguments.posts, f"{folder}/usual", "--terms-file", arguments.terms)
        if arguments.only != "pages":
            time_api(arguments, folder, lines)
        if arguments.only != "api":
            time_pages(folder, lines)


if __name__ == "__main__":
    main()
