"""Inputs in which different posts have one id."""

import logging

import pytest

from streamproc.posts.record import Post
from streamproc.posts.repeats import SharedIds
from tests.posts.samples import SAYS, column
from tests.posts.writers import as_csv, as_lines, as_workbook


@pytest.mark.parametrize("save", [as_csv, as_workbook, as_lines])
def test_an_id_that_different_posts_share_is_passed_over(read, save, caplog):
    caplog.set_level(logging.INFO)
    rows = [[f"p{n % 3}", f"{SAYS} {n}", f"u{n}"] for n in range(12)]
    assert len(set(column(read(save([["post_id", "body", "x"], *rows])).posts, "id"))) == 12
    assert "share 'post_id'" in caplog.text
    posts = read(save([["post_id", "body", "uri"], *rows])).posts
    assert column(posts, "id") == [row[2] for row in rows]


def test_posts_of_different_authors_do_not_share_even_a_column_called_id(read):
    rows = [[n % 3, f"{SAYS} {n}", f"user_{n}"] for n in range(12)]
    assert len(set(column(read(as_csv([["id", "text", "author"], *rows])).posts, "id"))) == 12


def test_a_few_texts_under_one_id_are_edits_and_are_warned_of(read, caplog):
    rows = [["id", "text"], *([n, f"{SAYS} {n}"] for n in range(6000))]
    read(as_csv([*rows, rows[5]]))
    assert caplog.messages == []
    for save in (as_csv, as_lines):
        assert read(save([*rows, [5990, "edited"]])).posts[-1] == Post("5990", "edited")
    assert ["share the id '5990'" in message for message in caplog.messages] == [True] * 2
    assert read(as_csv([*rows, [4, "edited"]]), id_column="").posts[-1].id != "4"


def test_ids_that_start_again_late_in_a_long_input_are_warned_of(caplog):
    ids = SharedIds()
    ids.watch([Post(str(n), "first") for n in range(150_000)], "one.csv")
    assert caplog.messages == []
    ids.watch([Post(str(n), "second") for n in range(1_000)], "two.csv")
    assert "two.csv: different texts share the id" in caplog.text
