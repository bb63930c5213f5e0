"""Brokers that restart or die, and operators who delete topics and move offsets."""

import signal
import time
from collections import Counter

import pytest
from confluent_kafka import OFFSET_END, ConsumerGroupTopicPartitions, Producer, TopicPartition

from streamproc.pipeline.kafka.client.cluster import Cluster
from streamproc.senses.corrections.edits import Mute
from tests.faults.recount import Expected, check_counts
from tests.faults.scenario import LONG, Scenario, says, stop
from tests.faults.traffic import TERMS
from tests.running import eventually, write_records
from tests.servers.kafka import NoKafkaError, jar_broker, jar_cluster


@pytest.fixture
def own_broker(kafka):
    try:
        with jar_broker() as broker:
            yield broker
    except NoKafkaError as error:
        pytest.skip(str(error))


def delete(scenario, topic):
    scenario.admin.delete_topics([topic])[topic].result()
    eventually(lambda: topic not in scenario.admin.list_topics(timeout=30).topics)


def move_group(scenario, offset_of):
    offsets = [TopicPartition(scenario.input, at, offset_of(at)) for at in range(3)]
    request = ConsumerGroupTopicPartitions(scenario.name, offsets)
    moved = scenario.admin.alter_consumer_group_offsets([request])[scenario.name].result()
    assert not any(each.error for each in moved.topic_partitions)


@pytest.mark.timeout(1800)
def test_workers_wait_for_a_broker_that_restarts(own_broker, redis, streamproc):
    scenario = Scenario(own_broker.address, redis, streamproc)
    workers = [scenario.begin(), *(scenario.start() for _ in range(2 * LONG))]
    for each in workers[1:]:
        says(each, "posts read")
    with scenario.flowing():
        for how in [signal.SIGKILL, *[signal.SIGTERM, signal.SIGKILL] * LONG]:
            scenario.catch_up()
            waits = workers[0].log.read_text().count("Waiting for Kafka")
            own_broker.stop(how)
            says(workers[0], "Waiting for Kafka", waits + 1)
            if how == signal.SIGTERM:
                stop(workers.pop())
            own_broker.start()
        scenario.catch_up()
    scenario.verify(*workers)


@pytest.mark.skipif(not LONG, reason="three brokers are for the long form")
@pytest.mark.timeout(1800)
def test_nothing_is_lost_or_doubled_when_the_leader_of_three_brokers_is_killed(redis, streamproc):
    with jar_cluster() as brokers:
        scenario = Scenario(",".join(each.address for each in brokers), redis, streamproc)
        workers = [scenario.begin(), scenario.start()]
        says(workers[1], "posts read")

        def partitions():
            topics = scenario.admin.list_topics(timeout=60).topics.values()
            return [each for topic in topics for each in topic.partitions.values()]

        dead = None
        for _ in range(2):
            if dead:
                dead.start()
            eventually(lambda: all(len(each.isrs) == 3 for each in partitions()), 300)
            with scenario.flowing():
                scenario.send(300)
                scenario.catch_up()
                # It leads the most partitions of the posts, labels, offsets and transactions.
                leader = Counter(each.leader for each in partitions()).most_common(1)[0][0]
                (dead := brokers[leader]).stop()
                scenario.senses().correct("jaguar", Mute(f"after {leader}"))
                scenario.send(300)
                scenario.catch_up()
        assert leader not in {each.leader for each in partitions()}
        scenario.verify(*workers)


@pytest.mark.skipif(not LONG, reason="it waits for a broker to restart")
def test_ingest_sends_each_post_once_through_a_broker_that_restarts(own_broker, redis, streamproc):
    scenario = Scenario(own_broker.address, redis, streamproc)
    posts = scenario.traffic.posts(100_000)
    file = write_records(streamproc.folder / "posts.jsonl", posts)
    ingest = streamproc.start("ingest", file, "--kafka", scenario.kafka, "--topic", scenario.input)
    first = TopicPartition(scenario.input, 0)
    eventually(lambda: Cluster(scenario.kafka, {}).ends([first], committed=True)[0])
    own_broker.stop()
    says(ingest, "Waiting for Kafka")
    own_broker.start()
    assert ingest.wait(200) == 0
    sent = Counter(each["id"] for each in scenario.read(scenario.input))
    assert sent == Counter(each["id"] for each in posts)


