import json
import signal

from streamproc import Senses
from streamproc.pipeline.kafka.client.cluster import Cluster
from streamproc.pipeline.relabelling import relabel
from streamproc.senses.corrections.edits import Alias, Pin, Send
from tests.faults.scenario import Tripwire, stop
from tests.running import eventually


def now_in(records):
    """What a subscriber holds after following these records in their order."""
    texts = {}
    for each in records:
        texts[each["id"]] = each.get("text")
    return {post: text for post, text in texts.items() if text}


def post(key, body):
    return {"id": key, "payload": {"words": body}, "note": "kept"}


def test_relabel_reads_as_the_worker_does_and_yields_to_live_edits(
    pipeline, redis, streamproc, tmp_path
):
    name, route = pipeline.name, f"{pipeline.name}-cats"
    pipeline.create(route)
    pipeline.input, source = route, pipeline.input
    pipeline.produce([b"not ours", b"[1]", None])
    pipeline.input = source

    def send(*messages):
        counted = sum(pipeline.counts("totals").get(x, 0) for x in ("posts", "deletions"))
        pipeline.produce(messages)
        total = counted + len(messages)
        eventually(
            lambda: (
                sum(pipeline.counts("totals").get(x, 0) for x in ("posts", "deletions")) == total
            )
        )

    worker = pipeline.start("--term", "jaguar", "--text-column", "payload.words", "--keep", "note")
    send(*(post(x, "jaguar cub") for x in ("stays", "edited", "live", "later", "deleted")))
    send(post("edited", "jaguar cub, grown"), {"id": "deleted", "status": "deleted"})
    Senses.connect(redis, name).correct("jaguar", Pin("cat", "cub"), Send("cat", route))
    counts = pipeline.counts("senses:jaguar")

    # It stops with the labels of the old texts in hand.
    command = ["relabel", "--since", "2020-01-01", "--kafka", pipeline.kafka, *pipeline.place]
    wire = Tripwire(
        tmp_path, "pipeline.kafka.consuming.publisher Publisher.publish before", "SIGSTOP"
    )
    relabelling = streamproc.start(*command, env=wire.environment)
    wire.frozen_process()
    send(post("live", "jaguar car"))
    relabelling.send_signal(signal.SIGCONT)
    assert relabelling.wait(90) == 0
    assert "Published 3 labels again" in relabelling.log.read_text()
    send(post("later", "jaguar car"))
    stop(worker)

    cats = {"stays": "jaguar cub", "edited": "jaguar cub, grown"}
    labels = pipeline.read()
    assert now_in(labels) == cats | {"live": "jaguar car", "later": "jaguar car"}
    routed = [x for x in pipeline.messages(route) if x.key()]
    assert now_in(json.loads(x.value()) for x in routed) == cats
    assert [each["id"] for each in labels if each["status"] == "deleted"] == ["deleted"]
    assert all(each["fields"] == {"note": "kept"} for each in labels if "term" in each)
    assert pipeline.counts("senses:jaguar") == {"unsure": counts["unsure"] + 2}

    wrong = streamproc(*command, "--text-column", "nothing", status=1)
    assert "could be read as a post" in wrong.stderr


def test_a_spelling_s_posts_come_with_it_and_go_with_it_and_count_once(pipeline, redis):
    texts, route = {"1": "jaguar cub", "2": "jag cub"}, f"{pipeline.name}-cats"
    pipeline.produce([{"id": post, "text": text} for post, text in texts.items()])
    pipeline.drain("--term=jaguar")
    senses, cluster = Senses.connect(redis, pipeline.name), Cluster(pipeline.kafka, {})
    senses.correct("jaguar", Pin("cat", "cub"), Send("cat", route))
    for remove in (False, True, False):
        senses.correct("jaguar", Alias("jag", remove=remove))
        sum(relabel(senses.repository.database, cluster))
        held = {"1": texts["1"]} if remove else texts
        assert now_in(pipeline.read()) == now_in(pipeline.read(route)) == held
        assert pipeline.counts("totals") == {"posts": 2, "labels": 2}
    # Post 1 is still a candidate, unless the learner took it up before the drain ended.
    candidates = pipeline.redis.lrange(f"{pipeline.name}:arrivals:jaguar", 0, -1)
    sample = [post.id for post in senses.repository.sample("jaguar")]
    assert (candidates, sample) in [(["1"], ["2"]), ([], ["1", "2"])]
