"""The daemon with no broker: any order, kills, and what may go wrong with its folder."""

import random
import resource
import sqlite3
import subprocess
import time
from contextlib import ExitStack, closing
from itertools import permutations

import pytest

from tests.support.command import COMMAND, swaywatch
from tests.support.data import SOAK
from tests.support.events import lines
from tests.support.kafka import wait_until
from tests.support.programs import running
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

KILLS = 50 if SOAK else 8


@pytest.mark.parametrize("order", [*permutations(["feed", "run", "tail"])], ids=" ".join)
def test_feed_run_and_tail_give_the_messages_of_replay_in_any_order(site, order, tmp_path):
    events, shown = chatter(60), tmp_path / "shown"
    (tmp_path / "events.jsonl").write_bytes(lines(events))
    expected = completed(replayed(events, *SMALL))
    with ExitStack() as stack:
        for command in order:
            if command == "feed":
                site.feed(tmp_path / "events.jsonl")
            elif command == "run":
                stack.enter_context(site.daemon(*BRISK))
            else:
                streams = {"stdout": stack.enter_context(shown.open("wb")), "stderr": -1}
                tail = stack.enter_context(running(COMMAND, "tail", "--json", *site.log, **streams))
                assert b"Ctrl-C stops" in tail.stderr.readline()
        wait_until(lambda: shown.read_bytes().splitlines() == expected, "tail has shown all")
        tail.terminate()
        assert tail.wait(30) == 0


@pytest.mark.parametrize(
    "line", [lines(chatter(1)[:1]), b"fan star 1700006400\n"], ids=["JSON", "SNAP"]
)
def test_a_live_pipe_is_fed_line_by_line(site, line):
    with site.daemon(*BRISK) as daemon, running(COMMAND, "feed", "-", *site.log, stdin=-1) as feed:
        feed.stdin.write(line)
        feed.stdin.flush()
        wait_until(lambda: daemon.metric("swaywatch_events_total") == 1, "the event is read")


def test_with_no_options_all_three_meet_in_the_default_folder(tmp_path):
    home, events = {"XDG_STATE_HOME": str(tmp_path)}, chatter(5)
    early = swaywatch("tail", "--until-end", **home)
    assert "has not published" in early.stderr
    assert list(tmp_path.iterdir()) == []
    assert str(tmp_path) in swaywatch("feed", "-", stdin=lines(events), **home).stderr
    swaywatch("run", "--until-end", "--listen", "127.0.0.1:0", "--selectors", "celf", **home)
    shown = swaywatch("tail", "--until-end", "--json", **home).stdout
    assert shown.splitlines() == replayed(events, "--window", "6h")
    files = (tmp_path / "swaywatch" / "swaywatch").glob("*.db")
    assert [path.stat().st_mode & 0o777 for path in files] == [0o600, 0o600]


def test_killed_at_random_it_publishes_what_an_unbroken_run_does(site):
    rng, events = random.Random(KILLS), eventful(400 * KILLS)
    options = (*SMALL, "--grace", "1s", "--idle", "1h", "--history", 10_000)
    for kill in range(KILLS):
        site.send(events[800 * kill : 800 * (kill + 1)])
        with running(COMMAND, *site.command(*options), stderr=subprocess.PIPE, text=True) as daemon:
            # One in four dies while it starts.
            awaited = "The page" if kill % 4 == 3 else "Reading"
            assert any(awaited in line for line in daemon.stderr)
            time.sleep(rng.choice([0.3, 2]) * rng.random())
            assert daemon.poll() is None, daemon.stderr.read()
    site.run_to_end(*options)

    unbroken = swaywatch("replay", "-", "--json", *SMALL, stdin=lines(events)).stdout
    assert site.published() == sets_among(unbroken)
    assert site.values(site.shifts) == shifts_among(unbroken)
    assert len(site.values(site.shifts)) > KILLS
    assert len(site.values(site.events)) < 300


