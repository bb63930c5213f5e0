import shutil
from pathlib import Path

from tests.running import records, write_records


def test_a_folder_that_redis_8_wrote_opens_whole(streamproc, tmp_path):
    """0.2.0 wrote it from 60 of the demo's posts and the deletion of the first, and Redis 8.8 then
    rewrote its file. The embedded server refuses a snapshot of that version by default."""
    shutil.copytree(Path(__file__).parent / "redis_8", tmp_path / "state")
    posts = [{"id": id, "text": "jaguar brakes"} for id in ("1", "new")]
    write_records(tmp_path / "posts.jsonl", posts)
    run = streamproc("run", "--drain", "--state", "state", "--input", "posts.jsonl")
    assert [(x["id"], x["sense"]) for x in records(run.stdout)] == [("new", "jaguar-1")]
