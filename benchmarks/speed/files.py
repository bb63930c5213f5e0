"""The paths that need no server."""

import statistics
import time
from functools import partial

from benchmarks.speed import workloads
from benchmarks.speed.bench import STREAMPROC, against_baseline, cost
from streamproc import Senses
from streamproc.learning.refit import refit as refit_model

_EMBEDDED_POSTS, _REPEATS, _LONG_REPEATS = 4_000, 7, 5


def _in_turns(*commands):
    """Each one's middle run, since a single run can be a tenth off."""
    rounds = [[command() for command in commands] for _ in range(_LONG_REPEATS)]
    runs = zip(*rounds, strict=True)
    return [sorted(own, key=lambda run: run.wall)[_LONG_REPEATS // 2] for own in runs]


def model(bench):
    output = bench.folder / "labels.jsonl"
    label = partial(cost, *STREAMPROC, "label", "--model", bench.model, "-o", output)
    by_peer = partial(bench.peer, "job.py", "label", bench.long_file, bench.peer_model, output)
    short, long, peer = (
        label(bench.posts_file),
        *_in_turns(partial(label, bench.long_file), by_peer),
    )
    print(f"label --model, {bench.size:,} posts: {long.all_cpu:.1f} CPU s")
    print(f"  scikit-learn: {peer.all_cpu:.1f} CPU s, a ratio of {peer.all_cpu / long.all_cpu:.2f}")
    print(f"  {long.megabytes:.0f} MB, against {short.megabytes:.0f} MB on {len(bench.posts):,}")


def learn(bench):
    arguments = [bench.posts_file, "--terms-file", bench.terms_file, "-o", bench.folder / "l.jsonl"]
    label = partial(cost, *STREAMPROC, "label", *arguments)
    runs = _in_turns(*(partial(label, source=each) for each in bench.sources))
    against_baseline(f"label with learning, {len(bench.posts):,} posts", [x.wall for x in runs])
    print("  CPU s of all processes:", " against ".join(f"{run.all_cpu:.1f}" for run in runs))


def commands(bench):
    """Each release has a state of its own, from the demo's posts."""
    term, states = "jaguar", [bench.folder / f"state-{at}" for at in range(len(bench.sources))]
    releases = list(zip(bench.sources, states, strict=True))
    for source, state in releases:
        posts = ["--input", source / "streamproc/demo_posts.jsonl", "--term", term]
        cost(*STREAMPROC, "run", *posts, "--state", state, "--drain", source=source)
    for command in (["senses"], ["posts", term], ["explain", term, "A new jaguar engine"]):
        rounds = [
            [cost(*STREAMPROC, *command, "--state", state, source=x).wall for x, state in releases]
            for _ in range(_REPEATS)
        ]
        medians = map(statistics.median, zip(*rounds, strict=True))
        against_baseline(f"{command[0]} on a small state", medians)


def embeddings(bench):
    """The peer's cost is linear in posts, so it is timed on two small parts and projected."""
    own = bench.learning
    parts = []
    for size in (_EMBEDDED_POSTS // 10, _EMBEDDED_POSTS):
        some = bench.posts[:: max(len(bench.posts) // size, 1)]
        path = workloads.write(bench.folder / "some.jsonl", some)
        used = bench.peer("minilm.py", path, bench.terms_file, bench.folder / "labels.jsonl")
        parts.append((len(some), used.cpu))
    slope, start = statistics.linear_regression(*zip(*parts, strict=True))
    peer = start + slope * len(bench.posts)
    print(f"label with learning, {len(bench.posts):,} posts: {own.all_cpu:.1f} CPU s")
    print(f"  MiniLM + k-means, projected: {peer:.0f} CPU s, a ratio of {peer / own.all_cpu:.1f}")


def refit(bench):
    repository, seconds = Senses.load(bench.model).repository, []
    for term in sorted(bench.terms, key=lambda term: -len(repository.sample(term)))[:10]:
        started = time.process_time()
        refit_model(repository.model(term), repository.sample(term), repository.settings())
        seconds.append(time.process_time() - started)
    print(f"refit, ten fullest samples: median {statistics.median(seconds):.2f} CPU s,", end=" ")
    print(f"slowest {max(seconds):.2f}")


def small(bench):
    senses = Senses.load(bench.model)
    term = max(bench.terms, key=lambda term: len(senses.repository.sample(term)))
    posts = senses.repository.sample(term)[:500]
    few = workloads.write(bench.folder / "few.jsonl", posts)
    timed = {
        "--help": ["--help"],
        "label, 500 posts": ["label", few, "--term", term],
        "demo": ["demo"],
        f"senses, {len(bench.terms)} terms": ["senses", "--model", bench.model],
    }
    for name, arguments in timed.items():
        runs = [cost(*STREAMPROC, *arguments) for _ in range(3)]
        print(f"{name}: {statistics.median(run.wall for run in runs):.2f} s")
    seconds = []
    for post in posts:
        started = time.perf_counter()
        senses.label(post.text)
        seconds.append(time.perf_counter() - started)
    print(f"one text through the Python API: {statistics.median(seconds) * 1000:.2f} ms")
