"""Live feeds: cursors that never run ahead of the posts, and deletions."""

import json
import signal
from collections import Counter

import pytest

from streamproc.store.private import visit_state
from tests.faults.embedded import Embedded
from tests.faults.scenario import Tripwire, stop
from tests.faults.traffic import Traffic
from tests.running import eventually, records
from tests.services.servers import TOKEN, Drop, JetstreamServer, MastodonServer


@pytest.fixture
def bluesky():
    with JetstreamServer(faults=[Drop(after=20)]) as server:
        yield server


def post(server, traffic, how_many):
    texts = (f"{each['text']} jaguar" for each in traffic.posts(how_many))
    return [server.post(text, did=f"did:plc:{at}") for at, text in enumerate(texts)]


def test_an_embedded_run_goes_on_after_the_last_post_that_was_safe(bluesky, streamproc, tmp_path):
    run = Embedded(streamproc)
    feed = ("--input", "bluesky", "--feed-url", bluesky.url)

    def labelled():
        return Counter(x["id"] for x in run.read(run.output) if x.get("term") == "jaguar")

    ids = post(bluesky, run.traffic, 100)
    first = run.start(*feed)
    eventually(lambda: run.written() >= 100 and ids[-1] in labelled())
    stop(first)

    ids += post(bluesky, run.traffic, 50)
    wire = Tripwire(tmp_path, "pipeline.embedded.transport EmbeddedTransport.publish before")
    assert run.start(*feed, env=wire.environment).wait(90) == -signal.SIGKILL
    assert len(labelled()) == 100
    last = run.start(*feed)
    eventually(lambda: ids[-1] in run.output.read_text())
    stop(last)
    assert labelled() == Counter(ids)


def test_ingest_saves_no_cursor_for_posts_that_kafka_lacks(bluesky, scenario, tmp_path):
    command = ["ingest", "bluesky", "--feed-url", bluesky.url, "--kafka", scenario.kafka]
    command += ["--topic", scenario.input, "--kafka-option=transaction.timeout.ms=3000"]
    start = scenario.streamproc.start

    def stored():
        return Counter(json.loads(each)["id"] for each in scenario.inputs().values())

    ids = post(bluesky, scenario.traffic, 100)
    first = start(*command)
    eventually(lambda: len(stored()) == 100)
    stop(first)

    # These are in a transaction that is never committed.
    ids += post(bluesky, scenario.traffic, 50)
    wire = Tripwire(tmp_path, "pipeline.kafka.ingest.ingest send after")
    killed = start(*command, env=wire.environment)
    assert killed.wait(90) == -signal.SIGKILL
    assert len(stored()) == 100

    bluesky.delete(ids[0])
    last = start(*command)
    eventually(lambda: stored().total() >= 151)
    stop(last)
    assert stored() == Counter([*ids, ids[0]])


def test_ingest_sends_what_mastodon_had_while_it_was_stopped(scenario, monkeypatch):
    monkeypatch.setenv("MASTODON_ACCESS_TOKEN", TOKEN)

    def stored():
        return Counter(json.loads(each)["id"] for each in scenario.inputs().values())

    with MastodonServer() as server:
        command = ["ingest", "mastodon", "--feed-url", server.url, "--kafka", scenario.kafka]
        ids = []
        for streamed in (True, False):
            ids += [server.post(f"jaguar {number}", streamed=streamed) for number in range(50)]
            process = scenario.streamproc.start(*command, "--topic", scenario.input)
            eventually(lambda last=ids[-1]: last in stored())
            stop(process)
    assert stored() == Counter(ids)


def test_a_deletion_leaves_the_text_nowhere_in_the_state_folder(streamproc):
    run, traffic = Embedded(streamproc), Traffic()
    run.input.write_text("".join(json.dumps(each) + "\n" for each in traffic.posts(300)))
    run.drain()

    def examples():
        (summary,) = records(streamproc("senses", "jaguar", "--json", "--state", run.state).stdout)
        return [each for sense in summary["senses"] for each in sense["examples"]]

    def holders(text):
        files = [path for path in run.state.rglob("*") if path.is_file()]
        # A rewritten file is compressed, so Redis is asked too.
        with visit_state(run.state) as database:
            keys = database.redis.keys("*:sample:*")
            held = [b"".join(database.redis.hvals(key)) for key in keys]
        return sum(text.encode() in data for data in (*held, *(f.read_bytes() for f in files)))

    gone = examples()[0]
    assert holders(gone["text"]) >= 2
    with run.input.open("a") as file:
        # The feed delivers the post once more, after its deletion.
        print(json.dumps({"id": gone["id"], "status": "deleted"}), file=file)
        print(json.dumps(gone), file=file)
    run.drain()
    assert holders(gone["text"]) == 0
    assert gone not in examples()
    assert run.read(run.output)[-1] == {"id": gone["id"], "status": "deleted"}
