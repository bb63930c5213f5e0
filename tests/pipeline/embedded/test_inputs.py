import json
import os
from contextlib import closing

import pytest

from streamproc.pipeline.embedded.file import FileInput
from streamproc.pipeline.embedded.pipe import PipeInput
from streamproc.posts.record import ReadOptions


def lines(*ids):
    return "".join(json.dumps({"id": str(id), "text": f"post {id}"}) + "\n" for id in ids)


def rest_of(source, checkpoints):
    ids = []
    with closing(source):
        while not source.has_ended:
            batch, moves = source.take(1000)
            ids += [int(post.id) for post in batch.posts]
            for name, (old, new) in moves.items():
                assert checkpoints.get(name, "") == old
                checkpoints[name] = new
    return ids


def test_a_file_is_known_by_its_content_under_any_name(tmp_path):
    checkpoints = {}

    def read(name, *ids):
        (tmp_path / name).write_text(lines(*ids))
        source = FileInput(str(tmp_path / name), ReadOptions(), drain=True)
        source.start(checkpoints)
        return rest_of(source, checkpoints)

    assert read("first", 1, 2) == [1, 2]
    assert read("copy", 1, 2) == []
    assert read("longer", 1, 2, 3) == [3]
    assert read("first", 1, 2) == []
    assert read("first", 7) == [7]
    assert read("first", 7, 8) == [8]
    assert read("rotated", 1, 2, 3, 4) == [4]
    assert read("first", 1, 2) == []


def test_a_file_that_is_copied_and_emptied_while_it_is_followed_loses_no_post(tmp_path):
    (path := tmp_path / "posts.jsonl").write_text(lines(1, 2))
    source = FileInput(str(path), ReadOptions(), drain=False)
    checkpoints = {name: new for name, (_, new) in source.take(1000)[1].items()}
    (tmp_path / "posts.jsonl.1").write_text(lines(1, 2, 3))
    path.write_text(lines(4))
    source.end()
    assert rest_of(source, checkpoints) == [3, 4]


@pytest.mark.parametrize("before", [0, 3])
def test_an_ended_pipe_gives_all_that_it_held_and_takes_no_more(tmp_path, before):
    os.mkfifo(path := tmp_path / "pipe")
    source = PipeInput(str(path), ReadOptions())
    assert source.take(1000)[0].size() == 0  # no writer yet
    with path.open("w") as pipe, open(os.open(path, os.O_RDONLY | os.O_NONBLOCK)) as other_reader:
        print(lines(*range(before)), end="", file=pipe, flush=True)
        source.end()
        assert rest_of(source, {}) == list(range(before))
        print(lines(9), end="", file=pipe, flush=True)
        assert other_reader.readline() == lines(9)


def test_a_pipe_that_is_ended_inside_a_line_waits_for_the_rest_of_it(tmp_path, monkeypatch):
    monkeypatch.setattr("streamproc.pipeline.embedded.pipe._LINE_SECONDS", 60)
    os.mkfifo(path := tmp_path / "pipe")
    source, text, taken = PipeInput(str(path), ReadOptions()), lines(1, 2, 3), []
    with path.open("w") as pipe:
        print(text[:40], end="", file=pipe, flush=True)
        source.end()
        while not taken:
            batch, moves = source.take(1000)
            taken = batch.posts
        print(text[40:], end="", file=pipe, flush=True)
        checkpoints = {name: new for name, (_, new) in moves.items()}
        assert [int(taken[0].id), *rest_of(source, checkpoints)] == [1, 2]


@pytest.mark.parametrize("is_running", [False, True])
def test_a_change_of_the_same_length_in_the_middle_of_a_file_is_noticed(tmp_path, is_running):
    (path := tmp_path / "posts.jsonl").write_text(lines(*range(10_000)))
    source, checkpoints = FileInput(str(path), ReadOptions(), not is_running), {}
    if is_running:
        assert len(source.take(20_000)[0].posts) == 10_000
    else:
        rest_of(source, checkpoints)
        source = FileInput(str(path), ReadOptions(), drain=True)
        source.start(checkpoints)
    with path.open("r+b") as file:
        file.seek(path.read_bytes().index(b"post 5000"))
        file.write(b"post XXXX")
    with closing(source):
        assert source.take(20_000)[0].posts[5000].text == "post XXXX"
