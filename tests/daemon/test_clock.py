"""Idleness, outages, paging, saving and pacing, in a whole daemon whose clock is passed in."""

import json
from contextlib import closing

import pytest

from swaywatch.consumers.log.embedded.log import EmbeddedLog
from swaywatch.consumers.log.reading import read_all
from swaywatch.daemon.delivery.feeder import Feeder
from swaywatch.daemon.delivery.topics import Topics
from tests.support.clock import FakeClock, stepped
from tests.support.events import T0, event, passing
from tests.support.site import SMALL, chatter, completed, replayed


def test_a_quiet_topic_closes_its_last_window_after_the_idle_time_and_no_sooner(site):
    events = chatter(25)
    expected = completed(replayed(events, *SMALL))
    with stepped(site, FakeClock(25), grace="1s", idle="60s") as daemon:
        daemon.take(events)
        daemon.live_for(59)
        assert site.published() == expected[:6]
        daemon.live_for(2)
        assert site.published() == expected
        daemon.live_for(300)
        assert site.published() == expected
        assert daemon.status.outcomes.silence_s() == pytest.approx(361, abs=1)


def test_a_collector_that_returns_after_more_than_a_window_fills_the_gap(site):
    events = chatter(80)
    expected = completed(replayed(events, *SMALL))
    with stepped(site, FakeClock(30), grace="0s", idle="10s") as daemon:
        daemon.take(events[:600])
        daemon.live_for(120)
        assert site.published() == expected[:9]
        daemon.take(events[600:])
        daemon.live_for(11)
        assert site.published() == expected
        assert daemon.status.outcomes.counts["accepted"] == len(events)


def test_an_outage_is_no_idleness_even_just_after_it_has_ended(site):
    with stepped(site, FakeClock(25), grace="1s", idle="20s") as daemon:
        daemon.take(chatter(25))
        daemon.live_for(4, log_answers=False)
        assert daemon.status.why_not_ready() is None
        daemon.live_for(100, log_answers=False)
        assert daemon.status.why_not_ready() == daemon.log.outage
        daemon.live_for(19)
        assert (daemon.status.why_not_ready(), len(site.published())) == (None, 6)
        daemon.live_for(2)
        assert len(site.published()) == 9


@pytest.mark.parametrize(("age", "pages"), [(0, True), (3600, False)], ids=["live", "backlog"])
def test_a_shift_pages_for_one_hop_unless_it_is_history(site, age, pages):
    campaign = {"name": "default", "watch_accounts": "critic"}
    events = [*chatter(50), event(50, "like", "fan", "critic"), *[event(61, "post", "late")] * 3]
    with stepped(site, FakeClock(61 + age), grace="0s", campaign=campaign) as daemon:
        daemon.take(events)
        assert [json.loads(each)["user"] for each in site.values(site.shifts)] == ["critic"]
        daemon.live_for(9)
        assert len(daemon.results.alerts.active()) == pages
        daemon.live_for(2)
        assert daemon.results.alerts.active() == []


def test_it_saves_a_second_after_results_and_thirty_after_mere_events(site):
    def saves():
        return daemon.status.saves.collect()[0].samples[0].value

    events = chatter(15)
    with stepped(site, FakeClock(15), grace="0s", idle="1h") as daemon:
        daemon.take(events[:100])
        daemon.live_for(29)
        assert saves() == 1  # That of the start.
        daemon.live_for(1.5)
        assert saves() == 2
        daemon.take(events[100:])
        daemon.live_for(1)
        assert saves() == 3
        daemon.live_for(100)
        assert saves() == 3


def test_feed_keeps_the_pace_of_its_speed(tmp_path):
    clock, seconds = FakeClock(1000), [0, 0, 4, 3, 60]
    with closing(EmbeddedLog(tmp_path, clock=clock)) as log:
        feeder = Feeder(log, Topics("paced"), speed=2, clock=clock)
        events = [event(each, "post", "a") for each in seconds]
        feeder.send(passing(events[:4]))
        feeder.send(passing([{"kind": "delete", "ref": "p"}, events[4]]))
        written = [each.timestamp / 1000 - T0 - 1000 for each in read_all(log, feeder.topic)]
    assert written == [0, 0, 2, 2, 2, 30]
