"""The daemon against a real broker, watched by an independent client."""

import json
import time
from datetime import datetime

import pytest
from confluent_kafka import ConsumerGroupTopicPartitions
from confluent_kafka.admin import ConfigResource

from tests.support.command import swaywatch
from tests.support.data import USER_2018
from tests.support.events import event, lines
from tests.support.kafka import wait_until
from tests.support.site import BRISK, SMALL, chatter, completed, replayed, sets_among, whole


@pytest.mark.parametrize("source", ["generated", pytest.param("useR!", marks=pytest.mark.long)])
def test_a_backlog_in_six_partitions_gives_the_messages_of_replay(site, source, needs, tmp_path):
    path, options = tmp_path / "events.jsonl", SMALL
    path.write_bytes(lines(chatter(600)))
    if source == "useR!":
        path, options = needs(USER_2018), ("--window", "6h", "--hop", "1h")
    site.feed(path, "--partitions", 6)
    site.run_to_end(*options)

    expected = swaywatch("replay", path, "--json", *options).stdout
    sets, shifts = site.published(), site.cluster.values(site.shifts)
    assert sets == sets_among(expected)
    assert shifts == [each for each in expected.splitlines() if each not in sets]
    tail = swaywatch("tail", "--until-end", "--json", *site.kafka).stdout
    assert tail.splitlines() == sets + shifts
    for message in site.cluster.read(site.seeds):
        assert json.loads(message.value())["id"].startswith(message.key().decode() + "/2")
    fed = site.cluster.read(site.events)
    assert all(each.key().decode() == json.loads(each.value())["actor"] for each in fed)
    assert {each.partition() for each in fed} == set(range(6))


def test_started_before_the_feed_it_gives_the_same_windows_and_closes_the_last(site):
    events = chatter(600)
    expected = completed(replayed(events, *SMALL))
    with site.daemon(*BRISK) as daemon:
        site.feed("-", stdin=lines(events))
        assert site.published(len(expected)) == expected
        assert daemon.metric("swaywatch_events_total", outcome="accepted") == len(events)
        assert daemon.stop() == 0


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


def test_feed_sends_edge_lists_as_events_and_bad_lines_to_the_rejected_topic(site, tmp_path):
    path = tmp_path / "edges.txt"
    path.write_text('b "c 1700006404\noops\na b 1700006400\n')
    began = time.time()
    site.feed(path, "--kind", "reply", "--partitions", 1, "--speed", 2)
    first, second = site.cluster.read(site.events)
    assert json.loads(second.value()) == {
        "time": "2023-11-15T00:00:04Z",
        "kind": "reply",
        "actor": "b",
        "target": '"c',
    }
    assert json.loads(first.value())["actor"] == "a"
    assert second.timestamp()[1] / 1000 >= began + 2
    [(record, place)] = site.rejected()
    assert (record, place["file"], place["line"]) == (b"oops", str(path), "2")


@pytest.mark.long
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


def test_a_later_run_repeats_nothing_and_completes_the_partial_window(site):
    events = chatter(100)
    site.feed("-", stdin=lines(events[:1100]))
    site.run_to_end(*SMALL)
    before = site.published()
    site.run_to_end(*SMALL)
    assert site.published() == before

    site.feed("-", stdin=lines(events[1100:]))
    site.run_to_end(*SMALL)
    assert whole(site.published()) == whole(replayed(events, *SMALL))
    refusal = site.run_to_end("--window", "1m", "--hop", "10s", status=2).stderr
    assert "made with --window 30s, not 1m" in refusal


def test_start_now_skips_the_past_and_a_restart_keeps_to_that(site):
    events = chatter(60)
    site.feed("-", stdin=lines(events[:500]))
    site.run_to_end(*SMALL, "--start", "now")
    site.feed("-", stdin=lines(events[500:]))
    site.run_to_end(*SMALL, "--start", "now")
    assert site.published() == replayed(events[500:], *SMALL)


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


def test_metrics_and_health_describe_the_latest_window(site):
    hostile = 'a"b\\c\nd'
    site.feed(
        "-", stdin=lines([event(0, "like", "fan", hostile), event(9, "like", "other", hostile)])
    )
    with site.daemon(*BRISK) as daemon:
        latest = json.loads(site.published(3)[0])
        wait_until(lambda: daemon.samples("swaywatch_spread"), "the window shows")
        end = datetime.fromisoformat(latest["window"]["end"]).timestamp()
        assert daemon.metric("swaywatch_window_end_timestamp_seconds", campaign="default") == end
        assert daemon.metric("swaywatch_seed_gain", rank="1", user=hostile) == 1.4
        assert daemon.metric("swaywatch_spread", selector="celf", scenario="any") == 1.4
        assert daemon.metric("swaywatch_graph_users") == 3
        assert daemon.metric("swaywatch_graph_links") == 2
        assert daemon.metric("swaywatch_selection_duration_seconds_count", selector="celf") == 1
        assert daemon.metric("swaywatch_broker_up") == 1
        assert [each.value for each in daemon.samples("swaywatch_consumer_lag_records")] == [0]
        assert daemon.metric("swaywatch_input_silence_seconds") >= 1
        assert daemon.get("/healthz") == (200, "ok\n")
        taken = site.run_to_end("--listen", daemon.url.removeprefix("http://"), status=1)
        assert "Cannot listen on" in taken.stderr
        assert daemon.stop() == 0

    assert b"Widest reach" in swaywatch("tail", "--until-end", *site.kafka).stdout
    admin = site.cluster.admin
    group = admin.list_consumer_group_offsets([ConsumerGroupTopicPartitions(site.prefix)])
    assert sum(each.offset for each in group[site.prefix].result(30).topic_partitions) == 2
    [config] = admin.describe_configs([ConfigResource("topic", site.seeds)]).values()
    assert config.result(30)["cleanup.policy"].value == "compact"


def test_a_missing_topic_gets_one_sentence(site):
    [sentence] = site.run_to_end(status=2).stderr.splitlines()
    assert f"The topic {site.events} does not exist" in sentence
    assert "does not exist" in swaywatch("tail", *site.kafka, status=2).stderr


def test_after_a_restart_the_shift_is_from_the_set_that_subscribers_saw(site):
    options = (*SMALL, "--scenarios", "any")
    site.feed("-", stdin=lines([event(0, "like", "x", "a"), event(10, "post", "x")]))
    site.run_to_end(*options)
    site.feed("-", stdin=lines([event(1, "like", "y", "z"), event(20, "post", "x")]))
    site.run_to_end(*options, "--selectors", "celf,leaderboard", "--rebuild")
    sets = [json.loads(each) for each in whole(site.published())]
    assert [(each["id"][8:-20], each["shift"] and each["shift"]["entered"]) for each in sets] == [
        ("celf/any/", None),
        ("leaderboard/any/", None),
        ("celf/any/", ["z"]),
        ("leaderboard/any/", []),
    ]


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
    assert len(site.cluster.values(site.events)) == len(events)


def test_a_deleted_input_is_reported_and_not_made_anew(site):
    site.cluster.create(site.events, 3)
    with site.daemon() as daemon:
        site.cluster.admin.delete_topics([site.events])[site.events].result(30)
        assert daemon.process.wait(30) == 1
        assert "was deleted" in daemon.log()
    assert site.cluster.partitions(site.events) == 0
