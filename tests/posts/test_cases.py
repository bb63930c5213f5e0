"""Small model-written inputs, in the forms that other programs write, and their right values."""

import json
import shutil
import uuid
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from streamproc.cli.main import cli
from streamproc.errors import StreamprocError
from streamproc.posts.files import read_file
from streamproc.posts.record import Deletion, ReadOptions

CASES = Path(__file__).parent / "cases"
CAR = "Test drove the jaguar saloon, lovely engine"
TWEETS = [f"190000000000000000{n}" for n in (1, 2, 3, 4)]
MINUTES = [f"2026-01-01T10:0{n}:00Z" for n in (1, 2, 3)]
USERS = ["user1", "user2", "user3"]


def case(name, **options):
    [batch] = read_file(str(CASES / name), ReadOptions(**options))
    assert batch.dead_letters == []
    return batch


def column(batch, part):
    return [getattr(post, part) for post in batch.posts]


@pytest.fixture
def labels(tmp_path):
    def labels(path):
        out = tmp_path / "labels.jsonl"
        arguments = [str(CASES / path), "--meaning", "jaguar: car = the car maker", "-o", str(out)]
        assert CliRunner().invoke(cli, ["label", *arguments]).exit_code == 0
        return list(map(json.loads, out.read_bytes().splitlines()))

    return labels


@pytest.mark.parametrize("suffix", [".csv", ""])
@pytest.mark.parametrize(
    ("name", "first"),
    [
        ("pandas-index-one-column", "Test drove the jaguar saloon and it has a lovely engine"),
        ("pandas-index-text", "Test drove the jaguar saloon and it has a lovely engine"),
        ("pandas-index", "Paid the jaguar dealer with it\nand the transfer failed twice"),
    ],
)
def test_the_index_that_pandas_writes_is_no_part_of_a_post(read, name, first, suffix):
    posts = read((CASES / f"{name}.csv").read_bytes(), f"posts{suffix}").posts
    assert (len({post.id for post in posts}), posts[0].text) == (4, first)


def test_an_unnamed_column_may_also_come_last(read):
    assert column(read("text,\na jaguar,0\na puma,1\n", "a.csv"), "text") == ["a jaguar", "a puma"]


@pytest.mark.parametrize("ids", [[7, 9], [uuid.UUID(int=2**127 + n) for n in (1, 2)]])
def test_parquet_has_its_index_as_ids_and_its_bytes_as_text(read, ids):
    stored = [getattr(id, "bytes", id) for id in ids]
    frame = pd.DataFrame({"id": stored, "text": ["café".encode(), b"a puma"]})
    batch = read(frame.set_index("id").to_parquet())
    assert column(batch, "id") == list(map(str, ids))
    assert column(batch, "text") == ["café", "a puma"]


@pytest.mark.parametrize("name", ["nodexl.csv", "nodexl-row-ids.csv"])
def test_an_edge_list_has_the_ids_and_authors_of_its_links(name):
    batch = case(name)
    assert column(batch, "id") == TWEETS
    assert column(batch, "author") == ["ann", "bob", "dan", "eve"]


def test_an_empty_id_column_and_one_of_another_thing_are_not_taken(read):
    table = "id,product_id,text\n,1,a jaguar\n,2,a puma\n"
    assert read(table, "a.csv").posts == read("text\na jaguar\na puma\n", "b.csv").posts


def test_a_time_is_found_by_its_values(read):
    batch = case("gdelt.csv")
    assert column(batch, "time") == [f"2026-03-0{n}T10:15:00Z" for n in (1, 2, 3, 4)]
    assert len(set(column(batch, "id"))) == 4
    article = {"body": CAR, "updated": MINUTES[1], "seendate": "20260101T100100Z"}
    assert column(read(json.dumps(article)), "time") == MINUTES[:1]


@pytest.mark.parametrize(
    ("options", "start"), [({}, "Jaguar presenta"), ({"text_column": "Contenido"}, "La marca")]
)
def test_a_time_of_day_beside_a_date_belongs_to_it(options, start):
    batch = case("brand24-spanish.csv", **options)
    assert column(batch, "time") == [f"2026-03-25T{hour}:15:00Z" for hour in (21, 22, 23)]
    assert batch.posts[0].text.startswith(start)
    assert batch.posts[0].text.endswith("que el anterior")


@pytest.mark.parametrize(
    ("names", "cells", "time"),
    [
        ("date,duration", "2026-03-25,03:25", "00:00"),
        ("hrs,date", "03:25,2026-03-25", "03:25"),
        ("date,time", "46106,03:25", "03:25"),
    ],
)
def test_a_clock_is_on_either_side_of_any_date_and_a_duration_is_none(read, names, cells, time):
    [post] = read(f"text,{names}\na jaguar,{cells}\n", "a.csv").posts
    assert post.time == f"2026-03-25T{time}:00Z"


