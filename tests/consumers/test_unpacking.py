"""Record batches, unpacked in bulk, against what two clients make of them."""

import random
from contextlib import closing

import pytest
from confluent_kafka.admin import NewTopic
from hypothesis import given
from hypothesis import strategies as st
from kafka import TopicPartition
from kafka.consumer.fetcher import Fetcher
from kafka.errors import CorruptRecordError
from kafka.record.memory_records import MemoryRecords, MemoryRecordsBuilder

from swaywatch.consumers.log.kafka.broker import Broker
from swaywatch.consumers.log.kafka.reader import KafkaReader
from swaywatch.consumers.log.kafka.unpacking import _PartitionRecords
from tests.support.kafka import wait_until

maybe_bytes = st.none() | st.binary(max_size=200)
batches = st.lists(st.tuples(st.integers(1, 2**42), maybe_bytes, maybe_bytes), min_size=1)


def built(rows, magic=2):
    builder = MemoryRecordsBuilder(magic, 0, 2**20)
    for time, key, value in rows:
        builder.append(time, key, value, [("h", key)] if key and magic == 2 else [])
    builder.close()
    return bytearray(builder.buffer())


def unpacked(kind, data, start=0):
    part = kind(start, TopicPartition("t", 0), MemoryRecords(data), check_crcs=False)
    taken = []
    while part:
        taken += [(each.offset, each.timestamp, each.value or b"") for each in part.take(3)]
        taken.append(part.next_fetch_offset)
    return taken


@given(batches, st.sampled_from([1, 2]), st.integers(0, 5))
def test_records_and_positions_are_those_of_the_clients_own_way(rows, magic, start):
    data = built(rows, magic)
    assert unpacked(_PartitionRecords, data, start) == unpacked(
        Fetcher.PartitionRecords, data, start
    )


@given(batches, st.data())
def test_a_damaged_batch_is_refused_or_read_within_its_bounds(rows, draws):
    data = built(rows)
    place = draws.draw(st.integers(57, len(data) - 1))  # From the count of records on.
    data[place] ^= draws.draw(st.integers(1, 255))
    try:
        taken = [each for each in unpacked(_PartitionRecords, data) if isinstance(each, tuple)]
    except CorruptRecordError:
        return
    assert len(taken) <= len(rows)
    assert all(value in data for *_, value in taken)


def test_a_batch_that_claims_more_records_than_it_holds_is_refused():
    data = built([(1, None, b"x")])
    data[57] = 127
    with pytest.raises(CorruptRecordError, match="offset 0 is malformed"):
        unpacked(_PartitionRecords, data)


@pytest.mark.parametrize("clock", ["CreateTime", "LogAppendTime"])
def test_every_codec_and_transaction_gives_what_librdkafka_reads(cluster, clock):
    topic, rng = f"unpacking.{clock}", random.Random(0)
    wanted = NewTopic(topic, 1, config={"message.timestamp.type": clock})
    cluster.admin.create_topics([wanted])[topic].result(30)
    wait_until(lambda: cluster.partitions(topic), "the topic exists")

    def send(producer, count):
        producer.list_topics(topic, timeout=30)
        for _ in range(count):
            key, value = (rng.choice([None, b"k" * rng.randrange(300)]) for _ in "kv")
            time = 1_700_000_000_000 + rng.randrange(-(10**9), 10**9)
            producer.produce(topic, value, key, timestamp=time, headers=[("h", key)])
        producer.flush(30)

    transactional = cluster.producer(**{"transactional.id": topic})
    transactional.init_transactions(30)
    for end in (transactional.abort_transaction, transactional.commit_transaction):
        transactional.begin_transaction()
        send(transactional, 50)
        end(30)
    for codec in ("none", "gzip", "snappy", "lz4", "zstd"):
        send(cluster.producer(**{"compression.type": codec}), 1200)

    wait_until(lambda: len(cluster.read(topic)) == 6050, "the commit is visible")
    expected = [(m.offset(), m.timestamp()[1], m.value() or b"") for m in cluster.read(topic)]
    partition = TopicPartition(topic, 0)
    for start in (0, 777):
        with closing(KafkaReader(Broker(cluster.bootstrap), values_only=True)) as reader:
            reader.add({partition: start})
            records = []
            while reader.positions[partition] <= expected[-1][0]:
                records += reader.poll([partition]).get(partition, [])
        assert [each[:3] for each in records] == [each for each in expected if each[0] >= start]
