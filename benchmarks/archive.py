"""Fills an archive with one term's labels, and times its searches, counts and relabelling.

    python -m benchmarks.archive POSTS TERMS_FILE [--size 100000] [--keep FOLDER]

The terms are taken as spellings of one, which is the worst case. Their posts are repeated with new
ids and altered texts, and spread over a year in order of time.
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
from streamproc import Senses, edits
from streamproc.archive.archive import Archive
from streamproc.archive.comparing import compare
from streamproc.archive.search import Query
from streamproc.archive.why import why
from streamproc.cli.commands.reading import read_files
from streamproc.memory import tune_memory
from streamproc.posts.record import ReadOptions
from streamproc.senses.counts.periods import Period, iso_time

DAY, YEAR, START = 86_400, 365 * 86_400, 1_735_689_600


def timed(call, *arguments):
    started = time.process_time()
    result = call(*arguments)
    return time.process_time() - started, result


def fill(archive, senses, posts, size):
    remaining, seconds, labeller = enumerate(lengthened(posts, size)), 0, senses.labeller()
    while batch := list(islice(remaining, 20_000)):
        dated = [replace(each, time=iso_time(START + at * YEAR // size)) for at, each in batch]
        seconds += timed(archive.add, list(map(msgspec.json.encode, labeller.label(dated))))[0]
    return seconds


def queries(archive, term, posts):
    senses = [sense for sense, _ in Counter(archive.totals(term)).most_common()]
    words = Counter(word for each in posts for word in each.text.lower().split() if word.isalpha())
    (common, second, *_), rare = dict(words.most_common(2)), words.most_common(3000)[-1][0]
    filters = {
        "all": {},
        "largest sense": {"senses": (senses[0],)},
        "smallest sense": {"senses": (senses[-1],)},
        "one day": {"since": "2025-03-01", "until": "2025-03-02"},
        "confidence under 0.6": {"confidence_below": 0.6},
        "common word": {"search": common},
        "rare word": {"search": rare},
        "common word without another": {"search": f"{common} -{second}"},
        "common word, smallest sense": {"search": common, "senses": (senses[-1],)},
        "fifty words with OR": {"search": " OR ".join(w for w, _ in words.most_common(550)[500:])},
        "phrase": {"search": '"last night"'},
        "prefix": {"search": "watch*"},
        "NEAR": {"search": "new NEAR/3 album"},
        "without a phrase": {"search": '-"last night"'},
        "without a prefix": {"search": "-watch*"},
        "prefix of one letter": {"search": "s*"},
        "phrase of the commonest words": {"search": f'"{second} {common}"'},
    }
    return {name: Query(term, **each) for name, each in filters.items()}


def time_reading(archive, model, posts):
    print("CPU ms: newest first, least sure first, counts by day")
    for name, query in (asked := queries(archive, model.term, posts)).items():
        pages = (replace(query, order=order) for order in ("newest", "least-sure"))
        seconds = [timed(archive.posts, each)[0] for each in pages]
        seconds.append(timed(archive.counts, query, "day")[0])
        print(f"  {name}: " + ", ".join(f"{each * 1000:.0f}" for each in seconds), flush=True)
    month = Period(since=START + 60 * DAY, until=START + 90 * DAY)
    feeds = [Query(model.term, (sense.id,)) for sense in model.senses[:5]]
    why(archive, model, asked["all"], month)  # loads the word frequencies
    for name, call in {
        "a chart of all time": (archive.moments, [asked["all"]]),
        "five feeds compared for a month": (compare, archive, feeds, month),
        "why, for a month": (why, archive, model, asked["all"], month),
        "a draw of 4,000": (archive.draw, asked["all"], 4_000, 0),
    }.items():
        print(f"{name}: {timed(*call)[0] * 1000:.0f} ms")
    seconds, count = timed(sum, map(len, archive.export(asked["all"], 500_000)))
    print(f"export: {count / seconds:,.0f} labels a CPU-second")


def time_relabelling(archive, senses, term, posts, most):
    """Answers make a new fit, which changes nearly every confidence."""
    answers = [
        edits.Answer(post, ["wanted", "other"][at % 2]) for at, post in enumerate(posts[:10])
    ]
    senses.correct(term, *answers)
    steps = [timed(archive.follow_model, senses.model(term))[0]]
    waiting = archive.status(term).waiting
    while (done := waiting - archive.status(term).waiting) < min(waiting, most):
        steps.append(timed(archive.relabel_some, senses.labeller())[0])
    print(
        f"relabelled {done:,} in {sum(steps):.1f} CPU s, the longest step {max(steps):.2f} s; "
        f"{archive.status(term).differing:,} differ"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("posts")
    parser.add_argument("terms", type=Path)
    parser.add_argument("--size", type=int, default=100_000)
    parser.add_argument("--keep", type=Path, help="a folder to fill once and measure again")
    parser.add_argument("--relabel", type=int, default=10**9, help="stop after so many posts")
    given = parser.parse_args()
    tune_memory()  # as the commands and the follower do
    posts = [post for batch in read_files([given.posts], ReadOptions()) for post in batch.posts]
    with tempfile.TemporaryDirectory() as scratch:
        folder = given.keep or Path(scratch)
        archive, saved = Archive(folder), folder / "senses.model"
        if not archive.terms():
            term, *others = given.terms.read_text().split()
            senses = Senses.learn(posts, [term])
            senses.correct(term, *map(edits.Alias, others))
            seconds = fill(archive, senses, posts, given.size)
            megabytes = sum(path.stat().st_size for path in folder.iterdir()) / 1e6
            print(f"{given.size / seconds:,.0f} labels a CPU-second, {megabytes:,.0f} MB")
            senses.save(saved)
        senses, (term,) = Senses.load(saved), archive.terms()
        time_reading(archive, senses.model(term), posts)
        if given.relabel:
            time_relabelling(archive, senses, term, senses.repository.sample(term), given.relabel)
            senses.save(saved)
        newest = archive.posts(Query(term), None, 1000).labels
        deletions = [msgspec.json.encode({"id": x.id, "status": "deleted"}) for x in newest]
        print(f"1,000 deletions: {timed(archive.add, deletions)[0] * 1000:.0f} ms")


if __name__ == "__main__":
    main()
