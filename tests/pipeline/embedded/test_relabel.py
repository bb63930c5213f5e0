import json
import shutil

import pytest

from streamproc import Senses
from streamproc.archive.archive import Archive
from streamproc.archive.search import Query
from streamproc.errors import StreamprocError
from streamproc.pipeline.archiving.present import open_archive
from streamproc.pipeline.embedded.relabel import relabel_embedded
from streamproc.senses.corrections.edits import Alias, Exclude, Pin, Send
from streamproc.store.database import FORMAT
from streamproc.store.models.repository import RedisRepository
from streamproc.store.private import own_state, visit_state
from tests.faults.scenario import stop
from tests.running import eventually, records, write_records

RUN = ("run", "--term=jaguar", "--term=apple", "--input=posts.jsonl", "-o", "labels.jsonl")
POSTS = [
    {"id": "leaves", "text": "jaguar zzz and apple", "time": "2026-05-02T00:00:00Z"},
    {"id": "enters", "text": "jaguar yyy", "author": "ann"},
    {"id": "too old", "text": "jaguar yyy", "time": "2026-04-01T00:00:00Z"},
    {"id": "edited", "text": "jaguar yyy, first try"},
    {"id": "edited", "text": "jaguar, second try"},
    {"id": "deleted", "text": "jaguar yyy"},
    {"id": "deleted", "status": "deleted"},
]


@pytest.mark.parametrize("live", [True, False])
def test_past_posts_move_between_routes_and_later_edits_follow(streamproc, tmp_path, live):
    state, posts = tmp_path / ".streamproc", write_records(tmp_path / "posts.jsonl", POSTS)
    output, route = tmp_path / "labels.jsonl", state / "routes/cars.jsonl"
    with own_state(state) as database:
        database.redis.set(database.key("format"), FORMAT)
        senses = Senses(RedisRepository(database))
        senses.correct(senses.add_term("jaguar"), Pin("car", "zzz"), Send("car", "cars"))
    process = streamproc.start(*RUN, *["--drain"] * (not live))
    eventually(lambda: output.exists() and output.read_text().count("\n") == 8)
    assert live or process.wait(90) == 0

    with visit_state(state) as database:
        senses = Senses(RedisRepository(database))
        senses.correct("jaguar", Pin("car", "yyy"), Exclude("car", "zzz"), Pin("cat", "and apple"))
        totals = eventually(lambda: database.numbers(database.key("totals")))
        assert sum(relabel_embedded(state, database, ["jaguar"], "2026-05-01T00:00:00Z")) == 3
        assert database.numbers(database.key("totals")) == totals
    again = records(output.read_text())[8:]
    assert [(each["id"], each["term"], each["name"]) for each in again] == [
        ("leaves", "apple", None),
        ("leaves", "jaguar", "cat"),
        ("enters", "jaguar", "car"),
        ("edited", "jaguar", None),
    ]
    assert (again[2]["author"], again[3]["text"]) == ("ann", "jaguar, second try")
    assert again[1]["sense"] in (state / "senses.jsonl").read_text()
    assert [each.id for each in Archive(state).posts(Query("jaguar", ("car",))).labels] == [
        "enters"
    ]

    with posts.open("a") as file:
        print(json.dumps({"id": "enters", "text": "nothing"}), file=file)
    if live:
        eventually(lambda: "withdrawn" in output.read_text())
        stop(process)
    else:
        streamproc(*RUN, "--drain")
    assert [(each["id"], each["status"]) for each in records(route.read_text())] == [
        ("leaves", "labelled"),
        ("deleted", "deleted"),
        ("leaves", "deleted"),
        ("enters", "labelled"),
        ("enters", "deleted"),
    ]


def test_a_copy_relabels_its_own_files_and_a_removed_spelling_leaves_its_route(
    streamproc, tmp_path
):
    state, copy = tmp_path / ".streamproc", tmp_path / "copy"
    posts = [{"id": "short", "text": "jag zzz"}, {"id": "whole", "text": "jaguar zzz"}]
    write_records(tmp_path / "posts.jsonl", posts)
    with own_state(state) as database:
        database.redis.set(database.key("format"), FORMAT)
        senses = Senses(RedisRepository(database))
        senses.correct(
            senses.add_term("jaguar"), Alias("jag"), Pin("car", "zzz"), Send("car", "cars")
        )
    streamproc(*RUN, "--drain")
    original = (tmp_path / "labels.jsonl").read_bytes()

    shutil.copytree(state, copy)
    with visit_state(copy) as database:
        Senses(RedisRepository(database)).correct("jaguar", Alias("jag", remove=True))
        with open_archive(copy, database, ["jaguar"]) as archive:
            assert (archive.status("jaguar").posts, archive.status("jaguar").differing) == (1, 1)
            list(relabel_embedded(copy, database))
            assert (archive.status("jaguar").posts, archive.status("jaguar").differing) == (1, 0)
    routed = {x["id"]: x["status"] for x in records((copy / "routes/cars.jsonl").read_text())}
    assert routed == {"short": "deleted", "whole": "labelled"}
    assert (tmp_path / "labels.jsonl").read_bytes() == original


def test_with_no_archive_it_says_so(tmp_path):
    with own_state(tmp_path) as database, pytest.raises(StreamprocError, match="has no archive"):
        list(relabel_embedded(tmp_path, database))
