import gzip
import random
import re
import sqlite3
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from streamproc import Label, StreamprocError
from streamproc.archive import inbox, index, limits
from streamproc.archive.archive import Archive
from streamproc.archive.search import Query
from streamproc.senses.counts.periods import Period, iso_time
from streamproc.text.query import MOST_NESTED
from tests.archive.records import (
    ALL,
    add,
    by_name,
    deletion,
    encode,
    ids,
    label,
    labels,
    stored_bytes,
)
from tests.text.queries import AUTHORS, QUERIES, TEXTS, holds, written

TIMES = [None, *(f"2026-03-0{d}T{h}:{m}:00Z" for d in "12" for h in (10, 11) for m in (10, 50))]
WORDS = st.sets(st.sampled_from(["red", "cat", "car"]))
POST = st.integers(0, 12)
RECORD = st.builds(deletion, POST, withdrawn=st.booleans()) | st.builds(
    label,
    POST,
    WORDS.map(lambda words: " ".join(sorted(words))),
    st.sampled_from([None, "jaguar-1", "jaguar-2"]),
    st.sampled_from(["jaguar", "jaguar", "apple"]),
    st.sampled_from([0.0, 0.29, 0.57, 1.0]),
    time=st.sampled_from(TIMES),
)


@settings(max_examples=60)
@given(
    st.lists(st.lists(RECORD, max_size=15), min_size=1, max_size=4),
    WORDS,
    st.sampled_from([None, "2026-03-01T10:30:00Z"]),
    st.sampled_from([None, "2026-03-02T11:30:00Z"]),
    st.sampled_from([None, 0.57]),
    st.sampled_from(["newest", "oldest", "least-sure"]),
)
def test_pages_and_counts_agree_with_a_dict(batches, words, since, until, below, order):
    rows, deleted = {}, set()
    for record in (record for batch in batches for record in batch):
        if isinstance(record, Label):
            rows[record.id, record.term] = record
        else:
            rows = {key: row for key, row in rows.items() if key[0] != record["id"]}
            deleted |= set() if record["withdrawn"] else {record["id"]}
    wanted = [
        row
        for row in rows.values()
        if row.term == "jaguar"
        and row.id not in deleted
        and words <= set(row.text.split())
        and (not (since or until) or (row.time and (since or "") <= row.time < (until or "3")))
        and row.confidence < (below or 2)
    ]
    query = Query(
        "jaguar", (), " ".join(words), None, since, until, confidence_below=below, order=order
    )
    with closing(Archive(None)) as archive:
        for batch in batches:
            add(archive, *batch)
            add(archive, *batch)
        pages = [archive.posts(query, None, 2)]
        while pages[-1].next:
            pages.append(archive.posts(query, pages[-1].next, 2))
        counted = {(row.time, row.sense): row.posts for row in archive.counts(query, "hour")}
    found = [each for page in pages for each in page.labels]
    assert sorted(map(encode, found)) == sorted(map(encode, wanted))
    assert pages[0].total == len(wanted)
    keys = [each.confidence if order == "least-sure" else each.time or "" for each in found]
    assert keys == sorted(keys, reverse=order == "newest")
    assert counted == Counter(
        (row.time and row.time[:13] + ":00:00Z", row.sense or "unsure") for row in wanted
    )


@pytest.mark.parametrize(
    ("search", "found"),
    [
        ("CAFE", "1"),
        ("rover", "2"),
        ("手机", "3"),
        ("🐆", "4"),
        ("jaguar -cafe -🐆", "23"),
        ("cafe OR 手机", "13"),
        ("배터리", "5"),
        ("배터*", "5"),
        ('"land rov*"', "2"),
        ("spotted", "6"),
        ("example", ""),
    ],
)
def test_a_search_goes_by_the_words_that_labelling_sees(archive, search, found):
    texts = ["Jaguar café", "#JaguarLandRover https://example.com", "jaguar苹果手机", "jaguar🐆"]
    add(archive, *(label(at, text) for at, text in enumerate(texts, 1)))
    add(archive, label(5, "배터리가"), label(6, "", attached={"alt": "a spotted cat"}))
    assert sorted(ids(archive, Query("jaguar", search=search))) == list(found)


def test_periods_start_where_the_calendar_does(archive):
    add(archive, label(1, time="2026-03-01T23:59:59Z"), label(2, time="2026-03-02T00:00:00Z"))
    starts = {by: [row.time[:10] for row in archive.counts(ALL, by)] for by in ("week", "month")}
    assert starts == {"week": ["2026-02-23", "2026-03-02"], "month": ["2026-03-01"]}


def test_a_post_dated_years_ahead_is_undated_and_moves_no_span(archive):
    add(archive, label(1, time="2022-03-01T10:00:00Z"), label(2, time=iso_time(time.time() + 1e8)))
    assert ids(archive, ALL.during(archive.settled(Period("day"), ["jaguar"]))) == ["1"]
    assert [row.time for row in archive.counts(ALL, "day")] == ["2022-03-01T00:00:00Z", None]


