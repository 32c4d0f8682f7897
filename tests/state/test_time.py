"""When windows close, and what becomes of late events. The clock is a plain number here."""

from collections import Counter

import pytest

from swaywatch.consumers.base.times import DAY, SECOND
from swaywatch.consumers.events.batch import Origin
from swaywatch.daemon.config.campaigns import Campaign
from swaywatch.state.stream import Stream
from tests.support.events import EVERYTHING, T0, columns, end_s, event, finish, windowing

A, B, C = (Origin("topic", number) for number in range(3))


class Topic:
    """Windows of 30 s, one every 10 s, with a grace of 2 s and partitions idle after 60 s."""

    def __init__(self, *partitions, **shape):
        self.stream = Stream(windowing(**{"grace": 2} | shape), EVERYTHING)
        self.stream.watermarks.track(partitions, 0.0)
        self.clock = 0.0
        self.closed = {}
        self.outcomes = Counter()

    def send(self, partition, *times):
        events = columns([event(time, "like", "fan", "star") for time in times])
        self.outcomes.update(self.stream.accept(partition, events, self.clock))
        return self._close()

    def wait(self, seconds, drained=(A, B, C), wall_time=T0 * SECOND + 365 * DAY):
        for _ in range(seconds):
            self.clock += 1
            self.stream.watermarks.excuse_idle(drained, self.clock, wall_time)
        return self._close()

    def _close(self):
        self.closed |= {end_s(each): each.events for each in self.stream.close_due()}
        return list(self.closed)


def test_a_window_closes_when_every_partition_has_passed_its_end_and_the_grace():
    topic = Topic(A, B)
    assert topic.send(A, 1, 50, 50, 50) == []
    assert topic.send(B, 2, 11, 11, 11) == []
    assert topic.send(B, 12, 12, 12) == [10]


def test_disorder_within_the_grace_is_not_late():
    topic = Topic(A)
    topic.send(A, 1, 11, 11, 11, 9, 12, 12, 12)
    assert (topic.closed, topic.outcomes["late"]) == ({10: 2}, 0)


@pytest.mark.parametrize("slow_partition_first", [True, False])
def test_a_late_event_counts_in_the_windows_that_its_own_partition_has_not_passed(
    slow_partition_first,
):
    topic = Topic(A, B)
    deliveries = [(A, (1, 15, 15, 15, 5, 45, 45, 45)), (B, (45, 45, 45))]
    for partition, times in deliveries[:: 1 if slow_partition_first else -1]:
        topic.send(partition, *times)
    assert topic.closed == {10: 1, 20: 5, 30: 5, 40: 3}
    assert topic.outcomes["late"] == 1


def test_an_event_that_missed_all_its_windows_is_counted_and_dropped():
    topic = Topic(A)
    topic.send(A, 100, 100, 100, 5, 115, 115, 115)
    assert (topic.closed, topic.outcomes["late"]) == ({110: 3}, 1)


@pytest.mark.parametrize("stray", [[14], [10**7], [10**7, 10**7]])
def test_a_stray_timestamp_closes_nothing_and_makes_nothing_late(stray):
    topic = Topic(A)
    assert topic.send(A, 1, 2, 3, *stray, 4, 5, 6) == []
    assert topic.outcomes["late"] == 0
    assert topic.wait(1000) == [10]


def test_a_jump_counts_once_later_events_bear_it_out():
    topic = Topic(A)
    assert topic.send(A, 1, 2, 3, 1000, 1001) == []
    assert topic.send(A, 1002) == [10, 20, 30, 40]


def test_old_events_mixed_in_do_not_stall_time():
    assert Topic(A).send(A, 101, 101, 101, 1, 102, 1, 113, 1, 114, 1, 115)[-1] == 110


@pytest.mark.parametrize("stray", [400, 10**7])
def test_a_stray_on_a_lagging_partition_does_not_make_it_look_caught_up(stray):
    topic = Topic(A, B)
    topic.send(A, 1, 500, 500, 500)
    assert topic.send(B, 1, 2, 3, stray) == []


def test_strays_at_the_ends_of_two_partitions_do_not_bear_each_other_out():
    topic = Topic(A, B)
    for partition in (A, B):
        topic.send(partition, 1, 2, 3, 10**5)
    assert topic.wait(100) == [10]


