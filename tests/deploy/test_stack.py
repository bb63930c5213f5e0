"""Runs the commands and settings of the deployment files as plain processes on loopback."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from urllib.parse import urlencode

import pytest
import yaml
from confluent_kafka.admin import AdminClient

from streamproc.audit.intervals import Estimate
from streamproc.audit.watch import Watched
from streamproc.senses.counts.periods import iso_time
from streamproc.store.database import Database
from streamproc.store.monitoring.audits import publish_watched
from tests.deploy.files import DEPLOY, ROOT, compose, kustomization, pod
from tests.programs import program
from tests.running import Processes, demo_posts, eventually
from tests.servers.kafka import class_path
from tests.servers.ports import free_port, wait_for_port
from tests.services.servers import JetstreamServer
from tests.web.client import TOKEN, Client, client_of


@contextmanager
def running(command, port, log):
    with log.open("w") as file:
        process = subprocess.Popen(command, cwd=log.parent, stdout=file, stderr=file)
    try:
        wait_for_port(port, process, seconds=120)
        yield
    finally:
        process.kill()
        process.wait()
        print(log.read_text()[-2000:])


class Stack:
    """The Compose file's Kafka and Redis, and its settings with loopback addresses put in."""

    def __init__(self, folder):
        self.folder = folder
        self.ports = {port: free_port() for port in ("19092", "19093", "9092", "6379")}

    def local(self, settings):
        def value(text):
            text = re.sub(r"\$\{\w+:(?:-(.*)|\?.*)\}", lambda found: found[1] or TOKEN, text)
            text = re.sub(r"[\w.-]+:(\d+)\b", lambda at: f"127.0.0.1:{self.ports[at[1]]}", text)
            return {"0.0.0.0": "127.0.0.1", "8080": "0"}.get(text, text)

        return {name: value(text) for name, text in settings.items()}

    def command(self, words, volume):
        return [word.replace("/home/streamproc", str(volume)) for word in words]

    def kafka(self):
        """As the image does it: each KAFKA_ variable is a property."""
        settings = self.local(compose()["kafka"]["environment"])
        settings["KAFKA_LOG_DIRS"], cluster = self.folder / "kafka", settings.pop("CLUSTER_ID")
        config = self.folder / "server.properties"
        config.write_text(
            "".join(f"{k[6:].lower().replace('_', '.')}={v}\n" for k, v in settings.items())
        )
        java = [program("java"), "-Xmx512m", "-XX:TieredStopAtLevel=1", "-cp", class_path()]
        formatting = ["kafka.tools.StorageTool", "format", "-t", cluster, "-c", config]
        subprocess.run([*java, *formatting], check=True)
        return running([*java, "kafka.Kafka", config], self.ports["9092"], self.folder / "k.log")

    def redis(self):
        name, *flags = compose()["redis"]["command"]
        place = ["--bind", "127.0.0.1", "--port", str(self.ports["6379"])]
        return running([program(name), *flags, *place], self.ports["6379"], self.folder / "r.log")


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    """Every service of the Compose file, with a local Jetstream in place of Bluesky's."""
    program("mvn")
    stack = Stack(tmp_path_factory.mktemp("stack"))
    with ExitStack() as exits:
        exits.enter_context(stack.redis())
        exits.enter_context(stack.kafka())
        outside = {"bootstrap.servers": f"127.0.0.1:{stack.ports['9092']}", "log_level": 0}
        AdminClient(outside).list_topics(timeout=60)
        stack.feed = exits.enter_context(JetstreamServer())
        for at, post in enumerate(demo_posts()):
            stack.feed.post(post["text"], f"did:plc:author{at}")
        stack.processes = exits.enter_context(Processes(stack.folder))

        def start(name, **more):
            settings = os.environ | stack.local(compose()[name]["environment"]) | more
            command = stack.command(compose()[name]["command"], stack.folder)
            return stack.processes.start(*command, env=settings)

        start("feed", STREAMPROC_FEED_URL=stack.feed.url)
        stack.worker = client_of(start("worker"), TOKEN)
        eventually(lambda: stack.worker.send("readyz").status == 200)
        stack.dashboard = client_of(start("dashboard"), TOKEN)
        posts = len(demo_posts())
        eventually(lambda: stack.dashboard.get("overview")["totals"]["posts"] == posts)
        yield stack


def test_compose_services_label_the_feed_and_pass_their_health_checks(stack):
    terms = stack.dashboard.get("overview")["terms"]
    assert {each["term"] for each in terms if each["senses"]} == {"apple", "jaguar", "python"}
    for name, client in (("worker", stack.worker), ("dashboard", stack.dashboard)):
        _, _, flag, code = compose()[name]["healthcheck"]["test"]
        code = code.replace("http://127.0.0.1:8080/", client.url)
        subprocess.run([sys.executable, flag, code], check=True)


