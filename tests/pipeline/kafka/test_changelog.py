"""The changelog on a real Kafka and Redis, with no worker."""

import uuid

import pytest

from streamproc import Post, Senses
from streamproc.errors import StreamprocError
from streamproc.pipeline.kafka.client.cluster import Cluster
from streamproc.pipeline.kafka.client.transactions import Transactions
from streamproc.pipeline.kafka.recovery import changelog
from streamproc.pipeline.kafka.recovery.changelog import KafkaChangelog
from streamproc.pipeline.transport import OutOfStepError
from streamproc.posts.record import Deletion
from streamproc.senses.corrections.edits import Answer, Mute
from streamproc.senses.packing import pack
from streamproc.senses.settings import Settings
from streamproc.store.database import Database
from streamproc.store.models.repository import RedisRepository
from streamproc.store.recovery.preparation import claim, configure, verify
from streamproc.store.samples.candidates import Candidates
from tests.faults.scenario import LONG
from tests.running import eventually


class System:
    def __init__(self, pipeline, url, prefix=None):
        self.pipeline, self.topic = pipeline, f"{pipeline.name}-changelog"
        self.database = Database(url, prefix or pipeline.name)
        self.repository, cluster = RedisRepository(self.database), Cluster(pipeline.kafka, {})
        self.senses, self.transactions = Senses(self.repository), Transactions(cluster, "test")
        self.changelog = KafkaChangelog(
            cluster, self.topic, "test", self.transactions, self.repository
        )

    def start(self, *terms, reserved=()):
        """As a worker does."""
        claim(self.database)
        self.changelog.restore()
        configure(self.repository, terms, Settings(), reserved)
        verify(self.repository, list)
        self.changelog.save()

    def dump(self):
        redis = self.database.redis
        return {key: redis.dump(key) for key in redis.keys(f"{self.database.prefix}:*")}

    def restart_redis(self, dump=None):
        self.database.redis.delete(*self.dump())
        for key, value in (dump or {}).items():
            self.database.redis.restore(key, 0, value)
        self.database.redis.delete(self.database.key("verified"))

    def state(self, *terms):
        models = [(pack(self.repository.model(x)), self.repository.answered(x)) for x in terms]
        return self.senses.terms(), models, self.repository.reserved_routes()

    def compacted(self):
        latest = {each.key(): each.value() for each in self.pipeline.messages(self.topic)}
        return [value for value in latest.values() if value]


@pytest.fixture
def system(pipeline, redis):
    return System(pipeline, redis)


def answers(how_many):
    return [Answer(Post(f"p{n}", f"jaguar {uuid.uuid4().hex * 9}"), "cat") for n in range(how_many)]


def test_an_empty_or_older_redis_gets_back_all_that_was_set_up(system, caplog):
    system.start("jaguar", "apple", reserved=["old-input"])
    backup = system.dump()
    system.senses.correct("jaguar", Mute("bot"), *answers(3))
    system.senses.correct("apple", *answers(1))
    system.senses.remove_term("apple")
    system.senses.add_term("zebra")
    system.changelog.save()
    before = system.state("jaguar", "apple")
    assert [len(answered) for _, answered in before[1]] == [3, 1]

    for dump in (backup, None):
        system.restart_redis(dump)
        system.start("Jaguar", "apple")
        assert system.state("jaguar", "apple") == before
    assert before[0] == ["jaguar", "zebra"]
    assert "Removed earlier, and so not tracked: apple" in caplog.text


def test_changes_that_only_redis_has_outlast_its_restart(system):
    system.start("jaguar", "apple")
    system.senses.correct("jaguar", Mute("bot"))
    system.senses.remove_term("apple")
    before = system.state("jaguar")
    for dump in (system.dump(), None):
        system.restart_redis(dump)
        system.start()
        assert system.state("jaguar") == before


def test_a_term_larger_than_a_message_is_kept_and_a_deletion_leaves_no_text(system):
    system.pipeline.create(
        system.topic, 1, {"cleanup.policy": "compact", "max.message.bytes": 2000}
    )
    system.start("jaguar")
    said = answers(60)
    system.senses.correct("jaguar", *said)
    system.changelog.save()
    parts = len(system.compacted())
    assert parts > 10

    system.restart_redis()
    system.start()
    assert {post.text for post in system.repository.answered("jaguar")} == {
        x.post.text for x in said
    }
    system.senses.remove_term("jaguar")
    system.changelog.save()
    Candidates(system.repository, 100).erase([Deletion(each.post.id) for each in said[1:]])
    system.changelog.save()
    kept = system.compacted()
    assert len(kept) < parts
    found = [x for x in said if any(x.post.text[-32:].encode() in value for value in kept)]
    assert found == said[:1]


def test_a_redis_that_is_emptied_during_a_write_does_not_empty_the_changelog(system, monkeypatch):
    system.start("jaguar")
    system.senses.correct("jaguar", Mute("bot"))
    system.changelog.save()
    before = system.state("jaguar")
    system.senses.correct("jaguar", Mute("lost"))
    read = system.repository.model

    with monkeypatch.context() as patch:
        patch.setattr(system.repository, "model", lambda term: system.restart_redis() or read(term))
        with pytest.raises(OutOfStepError):
            system.changelog.save()
    system.start()
    assert system.state("jaguar") == before


def test_a_writer_that_froze_does_not_have_the_last_word(system, redis, monkeypatch):
    other = System(system.pipeline, redis)
    system.start("jaguar")
    other.start()
    system.senses.correct("jaguar", Mute("first"))
    begin = system.transactions.begin

    def after_freezing():
        system.database.redis.delete(system.database.key_of("changelog", "lock"))
        other.senses.correct("jaguar", Mute("second"))
        other.changelog.save()
        return begin()

    monkeypatch.setattr(system.transactions, "begin", after_freezing)
    with pytest.raises(OutOfStepError):
        system.changelog.save()
    other.changelog.save()
    other.restart_redis()
    other.start()
    assert other.senses.model("jaguar").corrections.muted == ["first", "second"]


def test_another_prefix_starts_afresh_and_foreign_messages_are_passed_over(system, redis):
    system.start("jaguar")
    system.pipeline.input = system.topic
    system.pipeline.produce([{"id": "not ours"}])
    other = System(system.pipeline, redis, f"{system.pipeline.name}-other")
    other.start("apple")
    system.restart_redis()
    system.start()
    assert (system.senses.terms(), other.senses.terms()) == (["jaguar"], ["apple"])


def test_a_topic_that_is_not_compacted_is_refused(system):
    system.pipeline.create(system.topic)
    with pytest.raises(StreamprocError, match=r"set its cleanup\.policy to compact"):
        system.start("jaguar")


@pytest.mark.skipif(not LONG, reason="it waits for the broker's cleaner")
def test_compaction_takes_a_deleted_text_off_the_broker(system, monkeypatch):
    monkeypatch.setitem(changelog._CONFIG, "segment_ms", "500")
    monkeypatch.setitem(changelog._CONFIG, "max_compaction_lag_ms", "1000")
    monkeypatch.setattr(changelog, "_WRITE_SECONDS", 1)
    system.start("jaguar")
    gone, kept = answers(2)
    system.senses.correct("jaguar", gone, kept)
    system.changelog.save()

    def is_held(answer):
        system.changelog.save()  # as an idle worker does
        values = [each.value() or b"" for each in system.pipeline.messages(system.topic)]
        return any(answer.post.text.encode() in value for value in values)

    assert is_held(gone)
    Candidates(system.repository, 100).erase([Deletion(gone.post.id)])
    eventually(lambda: not is_held(gone))
    assert is_held(kept)
