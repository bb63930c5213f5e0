"""Fills an archive from a file of labels, and times its pages, searches, counts and export.

    python -m benchmarks.archive LABELS [--size 5000000] [--one-term]

The labels are repeated with new ids and altered texts, and spread over a year in order of time.
`--one-term` gives them all to one term, which is the worst case for a page.
"""

import argparse
import tempfile
import time
from collections import Counter
from itertools import islice
from pathlib import Path

import msgspec
from msgspec.structs import replace

from benchmarks.speed.workloads import lengthened
from streamproc import Label
from streamproc.archive.archive import Archive
from streamproc.archive.search import Query
from streamproc.senses.counts.periods import iso_time

YEAR, START = 365 * 86_400, 1_735_689_600


def fill(archive, labels, size):
    remaining, seconds = enumerate(lengthened(labels, size)), 0
    while batch := list(islice(remaining, 20_000)):
        dated = (replace(each, time=iso_time(START + at * YEAR // size)) for at, each in batch)
        records = list(map(msgspec.json.encode, dated))
        seconds += timed(archive.add, records)[0]
    return seconds


def timed(call, *arguments):
    started = time.process_time()
    result = call(*arguments)
    return time.process_time() - started, result


def queries(labels):
    term = Counter(each.term for each in labels).most_common(1)[0][0]
    own = [each for each in labels if each.term == term]
    senses = [sense for sense, _ in Counter(each.sense or "unsure" for each in own).most_common()]
    words = Counter(word for each in own for word in each.text.lower().split() if word.isalpha())
    common, rare = words.most_common(1)[0][0], words.most_common(3000)[-1][0]
    filters = {
        "all": {},
        "largest sense": {"senses": (senses[0],)},
        "smallest sense": {"senses": (senses[-1],)},
        "common word": {"search": common},
        "rare word": {"search": rare},
        "rare word, largest sense": {"search": rare, "senses": (senses[0],)},
        "common word without another": {"search": f"{common} -{words.most_common(2)[1][0]}"},
        "common word, smallest sense": {"search": common, "senses": (senses[-1],)},
        "one day": {"since": "2025-03-01", "until": "2025-03-02"},
        "confidence under 0.6": {"confidence_below": 0.6},
        "common word, confidence from 0.5": {"search": common, "confidence_from": 0.5},
    }
    return {name: Query(term, **each) for name, each in filters.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("labels", type=Path)
    parser.add_argument("--size", type=int, default=5_000_000)
    parser.add_argument("--one-term", action="store_true")
    parser.add_argument("--keep", type=Path, help="a folder to fill once and measure again")
    given = parser.parse_args()
    labels = msgspec.json.Decoder(Label).decode_lines(given.labels.read_bytes())
    if given.one_term:
        numbered = (replace(x, sense=x.sense and "all-" + x.sense.split("-")[-1]) for x in labels)
        labels = [replace(each, term="all") for each in numbered]
    with tempfile.TemporaryDirectory() as scratch:
        folder = given.keep or Path(scratch)
        archive = Archive(folder)
        if not archive.terms():
            seconds = fill(archive, labels, given.size)
            megabytes = sum(path.stat().st_size for path in folder.iterdir()) / 1e6
            print(f"{given.size / seconds:,.0f} labels a CPU-second, {megabytes:,.0f} MB")
        print("CPU ms: newest first, least sure first, counts by day")
        for name, query in (asked := queries(labels)).items():
            pages = (replace(query, order=order) for order in ("newest", "least-sure"))
            seconds = [timed(archive.posts, each)[0] for each in pages]
            seconds.append(timed(archive.counts, query, "day")[0])
            print(f"  {name}: " + ", ".join(f"{each * 1000:.0f}" for each in seconds))
        seconds, posts = timed(sum, map(len, archive.export(asked["all"], 500_000)))
        print(f"export: {posts / seconds:,.0f} labels a CPU-second")
        newest = archive.posts(asked["all"], None, 1000).labels
        deletions = [msgspec.json.encode({"id": x.id, "status": "deleted"}) for x in newest]
        print(f"1,000 deletions: {timed(archive.add, deletions)[0] * 1000:.0f} ms")


if __name__ == "__main__":
    main()
