import bz2
import csv
import gzip
import io
import json
import lzma
import os
import sys
import zipfile

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from streamproc.errors import StreamprocError
from streamproc.posts.files import read_file
from streamproc.posts.formats import source
from streamproc.posts.formats.json import documents
from streamproc.posts.formats.source import Bookmark
from streamproc.posts.record import Post, ReadOptions
from tests.posts.samples import POSTS, TOOT, status
from tests.posts.writers import as_csv, as_parquet, as_workbook

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


def zipped(data, *names):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names or ["posts"]:
            archive.writestr(name, data)
    return buffer.getvalue()


def rows(values):
    return [["id", "text"], *([value["id"], value["text"]] for value in values)]


JSON_LAYOUTS = {
    "lines": lambda values: "".join(json.dumps(value) + "\n" for value in values),
    "lines with blanks": lambda values: "\ufeff\r\n" + "\r\n\r\n".join(map(json.dumps, values)),
    "array": json.dumps,
    "indented array": lambda values: json.dumps(values, indent=2),
    "array, an item a line": lambda values: "[" + ",\n".join(map(json.dumps, values)) + "]",
    "indented objects": lambda values: "\n".join(json.dumps(v, indent=1) for v in values),
    "objects run together": lambda values: "".join(map(json.dumps, values)) + "\n",
    "script": lambda values: "window.YTD.tweets.part0 = " + json.dumps(values, indent=2),
}
FORMATS = {
    **{name: lambda v, write=write: write(v).encode() for name, write in JSON_LAYOUTS.items()},
    "csv": lambda values: as_csv(rows(values)).encode(),
    "text": lambda values: "\n".join(value["text"] for value in values).encode(),
    "workbook": lambda values: as_workbook(rows(values[:6000]), rows(values[6000:])),
    "parquet": lambda values: as_parquet(rows(values)),
    "gzip": lambda values: gzip.compress(FORMATS["lines"](values)),
    "zip": lambda values: zipped(FORMATS["csv"](values)),
}


def numbered(count):
    return [{"id": str(number), "text": f"pöst {number}"} for number in range(count)]


def texts(batch):
    return [post.text for post in batch.posts]


def letters(batch):
    return [(letter.place, letter.reason) for letter in batch.dead_letters]


@pytest.mark.parametrize("layout", JSON_LAYOUTS)
def test_every_format_is_read_in_every_layout(read, layout):
    values, posts = zip(*POSTS.values(), strict=True)
    batch = read(JSON_LAYOUTS[layout](values))
    assert (batch.posts, batch.dead_letters) == (list(posts), [])


@pytest.mark.parametrize(
    "pack", [gzip.compress, bz2.compress, lzma.compress, zstd.compress, zipped]
)
@pytest.mark.parametrize("format", ["lines", "array", "csv", "parquet"])
def test_compression_is_recognised_from_the_content(read, pack, format):
    assert read(pack(FORMATS[format](numbered(2)))).posts == [
        Post("0", "pöst 0"),
        Post("1", "pöst 1"),
    ]


def test_an_account_archive_is_read_from_its_zip(read):
    value, post = POSTS["archive"]
    names = ["data/like.js", "data/tweets.js", "data/tweets-part1.js", "data/deleted-tweets.js"]
    assert read(zipped(JSON_LAYOUTS["script"]([value]), *names)).posts == [post, post]


def test_a_saved_mastodon_stream_is_read(read):
    batch = read(
        f":)\nevent: update\ndata: {json.dumps(status)}\n\n:thump\nevent: delete\ndata: 9\n"
    )
    assert (batch.posts, batch.deletions[0].id, batch.dead_letters) == ([TOOT], "9", [])


@pytest.mark.parametrize("format", FORMATS)
def test_batches_are_bounded_and_reading_resumes_after_each(read, tmp_path, format):
    values = numbered(11_000)
    assert texts(read(FORMATS[format](values))) == [value["text"] for value in values]
    done = 0
    for batch in read_file(str(tmp_path / "posts"), ReadOptions()):
        assert len(batch.posts) <= 5000
        done += len(batch.posts)
        assert texts(read(None, start=batch.position)) == [value["text"] for value in values[done:]]


@pytest.mark.parametrize("format", ["lines", "array", "csv", "text", "parquet"])
def test_long_posts_make_smaller_batches(tmp_path, format):
    values = [{"id": str(number), "text": f"{number} " + "long " * 10_000} for number in range(200)]
    (tmp_path / "posts").write_bytes(FORMATS[format](values))
    sizes = [len(batch.posts) for batch in read_file(str(tmp_path / "posts"), ReadOptions())]
    assert sum(sizes) == 200
    assert max(sizes) < 50


