"""Runs streamproc and its peers side by side on a file of posts, and prints the ratios.

    python -m benchmarks.speed POSTS TERMS --background OTHER_POSTS [--only kafka model]
                               [--baseline FOLDER]

The peers are installed in an environment of their own, under .venv/. Kafka and Redis are started
as for the tests. The firehose needs --background: posts on no topic. --baseline is a checkout of
an earlier release, which the runs that are timed by the clock are compared with. It needs Linux.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

from benchmarks.speed import files
from benchmarks.speed.bench import PEERS, Bench
from benchmarks.speed.streams import Streams
from streamproc.cli.commands.reading import read_files
from streamproc.cli.options.side_files import read_terms
from streamproc.posts.record import ReadOptions
from tests.servers.kafka import broker_address
from tests.servers.redis import redis_server

ON_FILES = ["learn", "model", "commands", "embeddings", "refit", "small"]
ON_KAFKA = ["first_run", "kafka", "firehose", "latency"]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("posts")
    parser.add_argument("terms")
    parser.add_argument("--background")
    parser.add_argument(
        "--only", nargs="+", choices=ON_FILES + ON_KAFKA, default=ON_FILES + ON_KAFKA
    )
    parser.add_argument("--size", type=int, default=1_000_000, help="posts in a long run")
    parser.add_argument("--peers", type=Path, default=Path(".venv/peers"))
    parser.add_argument("--baseline", type=lambda folder: Path(folder).resolve())
    given = parser.parse_args()
    if "firehose" in given.only and not given.background:
        parser.error("the firehose needs --background")
    sys.stdout.reconfigure(line_buffering=True)

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        inputs = posts_in(given.posts), read_terms(given.terms), posts_in(given.background)
        bench = Bench(*inputs, given.size, folder, python_with_peers(given.peers), given.baseline)
        for name in [name for name in ON_FILES if name in given.only]:
            getattr(files, name)(bench)
        if wanted := [name for name in ON_KAFKA if name in given.only]:
            broker = os.environ.get("TEST_KAFKA") or stack.enter_context(broker_address())
            redis = stack.enter_context(redis_server())
            streams = stack.enter_context(closing(Streams(bench, broker, redis.url)))
            for name in wanted:
                getattr(streams, name)()


def posts_in(path):
    batches = read_files([path] if path else [], ReadOptions())
    return [post for batch in batches for post in batch.posts]


def python_with_peers(environment):
    python = str(environment.absolute() / "bin/python")
    if not environment.exists():
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        install = [python, "-m", "pip", "install", "--quiet", "-r", PEERS / "requirements.txt"]
        subprocess.run(install, check=True)
    return python


main()