def test_a_topic_with_a_new_id_and_the_same_messages_is_read_on(scenario):
    scenario.send(600)
    scenario.flush()
    scenario.drain()
    messages = scenario.messages(scenario.input)
    delete(scenario, scenario.input)
    scenario.create(scenario.input)
    copier = Producer({"bootstrap.servers": scenario.kafka, "enable.idempotence": True})
    for x in messages:
        copier.produce(x.topic(), x.value(), x.key(), x.partition(), timestamp=x.timestamp()[1])
    assert copier.flush(60) == 0
    scenario.forget_input()
    scenario.send(100)
    scenario.flush()
    assert "has a new id but the same messages" in scenario.drain().stderr
    scenario.verify()


def expire(scenario):
    ends = [TopicPartition(scenario.input, at, OFFSET_END) for at in range(3)]
    for deleted in scenario.admin.delete_records(ends).values():
        deleted.result()


def test_posts_that_expire_unread_are_counted_once(scenario):
    worker = scenario.begin()
    read = scenario.counts("totals")["posts"]
    # A frozen worker finds out when it asks for its next offset, and not when it starts.
    worker.send_signal(signal.SIGSTOP)
    for _ in range(2):  # the fetch that was under way may still bring the first of these
        scenario.send(scenario.traffic.posts(100))
        scenario.flush()
        time.sleep(0.1)
    expire(scenario)
    worker.send_signal(signal.SIGCONT)
    says(worker, "expired before they were read")
    eventually(lambda: sum(map(scenario.counts("totals").get, ["posts", "lost"])) == read + 200)
    stop(worker)

    before = scenario.counts("totals")
    scenario.send(scenario.traffic.posts(40))
    scenario.flush()
    expire(scenario)
    assert "expired before they were read" in scenario.drain().stderr
    assert scenario.counts("totals") == before | {"lost": before["lost"] + 40}


def test_a_deleted_output_is_made_again_and_a_new_input_is_read_from_its_start(scenario):
    worker = scenario.begin()
    before = scenario.read()
    delete(scenario, scenario.output)
    scenario.send(300)
    scenario.catch_up()

    first, waits = scenario.inputs(), worker.log.read_text().count("Waiting for Kafka")
    delete(scenario, scenario.input)
    says(worker, "Waiting for Kafka", waits + 1)
    # More than there was, so that the old offsets are valid in the new topic too.
    scenario.create(scenario.input, partitions=2)
    scenario.forget_input()
    scenario.send(scenario.traffic.posts(1000))
    says(worker, "was deleted and made again")
    second = {f"new {place}": each for place, each in scenario.inputs().items()}
    scenario.verify(worker, inputs=first | second, lost_output=before)


def test_a_group_moved_back_counts_nothing_twice_and_one_moved_on_skips(scenario):
    stop(scenario.begin())
    first, old = scenario.read(), Expected.of(scenario.inputs(), TERMS)
    move_group(scenario, lambda _: 0)
    scenario.send(scenario.traffic.posts(300))
    expected = Expected.of(scenario.inputs(), TERMS)
    assert "The group was moved back" in scenario.drain().stderr
    labels = [each for each in scenario.read() if "term" in each]
    again = Counter({label: n for label, n in old.labels.items() if label[0] not in old.deletions})
    assert Counter((each["id"], each["term"]) for each in labels) == expected.labels + again
    new = [each for each in labels if (each["id"], each["term"]) not in old.labels]
    check_counts(expected, first + new, scenario.counts)

    scenario.admin.delete_consumer_groups([scenario.name])[scenario.name].result()
    assert "The group has no offset" in scenario.drain().stderr
    assert len([each for each in scenario.read() if "term" in each]) == len(labels)

    scenario.send(scenario.traffic.posts(100))
    ends = Counter(int(place.split("/")[1]) for place in scenario.inputs())
    move_group(scenario, ends.get)
    scenario.send(scenario.traffic.posts(7))
    scenario.flush()
    assert "The group was moved past" in scenario.drain().stderr
    assert scenario.counts("totals")["posts"] == expected.totals["posts"] + 7