def test_the_dashboard_keeps_an_archive_on_its_volume(stack):
    eventually(lambda: (stack.folder / "state/archive.sqlite").exists())
    exported = ("posts", "jaguar", "--state", "state")
    eventually(lambda: stack.processes.start(*exported, stdout=subprocess.DEVNULL).wait() == 0)


@pytest.mark.parametrize("name", ["streamproc-worker", "streamproc-dashboard"])
def test_kubernetes_containers_pass_their_probes_log_json_and_stop_cleanly(stack, name, tmp_path):
    (container,) = pod(name)["containers"]
    literals = kustomization()["configMapGenerator"][0]["literals"]
    settings = stack.local(dict(each.split("=") for each in literals)) | {"STREAMPROC_TOKEN": TOKEN}
    command = stack.command(container["args"], tmp_path)
    process = stack.processes.start(*command, env=os.environ | settings)
    kubelet = client_of(process)
    for path in (each["httpGet"]["path"] for key, each in container.items() if "Probe" in key):
        eventually(lambda path=path: kubelet.send(path[1:]).status == 200)
    process.send_signal(signal.SIGTERM)
    assert process.wait(60) == 0
    assert all(json.loads(line)["message"] for line in process.log.read_text().splitlines())


def test_kubernetes_runs_the_same_feed_and_redis_as_compose():
    for name in ("feed", "redis"):
        assert pod(f"streamproc-{name}")["containers"][0]["args"] == compose()[name]["command"]


def test_alerts_name_only_served_metrics_and_the_docs_name_them_all(stack):
    served = set(re.findall(r"^# TYPE (streamproc_\w+)", stack.worker.send("metrics").text, re.M))
    alerts = (DEPLOY / "prometheus/alerts.yml").read_text()
    docs = (ROOT / "docs/operations/monitoring.md").read_text()
    assert set() < set(re.findall(r"streamproc_\w+", alerts)) <= served
    assert set(re.findall(r"`(streamproc_\w+)`", docs)) == served
    assert set(re.findall(r"alert: (\w+)", alerts)) == set(re.findall(r"`(Streamproc\w+)`", docs))


def test_every_grafana_query_finds_data_in_a_prometheus_that_scrapes_a_worker(stack, tmp_path):
    config = yaml.safe_load((DEPLOY / "prometheus/prometheus.yml").read_text())
    config["global"]["scrape_interval"] = "1s"
    config["rule_files"] = [str(DEPLOY / "prometheus" / name) for name in config["rule_files"]]
    (job,) = config["scrape_configs"]
    (tmp_path / job["authorization"]["credentials_file"]).write_text(TOKEN)

    def check(config):
        (tmp_path / "prometheus.yml").write_text(yaml.safe_dump(config))
        subprocess.run(
            [program("promtool"), "check", "config", tmp_path / "prometheus.yml"], check=True
        )

    check(config)
    del job["dns_sd_configs"]
    job["static_configs"] = [{"targets": [stack.worker.url.split("/")[2]]}]
    check(config)

    board = json.loads((DEPLOY / "grafana.json").read_text())
    variables = {"$job": job["job_name"], "$term": ".+", "$__rate_interval": "1m"}
    left = {
        re.sub(r"\$\w+", lambda name: variables[name[0]], target["expr"])
        for panel in board["panels"]
        for target in panel["targets"]
    }
    # The stack has no teacher, so the figures of a watched feed are put there for it.
    database = Database(f"redis://127.0.0.1:{stack.ports['6379']}", "streamproc")
    figures = [Estimate(0.9, 0.8, 1)] * 3
    feed = Watched("jaguar-1", "car", "small", 20, None, iso_time(time.time()), *figures, False)
    publish_watched(database, "jaguar", [feed])
    port = free_port()
    prometheus = Client(f"http://127.0.0.1:{port}/")

    def all_found():
        for query in list(left):
            with suppress(json.JSONDecodeError):  # while Prometheus starts
                if prometheus.send(f"api/v1/query?{urlencode({'query': query})}").json["data"][
                    "result"
                ]:
                    left.remove(query)
        return not left

    flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=data"]
    command = [program("prometheus"), *flags, f"--web.listen-address=127.0.0.1:{port}"]
    with running(command, port, tmp_path / "prometheus.log"), suppress(AssertionError):
        eventually(all_found)
    assert not left
