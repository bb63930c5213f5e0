"""A Redis that stops, hangs, fills up, or comes back with less than it had."""

import shutil
import signal
from collections import Counter
from contextlib import ExitStack

import pytest
from redis import Redis

from streamproc import Senses
from streamproc.errors import StreamprocError
from streamproc.pipeline.connecting import observed_repository
from streamproc.senses.corrections.edits import Mute, Name, Pin, Send
from streamproc.store.models.repository import RedisRepository
from streamproc.store.requirements import COMMANDS
from tests.faults.scenario import LONG, Scenario, Tripwire, says
from tests.faults.test_kafka import delete
from tests.faults.traffic import TERMS, meaning_of
from tests.running import eventually
from tests.servers.ports import forwarding
from tests.servers.redis import redis_server


@pytest.fixture
def scenario(kafka, own_redis, streamproc):
    return Scenario(kafka, own_redis.url, streamproc)


def back_up(redis, folder):
    redis.stop(signal.SIGTERM)
    shutil.copytree(redis.folder, folder)
    redis.start()


def restore(redis, folder):
    redis.stop()
    shutil.rmtree(redis.folder)
    shutil.copytree(folder, redis.folder)
    redis.start()


def test_workers_wait_for_a_redis_that_is_down_paused_or_full(scenario, own_redis):
    workers = [scenario.begin(), *(scenario.start() for _ in range(2 * LONG))]
    for each in workers[1:]:
        says(each, "posts read")

    def limit_memory(size):
        scenario.redis.config_set("maxmemory", size)

    def tell(number):
        own_redis.process.send_signal(number)

    faults = [
        (own_redis.stop, own_redis.start, "Connection refused|closed by server|reset by peer"),
        (lambda: tell(signal.SIGSTOP), lambda: tell(signal.SIGCONT), "Timeout"),
        (lambda: limit_memory(1), lambda: limit_memory(0), "maxmemory"),
    ]
    with scenario.flowing():
        for times in range(1, 4 if LONG else 2):
            for strike, mend, reason in faults:
                waits = workers[0].log.read_text().count("Carrying on")
                strike()
                says(workers[0], f"Waiting for Redis: .*({reason})", times)
                mend()
                says(workers[0], "Carrying on", waits + 1)
                scenario.catch_up()
    scenario.verify(*workers)


def test_a_worker_mends_a_redis_that_comes_back_older_or_empty(scenario, own_redis, tmp_path):
    workers = [scenario.begin(), *(scenario.start() for _ in range(2 * LONG))]
    for each in workers[1:]:
        says(each, "posts read")
    with scenario.flowing():
        back_up(own_redis, tmp_path / "backup")
        scenario.send(500)
        scenario.catch_up()
        muted = scenario.mute_recent_authors(100)
        scenario.senses().add_term("zebra")
        for _ in range(2):
            scenario.send(50)
            scenario.catch_up()

        for lose in (lambda: restore(own_redis, tmp_path / "backup"), scenario.redis.flushall):
            lose()
            scenario.catch_up()
            assert scenario.senses().terms() == [*sorted(TERMS), "zebra"]
            assert set(scenario.senses().model("jaguar").corrections.muted) == set(muted)
    logs = "".join(each.log.read_text() for each in workers)
    assert "with older data" in logs
    assert "come back empty" in logs
    assert "Redis has lost the counts" in logs
    scenario.verify(*workers)


def test_no_id_is_used_again_when_the_changelog_is_lost_too(scenario, own_redis, tmp_path):
    scenario.send(600)
    scenario.flush()
    scenario.drain()
    back_up(own_redis, tmp_path / "backup")
    unchecked = Senses(RedisRepository(scenario.senses().repository.database))
    with pytest.raises(StreamprocError, match="start a worker first"):
        unchecked.correct("jaguar", Pin("guitar", "fender"))

    scenario.redis.flushall()
    delete(scenario, f"{scenario.output}.changelog")
    scenario.traffic.meanings = ("team", "guitar")
    scenario.send(2000)
    scenario.flush()
    assert "new ones get new ids" in scenario.drain().stderr
    labels = [each for each in scenario.verify() if each.get("term") == "jaguar" and each["sense"]]
    new = {each["sense"] for each in labels if meaning_of(each) in scenario.traffic.meanings}
    assert len(new) == 2
    assert new.isdisjoint(["jaguar-1", "jaguar-2"])


