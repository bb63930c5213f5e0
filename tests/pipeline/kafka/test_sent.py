from collections import Counter
from itertools import combinations, compress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from xxhash import xxh3_64_intdigest

from streamproc.pipeline.kafka.ingest.sent import FileSending, SentRecords, digests_of
from streamproc.posts.record import Deletion, Post

FILE = st.lists(st.builds(Post, st.sampled_from("123"), st.sampled_from("AB")), max_size=8)


class Topic:
    def __init__(self):
        self.records, self.notes = [], []

    def send(self, files, size=100, most=10**9):
        """Stops as if killed after `most` transactions. Returns what it has sent."""
        known, before = SentRecords("id"), len(self.records)
        for note in self.notes:
            known.take_in(*note)
        for records, notes in self._transactions(known, files, size):
            if (most := most - 1) < 0:
                break
            self.records += records
            for note in notes:
                self.notes.append(note)
                known.take_in(*note)
        return self.records[before:]

    def _transactions(self, known, files, size):
        for path, records in files.items():
            file = FileSending(known, path, is_live=path == "-")
            for start in range(0, len(records), size):
                digests = digests_of(part := records[start : start + size])
                new = list(compress(part, is_new := file.lacking(digests)))
                yield new, list(known.notes(new, digests[is_new], 24))
                file.passed(part, digests)
            back = file.take_changed_back()
            yield back, [*known.notes(back, digests_of([]), 24), *file.end_notes()]


def texts(records):
    return {post.id: post.text for post in records}


@given(st.lists(FILE, min_size=1, max_size=3), st.lists(st.tuples(*[st.integers(1, 5)] * 2)))
def test_any_number_of_kills_gives_the_messages_of_one_whole_run(files, kills):
    named, topic = {str(at): file for at, file in enumerate(files)}, Topic()
    whole = Topic().send(named)
    assert whole[: len(files[0])] == files[0]
    if not any(a and b[: len(a)] == a for a, b in combinations(files, 2)):
        assert texts(whole) == texts(post for file in files for post in file)
    for size, most in kills:
        topic.send(named, size, most)
    topic.send(named, 3)
    assert Counter(map(repr, topic.records)) == Counter(map(repr, whole))
    assert texts(topic.records) == texts(whole)
    assert topic.send(named, 4) == []


@pytest.mark.parametrize("paths", ["abc", "aaa"])
def test_an_edit_and_its_undoing_are_both_sent(paths):
    topic = Topic()
    for path, text in zip(paths, "ABA", strict=True):
        assert topic.send({path: [Post("1", text)]}) == [Post("1", text)]


def test_an_old_file_that_has_grown_undoes_no_edit():
    topic, more = Topic(), Post("2", "new")
    topic.send({"old": [Post("1", "A")], "edits": [Post("1", "B")]})
    assert topic.send({"old": [Post("1", "A"), more]}) == [more]


@pytest.mark.parametrize("path", ["moved", "-"])
@pytest.mark.parametrize("more", [[], [Post("3", "new")]])
def test_an_old_export_under_a_new_path_undoes_no_edit(path, more):
    topic, monday = Topic(), [Post("1", "A"), Post("2", "A")]
    for export in (monday, [Post("1", "B"), Post("2", "A")]):
        topic.send({"-": export})
    assert topic.send({path: [*monday, *more]}) == more
    assert topic.send({path: [*monday, *more]}) == []


@pytest.mark.parametrize(("path", "order"), [("export", 1), ("new", -1)])
def test_a_later_export_undoes_an_edit(path, order):
    topic, monday = Topic(), [Post("1", "A"), Post("2", "A")]
    for export in (monday, [Post("1", "B"), Post("2", "A")]):
        topic.send({"export": export})
    assert topic.send({path: monday[::order]}) == [Post("1", "A")]


def test_an_account_s_second_deletion_is_sent():
    topic = Topic()
    first, second = (Deletion.of_account("ann", f"2026-05-0{day}T00:00:00Z") for day in "12")
    assert topic.send({"a": [first], "b": [second], "c": [first]}) == [first, second]


def test_the_digests_of_the_last_release_still_hold():
    topic, contents = Topic(), [b"1\0None\0A", b"2"]
    topic.notes = [(b"1 id", xxh3_64_intdigest(x).to_bytes(8, "little")) for x in contents]
    assert topic.send({"a": [Post("1", "A"), Deletion("2"), Post("3", "C")]}) == [Post("3", "C")]
    assert topic.send({"b": [Post("1", "B")]}) == [Post("1", "B")]
    assert topic.send({"old": [Post("1", "A")]}) == []
