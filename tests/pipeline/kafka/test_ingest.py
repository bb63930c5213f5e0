import json
import signal
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from confluent_kafka import Producer

from streamproc import Post
from streamproc.pipeline.kafka.client import cluster
from streamproc.pipeline.kafka.ingest.files import FileIngester
from streamproc.pipeline.kafka.ingest.ingest import Ingester
from streamproc.posts.record import Batch
from tests.faults.scenario import Tripwire
from tests.faults.traffic import Traffic
from tests.running import eventually, write_records


def test_ingest_sends_only_what_is_new_through_kills_and_runs(pipeline, streamproc, tmp_path):
    posts = Traffic().posts(25_000)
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


def test_two_commands_at_once_send_a_file_once(pipeline):
    posts = [Post(str(at), "jaguar") for at in range(12)]
    pipeline.create(pipeline.input, partitions=1)

    def send(_):
        ingester = FileIngester(cluster.Cluster(pipeline.kafka, {}), pipeline.input)

        def batches():
            for at in range(0, len(posts), 4):
                together.wait(60)
                yield Batch(posts[at : at + 4])

        list(ingester.send_files([("posts", batches(), True)], again=False))
        return ingester.sent

    with ThreadPoolExecutor() as threads:
        together = Barrier(2)
        assert sum(threads.map(send, range(2))) == len(posts)
    assert [each["id"] for each in pipeline.read(pipeline.input)] == [post.id for post in posts]
