"""What each kind of event does to a window, with values worked out by hand."""

import numpy as np
import pytest

from swaywatch.consumers.events.batch import Origin
from swaywatch.state.methods import Measure, OpinionModel
from swaywatch.state.stream import Stream
from tests.support.events import (
    EVERYTHING,
    columns,
    end_s,
    event,
    finish,
    opinions,
    snapshots,
    weights,
    windowing,
)

PLAIN = {"measure": Measure.PAPER, "opinion": OpinionModel.PROBABILITY}


def last(events, shape=None, **methods):
    return snapshots(events, shape, **methods)[-1]


def test_influence_runs_from_target_to_actor_and_never_to_oneself():
    window = last([event(0, "repost", "fan", "star"), event(1, "reply", "star", "star")])
    assert weights(window) == {("star", "fan"): pytest.approx(1 / (1 + 4))}


def test_an_action_halves_in_worth_every_sixth_of_the_window():
    events = [event(0, "like", "fan", "star"), event(25, "post", "other")]
    assert weights(last(events, windowing(60))) == {("star", "fan"): pytest.approx(0.25 / 4.25)}


def test_a_window_includes_its_start_and_not_its_end():
    taken = snapshots([event(10, "like", "a", "b"), event(40, "like", "c", "d")])
    assert [(end_s(each), list(weights(each)), each.partial) for each in taken] == [
        (20, [("b", "a")], False),
        (30, [("b", "a")], False),
        (40, [("b", "a")], False),
        (50, [("d", "c")], True),
    ]


def test_warming_up_lasts_until_a_whole_window_has_been_seen():
    taken = snapshots([event(time, "post", "a") for time in range(5, 50, 10)])
    assert [each.warming_up for each in taken] == [True, True, True, False, False]


def test_a_gap_of_years_gives_one_empty_window():
    taken = snapshots([event(0, "like", "a", "b"), event(60_000_000, "like", "a", "b")])
    assert [each.events for each in taken] == [1, 1, 1, 0, 1]


def test_a_repeated_id_counts_once_while_it_is_in_the_window():
    stream = Stream(windowing(), EVERYTHING)
    copies = [event(time, "like", "a", "b", id="x") for time in (0, 0, 25, 35)]
    outcomes = stream.accept(Origin("test"), columns(copies[:3]), 0.0)
    assert outcomes == {"accepted": 1, "duplicate": 2, "late": 0}
    assert stream.accept(Origin("test"), columns(copies[3:]), 0.0)["accepted"] == 1
    assert [each.events for each in finish(stream)] == [1, 1, 1, 1]


def test_a_like_finds_a_post_that_arrives_after_it_in_the_same_hop():
    events = [event(1, "like", "fan", ref="p"), event(2, "post", "star", id="p")]
    assert list(weights(last(events))) == [("star", "fan")]


@pytest.mark.parametrize(("liked_at", "links"), [(59, [("star", "fan")]), (60, [])])
def test_the_post_index_outlives_the_window_by_the_stated_time(liked_at, links):
    events = [event(0, "post", "star", id="p"), event(liked_at, "like", "fan", ref="p")]
    assert list(weights(last(events, windowing(post_memory=30)))) == links


def test_mentions_count_once_each_but_not_in_a_repost():
    events = [
        event(0, "reply", "a", "b", mentions=["a", "b", "c", "c"]),
        event(1, "repost", "d", "e", mentions=["f"]),
    ]
    assert weights(last(events)).keys() == {("b", "a"), ("c", "a"), ("e", "d")}


def test_platforms_keep_their_users_apart():
    events = [event(0, "like", 1, 2, platform="x"), event(0, "like", 1, 2, platform="y")]
    assert weights(last(events)).keys() == {("x:2", "x:1"), ("y:2", "y:1")}


def test_belief_combines_the_two_shares_and_attention_discounts_them():
    events = [event(0, "post", "a", sentiment=0.8), event(1, "post", "a", sentiment=-0.4)]
    combined = np.array([0.4 * 0.8, 0.2 * 0.6]) / (1 - 0.4 * 0.2)
    assert opinions(last(events, **PLAIN))["a"] == pytest.approx((0.4, 0.2))
    assert opinions(last(events, measure=Measure.PAPER))["a"] == pytest.approx(combined)
    assert opinions(last(events))["a"] == pytest.approx(combined * 2 / 3)


def test_an_old_post_counts_once_for_its_author_however_often_it_is_passed_on():
    events = [
        event(0, "post", "star", id="p", sentiment=0.6),
        *(event(41, "like", fan, ref="p") for fan in "abc"),
        event(42, "repost", "d", "star", ref="p", sentiment=-1),
        event(43, "post", "star", sentiment=0),
    ]
    window = last(events, windowing(post_memory=30), **PLAIN)
    assert opinions(window) == {"star": pytest.approx((0.3, 0)), "d": (0, 1)}


def test_a_reposts_copy_speaks_for_a_post_that_was_never_seen():
    window = last([event(0, "repost", "fan", "star", ref="p", sentiment=0.5)], **PLAIN)
    assert opinions(window)["star"] == (0.5, 0)


def test_a_delete_withdraws_its_event_even_if_it_comes_first():
    events = [
        event(0, "like", "a", "b", id="before"),
        event(11, "delete", ref="before"),
        {"kind": "delete", "ref": "after"},
        event(21, "like", "c", "d", id="after"),
    ]
    assert [list(weights(each)) for each in snapshots(events)] == [[("b", "a")], [], []]


def test_an_unfollow_ends_only_earlier_follows():
    events = [
        *(event(0, "follow", "a", star) for star in "xy"),
        *(event(11, "unfollow", "a", star) for star in "xy"),
        event(12, "follow", "a", "y"),
    ]
    assert list(weights(last(events))) == [("y", "a")]


def test_a_forgotten_account_is_gone_for_good():
    events = [
        event(0, "like", "a", "gone", sentiment=1),
        event(1, "post", "gone", id="p", sentiment=1),
        event(11, "forget", "gone"),
        event(21, "like", "b", ref="p"),
        event(500, "reply", "b", "gone", mentions=["c"]),
    ]
    taken = snapshots(events)
    assert ["gone" in each.ids.decode() for each in taken] == [True] + [False] * (len(taken) - 1)
    assert list(weights(taken[-1])) == [("c", "b")]