def test_a_correction_after_a_backup_is_restored_builds_on_the_changelog(
    scenario, own_redis, tmp_path
):
    scenario.send(200)
    scenario.flush()
    scenario.drain()
    back_up(own_redis, tmp_path / "backup")
    for author in ("first", "second"):
        scenario.senses().correct("jaguar", Mute(author))
    restore(own_redis, tmp_path / "backup")

    def unreachable():
        raise StreamprocError("Cannot reach Kafka")

    cut_off = Senses(observed_repository(scenario.senses().repository.database, unreachable))
    with pytest.raises(StreamprocError, match="Nothing was changed"):
        cut_off.correct("jaguar", Mute("refused"))
    scenario.senses().correct("jaguar", Mute("third"), Pin("guitar", "fender"))
    scenario.redis.flushall()
    scenario.drain()
    assert sorted(scenario.senses().model("jaguar").corrections.muted) == [
        "first",
        "second",
        "third",
    ]


def test_what_was_set_up_with_no_worker_running_outlasts_an_emptied_redis(
    scenario, own_redis, streamproc, tmp_path
):
    # The workers may send only the commands that they check at their start.
    allowed = [f"+{name.split()[0]}" for name in ("multi", "client", "ping", *COMMANDS)]
    scenario.redis.execute_command("ACL SETUSER app on >word", f"~{scenario.name}:*", *allowed)
    scenario.flags += ["--redis", own_redis.url.replace("//", "//app:word@")]

    def posts(how_many):
        return [x | {"text": f"{x['text']} zebra"} for x in scenario.traffic.posts(how_many)]

    scenario.send(posts(400))
    scenario.flush()
    scenario.drain()
    senses, route = scenario.senses(), f"{scenario.name}-cats"
    senses.correct("jaguar", Name("jaguar-1", "cat"), Send("cat", route), Mute("bot"))
    (said,) = streamproc("terms", "--add", "zebra", *scenario.place).stderr.splitlines()
    assert said.startswith("Only new posts will count")
    senses.remove_term("apple")  # last, so that no command copies it to the changelog

    scenario.redis.flushall()
    scenario.send(posts(20))
    scenario.flush()
    log = scenario.drain().stderr
    assert "Removed earlier, and so not tracked: apple" in log
    assert senses.terms() == ["jaguar", "zebra"]
    assert senses.model("jaguar").corrections.muted == ["bot"]
    assert {each["sense"] for each in scenario.read(route)} == {"jaguar-1"}
    # The recount finds zebra in every post, but only the last 20 have such a label.
    published = Counter(each["term"] for each in scenario.read())
    assert published["zebra"] == 20
    assert scenario.counts("posts") == published
    assert published["apple"] > 100
    assert scenario.counts("totals")["labels"] == published.total()
    labelled = {each["id"] for each in scenario.read()}
    assert scenario.counts("totals")["unmatched"] == 420 - len(labelled)
    assert scenario.redis.acl_log() == []

    # The past of zebra is asked for, and Redis is emptied again when one page of it is out.
    command = ["terms", "--add", "zebra", "--since", "2020-01-01", *scenario.place]
    wire = Tripwire(tmp_path, "pipeline.kafka.past TopicPast.publish after")
    assert streamproc.start(*command, env=wire.environment).wait(90) == -signal.SIGKILL
    assert 20 < sum(each["term"] == "zebra" for each in scenario.read()) < 420
    scenario.redis.flushall()
    scenario.drain()
    zebras = [each["id"] for each in scenario.read() if each["term"] == "zebra"]
    assert len(zebras) == len(set(zebras)) == 420
    assert scenario.counts("posts") == published | Counter(zebra=420)
    assert "unmatched" not in scenario.counts("totals")
    assert scenario.redis.acl_log() == []


def test_nothing_is_lost_or_doubled_when_a_lagging_replica_is_promoted(scenario, own_redis):
    following = ["--replicaof", "127.0.0.1", own_redis.port]
    scenario.redis.config_set("repl-diskless-sync-delay", 0)
    worker = scenario.begin()
    with redis_server(flags=following) as replica, ExitStack() as takeover:
        with scenario.flowing():
            promoted = Redis.from_url(replica.url)
            eventually(lambda: promoted.info("replication")["master_link_status"] == "up")
            promoted.replicaof("no", "one")  # from here on it falls behind
            scenario.send(500)
            scenario.catch_up()
            muted = scenario.mute_recent_authors(50)
            for _ in range(2):
                scenario.send(50)
                scenario.catch_up()
            own_redis.stop()
            takeover.enter_context(forwarding(own_redis.port, replica.port))
            says(worker, "Redis has lost the counts")
        scenario.verify(worker)
        assert set(scenario.senses().model("jaguar").corrections.muted) == set(muted)
