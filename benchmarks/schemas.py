"""Times the reading of messages with schemas, beside plain JSON, against a registry on loopback.

python -m benchmarks.schemas POSTS [--sizes 100000 1000000] [--kinds avro]
"""

import argparse
import resource
import time
from datetime import UTC, datetime
from itertools import cycle, islice

import msgspec
from confluent_kafka import Message

from streamproc.cli.commands.reading import read_files
from streamproc.pipeline.kafka.decoding.reader import MessageReader
from streamproc.pipeline.worker.worker import BATCH
from streamproc.posts.record import ReadOptions
from tests.pipeline.kafka.schemas import writer
from tests.servers.registry import registry_server

KINDS = ["plain", "avro", "protobuf", "json"]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("posts")
    parser.add_argument("--sizes", nargs="+", type=int, default=[100_000, 1_000_000])
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    given = parser.parse_args()
    found = (post for batch in read_files([given.posts], ReadOptions()) for post in batch.posts)
    now = datetime.now(UTC).replace(microsecond=0)
    posts = [
        {"id": 10**18 + at, "text": post.text, "author": post.author or "", "created_at": now}
        for at, post in enumerate(islice(found, BATCH))
    ]
    with registry_server() as registry:
        for kind in given.kinds:
            write = plain if kind == "plain" else writer(kind, registry.url)
            messages = [Message("posts", 0, 0, value=write(post)[0]) for post in posts]
            for size in given.sizes:
                reader, stream = (
                    MessageReader(ReadOptions(), {"url": registry.url}),
                    cycle(messages),
                )
                started, read = time.process_time(), 0
                for start in range(0, size, BATCH):
                    read += len(
                        reader.read(list(islice(stream, min(BATCH, size - start))))[0].posts
                    )
                seconds = time.process_time() - started
                peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
                print(f"{kind}: {read:,} posts in {seconds:.2f} CPU s,", end=" ")
                print(f"{read / seconds:,.0f} a CPU-second, peak {peak:.0f} MB")


def plain(post):
    return msgspec.json.encode(post), None


main()