FOUND = st.tuples(
    TEXTS,
    AUTHORS,
    st.sampled_from(["jaguar-1", "jaguar-2"]),
    st.sampled_from([0.29, 0.57]),
    st.sampled_from(TIMES[::4]),
)


@settings(max_examples=150)
@given(
    QUERIES,
    st.lists(FOUND, max_size=12),
    st.sampled_from([None, "bob"]),
    st.sampled_from([None, TIMES[4]]),
    st.sampled_from(["newest", "oldest", "least-sure"]),
)
def test_every_call_finds_what_a_query_means(query, posts, author, since, order):
    added = [
        label(at, text, sense, confidence=confidence, author=by, time=time)
        for at, (text, by, sense, confidence, time) in enumerate(posts)
    ]
    wanted = [
        each
        for each in sorted(added, key=lambda each: each.time or "")
        if holds(query, each.text, each.author)
        and author in (None, each.author)
        and (since or "") <= (each.time or "")
    ]
    wanted = wanted if order == "oldest" else wanted[::-1]
    if order == "least-sure":
        wanted.sort(key=lambda each: each.confidence)
    asked = Query("jaguar", search=written(query), author=author, since=since, order=order)
    with closing(Archive(None)) as archive:
        # They start in another sense, so that the index has been changed as by relabelling.
        add(archive, *(replace(each, sense="jaguar-3", name="jaguar-3") for each in added))
        add(archive, *added)
        assert [each for some in archive.export(asked, at_once=2) for each in some] == wanted
        assert archive.posts(asked, limit=1).total == len(wanted)
        counted = {(row.time, row.sense): row.posts for row in archive.counts(asked, "minute")}
        assert counted == Counter((each.time, each.sense) for each in wanted)
        total, drawn = archive.draw(asked, 20, seed=0)
        assert (total, sorted(map(encode, drawn))) == (len(wanted), sorted(map(encode, wanted)))


def test_a_phrase_is_found_among_more_candidates_than_are_read_at_once(archive):
    add(archive, *(label(n, "big cat" if n % 700 == 0 else "cat big") for n in range(2500)))
    query = Query("jaguar", search='"big cat"')
    assert [each.id for each in archive.posts(query, limit=3).labels] == ["2100", "1400", "700"]
    assert [row.posts for row in archive.counts(query, "day")] == [4]


def test_the_largest_queries_that_are_allowed_can_be_run(archive):
    add(archive, label(1, "w7 jaguar"))
    nested = "x OR jaguar -(" * MOST_NESTED + 'x OR jaguar -"y z"' + ")" * MOST_NESTED
    words = [f"w{at}" for at in range(1000)]
    for search in (nested, " OR ".join(words), " -".join(["jaguar", *words[8:]])):
        assert ids(archive, Query("jaguar", search=search, confidence_from=0.1)) == ["1"]


def test_a_draw_is_even_and_repeatable(archive):
    add(archive, *(label(n, sense=f"jaguar-{n % 2}") for n in range(2000)))
    query = Query("jaguar", without_senses=("jaguar-0",))
    total, drawn = archive.draw(query, 300, seed=1)
    assert (total, drawn) == (1000, archive.draw(query, 300, seed=1).labels)
    assert {each.sense for each in drawn} == {"jaguar-1"}
    assert 35 < sum(int(each.id) < 1000 for each in drawn[:100]) < 65


def test_deleted_and_edited_text_is_nowhere_in_the_folder(archive, tmp_path):
    chance, gone = random.Random(0), set()
    for start in range(0, 3000, 300):
        posts = range(start, start + 300)
        add(archive, *(label(n, f"word{n}end " * chance.choice([1, 9, 700])) for n in posts))
        gone |= (some := set(chance.sample(range(posts.stop), 200)))
        add(archive, *(deletion(n) if n % 2 else label(n, "edited") for n in some))
    stored = set(map(int, set(re.findall(rb"word(\d+)end", stored_bytes(tmp_path)))))
    assert set(range(3000)) - stored == gone


def test_a_deleted_account_loses_its_earlier_posts_whenever_they_come(archive):
    early, late = "2026-03-01T10:00:00Z", "2026-03-03T10:00:00Z"
    add(archive, label(1, author="a", author_id="7", time=early), label(2, author="7b"))
    add(archive, deletion("account:7", account="7", time="2026-03-02T10:00:00Z"))
    add(archive, label(3, author_id="7", time=early), label(4, author_id="7", time=late))
    assert ids(archive) == ["4", "2"]


