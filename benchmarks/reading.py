"""Time the readers on each format: CPU and peak memory of `streamproc read`, and of messages.

    python benchmarks/reading.py POSTS [--counts 100000 1000000] [--formats csv excel]

POSTS is any file that streamproc reads. Its posts are repeated, with new ids and altered texts,
and written in each format to a temporary folder. Needs the development dependencies.
"""

import argparse
import csv
import gzip
import html
import itertools
import json
import subprocess
import sys
import tempfile
import time
from datetime import datetime
from pathlib import Path

import openpyxl
from arro3.core import Array, DataType, Table
from arro3.io import write_parquet

from streamproc.posts.files import read_file
from streamproc.posts.messages import read_messages
from streamproc.posts.record import ReadOptions

COLUMNS = ["id", "text", "author", "time"]

# Peak memory comes from /proc, since getrusage would count this process's as well.
CHILD = """
import resource, sys, time
from streamproc.cli.commands.reading import read
read([sys.argv[1]], standalone_mode=False)
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM"))
child = resource.getrusage(resource.RUSAGE_CHILDREN)  # It loads a workbook.
seconds = time.process_time() + child.ru_utime + child.ru_stime
print(seconds, max(int(peak.split()[1]), child.ru_maxrss) / 1024, file=sys.stderr)
"""


def lengthened(posts, count):
    for number, post in enumerate(itertools.islice(itertools.cycle(posts), count)):
        yield {
            "id": str(1_800_000_000_000_000_000 + number),
            "text": f"{post.text} {number}",
            "author": post.author or "someone",
            "time": post.time or "2026-05-01T12:00:00Z",
        }


def as_v1(post):
    return {
        "created_at": f"{datetime.fromisoformat(post['time']):%a %b %d %H:%M:%S +0000 %Y}",
        "id_str": post["id"],
        "full_text": html.escape(post["text"], quote=False),
        "user": {"screen_name": post["author"], "description": "words " * 20},
        "entities": {"hashtags": [], "urls": [], "user_mentions": []},
        "lang": "en",
    }


def as_v2(post):
    tweet = {"id": post["id"], "text": post["text"], "author_id": "7", "created_at": post["time"]}
    return {"data": tweet, "includes": {"users": [{"id": "7", "username": post["author"]}]}}


def as_jetstream(post):
    record = {
        "$type": "app.bsky.feed.post",
        "createdAt": post["time"].replace("Z", ".123Z"),
        "langs": ["en"],
        "text": post["text"],
    }
    commit = {"operation": "create", "collection": record["$type"], "rkey": post["id"]}
    return {
        "did": "did:plc:" + "a" * 24,
        "time_us": 1_777_636_800_000_000,
        "kind": "commit",
        "commit": {"rev": "3m" * 6, **commit, "record": record, "cid": "b" * 59},
    }


def as_status(post):
    content = f"<p>{html.escape(post['text'])}</p>"
    account = {"acct": post["author"], "note": "words " * 20}
    return {"id": post["id"], "created_at": post["time"], "content": content, "account": account}


def as_reddit(post):
    moment = datetime.fromisoformat(post["time"]).timestamp()
    own = {"id": post["id"], "title": post["text"], "selftext": "", "author": post["author"]}
    return {**own, "created_utc": moment, "subreddit": "news", "score": 1, "gildings": {}}


def json_lines(shape, opener=open):
    def write(path, posts):
        with opener(path, "wt", encoding="utf-8") as file:
            file.writelines(json.dumps(shape(post)) + "\n" for post in posts)

    return write


def write_archive(path, posts):
    with open(path, "w") as file:
        file.write("window.YTD.tweets.part0 = [")
        for number, post in enumerate(posts):
            file.write(
                ("," if number else "") + "\n" + json.dumps({"tweet": as_v1(post)}, indent=2)
            )
        file.write("]")


def write_csv(path, posts):
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(itertools.chain([COLUMNS], (post.values() for post in posts)))


def write_export(path, posts):
    """A table whose columns have to be judged, with times in words."""
    with open(path, "w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(["Tweet Id", "Hit Sentence", "Influencer", "Post Created", "Reach"])
        for id, text, author, moment in map(dict.values, posts):
            when = f"{datetime.fromisoformat(moment):%d-%b-%Y %I:%M%p} EST"
            table.writerow([f'"{id}"', text, f"@{author}", when, 12])


def write_text(path, posts):
    with open(path, "w", encoding="utf-8") as file:
        file.writelines(" ".join(post["text"].split()) + "\n" for post in posts)


def write_excel(path, posts):
    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet()
    sheet.append(COLUMNS)
    for post in posts:
        sheet.append(["".join(filter(str.isprintable, value)) for value in post.values()])
    workbook.save(path)


def write_parquet_file(path, posts):
    columns = zip(*(post.values() for post in posts), strict=True)
    arrays = [Array(column, DataType.string()) for column in columns]
    write_parquet(Table.from_arrays(arrays, names=COLUMNS), path)


WRITERS = {
    "jsonl": json_lines(dict),
    "jsonl.gz": json_lines(dict, gzip.open),
    "jetstream": json_lines(as_jetstream),
    "twitter-v1": json_lines(as_v1),
    "x-v2": json_lines(as_v2),
    "mastodon": json_lines(as_status),
    "reddit": json_lines(as_reddit),
    "tweets.js": write_archive,
    "csv": write_csv,
    "export": write_export,
    "text": write_text,
    "excel": write_excel,
    "parquet": write_parquet_file,
}
MESSAGES = {
    "plain post": dict,
    "plain post, two extra keys": lambda post: {**post, "topic": "news", "likes": 3},
    "Jetstream event": as_jetstream,
}


def time_file(path, count):
    with subprocess.Popen(
        [sys.executable, "-c", CHILD, path], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as child:
        lines = sum(chunk.count(b"\n") for chunk in iter(lambda: child.stdout.read(2**20), b""))
        report = child.stderr.read().decode()
    if lines != count:
        sys.exit(f"{lines} of {count} posts were read: {report}")
    seconds, megabytes = map(float, report.split()[-2:])
    return f"{seconds:.1f} s, {megabytes:.0f} MB"


def time_messages(messages, keep):
    """The best of seven passes, in microseconds a message."""
    passes = []
    for _ in range(7):
        start = time.process_time()
        for first in range(0, len(messages), 5000):
            read_messages(messages[first : first + 5000], ReadOptions(keep=keep))
        passes.append(time.process_time() - start)
    return min(passes) / len(messages) * 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("posts")
    parser.add_argument("--counts", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--formats", nargs="*", choices=WRITERS, default=list(WRITERS))
    arguments = parser.parse_args()
    batches = itertools.islice(read_file(arguments.posts, ReadOptions()), 20)
    posts = [post for batch in batches for post in batch.posts]

    print("| Message | CPU each | Keeping every field |\n|---|---|---|")
    for name, shape in MESSAGES.items():
        messages = [json.dumps(shape(post)).encode() for post in lengthened(posts, 50_000)]
        print(f"| {name} | {time_messages(messages, ()):.2f} µs |", end=" ")
        print(f"{time_messages(messages, ('*',)):.2f} µs |")

    print("\n| Format |", " | ".join(f"{count:,} posts" for count in arguments.counts), "|")
    print("|---" * (len(arguments.counts) + 1) + "|")
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder) / "posts")
        for name in arguments.formats:
            cells = []
            for count in arguments.counts:
                WRITERS[name](path, lengthened(posts, count))
                cells.append(time_file(path, count))
            print(f"| {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
