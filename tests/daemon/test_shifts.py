"""What is a shift, and what is not."""

import random

import pytest

from swaywatch.daemon.config.settings import Settings
from swaywatch.daemon.results.current import Results
from swaywatch.daemon.results.messages import ShiftType
from tests.support.clock import FakeClock
from tests.support.events import T0, columns, event
from tests.support.planted import WITHIN_HOPS, messages_of, trial

STEADY = {f"a{rank}": 120 // (rank + 1) + 5 for rank in range(14)}


def shifts_of(rates_at, hops=40, said_at=lambda hop: {}, copies=2, **options):
    """Run hops of 10 s, in which accounts draw about their rate of new fans."""
    rng, events = random.Random(1), []
    for hop in range(hops):
        for user, rate in rates_at(hop).items():
            fans = range(round(rng.gauss(rate, rate**0.5)))
            events += [event(10 * hop, "like", f"{user}-{hop}-{n}", user) for n in fans]
        events += [
            event(10 * hop, "post", u, sentiment=s) for u, s in said_at(hop).items()
        ] * copies
    found = messages_of(columns(events), window="60s", hop="10s", **options)
    return found.shifts, [(each.end // 10**7 - T0 // 10 - 1, each.tag) for each in found.shifts]


@pytest.mark.parametrize("plant", ShiftType)
def test_planted_shifts_are_reported_in_time_and_false_ones_are_rare(plant):
    """`make bench ONLY=shifts` gives the rates, over many more streams."""
    trials = [trial(seed, plant) for seed in range(500, 502)]
    assert [each.since_shown <= WITHIN_HOPS for each in trials] == [True] * 2
    assert sum(len(each.false) for each in trials) <= sum(t.quiet_windows for t in trials) / 100


def test_a_newcomer_is_reported_once_and_its_going_once():
    shifts, found = shifts_of(lambda hop: STEADY | {"new": 60 if 20 <= hop < 28 else 0})
    assert [tag for _, tag in found] == ["entered/new", "left/new"]
    first = shifts[0]
    assert (found[0][0], first.previous_rank, first.usual_audience) == (20, None, 0)
    assert first.id == f"default/celf/any/{first.window.end}/entered/new"
    assert first.summary == (
        f"new is now influencer #{first.rank}: {first.audience} people reached, usually 0"
    )


@pytest.mark.parametrize(
    "rates_at",
    [
        lambda hop: STEADY | {"a0": 100, "a1": 100},
        lambda hop: {user: rate / (20 if 15 <= hop < 28 else 1) for user, rate in STEADY.items()},
        lambda hop: {} if 15 <= hop < 19 or 24 <= hop < 34 else STEADY,
        lambda hop: STEADY | {"early": 300 * (hop >= 2)},
        lambda hop: {user: rate * (1 + 9 * (hop >= 20)) for user, rate in STEADY.items()},
    ],
    ids=["near equals", "lull", "dead feed", "warm-up", "everyone surges"],
)
def test_none_is_raised_for(rates_at):
    assert shifts_of(rates_at)[1] == []


def test_one_viral_account_makes_nobody_else_seem_to_fall():
    _, found = shifts_of(lambda hop: STEADY | {"viral": 3000 * (hop >= 15)}, hops=22)
    assert found == [(15, "leader_changed/viral"), (15, "entered/viral")]


def test_one_lasting_change_does_not_hide_the_next():
    def rates_at(hop):
        renamed = {f"b{user}" if hop >= 15 else user: rate for user, rate in STEADY.items()}
        return renamed | ({"ba3": 400} if hop >= 35 else {})

    _, found = shifts_of(rates_at)
    assert (15, "reshuffle") in found
    assert [tag for hop, tag in found if hop > 25] == ["leader_changed/ba3"]


def test_attention_that_comes_post_by_post_is_no_shift():
    rng = random.Random(2)
    posts = [{u: rng.choice((0, 0, 1, 2)) for u in STEADY} for _ in range(70)]
    assert shifts_of(lambda hop: {u: STEADY[u] * n for u, n in posts[hop].items()}, 70)[1] == []


def test_a_flip_shows_in_two_messages_however_far_apart():
    def said_at(hop):
        rare = {"a1": -0.8 if hop >= 30 else 0.8} if hop % 7 == 0 else {}
        return {"a2": 0.7, "a3": 0.6, **rare}

    _, found = shifts_of(lambda _: STEADY, 50, said_at, copies=1, scenarios="any")
    assert found == [(42, "opinion_flipped/a1")]


def test_a_flip_is_reported_once_for_all_scenarios():
    def said_at(hop):
        return {"a1": -0.8 if 20 <= hop < 23 else 0.8, "a2": 0.7}

    shifts, _ = shifts_of(lambda _: STEADY, said_at=said_at, scenarios="positive,any")
    flips = [each for each in shifts if each.type == "opinion_flipped"]
    assert [(each.user, each.scenario, each.stance) for each in flips] == [
        ("a1", "positive", "negative")
    ]
    assert flips[0].summary.startswith("a1 has turned from positive to negative")


def test_a_watched_account_reports_each_entry_and_exit_however_small():
    campaign = {"name": "default", "watch_accounts": "@Tiny"}
    events = [event(10 * hop, "like", f"fan{hop}", "big") for hop in range(20)]
    events += [event(10 * hop, "like", "fan", "tiny") for hop in (0, 8, 14)]
    events.sort(key=lambda each: each["time"])
    found = messages_of(columns(events), window="30s", hop="10s", campaign=campaign).shifts
    assert [(each.type, each.rank, each.previous_rank) for each in found] == [
        ("left", None, 2),
        *[("entered", 2, None), ("left", None, 2)] * 2,
    ]
    assert all(each.watched and each.user == "tiny" for each in found)


def test_only_the_first_selector_raises_them_and_active_ones_are_capped():
    shifts, _ = shifts_of(
        lambda hop: STEADY | {"new": 60 * (hop > 9)}, 14, selectors="pagerank,celf"
    )
    assert {each.selector for each in shifts} == {"pagerank"}
    alerts = Results(Settings(), live=True, clock=FakeClock()).alerts
    alerts.hold([shifts[0].model_copy(update={"user": f"u{n}"}) for n in range(500)])
    alerts.forget({"u0"})
    assert len(alerts.active()) == 49