def test_an_old_file_brings_back_nothing_that_was_deleted_edited_or_withdrawn(archive):
    old = [
        encode(label(post, "old")) for post in ("deleted", "edited", "withdrawn", "gone", "kept")
    ]
    add(archive, deletion("deleted"), label("edited", "new"), deletion("withdrawn", withdrawn=True))
    archive.add_from_file(old, lambda posts: {"gone"} & {post.id for post in posts})
    assert {x.id: x.text for x in labels(archive)} == {"edited": "new", "kept": "old"}
    archive.add_from_file([encode(label("kept", "newer"))], lambda _: ())
    assert {x.id: x.text for x in labels(archive)} == {"edited": "new", "kept": "newer"}


def varied(posts):
    """With as many different words as real posts have, so that the index is a large part."""
    chance = random.Random(posts[0])
    words = [(f"w{int(chance.paretovariate(0.2))}" for _ in range(25)) for _ in posts]
    return [label(n, " ".join(own)[:200]) for n, own in zip(posts, words, strict=True)]


def megabytes(folder):
    return len(stored_bytes(folder)) / 1e6


def test_a_lower_limit_shrinks_the_file_and_keeps_the_newest(archive, tmp_path):
    add(archive, *varied(range(8000)))
    archive.close()
    size = megabytes(tmp_path)
    with closing(Archive(tmp_path)) as archive:
        archive.set_limits(megabytes=2, days=None)
        archive.tidy()
        kept = sorted(map(int, ids(archive)))
        assert 1.7 < megabytes(tmp_path) < 2.05
    assert kept == list(range(kept[0], 8000))
    assert len(kept) > 0.8 * 8000 * 2 / size


def test_a_full_archive_stays_nearly_full(archive, monkeypatch):
    monkeypatch.setattr(limits, "_MERGES_PER_REBUILD", 7)
    archive.set_limits(megabytes=1, days=None)
    held = []
    for start in range(0, 6000, 200):
        add(archive, *varied(range(start, start + 200)))
        held.append(archive.status("jaguar").posts)
    assert 0.8 * max(held) < min(held[10:]) < 3000
    assert ids(archive) == [str(n) for n in range(5999, 5999 - held[-1], -1)]


def test_posts_go_by_the_age_of_their_arrival(archive, monkeypatch):
    archive.set_limits(megabytes=None, days=3)
    add(archive, *map(label, range(6000)))
    later = time.time() + 4 * 86_400
    monkeypatch.setattr(time, "time", lambda: later)
    add(archive, label("new", time="2009-01-01T00:00:00Z"))
    assert ids(archive) == ["new"]


def test_arrivals_are_found_past_the_bits_that_a_place_holds():
    newest = 5 * index.MOST_ROWS + 3
    for arrival in (newest, newest - 10):
        assert index.arrival_at(index.place_of(1_700_000_000, arrival), newest) == arrival


def test_the_inbox_keeps_order_and_is_emptied(archive, tmp_path):
    for text in ("first", "second\u2028line"):
        inbox.deliver(tmp_path, [label(1, text)])
    inbox.take_in(tmp_path, archive)
    assert [each.text for each in archive.posts(ALL).labels] == ["second\u2028line"]
    assert not inbox.waiting(tmp_path)


def test_a_batch_that_a_kill_left_half_written_goes_with_the_next(archive, tmp_path):
    inbox.deliver(tmp_path, [label(1)])
    (tmp_path / "archive-inbox/.000000000002.jsonl.0a1b2c3d.part").write_text("secret")
    inbox.deliver(tmp_path, [label(2)])
    assert b"secret" not in stored_bytes(tmp_path)


def test_an_archive_of_format_1_opens_whole(tmp_path):
    released = gzip.decompress(Path(__file__).with_name("format_1.sqlite.gz").read_bytes())
    (tmp_path / "archive.sqlite").write_bytes(released)
    (tmp_path / "archive.sqlite.upgrade").write_text("left by a crash")
    with closing(Archive(tmp_path)) as archive:
        assert [(x.id, x.sense, x.name, x.fields) for x in labels(archive)] == [
            ("2", "jaguar-2", "cat", None),
            ("1", "jaguar-1", "car", {"likes": 3}),
            ("3", "jaguar-2", "cat", None),
        ]
        assert ids(archive, Query("jaguar", search='hunt* "at night" @ann')) == ["2"]
        assert (archive.positions(), archive.kept_fields()) == ({"topic 0": 6}, ["likes"])
        add(archive, label(5, author="bob", time="2026-03-01T00:00:00Z"), deletion(1))
        assert by_name(archive) == {"cat": 2}
    assert [path.name for path in tmp_path.iterdir()] == ["archive.sqlite"]
    with closing(sqlite3.connect(tmp_path / "archive.sqlite")) as database:
        assert database.execute("PRAGMA auto_vacuum").fetchone() == (2,)


def test_foreign_records_are_passed_over_and_a_newer_format_refused(archive, tmp_path):
    assert archive.add([b"", b"[]", b'{"id":"1"}', encode(label(1, time="yesterday"))]) == 4
    with closing(sqlite3.connect(tmp_path / "archive.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(StreamprocError, match="needs a newer streamproc"):
        Archive(tmp_path)