@pytest.mark.parametrize(
    ("before", "added", "expected"),
    [
        ('{"text": "a"}\n', '{"text": "b"}\n', ["b"]),
        ('{"text": "a"}', '\r\n{"text": "b"}\n', ["b"]),
        ('{"text": "a"}\n{"text": "ha', 'lf"}\n{"text": "b"}\n', ["half", "b"]),
        ('{"text": "a"}\n{"text": "ha', "", []),
        ("id,text\n1,a", "\n2,é\n", ["é"]),
        ('id,text\n1,a\n2,"two', '\nlines"\n3,b\n', ["two\nlines", "b"]),
        ("one post\n", "another\n", ["another"]),
    ],
)
def test_a_file_that_has_grown_gives_only_what_is_new(read, before, added, expected):
    batch = read(before + added, start=read(before).position)
    assert (texts(batch), batch.dead_letters) == (expected, [])


@pytest.mark.parametrize("format", [*JSON_LAYOUTS, "csv", "gzip"])
def test_following_a_file_byte_by_byte_gives_each_post_once(read, format):
    posts = ["één", 'two\n"lines", here', "three"]
    content = FORMATS[format]([{"id": "1", "text": text} for text in posts])
    position, found = 0, []
    for size in range(len(content) + 1):
        batch = read(content[:size], f"posts.{format}", start=position, growing=Bookmark())
        assert batch.dead_letters == []
        position = batch.position or position
        found += texts(batch)
    assert found == posts


@pytest.mark.parametrize("format", ["lines", "csv"])
def test_resuming_far_into_a_file_keeps_posts_and_line_numbers(read, format):
    values = [{"id": str(n), "text": '\n"a",b\n' * 200} for n in range(2000)]
    content = FORMATS[format](values)
    added = FORMATS[format](values + numbered(2))[len(content) :] + b"oops\n"
    batch = read(content + added, start=read(content).position)
    assert texts(batch) == ["pöst 0", "pöst 1"]
    assert batch.dead_letters[0].place == (content + added).count(b"\n")


def test_line_numbers_hold_after_resuming(read):
    first = '{"text": "a"}\n\n'
    assert letters(read(first + "{oops\n", start=read(first).position))[0][0] == 3


@pytest.mark.parametrize(
    "lines",
    [
        [b'{"text": "a"}\n', b'{"text": "b"}\n'],
        [b'[{"text": "a"},\n', b'{"text": "b"}]\n'],
        [b"id,text\n1,a\n", b"2,b\n"],
        [b"a\n", b"b\n"],
    ],
)
@pytest.mark.timeout(20)
def test_a_pipe_yields_what_has_arrived_while_it_stays_open(lines):
    out, into = os.pipe()
    batches = read_file(f"/dev/fd/{out}", ReadOptions())
    for line, text in zip(lines, "ab", strict=True):
        os.write(into, line)
        assert texts(next(batches)) == [text]
    os.close(into)
    assert list(batches) == []
    os.close(out)


def test_broken_lines_are_placed_and_the_rest_is_read(read):
    huge = b'{"text": "' + b"x" * 20_000_000 + b'"}'
    lines = [b'xt": "cut"}', b'{"text": "a"}', b"", b'{"text": "\xff"}', huge, b'{"text": "b"}']
    batch = read(b"\n".join([*lines, b'{"te']))
    assert texts(batch) == ["a", "b"]
    assert [place for place, _ in letters(batch)] == [1, 4, 5, 7]
    assert letters(batch)[2][1] == "larger than 16 MiB"


@pytest.mark.parametrize("layout", ["array", "indented array", "array, an item a line"])
def test_a_broken_item_of_an_array_costs_only_itself(read, layout):
    content = JSON_LAYOUTS[layout](numbered(40)).replace('"id": "1",', '"id": oops,')
    batch = read(content[:-12])
    assert [post.id for post in batch.posts] == [str(n) for n in range(39) if n != 1]
    assert len(batch.dead_letters) == 2
    assert (
        batch.dead_letters[0].place
        == content[: content.rfind("{", 0, content.find("oops"))].count("\n") + 1
    )


@pytest.mark.parametrize("opening", ["[", '{"posts": [\n'])
@pytest.mark.parametrize("ending", [",", ",\n  ", ""])
def test_an_array_cut_off_between_items_is_reported(read, opening, ending):
    batch = read(opening + '{"text": "a"},\n{"text": "b"}' + ending)
    assert texts(batch) == ["a", "b"]
    assert ["cut off" in reason for _, reason in letters(batch)] == [True]


