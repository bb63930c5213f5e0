"""The choice of each batch, whatever Kafka's and Redis's accounts of a partition are."""

from types import SimpleNamespace

import pytest
from confluent_kafka import KafkaError, Message, TopicPartition
from hypothesis import given
from hypothesis import strategies as st

from streamproc.pipeline.kafka.consuming.batching import Need, next_batch
from streamproc.pipeline.kafka.consuming.positions import Position, Positions
from streamproc.pipeline.transport import OutOfStepError
from streamproc.store.database import Database
from streamproc.store.ledger.ledger import Entry, Ledger

END = 12
OFFSETS = st.integers(0, END)
# Compaction and transactions leave gaps between offsets.
PARTITION = st.tuples(OFFSETS, OFFSETS, st.sets(st.integers(0, END - 1)))


@given(st.lists(PARTITION, min_size=1, max_size=3), st.integers(1, 20), st.randoms())
def test_each_message_gets_what_it_lacks_once_and_in_order(partitions, limit, chance):
    positions = {at: Position(*each[:2]) for at, each in enumerate(partitions)}
    queues = [
        [Message("t", at, n, value=b"x") for n in sorted(each[2]) if n >= positions[at].start()]
        + [Message("t", at, END, error=KafkaError(KafkaError._PARTITION_EOF))]
        for at, each in enumerate(partitions)
    ]
    fetched = []
    while waiting := [queue for queue in queues if queue]:
        fetched.append(chance.choice(waiting).pop(0))

    done = {at: ([], []) for at in positions}
    while fetched:
        batch = next_batch(fetched, positions, limit)
        fetched = batch.rest
        assert len(batch.messages) <= limit
        for message in batch.messages:
            published, counted = done[message.partition()]
            published += [message.offset()] * (batch.need is not Need.COUNTING)
            counted += [message.offset()] * (batch.need is not Need.PUBLISHING)
        for at, offset in batch.reached.items():
            old = positions[at]
            positions[at] = Position(max(old.published, offset), max(old.counted, offset))

    for at, (published, counted, offsets) in enumerate(partitions):
        assert done[at] == tuple(sorted(n for n in offsets if n >= x) for x in (published, counted))
        assert positions[at] == Position(END, END)


def test_a_partition_that_has_lost_its_end_is_noticed_and_counted_on_from_there(redis):
    with pytest.raises(OutOfStepError):
        next_batch([Message("t", 0, 3, value=b"x")], {0: Position(9, 9)}, 10)
    ledger = Ledger(Database(redis, "truncated"))
    accounts = Positions(ledger, "topic", "group")
    # As the first release wrote them, with no fingerprints.
    ledger.commit(Entry({accounts.name(0): ("", "9")}))
    committed = [TopicPartition("t", 0, 9, "streamproc topic batch")]
    (position,) = accounts.settle(committed, SimpleNamespace(limits=lambda: {0: (0, 4)})).values()
    assert (position.published, position.counted) == (4, 4)
    assert accounts.counted([0]) == {0: 4}
