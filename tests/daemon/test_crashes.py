"""Kills, outages and rivals, against a real broker. `SOAK=1` gives them their full size."""

import json
import random
import subprocess
import threading
import time
from collections import Counter

import pytest

from tests.support.command import COMMAND, swaywatch
from tests.support.data import SOAK
from tests.support.events import event, lines
from tests.support.kafka import wait_until
from tests.support.site import BRISK, SMALL, chatter, completed, replayed, sets_among, whole

KILLS, OUTAGE_S = (50, 60) if SOAK else (4, 0)


@pytest.fixture
def site(kafka_site):
    return kafka_site


def sit_out(daemon):
    until = time.monotonic() + OUTAGE_S
    wait_until(lambda: daemon.metric("swaywatch_broker_up") == 0, "the outage shows")
    wait_until(lambda: time.monotonic() >= until, "the soak's outage is over")
    assert daemon.get("/readyz") == (503, "the Kafka broker does not answer\n")


def test_a_broker_that_freezes_while_windows_go_out_is_outlasted(site):
    events = chatter(3000, per_second=2)
    expected = completed(replayed(events, *SMALL))
    site.feed("-", stdin=lines(events))
    with site.daemon(*BRISK) as daemon:
        daemon.wait_for_log("Published")
        with site.cluster.frozen():
            sit_out(daemon)
            daemon.wait_for_log("Publishing failed")
        assert site.published(len(expected)) == expected
        assert daemon.get("/readyz")[0] == 200


def test_a_stopped_broker_holds_the_windows_back_until_it_returns(site):
    events = chatter(60)
    expected = whole(replayed(events, *SMALL))
    site.cluster.create(site.events, 2)
    with site.daemon(*SMALL, "--grace", "1s", "--idle", "10s") as daemon:
        site.cluster.send(site.events, events[:400:2], partition=1)
        site.cluster.send(site.events, events[1::2], partition=0)
        site.published(3)
        with site.cluster.stopped():
            sit_out(daemon)
        wait_until(lambda: daemon.get("/readyz")[0] == 200, "it is ready again")
        site.cluster.send(site.events, events[400::2], partition=1)
        assert site.published(len(expected))[: len(expected)] == expected


def test_killed_at_random_it_publishes_what_an_unbroken_run_does(site):
    site.selectors = ("--selectors", "celf,ris", "--epsilon", "0.3")
    rng, events = random.Random(KILLS), chatter(400 * KILLS, per_second=2)
    for number in range(100, len(events), 500):
        events[number] = {**events[number], "kind": "forget", "actor": f"u{2 + number // 500}"}
    for start in range(300, len(events), 150):  # Someone new takes the lead.
        for number in range(start, start + 30):
            events[number] = {**events[number], "target": f"star{start}"}
    site.cluster.create(site.events, 3)
    command = [COMMAND, *map(str, site.command(*SMALL, "--grace", "1s", "--idle", "1h"))]
    for kill in range(KILLS):
        share = events[800 * kill : 800 * (kill + 1)]
        feeder = threading.Thread(target=trickle, args=[site, [*share, b"junk %d" % kill]])
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as daemon:
            # One in four dies while it starts.
            awaited = "The page" if kill % 4 == 3 else "Reading"
            assert any(awaited in line for line in daemon.stderr)
            feeder.start()
            time.sleep(rng.uniform(0, 3))
            assert daemon.poll() is None, daemon.stderr.read()
            daemon.kill()
        feeder.join()
    assert "Going on from the state" in site.run_to_end(*SMALL, "--grace", "1s").stderr

    sets = site.published()
    unbroken = swaywatch("replay", "-", "--json", *SMALL, stdin=lines(events)).stdout
    assert [each for each in sets if b'"celf"' in each] == sets_among(unbroken)
    shifts = [each for each in unbroken.splitlines() if b"swaywatch.shift" in each]
    assert site.values(site.shifts) == shifts
    assert len(shifts) > KILLS
    ids = Counter(json.loads(each)["id"] for each in sets)
    assert max(ids.values()) == 1
    assert any("/ris/" in each for each in ids)
    assert sorted(value for value, _ in site.rejected()) == sorted(
        b"junk %d" % kill for kill in range(KILLS)
    )


def trickle(site, records):
    producer = site.cluster.producer()
    for number, record in enumerate(records):
        value = record if isinstance(record, bytes) else json.dumps(record)
        producer.produce(site.events, value, partition=number % 3)
        time.sleep(0.002)
    assert producer.flush(60) == 0


def test_a_second_daemon_is_refused_the_folder_and_with_its_own_fences_the_first(site, tmp_path):
    events, options = chatter(100), (*SMALL, "--grace", "1s")
    site.cluster.create(site.events, 1)
    with site.daemon(*options) as first:
        assert "Another daemon is using" in site.run_to_end(*options, status=1).stderr
        site.cluster.send(site.events, events[:1000])
        site.published(12)
        with site.daemon(*options, "--state", tmp_path / "other"):
            site.cluster.send(site.events, events[1000:])
            assert first.process.wait(60) == 3
            assert "Another daemon has taken over" in first.log()
            assert site.published(27) == whole(replayed(events, *SMALL))


def test_a_partition_added_meanwhile_every_codec_and_null_values(site):
    events = chatter(100)
    expected = completed(replayed(events, *SMALL))
    site.cluster.create(site.events, 1)
    with site.daemon(*SMALL, "--grace", "1s", "--idle", "3s") as daemon:
        for number, codec in enumerate(["none", "gzip", "snappy", "lz4", "zstd"]):
            share = [None, *events[200 * number : 200 * (number + 1)]]
            site.cluster.send(site.events, share, **{"compression.type": codec})
        site.cluster.grow(site.events, 2)
        site.cluster.send(site.events, events[1000:], partition=1)
        assert site.published(len(expected)) == expected
        assert daemon.metric("swaywatch_events_total", outcome="skipped") == 5


def test_partitions_hours_apart_and_events_dated_years_off(site):
    options, year = ("--window", "1h", "--hop", "30m"), 365 * 86400
    events = [event(60 * n, "like", f"fan{n % 70}", f"star{n % 9}") for n in range(600)]
    early, late = (event(sign * 2 * year, "like", "lost", "stray") for sign in (-1, 1))
    site.cluster.create(site.events, 2)
    site.cluster.send(site.events, [*events[:300:2], late, early, *events[300:500:2]], partition=0)
    with site.daemon(*options, "--idle", "1h") as daemon:
        wait_until(lambda: daemon.metric("swaywatch_events_total") == 252, "one partition is read")
        site.cluster.send(site.events, events[1:500:2], partition=1)
        site.published(45)
        assert daemon.stop() == 0
    site.run_to_end(*options)
    assert site.published() == replayed(events[:500], *options)
    site.cluster.send(site.events, events[500:], partition=1)
    site.run_to_end(*options)
    assert whole(site.published()) == whole(replayed(events, *options))
