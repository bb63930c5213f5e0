"""Time `streamproc kb build` and `streamproc link`, at the given size and at ten times that.

    python benchmarks/linking.py POSTS ALIASES RELATIONS [--times 1 10] [--skip-builds DIR]

POSTS is any file that streamproc reads. ALIASES and RELATIONS are gzipped, tab-separated tables
(alias, entity, count and subject, relation, object). Larger inputs are copies with altered names
and texts. Figures are for the whole process, start-up included.
"""

import argparse
import gzip
import itertools
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from streamproc.entities.kb.storage import FILE_NAME
from streamproc.entities.record import METHODS
from streamproc.posts.files import read_file
from streamproc.posts.record import ReadOptions

# Peak memory comes from /proc, since getrusage would count this process's as well.
MEASURED = """
import runpy, sys, time
try:
    runpy.run_module("streamproc", run_name="__main__")
finally:
    peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM"))
    print(time.process_time(), int(peak.split()[1]) / 1024)
"""
OPENING = """
import sys, time
from streamproc.entities.api import Entities
started = time.process_time()
entities = Entities(sys.argv[1])
opened = time.process_time()
for number in range(200):
    entities.link(f"flying from new york to india on day {number}")
print(opened - started, (time.process_time() - opened) / 200)
"""
CYRILLIC = str.maketrans("abcdefghijklmnopqrstuvwxyz", "абцдефгхийклмнопярстувшжыз")
POSTS_IN_A_LONG_ONE = 500


def measure(script, *arguments):
    command = [sys.executable, "-c", script, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return map(float, done.stdout.split())


def enlarge(table, path, times, named_columns):
    """Each further copy is about entities of its own."""
    with path.open("w", encoding="utf-8") as larger:
        for copy in range(times):
            with gzip.open(table, "rt", encoding="utf-8", newline="\n") as lines:
                header = next(lines)
                larger.write("" if copy else header)
                for line in lines:
                    cells = line.rstrip("\n").split("\t")
                    for column in named_columns if copy else ():
                        cells[column] += f" q{copy}"
                    larger.write("\t".join(cells) + "\n")
    return path


def time_builds(args, scratch):
    print("| Size | CPU s | Wall s | Peak MB | Store MB |\n" + "|---" * 5 + "|")
    for times in args.times:
        tables = [args.aliases, args.relations]
        if times > 1:
            tables = [
                enlarge(args.aliases, scratch / "aliases.tsv", times, (0, 1)),
                enlarge(args.relations, scratch / "relations.tsv", times, (0, 2)),
            ]
        kb, started = scratch / f"kb-{times}", time.monotonic()
        cpu, peak = measure(MEASURED, "kb", "build", *tables, "-o", kb)
        wall, size = time.monotonic() - started, (kb / FILE_NAME).stat().st_size / 2**20
        print(f"| {times}× | {cpu:.0f} | {wall:.0f} | {peak:,.0f} | {size:,.0f} |", flush=True)
        yield kb


def jobs(posts, kbs, sizes):
    """A name, a knowledge base, a method, and (text, author) for each post."""
    first, *larger = kbs
    pairs = [(post.text, post.author) for post in posts]
    for times in sizes:
        altered = (
            (f"{text} {copy}" if copy else text, author)
            for copy in range(times)
            for text, author in pairs
        )
        yield f"Posts, {times}×", first, "default", altered
    for kb in larger:
        yield f"Posts, against {kb.name}", kb, "default", pairs
    step = POSTS_IN_A_LONG_ONE
    texts = [text for text, _ in pairs]
    long = [(" ".join(texts[at : at + step])[:100_000], None) for at in range(0, len(texts), step)]
    yield f"The same text, {step} posts in one", first, "default", long
    yield "In Cyrillic letters", first, "default", ((t.translate(CYRILLIC), a) for t, a in pairs)
    yield "One author and hashtag", first, "default", ((f"{t} #hot", "one") for t in texts)
    for method in METHODS[1:]:
        yield f"A tenth, `--method {method}`", first, method, pairs[::10]


def time_links(args, kbs, scratch):
    posts = [post for batch in read_file(args.posts, ReadOptions()) for post in batch.posts]
    opening, one_post = measure(OPENING, kbs[0])
    print(f"\nOpening: {opening * 1000:.1f} ms. One post from Python: {one_post * 1000:.1f} ms.\n")
    print("| Input | Posts | CPU s | Posts per CPU s | Peak MB |\n" + "|---" * 5 + "|")
    source, output = scratch / "posts.jsonl", scratch / "links.jsonl"
    for name, kb, method, pairs in jobs(posts, kbs, args.times):
        ids = itertools.count()
        with source.open("w") as file:
            for text, author in pairs:
                print(json.dumps({"id": next(ids), "text": text, "author": author}), file=file)
        cpu, peak = measure(MEASURED, "link", source, "--kb", kb, "--method", method, "-o", output)
        count = next(ids)
        print(f"| {name} | {count:,} | {cpu:.1f} | {count / cpu:,.0f} | {peak:,.0f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("posts")
    parser.add_argument("aliases")
    parser.add_argument("relations")
    parser.add_argument("--times", type=int, nargs="+", default=[1, 10])
    parser.add_argument("--skip-builds", metavar="DIR", type=Path, help="link with this one")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        kbs = [args.skip_builds] if args.skip_builds else list(time_builds(args, scratch))
        time_links(args, kbs, scratch)


if __name__ == "__main__":
    main()
