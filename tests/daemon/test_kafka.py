"""The daemon against a real broker, watched by an independent client."""

import json
import re
import sys
from subprocess import PIPE, Popen

import pytest
from confluent_kafka import ConsumerGroupTopicPartitions
from confluent_kafka.admin import ConfigResource

from tests.support.command import COMMAND, swaywatch
from tests.support.data import DATA, ROOT
from tests.support.events import T0, event, lines
from tests.support.kafka import wait_until
from tests.support.site import BRISK, SMALL, chatter, replayed, whole


@pytest.fixture
def site(kafka_site):
    return kafka_site


def test_topics_are_keyed_and_compacted_and_the_offsets_committed_for_lag_monitors(site):
    events = chatter(60)
    site.feed("-", stdin=lines(events))
    site.run_to_end(*SMALL)
    for message in site.cluster.read(site.seeds):
        assert json.loads(message.value())["id"].startswith(message.key().decode() + "/2")
    fed = site.cluster.read(site.events)
    assert all(each.key().decode() == json.loads(each.value())["actor"] for each in fed)
    assert {each.partition() for each in fed} == set(range(6))

    admin = site.cluster.admin
    group = admin.list_consumer_group_offsets([ConsumerGroupTopicPartitions(site.prefix)])
    assert sum(each.offset for each in group[site.prefix].result(30).topic_partitions) == len(
        events
    )
    [config] = admin.describe_configs([ConfigResource("topic", site.seeds)]).values()
    assert config.result(30)["cleanup.policy"].value == "compact"


def test_an_empty_partition_holds_nothing_back_while_another_flows(site):
    events = chatter(60)
    site.cluster.create(site.events, 3)
    expected, producer = whole(replayed(events, *SMALL)), site.cluster.producer()
    with site.daemon(*SMALL, "--grace", "1s", "--idle", "3s") as daemon:
        site.cluster.send(site.events, events, partition=0)

        def still_flowing():
            producer.produce(site.events, json.dumps(event(59, "post", "busy")), partition=0)
            return daemon.log().count("Published") >= 5

        wait_until(still_flowing, "five windows are out")
        assert site.published()[: len(expected)] == expected


def test_bad_records_go_to_the_rejected_topic_once_and_harm_no_neighbour(site):
    events, large = chatter(25), b"x" * 100_000
    site.cluster.create(site.events, 1)
    site.cluster.send(
        site.events, [*events[:7], {"kind": "wink"}, None, large, *events[7:], events[-1]]
    )
    with site.daemon(*SMALL) as daemon:
        wait_until(
            lambda: daemon.metric("swaywatch_events_total") == len(events) + 4, "all is read"
        )
        counts = {s.labels["outcome"]: s.value for s in daemon.samples("swaywatch_events_total")}
        assert counts == {"accepted": 500, "late": 0, "duplicate": 1, "skipped": 1, "rejected": 2}
        assert f"{site.events}, partition 0, offset 7: kind 'wink'" in daemon.log()
    site.run_to_end(*SMALL)

    assert site.published() == replayed(events, *SMALL)
    (first, place), (second, size) = site.rejected()
    assert (first, second) == (b'{"kind": "wink"}', large[:65_536])
    assert (place["topic"], place["partition"], place["offset"]) == (site.events, "0", "7")
    assert place["cause"].startswith("kind 'wink'")
    assert size["length"] == "100000"


def test_feed_puts_each_actor_where_other_clients_would(site):
    site.feed("-", stdin=lines(chatter(5)))
    fed = {each.key(): each.partition() for each in site.cluster.read(site.events)}
    producer, theirs = site.cluster.producer(partitioner="murmur2"), {}
    for key in fed:
        producer.produce(
            site.events, b"", key, on_delivery=lambda _, m: theirs.update({m.key(): m.partition()})
        )
    producer.flush(30)
    assert (fed, len(set(fed.values()))) == (theirs, 6)


