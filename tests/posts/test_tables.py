import csv
import sys
from datetime import date, datetime, time

import openpyxl
import pytest
from arro3.core import DataType

from streamproc.errors import StreamprocError
from streamproc.posts.formats.rows import read_rows
from streamproc.posts.record import Deletion, Post
from tests.posts.samples import ESCAPED, FULL, ID, TIME
from tests.posts.writers import as_csv, as_parquet, as_workbook

HEADER = ["id", "text", "author", "time"]
BODY = [
    [ID, 'Café “apple” pie; warm, "very"\n€3 &amp; up', "zoë", TIME],
    ["2", "@cook it’s good", "ann", "2026-05-13T08:30:00Z"],
]
POSTS = [Post(*row) for row in BODY]
CLEAN = as_csv([HEADER, *BODY])


def with_times(*times):
    return [HEADER, *([*row[:3], value] for row, value in zip(BODY, times, strict=True))]


SAVED = {
    "clean": CLEAN,
    "semicolons": as_csv([HEADER, *BODY], delimiter=";"),
    "separator line": "sep=;\r\n" + as_csv([HEADER, *BODY], delimiter=";"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "unicode text": as_csv([HEADER, *BODY], delimiter="\t").encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "old mac": as_csv([HEADER, *BODY], lineterminator="\r", quoting=csv.QUOTE_ALL),
    "empty rows": as_csv([[], HEADER, [""] * 4, BODY[0], [], BODY[1], [" "]]),
    "title": as_csv([["Tweets"], ["Date", "May 2026"], [], HEADER, *BODY]),
    "header case": as_csv([[" ID", "Text ", "AUTHOR", "Time"], *BODY]),
    "other names": as_csv([["Post ID", "Message", "User", "Created at"], *BODY]),
    "joined files": as_csv([HEADER, BODY[0], HEADER, BODY[1]]),
    "index column": as_csv([["", *HEADER], *([n, *row] for n, row in enumerate(BODY))]),
    "day first": as_csv(with_times("01/05/2026 12:00", "13/05/2026 08:30")),
    "month first": as_csv(with_times("5/1/26 12:00 PM", "5/13/26 8:30 AM")),
    "ids as formulas": as_csv([HEADER, *([f'="{row[0]}"', *row[1:]] for row in BODY)]),
    "workbook": as_workbook(with_times(datetime(2026, 5, 1, 12), datetime(2026, 5, 13, 8, 30))),
    "workbook with notes": as_workbook(
        [["Notes"], ["Comment"], ["Collected in May"]],
        [],
        [["Apple posts"], [], [None, *HEADER], [None, *BODY[0]], [], [None, 2, *BODY[1][1:]]],
    ),
    "parquet": as_parquet(
        [HEADER, [int(ID), *BODY[0][1:3], 1777636800], [2, *BODY[1][1:3], 1778661000]],
        id=DataType.int64(),
        time=DataType.timestamp("s", tz="Europe/Paris"),
    ),
}


@pytest.mark.parametrize("way", SAVED)
@pytest.mark.parametrize("name", ["posts.csv", "posts"])
def test_a_table_gives_the_same_posts_however_it_was_saved(read, way, name):
    batch = read(SAVED[way], name)
    assert (batch.posts, batch.dead_letters) == (POSTS, [])


@pytest.mark.parametrize(
    "row",
    [
        {
            "id": ID,
            "created_at": "2026-05-01 17:30:00 IST",
            "date": "2026-05-01",
            "time": "17:30:00",
            "timezone": "+0530",
            "user_id": "7",
            "username": "baker",
            "name": "A Baker",
            "reply_to": "[]",
            "tweet": ESCAPED,
        },
        {
            "id": ID,
            "created_at": "1777636800000",
            "date": "2026-05-01",
            "time": "14:00:00",
            "timezone": "CEST",
            "username": "baker",
            "tweet": ESCAPED,
        },
        {
            "id": ID,
            "conversation_id": "4",
            "author_id": "7",
            "created_at": TIME,
            "text": ESCAPED,
            "author.created_at": "2009-01-01",
            "author.username": "baker",
        },
        {
            "id": ID,
            "timestamp_utc": "1777636800.0",
            "local_time": "2026-05-01T14:00:00",
            "user_screen_name": "baker",
            "text": FULL,
            "user_name": "A Baker",
        },
        {
            "Datetime": "2026-05-01 12:00:00+00:00",
            "Tweet Id": ID,
            "Text": ESCAPED,
            "Username": "baker",
        },
        {
            "date": TIME,
            "rawContent": ESCAPED,
            "id": ID,
            "user": "{'username': 'baker', 'description': '" + "x" * 2000 + "'}",
        },
        {
            "date": TIME,
            "content": ESCAPED,
            "renderedContent": "",
            "id": ID,
            "user": "https://twitter.com/baker",
        },
    ],
    ids=[
        "twint",
        "older twint",
        "twarc-csv",
        "minet",
        "snscrape",
        "snscrape by pandas",
        "snscrape by str",
    ],
)
def test_the_tools_columns_are_found_by_name(read, row):
    assert read(as_csv([row, row.values()])).posts == [Post(ID, FULL, "baker", TIME)]


def test_twarc_line_breaks_are_restored(read):
    assert read("conversation_id,text,author.username\n1,a\\nb,c").posts[0].text == "a\nb"


def test_a_date_and_a_time_in_two_cells_are_joined(read):
    sheet = [["Date", "Time", "Text"], [date(2026, 5, 1), time(12), 2026]]
    [post] = read(as_workbook(sheet)).posts
    assert (post.time, post.text) == (TIME, "2026")


def test_dates_that_never_show_their_order_ask_for_it(read):
    content = as_csv(with_times("01/05/2026 12:00", "02/05/2026 12:00"))
    with pytest.raises(StreamprocError, match=r"line 2.*--day-first or --month-first"):
        read(content)
    assert read(content, day_first=True).posts[0].time == TIME


@pytest.mark.parametrize("save", [as_csv, as_workbook])
def test_rounded_ids_do_not_merge_posts(read, save):
    rounded = "1.85E+18" if save is as_csv else 1.85e18
    first, second = read(save([["id", "text"], [rounded, "a"], [rounded, "b"]])).posts
    assert first.id != second.id


@pytest.mark.parametrize("name", ["posts.csv", "posts"])
def test_unclear_columns_are_listed_and_flags_settle_them(read, name):
    content = "key,kind,blurb,who,likes\n1,post,hello there,ann,3\n2,comment,bye,bob,0\n"
    with pytest.raises(StreamprocError, match=r"--text-column.*'key', 'kind', 'blurb', 'who'"):
        read(content, name)
    flags = {"text_column": "Blurb", "id_column": "key", "author_column": "who"}
    assert read(content, name, keep=("likes",), **flags).posts[0] == Post(
        "1", "hello there", "ann", fields={"likes": "3"}
    )
    with pytest.raises(StreamprocError, match="no column 'like'"):
        read(content, name, keep=("like",), **flags)


def test_a_table_without_a_header_is_read_by_column_numbers(read):
    posts = read("7,hello\n8,bye\n", text_column="2", id_column="1").posts
    assert posts == [Post("7", "hello"), Post("8", "bye")]


def test_a_broken_row_is_placed_and_costs_only_itself(read):
    batch = read('id,text,n\n1,"never closed,0\n2,b,0\n3,too,many,0\n4\n5,"e\ne",0\n6,f,0\n')
    assert [post.id for post in batch.posts] == ["2", "5", "6"]
    assert [letter.place for letter in batch.dead_letters] == [2, 4, 5]


def test_a_tsv_written_without_quoting_keeps_its_quotes(read):
    batch = read('id\ttext\n1\t"Hello" she said\n2\t"open\n3\tplain\n')
    assert [post.text for post in batch.posts] == ['"Hello" she said', '"open', "plain"]


def test_one_column_keeps_its_commas(read):
    batch = read('text\nred, green\n"a, b"\nc; d;\n', "posts.csv")
    assert [post.text for post in batch.posts] == ["red, green", "a, b", "c; d;"]


@pytest.mark.parametrize(
    "lines",
    [
        ["Well, apple pie", "Yes, the phone", "No, the cat", "So, that"],
        ["first post", "Message", "text", "last"],
        ["[12:00] hello", '"quoted" words', "{braces} too"],
        ["Давно не ел яблочный пирог, надо испечь"],
    ],
)
def test_prose_is_a_post_a_line(read, lines):
    assert [post.text for post in read("\r\n\r\n".join(lines), "posts.txt").posts] == lines


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce the limit")
def test_a_far_off_cell_refuses_its_workbook_and_no_more(read, tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(HEADER)
    workbook.active["XFD5000"] = "stray"
    workbook.save(tmp_path / "posts")
    with pytest.raises(StreamprocError, match="stray cell"):
        read(None)
    with pytest.raises(StreamprocError, match="stray cell"):
        list(read_rows(str(tmp_path / "posts"), ["text"]))


def test_a_damaged_byte_in_utf8_costs_only_its_row(read):
    rows = "".join(f"{n},café\n" for n in range(20))
    batch = read(f"id,text\n{rows}".encode() + b"20,caf\xc3\n")
    assert ({post.text for post in batch.posts}, len(batch.dead_letters)) == ({"café"}, 1)


def test_plain_text_can_be_asked_for(read):
    assert len(read("id,text\n1,a\n", "posts.csv", plain_text=True).posts) == 2


@pytest.mark.parametrize(
    "content",
    [
        f'{{"id": {ID}, "Term": "apple", "sense": "fruit"}}\n',
        f"My answers\nID;Term;Sense\n'{ID};apple; fruit\n",
        f"```csv\nid,term,sense\n{ID},apple,fruit\n```\n",
        f'```json\n[{{"id": {ID}, "term": "apple", "sense": "fruit"}}]\n```\n',
        as_workbook([["Notes"]], [["id", "TERM", "sense"], [ID, "apple", "fruit"]]),
    ],
    ids=["json", "csv", "fenced csv", "fenced json", "workbook"],
)
def test_a_side_table_is_read_in_any_format(tmp_path, content):
    path = tmp_path / "answers"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    rows = [row for _, row in read_rows(str(path), ["term", "sense"])]
    assert rows == [{"id": ID, "term": "apple", "sense": "fruit"}]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("id,term\n1,a\n", "columns term, sense"),
        ("id,term,sense\n1.85E+18,a,b\n", "line 2 was rounded"),
        ('{"term": "a"}\n{oops\n', "line 2: not valid JSON"),
    ],
)
def test_a_faulty_side_table_is_refused(tmp_path, content, cause):
    (tmp_path / "answers").write_text(content)
    with pytest.raises(StreamprocError, match=cause):
        list(read_rows(str(tmp_path / "answers"), ["term", "sense"]))


@pytest.mark.parametrize("case", [str.lower, str.title, str.upper])
def test_our_own_table_reads_back_whatever_the_case_of_its_header(read, case):
    header = ["id", "status", "text", "author", "time", "lang", "url", "reply_to", "attached"]
    rows = [["1", "", "'@ann look", *[""] * 6], ["2", "deleted", *[""] * 7]]
    batch = read(as_csv([list(map(case, header)), *rows]))
    assert (batch.posts, batch.deletions) == ([Post("1", "@ann look")], [Deletion("2")])