def test_a_whatsapp_chat_has_whole_messages_with_authors_and_times(labels):
    assert [(x["author"], x["time"], x["text"]) for x in labels("whatsapp.txt")] == [
        (
            "Ann Example",
            "2026-03-25T10:02:00Z",
            "Test drove the jaguar saloon\nlovely engine and very quiet brakes",
        ),
        ("Bob Example", "2026-03-25T10:04:00Z", "A jaguar crossed the river by our camp"),
    ]


@pytest.mark.parametrize(
    ("start", "time"),
    [
        ("\u200e[25/03/2026, 22:01:00] ann: ", "2026-03-25T22:01:00Z"),
        ("3/25/26, 10:01\u202fPM - ann: ", "2026-03-25T22:01:00Z"),
        ("25/3/26, 10:01 p.\xa0m. - ann: ", "2026-03-25T22:01:00Z"),
        ("25.03.26, 22:01 - ann: ", "2026-03-25T22:01:00Z"),
        ("2026-03-25 22:01:00 <@ann> ", "2026-03-25T22:01:00Z"),
        ("[22:01] <ann> ", None),
    ],
)
def test_each_form_of_chat_log_is_read_and_resumed(read, start, time):
    texts = ["note: a jaguar", "two\n\nparagraphs", "the end"]
    first = read("".join(f"{start}{text}\r\n" for text in texts))
    assert [(x.author, x.time, x.text) for x in first.posts] == [("ann", time, x) for x in texts]
    longer = "".join(f"{start}{text}\r\n" for text in [*texts, "more"])
    assert column(read(longer, start=first.position), "text") == ["more"]


def test_a_chat_log_of_another_form_is_refused_and_plain_text_is_none(read):
    log = "[25/03/2026 10:01] ann\na jaguar\n\n[25/03/2026 10:02] bob\na puma\n"
    with pytest.raises(StreamprocError, match="chat log"):
        read(log)
    assert len(read(log, plain_text=True).posts) == 4
    assert len(read("25/03/2026 10:30 update: a jaguar\na puma\n").posts) == 2
    assert len(read("10:30 update: a jaguar\na puma\n11:00 update: a lynx\n").posts) == 3


def test_an_x_archive_has_its_author_and_the_whole_of_long_posts(labels, tmp_path):
    shutil.unpack_archive(CASES / "x-archive.zip", tmp_path)
    for path in ("x-archive.zip", tmp_path / "data" / "tweets.js"):
        found = labels(path)
        assert [(x["author"], x["author_id"]) for x in found] == [("ann_example", "501")] * 3
        assert found[1]["text"].endswith("bags. Then at dawn we saw a wild jaguar.")


def test_slack_has_its_users_and_its_markup_resolved():
    batch = case("slack.json")
    assert column(batch, "author") == ["U0001", "U0001", "U0002"]
    assert column(batch, "text")[1:] == [
        "@ann shared a photo of the jaguar",
        "Our AT&T signal died near the jaguar pen",
    ]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("debezium.jsonl", {}),
        ("debezium.jsonl", {"text_column": "after.body"}),
        ("debezium.jsonl", {"text_column": "body", "id_column": "after.id"}),
        ("debezium-schema-payload.jsonl", {}),
        ("debezium-schema-payload.jsonl", {"text_column": "payload.after.body"}),
    ],
)
def test_a_change_log_has_posts_edits_and_deletions(name, options):
    batch = case(name, keep=("source.table",), **options)
    assert column(batch, "id") == ["1", "2", "3", "1"]
    assert column(batch, "author") == [*USERS, "user1"]
    assert column(batch, "time") == [*MINUTES, MINUTES[0]]
    assert column(batch, "text")[::3] == [CAR, "Edited: saw a jaguar cub at the zoo"]
    assert batch.posts[0].fields == {"source.table": "comments"}
    assert batch.deletions == [Deletion("2"), Deletion("3")]


def test_a_row_that_is_flagged_as_deleted_is_a_deletion(read):
    batch = case("debezium-unwrapped.jsonl")
    assert (column(batch, "id"), batch.deletions) == (["1", "2"], [Deletion("2")])
    batch = read("id,text,__deleted\n1,a jaguar,false\n2,a puma,true\n", "rows.csv")
    assert (column(batch, "id"), batch.deletions) == (["1"], [Deletion("2")])


