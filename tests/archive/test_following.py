import csv
import signal
from collections import Counter

from streamproc import Senses, edits
from tests.running import demo_posts, eventually, records, write_records


def jaguars():
    """The demo's jaguar posts, over two days."""
    posts = [post for post in demo_posts() if "jaguar " in post["text"].lower()]
    return [x | {"time": f"2026-03-0{1 + at % 2}T10:00:00Z"} for at, x in enumerate(posts)]


def in_order(labels):
    return sorted(labels, key=lambda label: label["id"])


def as_published(labels):
    """Found names may have moved on since, and a relabelled post has the later model."""
    return in_order({**label, "name": None, "model": None} for label in labels)


def test_an_embedded_runs_archive_follows_its_output_and_its_corrections(streamproc, tmp_path):
    posts = [post | {"row": at} for at, post in enumerate(jaguars())]
    write_records(tmp_path / "posts.jsonl", posts)
    run = ("run", "--term", "jaguar", "--input", "posts.jsonl", "--drain", "--keep", "row")
    streamproc(*run, "-o", "labels.jsonl")
    labels = records((tmp_path / "labels.jsonl").read_text())
    assert in_order(records(streamproc("posts", "JAGUAR").stdout)) == in_order(labels)

    (tmp_path / "old.jsonl").write_bytes((tmp_path / "labels.jsonl").read_bytes())
    gone, edited = posts[0], posts[1] | {"text": "no longer about the name"}
    write_records(tmp_path / "more.jsonl", [{"id": gone["id"], "status": "deleted"}, edited])
    streamproc(*run[:4], "more.jsonl", "--drain", "--keep", "row", "-o", "labels.jsonl")
    streamproc("archive", "old.jsonl")
    stored = b"".join(path.read_bytes() for path in tmp_path.glob(".streamproc/archive*.*"))
    assert [post["text"].encode()[:30] in stored for post in posts[:3]] == [False, False, True]

    (first, _), (second, _) = Counter(label["sense"] for label in labels).most_common(2)
    streamproc("name", "jaguar", first, second, "both")
    streamproc("counts", "jaguar", "--sense", "both", "-o", "counts.csv")
    assert "past posts of jaguar now differ" in streamproc("posts", "jaguar").stderr
    with (tmp_path / "counts.csv").open(encoding="utf-8-sig") as file:
        counted = {row["time"][:10]: int(row["posts"]) for row in csv.DictReader(file)}
    assert counted == Counter(x["time"][:10] for x in labels[2:] if x["sense"] in (first, second))

    streamproc("undo", "jaguar")
    for path in tmp_path.glob(".streamproc/archive.sqlite*"):
        path.unlink()
    streamproc("archive", "labels.jsonl")
    assert as_published(records(streamproc("posts", "jaguar").stdout)) == as_published(labels[2:])
    streamproc("posts", "jaguar", "--limit", "1", "-o", "one.csv")
    assert (tmp_path / "one.csv").read_text().splitlines()[0].endswith('"row"')
    streamproc("pin", "jaguar", "fiona", "rainforest")
    pinned = records(streamproc("posts", "jaguar", "--sense", "fiona", "--search", "rainf*").stdout)
    assert len(pinned) == sum("rainforest" in x["text"].lower() for x in labels[2:]) > 0
    assert "It has: jaguar" in streamproc("posts", "puma", status=1).stderr


def test_the_archive_of_a_topic_has_each_label_once_through_a_kill(pipeline, streamproc, tmp_path):
    posts = jaguars()
    pipeline.produce(posts[:60])
    pipeline.drain("--term", "jaguar")
    follow = ("archive", *pipeline.place, "--kafka", pipeline.kafka, "--state", "kept")
    follow += ("--output-topic", pipeline.output)
    follower = streamproc.start(*follow)
    eventually(lambda: any(path.stat().st_size for path in tmp_path.glob("kept/*-wal")))
    follower.send_signal(signal.SIGKILL)

    pipeline.produce([*posts[60:], {"id": posts[0]["id"], "status": "deleted"}])
    pipeline.drain()
    streamproc(*follow, "--drain")
    published = [x for x in pipeline.read() if x["id"] != posts[0]["id"]]
    kept = records(streamproc("posts", "jaguar", "--state", "kept").stdout)
    assert len(kept) == len(posts) - 1
    assert as_published(kept) == as_published(published)

    Senses.connect(*pipeline.place[1::2]).correct("jaguar", edits.Mute(posts[1]["author"]))
    kept = records(streamproc("posts", "jaguar", "--state", "kept").stdout)
    assert {x["author"] for x in kept if x.get("muted")} == {posts[1]["author"]}
