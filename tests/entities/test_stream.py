import uuid
from collections import Counter

import pytest

from streamproc.entities.linking.profiles import PROFILE_SIZE
from streamproc.entities.record import Links, Mention
from streamproc.pipeline.worker.linking import StreamLinker
from streamproc.posts.record import Deletion, Post
from streamproc.store import profiles
from streamproc.store.database import Database
from tests.running import demo_posts, eventually, records, write_records

SIGHTING = Post("1", "a jaguar in the pantanal, brazil")
REPLY = Post("2", "I love that Jaguar", reply_to="1")


@pytest.fixture
def database(redis):
    return Database(redis, uuid.uuid4().hex)


def process(linker, posts=(), deletions=()):
    links = linker.link(posts)
    linker.remember(posts, links, deletions)
    return [mention.entity for each in links for mention in each.mentions]


def test_workers_share_context_until_its_post_is_deleted(database, demo_kb):
    one, other = StreamLinker(database, demo_kb), StreamLinker(database, demo_kb)
    process(one, [SIGHTING])
    assert process(other, [REPLY]) == ["Jaguar"]
    process(one, deletions=[Deletion("1")])
    assert process(other, [REPLY]) != ["Jaguar"]
    assert database.redis.zscore(database.key_of("ages", "posts"), "post:1") is None


@pytest.mark.parametrize("in_one_batch", [False, True])
@pytest.mark.parametrize("author_id", [None, "42"])
def test_an_author_s_profile_goes_with_the_account(database, demo_kb, author_id, in_one_batch):
    linker = StreamLinker(database, demo_kb)
    posts = [Post("1", SIGHTING.text, "Ann", author_id=author_id), Post("2", SIGHTING.text, "Bob")]
    if not in_one_batch:
        process(linker, posts)
    process(linker, posts if in_one_batch else (), [Deletion.of_account(author_id or "Ann")])
    kept = database.redis.hkeys(database.key("profiles"))
    assert [key for key in kept if not key.startswith(b"post:")] == [b"@bob"]


def test_profiles_and_counts_in_redis_are_bounded(database, demo_kb, monkeypatch):
    monkeypatch.setattr(profiles, "MOST_PROFILES", 5)
    monkeypatch.setattr(profiles, "MOST_ENTITIES", 10)
    linker = StreamLinker(database, demo_kb)
    for number in range(120):
        post = Post(str(number), f"#busy #tag{number}x")
        mentions = [Mention(0, 1, "", entity, 0.9) for entity in ("Peru", f"Place {number}")]
        linker.remember([post], [Links(post.id, mentions)], [])

    kept = {key.decode() for key in database.redis.hkeys(database.key("profiles"))}
    assert len(kept) == 10
    assert kept > {"#busy", "#tag119x", "post:115", "post:119"}
    assert len(profiles.read_profiles(database, ["#busy"])["#busy"]) <= PROFILE_SIZE
    counts = profiles.most_mentioned(database, 100)
    assert (len(counts), counts["Peru"]) == (10, 120)


def test_an_embedded_run_writes_each_posts_mentions_once_over_a_restart(
    streamproc, demo_kb, tmp_path
):
    posts, deletion = demo_posts(), {"id": demo_posts()[0]["id"], "status": "deleted"}
    command = ["run", "--term", "jaguar", "--input", "posts.jsonl", "--state", "state", "--drain"]
    for messages in (posts[:400], [*posts, deletion]):
        write_records(tmp_path / "posts.jsonl", messages)
        streamproc(*command, "--kb", demo_kb, "-o", "labels.jsonl")

    *links, last = records((tmp_path / "state/entities.jsonl").read_text("utf-8"))
    assert [each["id"] for each in links] == [post["id"] for post in posts]
    assert last == deletion
    assert "Pantanal" in {mention["entity"] for each in links for mention in each["mentions"]}
    names = {label.get("name") for label in records((tmp_path / "labels.jsonl").read_text("utf-8"))}
    assert "Jacksonville Jaguars" in names


def test_on_kafka_each_posts_mentions_are_published_once_though_a_worker_is_killed(
    pipeline, demo_kb
):
    posts = [{"id": str(number), "text": f"flying to brazil {number}"} for number in range(30_000)]
    deletion, options = {"id": "7", "status": "deleted"}, ["--term", "apple", "--kb", demo_kb]
    pipeline.produce(posts[:100])
    worker = pipeline.start(*options)
    eventually(lambda: pipeline.counts("totals").get("posts"))
    pipeline.produce([*posts[100:], deletion])
    eventually(lambda: pipeline.counts("totals")["posts"] > 100)
    worker.kill()
    pipeline.drain(*options)

    published = pipeline.read(f"{pipeline.output}.entities")
    links = [record for record in published if record != deletion]
    assert Counter(each["id"] for each in links) == Counter(post["id"] for post in posts)
    assert {each["mentions"][0]["entity"] for each in links} == {"Brazil"}
    assert [record == deletion for record in published if record["id"] == "7"] == [False, True]
