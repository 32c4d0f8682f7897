"""`feed`, `run` and `tail`, which must do the same on the embedded log and on Kafka."""

import json
from datetime import datetime

import pytest

from tests.support.command import swaywatch
from tests.support.data import USER_2018
from tests.support.events import event, lines
from tests.support.kafka import wait_until
from tests.support.site import (
    BRISK,
    SMALL,
    chatter,
    completed,
    eventful,
    replayed,
    sets_among,
    shifts_among,
    whole,
)


@pytest.mark.parametrize("source", ["generated", "useR!"])
def test_a_backlog_gives_the_messages_of_replay(either_site, source, needs, tmp_path):
    site = either_site
    path, options = tmp_path / "events.jsonl", SMALL
    path.write_bytes(lines(eventful(600)))
    if source == "useR!":
        path, options = needs(USER_2018), ("--window", "6h", "--hop", "1h", "--history", 2000)
    site.feed(path)
    site.run_to_end(*options)

    expected = swaywatch("replay", path, "--json", *options[:4]).stdout
    sets, shifts = sets_among(expected), shifts_among(expected)
    assert shifts
    assert (either_site.published(), site.values(either_site.shifts)) == (sets, shifts)
    assert site.tail("--json").splitlines() == sets + shifts
    assert site.tail("--json", "--start", "now") == b""


def test_started_before_the_feed_it_gives_the_same_windows_and_closes_the_last(either_site):
    site = either_site
    events = chatter(600)
    expected = completed(replayed(events, *SMALL))
    with site.daemon(*BRISK) as daemon:
        site.feed("-", stdin=lines(events))
        assert site.published(len(expected)) == expected
        assert daemon.metric("swaywatch_events_total", outcome="accepted") == len(events)
        assert daemon.stop() == 0


def test_feed_sends_edge_lists_as_events_and_bad_lines_to_the_rejected_topic(either_site, tmp_path):
    site = either_site
    path = tmp_path / "edges.txt"
    path.write_text('b "c 1700006404\noops\na b 1700006400\n')
    site.feed(path, "--kind", "reply", "--partitions", 1)
    first, second = site.values(either_site.events)
    assert json.loads(second) == {
        "time": "2023-11-15T00:00:04Z",
        "kind": "reply",
        "actor": "b",
        "target": '"c',
    }
    assert json.loads(first)["actor"] == "a"
    [(record, place)] = site.rejected()
    assert (record, place["file"], place["line"]) == (b"oops", str(path), "2")


def test_a_later_run_repeats_nothing_and_completes_the_partial_window(either_site):
    site = either_site
    events = chatter(100)
    site.feed("-", stdin=lines(events[:1100]))
    site.run_to_end(*SMALL)
    before = site.published()
    site.run_to_end(*SMALL)
    assert site.published() == before

    site.feed("-", stdin=lines(events[1100:]))
    site.run_to_end(*SMALL)
    assert whole(either_site.published()) == whole(replayed(events, *SMALL))
    refusal = site.run_to_end("--window", "1m", "--hop", "10s", status=2).stderr
    assert "made with --window 30s, not 1m" in refusal


def test_start_now_skips_the_past_and_a_restart_keeps_to_that(either_site):
    site = either_site
    events = chatter(60)
    site.feed("-", stdin=lines(events[:500]))
    site.run_to_end(*SMALL, "--start", "now")
    site.feed("-", stdin=lines(events[500:]))
    site.run_to_end(*SMALL, "--start", "now")
    assert site.published() == replayed(events[500:], *SMALL)


def test_after_a_restart_the_shift_is_from_the_set_that_subscribers_saw(either_site):
    site = either_site
    options = (*SMALL, "--scenarios", "any")
    site.feed("-", stdin=lines([event(0, "like", "x", "a"), event(10, "post", "x")]))
    site.run_to_end(*options)
    site.feed("-", stdin=lines([event(1, "like", "y", "z"), event(20, "post", "x")]))
    site.run_to_end(*options, "--selectors", "celf,leaderboard", "--rebuild")
    sets = [json.loads(each) for each in whole(either_site.published())]
    assert [(each["id"][8:-20], each["shift"] and each["shift"]["entered"]) for each in sets] == [
        ("celf/any/", None),
        ("leaderboard/any/", None),
        ("celf/any/", ["z"]),
        ("leaderboard/any/", []),
    ]


def test_metrics_and_health_describe_the_latest_window(either_site):
    site = either_site
    hostile = 'a"b\\c\nd'
    site.feed(
        "-", stdin=lines([event(0, "like", "fan", hostile), event(9, "like", "other", hostile)])
    )
    with site.daemon(*BRISK) as daemon:
        latest = json.loads(either_site.published(3)[0])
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
        assert "Another daemon is using" in taken.stderr
        assert daemon.stop() == 0

    assert b"Widest reach" in site.tail()