def test_an_object_too_large_to_decode_whole_is_read_post_by_post(read, monkeypatch):
    monkeypatch.setattr(documents, "MAX_MESSAGE_BYTES", 1000)
    monkeypatch.setattr(source, "_CHUNK_BYTES", 500)
    document = {"count": 300, "posts": numbered(300), "meta": {"text": "not a post"}, "next": 2}
    batch = read(json.dumps(document, indent=1))
    assert (len(batch.posts), batch.dead_letters) == (300, [])


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from([*JSON_LAYOUTS, "csv"]),
    st.lists(st.text('a é😀"\\,;\n\r{}[]').filter(str.strip), min_size=1, max_size=5),
    st.integers(1, 40),
)
def test_the_result_does_not_depend_on_where_chunks_end(read, monkeypatch, format, posts, size):
    monkeypatch.setattr(source, "_CHUNK_BYTES", size)
    batch = read(FORMATS[format]([{"id": "1", "text": text} for text in posts]))
    assert (texts(batch), batch.dead_letters) == (posts, [])


def test_cut_off_compressed_data_gives_what_came_before(read):
    batch = read(FORMATS["gzip"](numbered(5000))[:-500])
    assert 4000 < len(batch.posts) < 5000
    assert "cut off or damaged" in batch.dead_letters[-1].reason


def test_json_in_another_encoding_is_read(read):
    line = '{"text": "café"}\n'
    assert texts(read(line.encode("utf-16"))) == ["café"]
    assert texts(read(line.encode("cp1252"), encoding="cp1252")) == ["café"]


@pytest.mark.parametrize("layout", ["lines", "array"])
def test_one_date_settles_the_order_of_day_and_month_in_a_json_file(read, layout):
    values = [{"text": "a", "time": "01/05/2026"}, {"text": "b", "time": "13/05/2026"}]
    assert read(JSON_LAYOUTS[layout](values)).posts[0].time == "2026-05-01T00:00:00Z"


def test_a_file_of_only_deletions_is_readable(read):
    assert len(read('{"id": "1", "status": "deleted"}').deletions) == 1


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        (None, "absent", "No such file"),
        ("\n\n", "posts", "it is empty"),
        ("[]", "posts", "holds no posts"),
        ('{"limit": {}}\n', "posts", "holds no posts"),
        ('{"blurb": "a"}\n{"blurb": "b"}\n', "posts", "line 1.*'blurb'.*--text-column"),
        ("Rate limit exceeded\n", "posts.jsonl", "not valid JSON"),
        ("{'text': 'a'}\n{'text': 'b'}\n", "posts", "not valid JSON"),
        ("<!DOCTYPE html>\n<p>Log in</p>", "posts.csv", "web page"),
        (bytes(range(256)) * 9, "posts", "neither text nor"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "posts", "neither text nor"),
        (b"\x1f\x8bnot gzip at all", "posts", "damaged"),
        (b"PK\x03\x04 no more", "posts", "zip file or workbook"),
        (b"\xd0\xcf\x11\xe0 no more", "posts", "as a workbook"),
        (b"PAR1\x15 no more", "posts", "as Parquet"),
        (zipped("a", "one.csv", "two.csv"), "posts", "zip of 2 files"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_with_nothing_readable_is_an_error_that_names_the_cause(read, content, name, cause):
    with pytest.raises(StreamprocError, match=cause):
        read(content, name)


def test_files_from_real_tools_give_their_known_counts(shared):
    folder = shared / "data" / "formats"
    expected = list(
        csv.DictReader((folder / "expected.tsv").read_text().splitlines(), delimiter="\t")
    )
    assert expected
    for row in expected:
        batches = list(read_file(str(folder / row["file"]), ReadOptions()))
        counts = sum(len(b.posts) for b in batches), sum(len(b.deletions) for b in batches)
        assert counts == (int(row["posts"]), int(row["deletions"])), row["file"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("header", "row", "broken"),
    [("", '{{"id": "{}", "text": "{}"}}\n', "{\n"), ("id,text\n", "{},{}\n", "")],
)
def test_a_large_growing_file_goes_on_from_its_bookmark(read, encoding, header, row, broken):
    text, bookmark, position = header, Bookmark(), 0
    for first in range(0, 16_000, 4_000):
        ids = [str(at) for at in range(first, first + 4_000)]
        text += "".join(row.format(each, "café " * 150) for each in ids) + broken
        batch = read(text.encode(encoding), start=position, growing=bookmark)
        position = batch.position
        assert [post.id for post in batch.posts] == ids
        assert [each.place for each in batch.dead_letters] == [text.count("\n")] * bool(broken)
    assert (bookmark.line > 4_000) == (encoding != "utf-16")
