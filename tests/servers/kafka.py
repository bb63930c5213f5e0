"""A real Apache Kafka on loopback: in a container if Docker answers, otherwise from its own jars.

`python -m tests.servers.kafka [PORT]` runs one until Ctrl-C.
"""

import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

from confluent_kafka.admin import AdminClient

from streamproc.services.addresses import is_loopback
from tests.servers.ports import free_port, wait_for_port

IMAGE = "confluentinc/cp-kafka:7.6.0"
CLUSTER_ID = "c3RyZWFtcHJvYy10ZXN0cw"
# One node, and no pauses that are there for the sake of large clusters.
SETTINGS = {
    "offsets.topic.replication.factor": 1,
    "offsets.topic.num.partitions": 2,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    "transaction.state.log.num.partitions": 2,
    "transaction.abort.timed.out.transaction.cleanup.interval.ms": 500,
    "group.initial.rebalance.delay.ms": 0,
    "group.min.session.timeout.ms": 1000,
    "auto.create.topics.enable": "false",
}
REPLICATED = {
    "default.replication.factor": 3,
    "auto.leader.rebalance.enable": "false",
    "min.insync.replicas": 2,
    "offsets.topic.replication.factor": 3,
    "transaction.state.log.replication.factor": 3,
    "transaction.state.log.min.isr": 2,
}


class NoKafkaError(Exception):
    pass


class JarBroker:
    """`sasl` adds a second listener, `sasl_address`, for user `app` with that password.

    That user has only what ACLs give it. `voters` has the controller's port of each node of a
    cluster, where this one is `node`.
    """

    def __init__(self, folder, port=None, sasl=None, node=0, voters=None, settings=None):
        self._folder, self._class_path = Path(folder), class_path()
        self._port, voters, secured = port or free_port(), voters or [free_port()], free_port()
        self.address, self.sasl_address = f"127.0.0.1:{self._port}", f"127.0.0.1:{secured}"
        listeners = f"PLAINTEXT://{self.address}"
        settings = SETTINGS | (settings or {})
        if sasl:
            listeners += f",SASL_PLAINTEXT://{self.sasl_address}"
            module = "org.apache.kafka.common.security.plain.PlainLoginModule"
            settings["sasl.enabled.mechanisms"] = "PLAIN"
            settings["listener.name.sasl_plaintext.plain.sasl.jaas.config"] = (
                f'{module} required user_app="{sasl}";'
            )
            authorizer = "org.apache.kafka.metadata.authorizer.StandardAuthorizer"
            settings |= {"authorizer.class.name": authorizer, "super.users": "User:ANONYMOUS"}
        settings |= {
            "process.roles": "broker,controller",
            "node.id": node,
            "controller.quorum.voters": ",".join(
                f"{at}@127.0.0.1:{each}" for at, each in enumerate(voters)
            ),
            "controller.listener.names": "CONTROLLER",
            "listeners": f"{listeners},CONTROLLER://127.0.0.1:{voters[node]}",
            "advertised.listeners": listeners,
            "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,"
            "SASL_PLAINTEXT:SASL_PLAINTEXT",
            "log.dirs": self._folder / "data",
            "log.cleaner.dedupe.buffer.size": 8_000_000,
        }
        self._config = self._folder / "server.properties"
        self._config.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
        formatting = self._java("kafka.tools.StorageTool", "format", "-t", CLUSTER_ID, "-c")
        if formatting.wait():
            raise RuntimeError((self._folder / "kafka.log").read_text())

    def start(self):
        self.launch()
        self.wait_until_ready()

    def launch(self):
        self.process = self._java("kafka.Kafka")

    def wait_until_ready(self):
        wait_for_port(self._port, self.process, seconds=120)
        AdminClient({"bootstrap.servers": self.address, "log_level": 0}).list_topics(timeout=60)

    def stop(self, how=signal.SIGKILL):
        self.process.send_signal(how)
        self.process.wait()

    def _java(self, *arguments):
        command = ["java", "-Xmx512m", "-XX:+UseSerialGC", "-cp", self._class_path]
        command.insert(1, "-XX:TieredStopAtLevel=1")  # it lives too briefly to repay the optimiser
        with (self._folder / "kafka.log").open("a") as log:
            return subprocess.Popen([*command, *arguments, self._config], stdout=log, stderr=log)


@cache
def class_path():
    if not (shutil.which("java") and shutil.which("mvn")):
        raise NoKafkaError("Kafka needs a Docker engine, or Java 17 and Maven")
    with tempfile.NamedTemporaryFile("r") as listing:
        pom = Path(__file__).with_name("pom.xml")
        goal = ["dependency:build-classpath", f"-Dmdep.outputFile={listing.name}"]
        maven = subprocess.run(
            ["mvn", "-q", "-B", "-f", pom, *goal], capture_output=True, text=True
        )
        if maven.returncode:
            raise NoKafkaError(f"Maven could not fetch Kafka: {maven.stdout[-500:]}")
        return Path(listing.name).read_text()


@contextmanager
def jar_broker(port=None, sasl=None, settings=None):
    """For tests that stop and start their broker, or give it other listeners."""
    with tempfile.TemporaryDirectory(prefix="kafka-") as folder:
        broker = JarBroker(folder, port, sasl, settings=settings)
        try:
            broker.start()
            yield broker
        finally:
            broker.stop()


@contextmanager
def jar_cluster():
    """Three brokers, in the order of their ids, with three copies of every topic."""
    voters, brokers = [free_port() for _ in range(3)], []
    with ExitStack() as stack:
        for node in range(3):
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="kafka-"))
            brokers.append(JarBroker(folder, node=node, voters=voters, settings=REPLICATED))
            brokers[-1].launch()
            stack.callback(brokers[-1].stop)
        for broker in brokers:
            broker.wait_until_ready()
        yield brokers


@contextmanager
def broker_address(port=None):
    if docker_answers():
        with container_broker(port) as address:
            yield address
    else:
        with jar_broker(port) as broker:
            yield broker.address


@contextmanager
def container_broker(port=None):
    from testcontainers.community.kafka import KafkaContainer

    container = KafkaContainer(IMAGE).with_kraft()
    for key, value in SETTINGS.items():
        container.with_env("KAFKA_" + key.upper().replace(".", "_"), str(value))
    # `with_bind_ports` takes no address, and would open a broker with no password to the network.
    # From another machine or container, the engine's loopback is out of reach.
    engine = container.get_docker_client()
    if engine.get_connection_mode().name == "docker_host" and is_loopback(engine.host()):
        container.ports[str(container.port)] = ("127.0.0.1", port or free_port())
    try:
        container.start(timeout=120)  # `with` allows 30 seconds, too few on a busy machine
        yield container.get_bootstrap_server()
    finally:
        container.stop()


def docker_answers():
    with suppress(OSError, subprocess.SubprocessError):
        return not subprocess.run(["docker", "info"], capture_output=True, timeout=10).returncode
    return False


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), broker_address(int((sys.argv[1:] or [9092])[0])) as address:
        print(f"Kafka is at {address}. Ctrl-C stops it and drops its data.", flush=True)
        signal.pause()
