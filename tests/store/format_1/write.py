"""Wrote state.json.gz. Run it with streamproc 0.1.0 installed: write.py KAFKA REDIS_URL FILE.

The posts are the demo's, which are model-written.
"""

import base64
import gzip
import json
import subprocess
import sys
import uuid
from importlib.resources import files

import msgspec
from confluent_kafka import Producer
from confluent_kafka.admin import AdminClient, NewTopic
from redis import Redis

from streamproc import Senses, edits

kafka, url, path = sys.argv[1:]
name = f"old-{uuid.uuid4().hex[:8]}"
lines = (files("streamproc") / "demo_posts.jsonl").read_text("utf-8").splitlines()
posts = [post for post in map(json.loads, lines) if "jaguar" in post["text"].lower()][:55]
posts += [post for post in map(json.loads, lines) if "apple" in post["text"].lower()][:10]
admin = AdminClient({"bootstrap.servers": kafka})
admin.create_topics([NewTopic(name, 1)])[name].result()
messages = []


def run(more):
    producer = Producer({"bootstrap.servers": kafka})
    for each in more:
        producer.produce(name, json.dumps(each), each["id"])
    producer.flush()
    messages.extend(more)
    flags = ["--kafka", kafka, "--redis", url, "--group", name, "--input-topic", name]
    flags += ["--output-topic", f"{name}-labels", "--term=jaguar", "--term=apple", "--term=python"]
    subprocess.run([sys.executable, "-m", "streamproc", "run", "--drain", *flags], check=True)


run(posts[:45])
senses = Senses.connect(url)
answered = senses.questions("jaguar", 2)
said = [edits.Name("jaguar-1", "first"), edits.Send("first", "kept-route"), edits.Mute("bot")]
said += [edits.Pin("guitar", "fender"), *(edits.Answer(post, "first") for post in answered)]
senses.correct("jaguar", *said)
senses.correct("python", edits.Pin("snake", "venom"))
senses.remove_term("python")
senses.add_term("zebra")
run([*posts[45:], {"id": posts[0]["id"], "status": "deleted"}])

redis = Redis.from_url(url)
state = {
    "messages": messages,
    "answered": [[post.id, post.text] for post in answered],
    "labels": msgspec.to_builtins(senses.label(post["text"] for post in posts)),
    "corrections": senses.export_corrections(),
    "keys": {key.decode(): base64.b64encode(redis.dump(key)).decode() for key in redis.keys("*")},
}
with gzip.open(path, "wt") as file:
    json.dump(state, file)