def test_aborted_transactions_and_several_topics(site):
    events, other = chatter(40), f"{site.prefix}.other"
    for topic in (site.events, other):
        site.cluster.create(topic, 2)
    site.cluster.send(other, events[1::2])
    producer = site.cluster.producer(**{"transactional.id": site.events})
    producer.init_transactions(30)
    for records, end in (
        (events[::2], producer.commit_transaction),
        ([event(39, "like", "ghost", "phantom")], producer.abort_transaction),
    ):
        producer.begin_transaction()
        for record in records:
            producer.produce(site.events, json.dumps(record))
        producer.flush(30)
        end(30)
    site.run_to_end(*SMALL, "--topics", f"{site.events},{other}")
    assert site.published() == replayed(events, *SMALL)


def test_a_missing_topic_gets_one_sentence(site):
    [sentence] = site.run_to_end(status=2).stderr.splitlines()
    assert f"The topic {site.events} does not exist" in sentence
    assert "does not exist" in swaywatch("tail", *site.log, status=2).stderr


def test_a_transaction_left_open_by_a_crash_is_aborted_at_start(site):
    events = chatter(20)
    site.feed("-", stdin=lines(events))
    site.cluster.create(site.seeds, 1)
    crashed = site.cluster.producer(**{"transactional.id": f"{site.prefix}.default"})
    crashed.init_transactions(30)
    crashed.begin_transaction()
    crashed.produce(site.seeds, b"half a window")
    crashed.flush(30)
    site.run_to_end(*SMALL)
    assert site.published() == replayed(events, *SMALL)


def test_feed_rejects_a_record_that_the_topic_cannot_take_and_sends_the_rest(site):
    events = chatter(1)
    site.cluster.create(site.events, 1)
    done = site.feed("-", stdin=lines([*events[:5], {**events[0], "x": "x" * 2**21}, *events[5:]]))
    assert "line 6: the record is larger than" in done.stderr
    assert len(site.values(site.events)) == len(events)


def test_a_deleted_input_is_reported_and_not_made_anew(site):
    site.cluster.create(site.events, 3)
    with site.daemon() as daemon:
        site.cluster.admin.delete_topics([site.events])[site.events].result(30)
        assert daemon.process.wait(30) == 1
        assert "was deleted" in daemon.log()
    assert site.cluster.partitions(site.events) == 0


def test_a_live_pipe_of_jetstream_reaches_the_manuals_subscriber(site):
    manual = (ROOT / "docs" / "recipes.md").read_text(encoding="utf-8")
    script = re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1]
    script = script.replace("swaywatch.seeds", site.seeds).replace(
        "localhost:9092", site.cluster.bootstrap
    )
    subject = {"subject": {"uri": "at://did:star/app.bsky.feed.post/1"}}
    like = {
        "operation": "create",
        "collection": "app.bsky.feed.like",
        "rkey": "k",
        "record": subject,
    }
    with site.daemon(*BRISK), Popen([COMMAND, "feed", "-", *site.log], stdin=PIPE) as feed:
        feed.stdin.write(lines([{"did": "did:fan", "time_us": (T0 + 9) * 10**6, "commit": like}]))
        feed.stdin.flush()
        site.published(3)
    with Popen([sys.executable, "-c", script], stdout=PIPE, text=True) as subscriber:
        first = subscriber.stdout.readline()
        subscriber.kill()
    assert first == "default/celf/any/2023-11-15T00:00:10Z ['did:star']\n"


def test_a_platforms_raw_records_give_the_messages_of_replay(site, needs):
    path = needs(DATA / "payloads" / "twitter-v2" / "flat.jsonl")
    site.cluster.create(site.events, 1)
    site.cluster.send(site.events, path.read_bytes().splitlines()[::-1])
    site.run_to_end(*SMALL)
    assert site.published() == swaywatch("replay", path, *SMALL, "--json").stdout.splitlines()