ROW = {"id": 7, "text": "a jaguar", "author": "ann", "time": MINUTES[0]}
CHANGES = {
    "flattened": lambda op: ROW | {"__deleted": op == "delete"},
    "goldengate": lambda op: {"op_type": op[0].upper(), "before": ROW},
    "without an operation": lambda op: {"before": ROW, "after": None if op == "delete" else ROW},
    "rows as strings": lambda op: {"op": op[0], "before": json.dumps(ROW), "after": None},
    "maxwell": lambda op: {"database": "a", "table": "b", "type": op, "data": ROW},
    "canal": lambda op: {"database": "a", "table": "b", "type": op.upper(), "data": [ROW]},
    "mongodb": lambda op: {
        "operationType": op,
        "documentKey": {"_id": 7},
        "fullDocument": None if op == "delete" else ROW,
    },
    "cloudevents": lambda op: {"specversion": "1.0", "type": f"comment.{op}d", "data": ROW},
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_no_kind_of_change_log_publishes_a_deleted_row(read, change):
    batch = read("\n".join(json.dumps(change(op)) for op in ("update", "delete")))
    assert (column(batch, "text"), batch.deletions) == (["a jaguar"], [Deletion("7")])


def test_a_post_with_fields_named_like_an_envelopes_is_still_a_post(read):
    post = {"id": 1, "body": CAR, "before": {"url": "a"}, "after": {"url": "b"}, "payload": "{}"}
    assert column(read(json.dumps(post)), "text") == [CAR]


def test_changes_that_leave_the_text_alone_neither_edit_nor_delete(read):
    values = [
        {"op": "c", "after": ROW | {"time": 20454}},  # Connect's dates count days from 1970.
        {"op": "u", "after": ROW | {"text": "__debezium_unavailable_value"}},
        {"op": "t", "before": None, "after": None},
        {"specversion": "1.0", "type": "like.deleted", "data": {"comment_id": 7}},
    ]
    batch = read("\n".join(map(json.dumps, values)))
    assert (column(batch, "time"), batch.deletions) == (["2026-01-01T00:00:00Z"], [])


@pytest.mark.parametrize("name", ["connect-twitter.jsonl", "connect-twitter-bare.jsonl"])
def test_connects_tweets_are_read_as_tweets(name):
    batch = case(name)
    assert (column(batch, "id"), column(batch, "author")) == (TWEETS[:3], USERS)
    assert batch.posts[1].text == "Our AT&T signal died > twice near the jaguar pen"
    assert column(batch, "reply_to") == [None] * 3
    assert batch.deletions == ([] if "bare" in name else [Deletion(TWEETS[0])])


def test_a_retweet_from_twitter4j_has_the_whole_text(labels):
    assert [label["id"] for label in labels("twitter4j-retweet.jsonl")] == TWEETS[:3]


@pytest.mark.parametrize("text_column", [None, "payload.text"])
def test_json_in_a_string_payload_is_read(text_column):
    batch = case("connect-string-payload.jsonl", text_column=text_column)
    assert (column(batch, "id"), batch.posts[0].text) == (["1", "2", "3"], CAR)
    assert (column(batch, "author"), column(batch, "time")) == (USERS, MINUTES)


def test_a_string_payload_is_a_text_unless_it_is_broken_json(read):
    lines = [json.dumps({"schema": {}, "payload": each}) for each in (CAR, '{"text": "cut')]
    batch = read("\n".join(lines))
    assert (column(batch, "text"), len(batch.dead_letters)) == ([CAR], 1)


def test_a_cloudevents_time_serves_where_the_post_has_none():
    batch = case("cloudevents-message.jsonl")
    assert column(batch, "id") == ["1", "2", "3"]
    assert column(batch, "time") == ["2026-06-01T00:00:00Z"] * 3


@pytest.mark.parametrize("saved_as", [None, "posts.jsonl", "posts.csv"])
@pytest.mark.parametrize(
    ("name", "places", "first"),
    [
        ("bluesky-embeds.jsonl", ["alt", "card", "tags", None], "Look who came to drink"),
        ("mastodon-embeds.jsonl", ["alt", "card", "poll", None], "Look who came to drink"),
    ],
)
def test_a_name_is_found_beside_a_posts_own_text(labels, tmp_path, name, places, first, saved_as):
    if saved_as:
        CliRunner().invoke(cli, ["read", str(CASES / name), "-o", str(tmp_path / saved_as)])
    found = labels(tmp_path / saved_as if saved_as else name)
    assert [label.get("found_in") for label in found] == places
    assert (found[0]["text"], found[0]["attached"]) == (first, {"alt": "A jaguar at a river bank"})


@pytest.mark.parametrize(
    ("embed", "attached"),
    [
        ({"alt": "a video"}, {"alt": "a video"}),
        ({"record": {}, "media": {"images": [{"alt": "a"}, {}, {"alt": "b"}]}}, {"alt": "a | b"}),
        ({"images": [{"alt": "a" * 20_000}]}, {"alt": "a" * 10_000}),
        ({"images": [{"alt": "cut \ud83d"}]}, {"alt": "cut \ufffd"}),
        ({"images": "malformed"}, None),
    ],
)
def test_any_embed_leaves_a_bluesky_post_readable(read, embed, attached):
    event = json.loads((CASES / "bluesky-embeds.jsonl").read_bytes().splitlines()[0])
    event["commit"]["record"] |= {"text": "#Jaguar", "tags": ["jaguar"], "embed": embed}
    assert column(read(json.dumps(event)), "attached") == [attached]


def test_a_name_is_found_through_invisible_characters_and_in_fancy_letters(labels):
    assert len(labels("invisible.jsonl")) == 8
