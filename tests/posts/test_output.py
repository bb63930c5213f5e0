import csv
import json
import os

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from streamproc.cli.commands import reading
from streamproc.errors import StreamprocError
from streamproc.posts.output import columns_in, encode_records, open_output
from streamproc.posts.record import Deletion, Post
from tests.posts.samples import ID, TIME

COLUMNS = ["id", "status", "text", "author", "time"]


def write(path, records, columns=COLUMNS, inputs=()):
    with open_output(str(path), columns, inputs) as writer:
        writer.write(records)


def test_a_table_opens_safely_in_a_spreadsheet(tmp_path):
    texts = ["=1+1", "+1", "-1", "@cook", "\t=1", " =1", "a;=1", "é"]
    fields = {"n": -3, "tags": ["=a", "b"], "text": "kept"}
    write(
        tmp_path / "o.csv", [Post(ID, t, "007", fields=fields) for t in texts], [*COLUMNS, *fields]
    )
    content = (tmp_path / "o.csv").read_text()
    assert content.startswith("\ufeff")
    assert '"a;=1"' in content
    rows = list(csv.DictReader(content[1:].splitlines()))
    assert [row["text"] for row in rows] == [*(f"'{text}" for text in texts[:6]), "a;=1", "é"]
    assert rows[0] == {
        "id": f"'{ID}",
        "status": "",
        "text": "'=1+1",
        "author": "'007",
        "time": "",
        "n": "-3",
        "tags": "'=a, b",
        "input_text": "kept",
    }


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(["o.csv", "o.TSV", "o.csv.gz", "o.jsonl", "o.jsonl.gz"]),
    st.lists(st.text("'=@-a0 é😀\",;\t\n\r&"), min_size=1, max_size=4),
)
def test_what_is_written_reads_back_the_same(read, tmp_path, name, texts):
    posts = [Post(ID, text, "@me", TIME) for text in texts]
    write(tmp_path / name, [*posts, Deletion(ID)])
    batch = read(None, name)
    assert (batch.posts, batch.deletions, batch.dead_letters) == (posts, [Deletion(ID)], [])


def test_a_failed_run_leaves_the_old_output_and_nothing_else(tmp_path):
    (tmp_path / "o.jsonl").write_text("old")
    (tmp_path / "good").write_text("a post")
    files = [str(tmp_path / name) for name in ("good", "absent")]
    result = CliRunner().invoke(reading.read, [*files, "-o", str(tmp_path / "o.jsonl")])
    assert isinstance(result.exception, StreamprocError)
    assert sorted(os.listdir(tmp_path)) == ["good", "o.jsonl"]
    assert (tmp_path / "o.jsonl").read_text() == "old"


def test_a_replaced_file_keeps_its_permissions_and_links(tmp_path):
    (tmp_path / "real").touch(mode=0o600)
    (tmp_path / "link").symlink_to("real")
    write(tmp_path / "link", [Post("1", "a")])
    assert (tmp_path / "real").read_text() == '{"id":"1","text":"a"}\n'
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("name", "cause"),
    [("link", "also an input"), ("o.xlsx", "Cannot write .xlsx"), ("no/o.csv", "No such file")],
)
def test_an_output_that_cannot_be_right_is_refused(tmp_path, name, cause):
    (tmp_path / "in").write_text("a post")
    (tmp_path / "link").symlink_to("in")
    with pytest.raises(StreamprocError, match=cause):
        write(tmp_path / name, [], inputs=[str(tmp_path / "in")])
    assert (tmp_path / "in").read_text() == "a post"


def test_read_reports_a_broken_line_and_succeeds(tmp_path):
    path = tmp_path / "in.jsonl"
    path.write_text('{"id": 1, "text": "a", "likes": 3}\n{"text": null}\n')
    result = CliRunner().invoke(reading.read, [str(path), "--keep", "likes"])
    assert result.exit_code == 0
    assert result.stdout == '{"id":"1","text":"a","fields":{"likes":3}}\n'
    assert result.stderr == f"{path}:2: the text is null, not a string\n"


def test_a_star_gives_each_input_column_a_column(streamproc, tmp_path):
    (tmp_path / "in.csv").write_text("key,text,likes,likes\n7,hello,3,4\n")
    streamproc("read", "in.csv", "--keep", "*", "--id-column", "key", "-o", "out.csv")
    [row] = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    kept = {"key": "7", "input_text": "hello", "likes": "3", "likes_4": "4", "other_fields": ""}
    assert dict([*row.items()][9:]) == kept


def test_a_field_that_comes_after_the_header_is_not_lost(tmp_path):
    with open_output(str(tmp_path / "out.csv"), ["id", "*"]) as writer:
        writer.write([Post("1", "a", fields={"n": 1})])
        writer.write([Post("2", "b", fields={"n": 2, "late": True}), Deletion("1")])
    rows = list(csv.reader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    late = ["2", "2", '{"late":true}']
    assert rows == [["id", "n", "other_fields"], ["1", "1", ""], late, ["1", "", ""]]


def test_read_prints_no_control_character_of_a_post_or_a_name(streamproc, tmp_path):
    text, name = "a\x1b[2J\x7f\x9b2J\u202e\\\x85é", "in\x1b]0;x\x07.jsonl"
    (tmp_path / name).write_text(json.dumps({"text": text}) + '\n{"\\u009b": 1}\n')
    done = streamproc("read", name)
    assert json.loads(done.stdout)["text"] == text
    assert ".jsonl:2: no text" in done.stderr
    assert (done.stdout + done.stderr).replace("\n", "").isprintable()


@pytest.mark.parametrize("name", ["labels.csv", "labels.tsv.gz"])
def test_rows_that_are_added_to_a_table_have_only_the_columns_of_its_header(tmp_path, name):
    path, wanted = tmp_path / name, ["id", "text", "attached", "=kept"]
    assert columns_in(path, wanted) == wanted
    path.write_bytes(encode_records(name, ["id", "text", "=kept"], [], header=True))
    assert columns_in(path, wanted) == ["id", "text", "=kept"]