def test_a_jump_that_is_spread_over_sparse_partitions_counts():
    topic = Topic(A, B, C)
    for partition in (A, B, C):
        topic.send(partition, 1, 1, 1, 1005)
    assert topic.wait(100) == [10, 20, 30, 40, 1010]


def test_stragglers_before_a_silence_do_not_keep_the_last_window_open():
    topic = Topic(A)
    topic.send(A, 17, 18, 19, 21, 5, 5, 5, 5)
    assert topic.wait(100)[-1] == 30


def test_a_partition_of_undated_deletes_is_idle_and_they_wait_for_their_targets():
    topic = Topic(A, B)
    for _ in range(7):
        topic.stream.accept(B, columns([{"kind": "delete", "ref": "spam"}]), topic.clock)
        topic.send(A, 1, 15, 15, 15)
        topic.wait(10)
    assert list(topic.closed) == [10]
    topic.stream.accept(A, columns([event(900, "like", "fan", "spammer", id="spam")]), topic.clock)
    assert finish(topic.stream)[-1].graph.links == 0


def test_an_empty_partition_holds_nothing_back_once_it_is_idle():
    topic = Topic(A, B)
    topic.wait(30)
    topic.send(A, 1, 25, 25, 25)
    assert topic.wait(29) == []
    assert topic.wait(1) == [10, 20]


def test_a_partition_that_is_not_confirmed_drained_is_never_idle():
    topic = Topic(A, B)
    topic.send(A, 1, 25, 25, 25)
    assert topic.wait(1000, drained=[A]) == []


def test_an_idle_partition_gets_a_moment_to_show_its_share_of_a_burst():
    topic = Topic(A, B)
    for _ in range(3):
        topic.send(A, 1)
        topic.wait(30)
    topic.send(A, 25, 25, 25)
    assert topic.wait(1) == []
    topic.send(B, 5, 25, 25, 25)
    assert (topic.closed[10], topic.outcomes["late"]) == (4, 0)


def test_a_topic_that_wakes_up_waits_for_all_its_partitions_again():
    topic = Topic(A, B)
    topic.wait(1000)
    topic.send(A, 1, 25, 25, 25)
    assert topic.wait(59) == []


def test_a_quiet_topic_closes_its_last_hop_once_that_has_gone_by_and_then_waits():
    topic = Topic(A, B, window=3600, hop=1200)
    topic.send(A, 1100)
    assert topic.wait(101) == []
    assert topic.wait(1) == [1200]
    assert topic.wait(10_000) == [1200]
    topic.send(A, 1500)
    assert topic.outcomes["late"] == 0


def test_a_lone_last_event_far_ahead_counts_only_if_the_wall_clock_agrees():
    topic = Topic(A)
    topic.send(A, 1, 2, 3, 5000)
    assert topic.wait(100) == [10]
    assert topic.wait(1, wall_time=(T0 + 5100) * SECOND) == [10, 20, 30, 40, 5010]


def test_partitions_far_ahead_are_named_for_pausing():
    topic = Topic(A, B, C)
    for partition, time in ((A, 1), (B, 9), (C, 500)):
        topic.send(partition, time, time, time)
    assert topic.stream.watermarks.ahead() == [C]


def arriving(events, campaigns=EVERYTHING):
    """Return the windows of 60 s that these events give in this order."""
    stream = Stream(windowing(60, 10), campaigns)
    stream.accept(A, columns(events, campaigns), 0.0)
    return finish(stream)


def test_a_late_event_does_not_end_the_warm_up_early():
    events = [event(time, "post", "a") for time in range(100, 170)]
    events.insert(15, event(55, "post", "straggler"))
    assert [end_s(each) for each in arriving(events) if not each.warming_up] == [160, 170]


def test_a_late_event_does_not_shorten_an_accounts_time_in_a_campaign():
    posts = [event(time, "post", "a", text="tea") for time in (100, 65)]
    clock = [event(time, "post", "clock") for time in (111, 112, 113)]
    events = [posts[0], *clock, posts[1], event(135, "follow", "b", "a")]
    assert arriving(events, [Campaign(name="tea", terms="tea")])[-1].graph.links == 1


def test_a_dated_copy_of_an_undated_delete_does_not_shorten_its_wait():
    delete = {"kind": "delete", "ref": "spam"}
    events = [delete, event(1, "post", "a"), event(15, **delete)]
    assert arriving([*events, event(900, "like", "fan", "x", id="spam")])[-1].graph.links == 0
