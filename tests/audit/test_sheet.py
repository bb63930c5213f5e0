import csv

import pytest
from msgspec.structs import replace

from streamproc import StreamprocError, edits
from streamproc.audit.auditor import Auditor, finish
from streamproc.audit.sheet import read_sheet, write_sheet
from streamproc.posts.record import Batch
from tests.audit.jaguars import POSTS, Judge, is_car


@pytest.fixture
def sheet(senses, tmp_path):
    """Writes a sheet, and gives its rows with the right answers."""

    def written(posts=POSTS, seed=0):
        auditor = Auditor(senses.repository, senses.model("jaguar"), None, seed)
        drawn = auditor.draw(auditor.pool([Batch(posts)], 0), 100)
        write_sheet(senses.repository, *drawn, str(tmp_path / "sheet.csv"), [])
        with (tmp_path / "sheet.csv").open(encoding="utf-8-sig", newline="") as file:
            rows = list(csv.DictReader(file))
        assert {row["answer"] for row in rows} == {""}
        return [row | {"answer": "yes" if is_car(row["id"]) else "no"} for row in rows]

    return written


@pytest.fixture
def read_back(senses, tmp_path):
    def audit(rows, encoding="utf-8", **dialect):
        with (tmp_path / "back.csv").open("w", encoding=encoding, newline="") as file:
            table = csv.DictWriter(file, list(rows[0]), **dialect)
            table.writeheader()
            table.writerows(rows)
        filled = read_sheet(senses.repository, "jaguar", str(tmp_path / "back.csv"))
        return finish(senses.repository, *filled, "us")

    return audit


def figures(audit):
    return audit.precision, audit.recall, audit.count, audit.judged


def test_a_sheet_gives_the_same_figures_as_a_judge_however_it_is_saved(senses, sheet, read_back):
    rows, expected = sheet(), figures(senses.audit("jaguar", POSTS, Judge()))
    words = {"yes": " TRUE", "no": "N."}
    bare = [{"Answer": words[row["answer"]], "Key": row["key"], "Note": ""} for row in rows[::-1]]
    assert figures(read_back(rows)) == expected
    assert figures(read_back(bare, "utf-16", delimiter="\t")) == expected
    assert figures(read_back([row | {"id": "2.08716E+17"} for row in rows])) == expected
    assert figures(read_back(rows + rows, "cp1252", delimiter=";")) == expected


def test_it_shows_no_label_and_its_text_stays_text(sheet):
    rows = sheet([replace(post, text=f"=1+1 {post.text}") for post in POSTS])
    assert list(rows[0]) == ["key", "id", "text", "question", "answer"]
    assert {row["question"] for row in rows} == {'Does "jaguar" here mean car (the car maker)?'}
    assert all(row["text"].startswith("'=1+1") for row in rows)


def test_rows_may_be_left_empty_or_dropped(sheet, read_back):
    rows = sheet()
    audit = read_back([row | {"answer": ""} for row in rows[:30]] + rows[40:])
    assert (audit.judged, audit.skipped) == (60, 40)
    assert "40 more got no answer" in audit.summary


def test_a_correction_while_the_sheet_is_out_outdates_it(senses, sheet, read_back):
    rows = sheet()
    before = read_back(rows)
    senses.correct("jaguar", edits.Pin("car", "zoo"))
    after = read_back(rows)
    assert figures(after) == figures(before)
    assert (before.outdated, after.outdated) == (False, True)


def test_what_could_make_the_figures_wrong_is_refused_with_its_line(sheet, read_back):
    rows, others = sheet(), sheet(seed=1)
    opposite = {"yes": "no", "no": "yes"}[rows[0]["answer"]]
    for last, message in [
        (rows[0] | {"answer": opposite}, "both a yes and a no"),
        (rows[0] | {"answer": "car"}, "write yes, no or nothing"),
        (rows[0] | {"key": "17"}, "key is missing"),
        (others[0], "not from the same sheet"),
    ]:
        with pytest.raises(StreamprocError, match=f"back.csv:102: .*{message}"):
            read_back([*rows, last])
    with pytest.raises(StreamprocError, match="not drawn for 'jaguar' here"):
        read_back([rows[0] | {"key": "row-00000000-001"}])
    with pytest.raises(StreamprocError, match="has no answers"):
        read_back([row | {"answer": ""} for row in rows])
