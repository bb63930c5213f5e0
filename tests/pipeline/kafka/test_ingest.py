import json
import signal

from confluent_kafka import Producer

from streamproc import Post
from streamproc.pipeline.kafka.client import cluster
from streamproc.pipeline.kafka.ingest.ingest import Ingester
from tests.faults.scenario import Tripwire
from tests.faults.traffic import Traffic
from tests.running import eventually, write_records


def test_ingest_sends_only_what_is_new_through_kills_and_runs(pipeline, streamproc, tmp_path):
    posts = Traffic().posts(45_000)
    posts += [{"id": posts[-1]["id"], "status": "deleted"}, posts[-1]]
    pipeline.create(pipeline.input, partitions=1)
    ingest = ["ingest", "--kafka", pipeline.kafka, "--topic", pipeline.input]
    ingest += ["--kafka-option=transaction.timeout.ms=5000"]
    write_records(tmp_path / "posts.jsonl", posts)

    wire = Tripwire(tmp_path, "pipeline.kafka.ingest.ingest Ingester.commit after")
    killed = streamproc.start(*ingest, "posts.jsonl", env=wire.environment)
    assert killed.wait(90) == -signal.SIGKILL
    before = len(pipeline.messages(pipeline.input))
    assert 0 < before < len(posts)
    said = streamproc(*ingest, "posts.jsonl").stderr
    assert f"Sent {len(posts) - before:,} records" in said
    assert f"Left out {before:,} that it was sent before" in said

    # Another export, which overlaps the first and has one post edited.
    later = [posts[5], posts[6] | {"text": "edited"}, {"id": "new", "text": "new"}]
    lines = "".join(f"{json.dumps(each)}\n" for each in later)
    assert "Sent 2 records" in streamproc(*ingest, "-", input=lines).stderr
    assert "Sent 3 records" in streamproc(*ingest, "-", "--again", input=lines).stderr
    assert pipeline.read(pipeline.input) == [*posts, *later[1:], *later]

    pipeline.admin.delete_topics([pipeline.input])[pipeline.input].result()
    eventually(lambda: pipeline.input not in pipeline.admin.list_topics(timeout=30).topics)
    lines += json.dumps({"id": "long", "text": "long " * 1000})
    small = streamproc(*ingest, "-", "--kafka-option=message.max.bytes=2000", input=lines).stderr
    assert "Post long is larger" in small
    assert "Sent 3 records" in small
    assert "Sent 1 records" in streamproc(*ingest, "-", input=lines).stderr


def test_a_commit_whose_answer_is_late_is_not_sent_again(pipeline, monkeypatch):
    class Impatient(Producer):
        has_asked = False

        def commit_transaction(self, seconds):
            if self.has_asked:
                return super().commit_transaction(seconds)
            type(self).has_asked = True
            self.flush()
            return super().commit_transaction(0)

    monkeypatch.setattr(cluster, "Producer", Impatient)
    Ingester(cluster.Cluster(pipeline.kafka, {}), pipeline.input).commit([Post("1", "jaguar")])
    assert pipeline.read(pipeline.input) == [{"id": "1", "text": "jaguar"}]
