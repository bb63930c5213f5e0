"""Wrote state.json.gz. Run it with streamproc 0.2.0 installed: write.py KAFKA REDIS_URL FILE.

The posts are the demo's, which are model-written.
"""

import base64
import gzip
import json
import subprocess
import sys
import uuid
from importlib.resources import files

from confluent_kafka import Producer
from redis import Redis
from streamproc.pipeline.kafka.cluster import Cluster

from streamproc import Senses, edits

kafka, url, path = sys.argv[1:]
name, cluster = f"old-{uuid.uuid4().hex[:8]}", Cluster(kafka, {})
lines = (files("streamproc") / "demo_posts.jsonl").read_text("utf-8").splitlines()
posts = [post for post in map(json.loads, lines) if "jaguar" in post["text"].lower()][:45]
posts += [{"id": f"p{at}", "text": f"jaguar {x}"} for at, x in enumerate(["fender", "guitar"] * 2)]
cluster.ensure_topic(name, 1)


def run(messages):
    producer = Producer({"bootstrap.servers": kafka})
    for each in messages:
        producer.produce(name, json.dumps(each), each["id"])
    producer.flush()
    flags = ["--kafka", kafka, "--redis", url, "--group", name, "--input-topic", name]
    flags += ["--output-topic", f"{name}-labels", "--term=jaguar"]
    subprocess.run([sys.executable, "-m", "streamproc", "run", "--drain", *flags], check=True)


def text(data):
    return base64.b64encode(data or b"").decode()


run(posts[:45])
senses = Senses.connect(url)
senses.correct("jaguar", edits.Pin("fender", "fender"), edits.Pin("guitar", "guitar"))
run([*posts[45:], {"id": posts[0]["id"], "status": "deleted"}])
senses.correct("jaguar", edits.Merge(["fender"], "guitar"), edits.Mute("bot"))
senses.correct("jaguar", edits.Answer(senses.questions("jaguar", 1)[0], "guitar"))

redis = Redis.from_url(url)
logged = [x for chunk in cluster.read_all(f"{name}-labels.changelog", name) for x in chunk]
state = {
    "posts": posts,
    "senses": [label.sense for label in senses.label(posts)],
    "corrections": senses.export_corrections(),
    "keys": {key.decode(): text(redis.dump(key)) for key in redis.keys("*")},
    "changelog": {x.key().decode(): text(x.value()) for x in logged},
}
with gzip.open(path, "wt") as file:
    json.dump(state, file)