def test_a_feed_that_is_killed_has_sent_all_of_its_file_or_none(site, tmp_path):
    path, events = tmp_path / "events.jsonl", chatter(60, per_second=3000)
    path.write_bytes(lines(events))
    with running(COMMAND, "feed", path, *site.log) as feed:
        log = site.folder / "log.db"
        while not (log.exists() and log.stat().st_size > 2**21):
            assert feed.poll() is None
    assert len(site.values(site.events)) in (0, len(events))


def test_a_second_daemon_is_told_the_way_out_and_disturbs_nothing(site):
    events = chatter(60)
    with site.daemon(*BRISK):
        site.send(events)
        [sentence] = site.run_to_end(*SMALL, status=1).stderr.splitlines()
        assert "Another daemon is using" in sentence
        assert "stop it, or give this one its own --state" in sentence
        expected = completed(replayed(events, *SMALL))
        assert site.published(len(expected)) == expected


def test_on_a_full_disk_feed_sends_nothing_and_can_be_repeated(site, tmp_path):
    path, events = tmp_path / "events.jsonl", chatter(100, per_second=100)
    site.send(events[:100])
    path.write_bytes(lines(events[100:]))
    room = (site.folder / "log.db").stat().st_size + 200_000
    full = site.feed(path, status=1, limits={resource.RLIMIT_FSIZE: room}).stderr
    assert "What was saved before is intact: free some space" in full
    assert len(site.values(site.events)) == 100
    site.feed(path)
    site.run_to_end(*SMALL)
    assert site.published() == replayed(events, *SMALL)


def test_a_log_that_another_program_locks_is_named_and_waited_for(site):
    events = chatter(60)
    site.send(events[:600])
    with site.daemon(*SMALL, "--grace", "1s") as daemon:
        with closing(sqlite3.connect(site.folder / "log.db", 60, isolation_level=None)) as other:
            other.execute("BEGIN EXCLUSIVE")
            daemon.wait_for_log("Waiting for another program to unlock")
            wait_until(lambda: "keeps the log locked" in daemon.get("/readyz")[1], "it is named")
            assert daemon.metric("swaywatch_broker_up") == 0
        site.send(events[600:])
        assert site.published(15) == whole(replayed(events, *SMALL))
        assert daemon.stop() == 0


def test_a_damaged_log_is_left_alone_and_the_way_out_keeps_the_history(site):
    events, log = chatter(100), site.folder / "log.db"
    site.send(events[:1100])
    site.run_to_end(*SMALL)
    log.write_bytes(damaged := b"junk" + log.read_bytes()[4:])
    for command in (("feed", "-", *site.log), ("tail", *site.log), site.command(*SMALL)):
        assert "It is the only copy of the input" in swaywatch(*command, status=1).stderr
    assert log.read_bytes() == damaged

    log.rename(site.folder / "damaged")
    site.send(events[1100:])
    assert "made anew" in site.run_to_end(*SMALL).stderr
    history = swaywatch("export", *site.state).stdout
    assert b"2023-11-15T00:00:10Z" in history
    assert b"2023-11-15T00:01:30Z" in history


def test_a_tail_that_the_log_has_left_behind_says_so_and_goes_on(site, tmp_path):
    events = chatter(1500, per_second=1)
    site.send(events[:20])
    site.run_to_end(*SMALL, "--selectors", "celf,pagerank")  # The second one's sets will stay.
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with running(COMMAND, "tail", "--json", "--start", "now", *site.log, **pipes) as tail:
        assert b"Following" in tail.stderr.readline()
        with closing(sqlite3.connect(site.folder / "log.db", 60, isolation_level=None)) as other:
            other.execute("BEGIN EXCLUSIVE")  # So that it is not stopped with a lock in hand.
            subprocess.run(["kill", "-STOP", str(tail.pid)], check=True)
        site.send(events[20:])
        site.run_to_end(*SMALL, "--history", 1)
        subprocess.run(["kill", "-CONT", str(tail.pid)], check=True)
        assert b"dropped some messages" in tail.stderr.readline()
        assert tail.stdout.readline().rstrip() == site.published()[-3 * 97]  # One is partial.
