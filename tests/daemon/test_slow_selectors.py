"""The daemon with slow selectors."""

import json
import os
import signal
import subprocess
from collections import Counter

import pytest

from tests.support.command import swaywatch
from tests.support.events import event, lines
from tests.support.kafka import wait_until
from tests.support.site import BRISK, SMALL, chatter, completed, replayed, whole

EVENTS = chatter(100)
WINDOWS = 10


@pytest.fixture(autouse=True)
def with_one_worker(site):
    site.selectors = ("--selectors", "celf,rbneim")


def sets_of(site, selector):
    return [each for each in site.published() if json.loads(each)["selector"] == selector]


def skips(daemon):
    [sample] = daemon.samples("swaywatch_selections_skipped_total", selector="rbneim")
    return sample.value


def has_ended(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True).stdout
    return state.strip()[:1] in (b"", b"Z")


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL], ids=["stop", "kill"])
def test_celf_is_complete_while_rbneim_overruns_and_no_worker_outlives_the_daemon(site, ending):
    expected = completed(replayed(EVENTS, *SMALL))
    endless = "walks=100,length=1000,context=100,negatives=100"
    with site.daemon(*BRISK, "--rbneim", endless) as daemon:
        site.feed("-", stdin=lines(EVENTS))
        assert site.published(len(expected)) == expected
        wait_until(lambda: skips(daemon) == WINDOWS - 2, "all but two windows are skipped")
        assert "rbneim skips ahead" in daemon.log()
        [worker] = daemon.workers()
        daemon.process.send_signal(ending)
        assert daemon.process.wait(30) == (0 if ending is signal.SIGTERM else -9)
        wait_until(lambda: has_ended(worker), "the worker has ended")
        assert "Traceback" not in daemon.log()


def test_a_worker_killed_at_work_is_replaced_and_celf_loses_nothing(site):
    expected = completed(replayed(EVENTS, *SMALL))
    with site.daemon(*SMALL, "--grace", "1s") as daemon:
        site.send(EVENTS[:230])
        wait_until(lambda: sets_of(site, "rbneim"), "the first window is out")
        [worker] = daemon.workers()
        os.kill(worker, signal.SIGSTOP)
        site.send([*EVENTS[230:], *[event(101, "post", "clock")] * 3])
        wait_until(lambda: len(sets_of(site, "celf")) == len(expected), "CELF is done")
        os.kill(worker, signal.SIGKILL)

        newest = json.loads(expected[-1])["window"]
        wait_until(lambda: json.loads(sets_of(site, "rbneim")[-1])["window"] == newest, "caught up")
        assert sets_of(site, "celf") == expected
        assert len(sets_of(site, "rbneim")) / 3 + skips(daemon) == WINDOWS
        assert "its worker was ended by signal 9" in daemon.log()
        assert daemon.workers() != [worker]


def test_the_live_score_equals_that_of_backtest(site):
    site.selectors = ("--selectors", "celf", "-k", 3)
    scored = swaywatch("backtest", "-", *SMALL, *site.selectors, "--json", stdin=lines(EVENTS))
    verdicts = [v for v in map(json.loads, scored.stdout.splitlines()) if v["selector"] == "celf"]
    site.feed("-", stdin=lines(EVENTS))
    with site.daemon(*BRISK) as daemon:
        site.published(3 * WINDOWS)
        for verdict in verdicts:

            def live(name, scenario=verdict["scenario"]):
                return daemon.metric(
                    f"swaywatch_backtest_{name}", selector="celf", scenario=scenario
                )

            wait_until(lambda v=verdict: live("reached_total") == v["reached"], "the scores agree")
            assert live("leaderboard_reached_total") == verdict["leaderboard"]
            assert live("ratio") == pytest.approx(verdict["ratio"], abs=1e-4)
    assert len(verdicts) == 3


def test_finite_runs_of_the_default_selectors_go_on_as_one_replay_would(site):
    site.selectors = ()
    site.feed("-", stdin=lines(EVENTS[:1100]))
    site.run_to_end(*SMALL)
    before = site.published()
    site.run_to_end(*SMALL)
    assert site.published() == before
    site.feed("-", stdin=lines(EVENTS[1100:]))
    site.run_to_end(*SMALL)
    assert whole(site.published()) == whole(
        replayed(EVENTS, *SMALL, "--selectors", "celf,rbneim,ls-clique")
    )


def test_windows_that_a_slow_selector_missed_at_a_stop_are_counted(site):
    events = chatter(100)
    site.feed("-", stdin=lines(events[:500]))
    site.run_to_end(*SMALL, "--selectors", "ris")
    site.feed("-", stdin=lines(events[500:]))
    site.run_to_end(*SMALL, "--selectors", "celf")
    with site.daemon(*SMALL, "--selectors", "celf,ris") as daemon:
        daemon.wait_for_log("Published default/ris")
        skipped = daemon.metric("swaywatch_selections_skipped_total", selector="ris")
    selectors = Counter(json.loads(each)["selector"] for each in whole(site.published()))
    assert (selectors["celf"] / 3, selectors["ris"] / 3, skipped) == (8, 3, 6)
