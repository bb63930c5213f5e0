import shutil
from pathlib import Path

from streamproc.store.private import own_state


def test_a_folder_that_redis_8_wrote_opens_whole(tmp_path):
    """Its snapshot has a version that the embedded server refuses by default."""
    shutil.copytree(Path(__file__).parent / "redis_8", tmp_path, dirs_exist_ok=True)
    with own_state(tmp_path) as database:
        redis = database.redis
        assert redis.get("string") == b"ab"
        assert redis.hgetall("hash") == {b"k": b"v"}
        assert redis.lrange("list", 0, -1) == [b"x", b"y"]
        assert redis.smembers("set") == {b"m"}
        assert redis.zscore("sorted", "z") == 2
