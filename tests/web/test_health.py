import asyncio
import signal

from streamproc.pipeline.worker import health as health_module
from streamproc.pipeline.worker.health import Health
from streamproc.store.database import Database
from streamproc.web.server import Server
from tests.servers.redis import redis_server
from tests.web.client import Client


def served(redis, health, check):
    async def serve():
        database = Database(redis)
        async with Server("127.0.0.1", 0, None, 0).serving(lambda: database, health) as url:
            await asyncio.to_thread(check, Client(url))

    asyncio.run(serve())


def test_probes_tell_starting_waiting_stuck_and_hung_apart(redis, monkeypatch):
    class Clock:
        now = 0.0

        @classmethod
        def monotonic(cls):
            return cls.now

    monkeypatch.setattr(health_module, "time", Clock)
    health = Health()

    def check(client):
        def failing():
            return {p for p in ("healthz", "livez", "readyz") if client.send(p).status != 200}

        assert failing() == {"readyz"}
        health.beat("running")
        assert failing() == set()
        health.wait("Redis", "refused")
        assert failing() == {"readyz"}
        Clock.now += health_module.STUCK_AFTER + 1
        health.wait("Redis", "refused")
        assert failing() == {"readyz", "healthz"}
        assert client.send("healthz").json == {"ok": False, "state": "waiting for Redis"}
        assert "streamproc_worker_stuck 1.0" in client.send("metrics").text
        health.beat("running")
        assert failing() == set()
        Clock.now += health_module.STUCK_AFTER + 1
        assert failing() == {"readyz", "healthz", "livez"}

    served(redis, health, check)


def test_metrics_and_probes_answer_while_redis_is_paused():
    def check(client):
        redis.process.send_signal(signal.SIGSTOP)
        metrics = client.send("metrics").text
        assert "streamproc_redis_up 0.0" in metrics
        assert "streamproc_worker_posts_total" in metrics
        assert "streamproc_posts_total" not in metrics
        assert client.send("healthz").status == 200

    with redis_server() as redis:
        served(redis.url, Health(), check)
