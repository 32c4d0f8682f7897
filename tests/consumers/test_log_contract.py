"""What the daemon counts on in any log. Each test runs on the embedded log and on Kafka."""

import threading
from contextlib import ExitStack, closing

import pytest

from swaywatch.consumers.base.errors import DroppedError, FencedError, LogError
from swaywatch.consumers.base.times import SECOND, now
from swaywatch.consumers.log.embedded import tidying
from swaywatch.consumers.log.embedded.log import EmbeddedLog
from swaywatch.consumers.log.kafka.broker import Broker
from swaywatch.consumers.log.kafka.cluster import KafkaLog
from swaywatch.consumers.log.protocol import Entry
from swaywatch.consumers.log.reading import read, read_all
from tests.support.kafka import wait_until


@pytest.fixture(params=["embedded", "kafka"])
def log(request, tmp_path):
    if request.param == "kafka":
        opened = KafkaLog(Broker(request.getfixturevalue("cluster").bootstrap))
    else:
        opened = EmbeddedLog(tmp_path)
    with closing(opened):
        yield opened


@pytest.fixture
def topic(log, prefix):
    log.ensure_topic(prefix)
    return prefix


def only_partition(log, topic):
    [partition] = log.topics([topic])[topic].partitions
    return partition


def values(log, topic):
    return [record.value for record in read_all(log, topic)]


def test_a_topic_exists_once_it_is_ensured_and_keeps_its_id(log, prefix):
    assert log.topics([prefix]) == {}
    made = log.ensure_topic(prefix, 3)
    assert 1 <= len(made.partitions) <= 3
    assert log.ensure_topic(prefix, 5) == made
    assert log.topics([prefix, f"{prefix}.absent"]) == {prefix: made}
    assert log.ensure_topic(f"{prefix}.other").id != made.id
    empty = dict.fromkeys(made.partitions, 0)
    assert log.first_offsets(made.partitions) == log.end_offsets(made.partitions, True) == empty


def test_records_come_back_whole_and_in_order_on_any_connection(log, topic):
    entries = [
        Entry(topic, bytes(range(256)), b"\xff key", [("cause", 'é "quoted"'.encode())]),
        Entry(topic, b"no key"),
        Entry(topic, b"x" * log.largest_record(topic), b"large"),
    ]
    began = now()
    log.append(entries)
    with closing(log.reopened()) as other:
        records = list(read_all(other, topic))
    assert [(each.value, each.key, list(each.headers)) for each in records] == [
        (each.value, each.key, list(each.headers)) for each in entries
    ]
    assert [each.offset for each in records] == [0, 1, 2]
    assert all(began - SECOND < each.timestamp * 1000 <= now() for each in records)


def test_entries_with_one_key_stay_in_order_across_many_polls(log, prefix):
    log.ensure_topic(prefix, 3)
    log.append(Entry(prefix, b"%d" % n, b"%d" % (n % 7)) for n in range(45_000))
    records = list(read_all(log, prefix))
    for key in range(7):
        own = [int(each.value) for each in records if each.key == b"%d" % key]
        assert own == list(range(key, 45_000, 7))


@pytest.mark.parametrize("values_only", [False, True])
def test_a_reader_goes_on_from_its_position_and_reads_only_what_is_wanted(log, topic, values_only):
    partition = only_partition(log, topic)
    log.append(Entry(topic, b"%d" % n) for n in range(5))
    with closing(log.reader(values_only)) as reader:
        reader.add({partition: 3})
        assert (reader.poll([]), reader.positions) == ({}, {partition: 3})
        polled = wait_until(lambda: reader.poll([partition]), "the records come")
        assert [(each.offset, each.value) for each in polled[partition]] == [(3, b"3"), (4, b"4")]
        assert (reader.poll([partition]), reader.positions) == ({}, {partition: 5})
        log.append([Entry(topic, b"later")])
        polled = wait_until(lambda: reader.poll([partition]), "the later one comes")
        assert [each.value for each in polled[partition]] == [b"later"]


def test_a_read_stops_at_the_ends_that_it_was_given(log, topic):
    partition = only_partition(log, topic)
    log.append(Entry(topic, b"%d" % n) for n in range(5))
    polls = read(log, {partition: 1}, {partition: 3})
    assert [record.value for polled in polls for _, record in polled] == [b"1", b"2"]


def test_a_reader_is_told_of_records_that_were_dropped_before_it_came(log, topic, request):
    partition = only_partition(log, topic)
    log.append(Entry(topic, b"%d" % n, time=n) for n in range(5))
    if isinstance(log, KafkaLog):
        request.getfixturevalue("cluster").truncate(topic, 2)
    else:
        tidying.drop_older(log.database, topic, range(5), time=2)
    assert (log.first_offsets([partition]), log.end_offsets([partition], True)) == (
        {partition: 2},
        {partition: 5},
    )
    assert values(log, topic) == [b"2", b"3", b"4"]
    with pytest.raises(DroppedError):
        list(read(log, {partition: 1}, {partition: 5}))


def test_a_commit_reaches_all_its_topics(log, topic):
    other = f"{topic}.other"
    log.ensure_topic(other, compacted=True)
    with closing(log.writer(topic)) as writer:
        writer.commit([Entry(topic, b"set"), Entry(other, b"shift", b"key"), Entry(topic, b"next")])
    wait_until(lambda: values(log, topic) and values(log, other), "the commit shows")
    assert (values(log, topic), values(log, other)) == ([b"set", b"next"], [b"shift"])


def test_a_commit_that_fails_halfway_leaves_nothing(log, topic):
    # Each log is given what it cannot take.
    bad = Entry(topic, bytes(2**24)) if isinstance(log, KafkaLog) else Entry("absent", b"")
    with closing(log.writer(topic)) as writer, pytest.raises(LogError):
        writer.commit([Entry(topic, b"half"), bad])
    with closing(log.writer(topic)) as writer:
        writer.commit([Entry(topic, b"whole")])
    assert wait_until(lambda: values(log, topic), "the commit shows") == [b"whole"]


def test_a_later_writer_fences_only_the_earlier_one_of_its_name(log, topic):
    with ExitStack() as stack:
        first = stack.enter_context(closing(log.writer(topic)))
        bystander = stack.enter_context(closing(log.writer(f"{topic}.other")))
        first.commit([Entry(topic, b"first")])
        rival = stack.enter_context(closing(log.reopened()))
        second = stack.enter_context(closing(rival.writer(topic)))
        with pytest.raises(FencedError):
            first.commit([Entry(topic, b"fenced")])
        second.commit([Entry(topic, b"second")])
        bystander.commit([Entry(topic, b"bystander")])
    wait_until(lambda: len(values(log, topic)) >= 3, "the commits show")
    assert values(log, topic) == [b"first", b"second", b"bystander"]


def test_connections_that_append_at_once_lose_nothing(log, topic):
    def append(name):
        with closing(log.reopened()) as own:
            for start in range(0, 200, 10):
                own.append(Entry(topic, b"%d" % n, name) for n in range(start, start + 10))

    threads = [threading.Thread(target=append, args=[name]) for name in (b"a", b"b", b"c")]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    records = list(read_all(log, topic))
    for name in (b"a", b"b", b"c"):
        assert [int(each.value) for each in records if each.key == name] == list(range(200))
