"""Backs up and restores with the commands in docs/operations/deployment.md."""

import os
import re
import subprocess
from collections import Counter

from tests.deploy.files import ROOT
from tests.programs import program
from tests.running import Pipeline, demo_posts, records, write_records
from tests.servers.redis import redis_server


def follow_the_docs(comment, folder, **variables):
    """Runs the block of commands that starts with this comment."""
    docs = (ROOT / "docs/operations/deployment.md").read_text()
    (block,) = re.findall(rf"```sh\n# {comment}\n(.*?)```", docs, re.S)
    subprocess.run(["sh", "-ec", block], cwd=folder, env=os.environ | variables, check=True)


def assert_exact(streamproc, place, labels, posts):
    assert max(Counter(each["id"] for each in labels).values()) == 1
    (status,) = records(streamproc("status", "--json", *place).stdout)
    assert (status["totals"]["posts"], status["totals"]["labels"]) == (len(posts), len(labels))
    assert [each["posts"] for each in status["terms"]] == [len(labels)]
    (apple,) = records(streamproc("senses", "apple", "--json", *place).stdout)
    assert [each["id"] for each in apple["senses"] if each["name"] == "kept"] == ["apple-1"]


def test_redis_restored_from_an_old_backup_catches_up_with_kafka(kafka, streamproc, tmp_path):
    program("redis-cli")
    posts = demo_posts()
    with redis_server() as redis:
        pipeline = Pipeline(kafka, redis.url, streamproc, f"backup{redis.port}")
        pipeline.produce(posts[:380])
        pipeline.drain("--term", "apple")
        streamproc("name", "apple", "apple-1", "kept", *pipeline.place)
        follow_the_docs("Back up Redis", tmp_path, REDIS_URL=redis.url)
        pipeline.produce(posts[380:])
        pipeline.drain("--term", "apple")

        redis.stop()
        follow_the_docs("Restore Redis", tmp_path, REDIS_DIR=str(redis.folder))
        redis.start()
        assert "recounting" in pipeline.drain("--term", "apple").stderr
        assert_exact(streamproc, pipeline.place, pipeline.read(), posts)


def test_an_embedded_run_goes_on_from_its_restored_folder(streamproc, tmp_path):
    posts = demo_posts()
    run = ("run", "--term", "apple", "--input", "posts.jsonl", "-o", "labels.jsonl", "--drain")
    write_records(tmp_path / "posts.jsonl", posts[:380])
    streamproc(*run)
    streamproc("name", "apple", "apple-1", "kept")
    follow_the_docs("Back up a state folder", tmp_path)
    write_records(tmp_path / "posts.jsonl", posts)
    streamproc(*run)
    streamproc("name", "apple", "kept", "lost")

    follow_the_docs("Restore a state folder", tmp_path)
    streamproc(*run)
    assert_exact(streamproc, [], records((tmp_path / "labels.jsonl").read_text()), posts)
