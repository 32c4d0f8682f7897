"""The daemon with its default selectors, against a real broker."""

import json
import os
import signal
import subprocess

import pytest

from tests.support.events import lines
from tests.support.kafka import wait_until
from tests.support.site import BRISK, SMALL, chatter, completed, replayed, whole

EVENTS = chatter(100)
WINDOWS = 10


@pytest.fixture(autouse=True)
def default_selectors(site):
    site.selectors = ()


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
    site.cluster.create(site.events, 1)
    with site.daemon(*SMALL, "--grace", "1s", "--idle", "1s") as daemon:
        site.cluster.send(site.events, EVENTS[:230])
        wait_until(lambda: sets_of(site, "rbneim"), "the first window is out")
        [worker] = daemon.workers()
        os.kill(worker, signal.SIGSTOP)
        site.cluster.send(site.events, EVENTS[230:])
        wait_until(lambda: len(sets_of(site, "celf")) == len(expected), "CELF is done")
        os.kill(worker, signal.SIGKILL)

        newest = json.loads(expected[-1])["window"]
        wait_until(lambda: json.loads(sets_of(site, "rbneim")[-1])["window"] == newest, "caught up")
        assert sets_of(site, "celf") == expected
        assert len(sets_of(site, "rbneim")) / 3 + skips(daemon) == WINDOWS
        assert "its worker was ended by signal 9" in daemon.log()
        assert daemon.workers() != [worker]


def test_finite_runs_skip_nothing_and_go_on_as_one_replay_would(site):
    site.feed("-", stdin=lines(EVENTS[:1100]))
    site.run_to_end(*SMALL)
    before = site.published()
    site.run_to_end(*SMALL)
    assert site.published() == before
    site.feed("-", stdin=lines(EVENTS[1100:]))
    site.run_to_end(*SMALL)
    assert whole(site.published()) == whole(replayed(EVENTS, *SMALL, "--selectors", "celf,rbneim"))
