import random
import sqlite3
import time
from collections import Counter
from contextlib import closing

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamproc import Label, StreamprocError
from streamproc.archive import inbox, index
from streamproc.archive.archive import Archive
from streamproc.archive.search import Query
from streamproc.senses.corrections.record import Corrections, SenseCorrections, checksum
from streamproc.senses.events import Event
from streamproc.senses.model import Model, Sense

ALL = Query("jaguar")
encode = msgspec.json.encode


def label(id, text="a jaguar", sense="jaguar-1", term="jaguar", confidence=0.9, **more):
    status = "labelled" if sense else "unsure"
    return Label(str(id), term, status, sense, sense, confidence, [], 1, text, **more)


def deletion(id, **more):
    return {"id": str(id), "status": "deleted", **more}


def add(archive, *records):
    return archive.add(map(encode, records))


def ids(archive, query=ALL):
    return [each.id for labels in archive.export(query) for each in labels]


def by_sense(archive):
    return {row.name: row.posts for row in archive.counts(ALL, "month")}


@pytest.fixture
def archive(tmp_path):
    with closing(Archive(tmp_path)) as opened:
        yield opened


TIMES = [None, *(f"2026-03-0{d}T{h}:{m}:00Z" for d in "12" for h in (10, 11) for m in (10, 50))]
WORDS = st.sets(st.sampled_from(["red", "cat", "car"]))
POST = st.integers(0, 12)
RECORD = st.builds(deletion, POST) | st.builds(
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
def test_pages_and_counts_agree_with_a_dict(
    tmp_path_factory, batches, words, since, until, below, order
):
    rows = {}
    for record in (record for batch in batches for record in batch):
        if isinstance(record, Label):
            rows[record.id, record.term] = record
        else:
            rows = {key: row for key, row in rows.items() if key[0] != record["id"]}
    wanted = [
        row
        for row in rows.values()
        if row.term == "jaguar"
        and words <= set(row.text.split())
        and (not (since or until) or (row.time and (since or "") <= row.time < (until or "3")))
        and row.confidence < (below or 2)
    ]
    query = Query(
        "jaguar", (), " ".join(words), None, since, until, confidence_below=below, order=order
    )
    with closing(Archive(tmp_path_factory.mktemp("archive"))) as archive:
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
        ('jaguar" OR "cafe', ""),
        ("example", ""),
    ],
)
def test_a_search_goes_by_the_words_that_labelling_sees(archive, search, found):
    texts = ["Jaguar café", "#JaguarLandRover https://example.com", "jaguar苹果手机", "jaguar🐆"]
    add(archive, *(label(at, text) for at, text in enumerate(texts, 1)))
    assert sorted(ids(archive, Query("jaguar", search=search))) == list(found)


def test_periods_start_where_the_calendar_does(archive):
    add(archive, label(1, time="2026-03-01T23:59:59Z"), label(2, time="2026-03-02T00:00:00Z"))
    starts = {by: [row.time[:10] for row in archive.counts(ALL, by)] for by in ("week", "month")}
    assert starts == {"week": ["2026-02-23", "2026-03-02"], "month": ["2026-03-01"]}
    assert archive.time_range("jaguar") == ("2026-03-01T23:59:59Z", "2026-03-02T00:00:00Z")


def test_names_merges_and_answers_are_followed_and_undone(archive):
    add(archive, label(1), label(2, sense="jaguar-2"), label(3, "spots", sense="jaguar-2"))
    apart = Model("jaguar", senses=[Sense("jaguar-1", "car"), Sense("jaguar-2", "cat")])
    merge = Event("e", "merge", "jaguar", "jaguar-2", "cat", [], [], 2, "", into="jaguar-1")
    archive.follow_model(Model("jaguar", senses=apart.senses[:1]), [merge])
    assert by_sense(archive) == {"car": 3}
    assert {each.sense for each in archive.posts(Query("jaguar", ("Car",))).labels} == {"jaguar-1"}

    said = Corrections(
        senses=[SenseCorrections(id="jaguar-1", answers=["3"])],
        answered_texts={"3": checksum("spots")},
    )
    archive.follow_model(msgspec.structs.replace(apart, corrections=said), [merge])
    assert by_sense(archive) == {"car": 2, "cat": 1}
    assert archive.posts(Query("jaguar", ("car",), confidence_from=1)).answered == ["3"]

    named = [Sense("jaguar-1", "car", named=True), apart.senses[1]]
    archive.follow_model(
        Model("jaguar", senses=named, corrections=Corrections(others=["1", "2"])), []
    )
    assert by_sense(archive) == {None: 1, "cat": 2}

    archive.follow_model(apart, [merge])
    assert by_sense(archive) == {"car": 1, "cat": 2}
    with pytest.raises(StreamprocError, match=r"no sense 'team'. It has: car, cat"):
        archive.posts(Query("jaguar", ("team",)))


def test_deleted_and_edited_text_is_nowhere_in_the_folder(archive, tmp_path):
    chance, gone = random.Random(0), set()
    for start in range(0, 3000, 300):
        posts = range(start, start + 300)
        add(archive, *(label(n, f"word{n}end " * chance.choice([1, 9, 700])) for n in posts))
        gone |= (some := set(chance.sample(range(posts.stop), 200)))
        add(archive, *(deletion(n) if n % 2 else label(n, "edited") for n in some))
    stored = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    assert {n for n in range(3000) if b"word%dend" % n not in stored} == gone


def test_a_deleted_account_loses_its_earlier_posts_whenever_they_come(archive):
    early, late = "2026-03-01T10:00:00Z", "2026-03-03T10:00:00Z"
    add(archive, label(1, author="a", author_id="7", time=early), label(2, author="7b"))
    add(archive, deletion("account:7", account="7", time="2026-03-02T10:00:00Z"))
    add(archive, label(3, author_id="7", time=early), label(4, author_id="7", time=late))
    assert ids(archive) == ["4", "2"]


def test_the_oldest_arrivals_go_past_either_limit(archive, tmp_path, monkeypatch):
    archive.set_limits(megabytes=2, days=3)
    for start in range(0, 12_000, 1000):
        add(archive, *(label(n, f"jaguar {n} " * 20) for n in range(start, start + 1000)))
    kept = sorted(map(int, ids(archive)))
    assert kept == list(range(kept[0], 12_000))
    assert 1000 < len(kept) == sum(by_sense(archive).values()) < 6000
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) < 3_000_000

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


def test_foreign_records_are_passed_over_and_a_newer_format_refused(archive, tmp_path):
    assert archive.add([b"", b"[]", b'{"id":"1"}', encode(label(1, time="yesterday"))]) == 4
    with closing(sqlite3.connect(tmp_path / "archive.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(StreamprocError, match="needs a newer streamproc"):
        Archive(tmp_path)
