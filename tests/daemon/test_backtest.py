"""`backtest`, as users call it."""

import json
from statistics import geometric_mean
from xml.etree import ElementTree

import numpy as np
import pytest

from swaywatch.daemon.backtest.verdicts import ratio_interval
from tests.support.command import swaywatch
from tests.support.data import SOAK
from tests.support.events import T0, event, lines
from tests.support.foresight import STREAMS
from tests.support.site import SMALL, chatter, replayed


def verdicts(*arguments, **options):
    done = swaywatch("backtest", *arguments, "--json", **options)
    return {
        (each["selector"], each["scenario"]): each
        for each in map(json.loads, done.stdout.splitlines())
    }


def test_a_backtest_worked_out_by_hand():
    # Window 2 is the first whole one. `old` has the larger audience there, and `hot` the fresher.
    acts = [(0, f"f{n}", "old") for n in range(4)] + [(19, f"g{n}", "hot") for n in range(3)]
    acts += [(20, "x", "hot"), (21, "x", "hot"), (22, "y", "hot"), (23, "z", "old")]
    acts += [(24, f"h{n}", "unknown") for n in range(9)]
    events = lines([event(time, "like", *ends) for time, *ends in acts])
    options = ("--window", "20s", "--hop", "10s", "-k", 1, "--selectors", "celf")
    found = verdicts("-", *options, stdin=events)
    assert list(found) == [("celf", "any"), ("leaderboard", "any")]
    assert found["celf", "any"] == {
        "campaign": "default",
        "scenario": "any",
        "selector": "celf",
        "windows": 1,
        "reached": 2,
        "leaderboard": 1,
        "hindsight": 2,
        "ratio": 2,
        "interval": None,
        "of_hindsight": 1,
        "turnover": 1,
        "by_window": [
            {"end": "2023-11-15T00:00:20Z", "reached": 2, "leaderboard": 1, "hindsight": 2}
        ],
    }


def test_scores_equal_a_count_from_the_seeds_of_replay(tmp_path):
    events, options = chatter(150), (*SMALL, "-k", 4, "--selectors", "celf,forecast")
    found = verdicts("-", *options, "--chart", tmp_path / "chart.svg", stdin=lines(events))
    expected = dict.fromkeys([key for key in found if key[0] != "leaderboard"], 0)
    for number, each in enumerate(map(json.loads, replayed(events, *options))):
        end, seeds = T0 + 10 * (1 + number // 6), {seed["user"] for seed in each["seeds"]}
        after = (e for e in events if end <= e["time"] < end + 10 and e["actor"] != e["target"])
        people = {e["actor"] for e in after if e["target"] in seeds}
        expected[each["selector"], each["scenario"]] += 0 if each["warming_up"] else len(people)
    assert {key: found[key]["reached"] for key in expected} == expected
    assert len(expected) == 6
    assert ElementTree.parse(tmp_path / "chart.svg").getroot().tag.endswith("svg")
    table = swaywatch("backtest", "-", *options, stdin=lines(events)).stdout.decode()
    assert "{:.3f} to {:.3f}".format(*found["forecast", "any"]["interval"]) in table


def test_changing_later_events_never_changes_an_earlier_window():
    events, options = chatter(100), (*SMALL, "--selectors", "rbneim,ls-clique,forecast")
    changed = [e if e["time"] < T0 + 70 else e | {"target": f"{e['target']}x"} for e in events]
    one, other = (replayed(each, *options) for each in (events, changed))
    assert one[: 7 * 9] == other[: 7 * 9]
    assert all(a != b for a, b in zip(one[7 * 9 :: 3], other[7 * 9 :: 3], strict=True))


def test_the_interval_holds_the_true_ratio_about_as_often_as_it_says():
    rng, held = np.random.default_rng(0), []
    for _ in range(200):
        volumes = 100 * np.exp(np.sin(np.arange(100) / 4))
        low, high = ratio_interval(rng.poisson(1.2 * volumes), rng.poisson(volumes))
        held.append(low <= 1.2 <= high)
    assert 0.88 <= np.mean(held) <= 0.99


def test_on_public_streams_forecast_beats_the_leaderboard():
    ratios = []
    for name, stream in STREAMS.items() if SOAK else [("CollegeMsg", STREAMS["CollegeMsg"])]:
        if reason := stream.why_absent():
            pytest.skip(reason)
        # LS-Clique takes minutes on the larger two, so `make bench` has those.
        selectors = "forecast,ls-clique" if name == "CollegeMsg" else "forecast"
        found = verdicts(*stream.arguments(), "--selectors", selectors)
        assert all(each["ratio"] >= 1 for each in found.values())
        ratios.append(found["forecast", "any"]["ratio"])
    assert geometric_mean(ratios) >= 1.08


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("backtest - --selectors celf --window 1d", "nothing to score"),
        ("backtest - --chart chart.doc", "should end in .png, .svg or .pdf"),
        ("backtest - --chart missing/chart.png", "its folder is missing"),
        ("backtest - --kind reply,like", "give one, or one for each file"),
        ("select - --selectors forecast", "needs events over time"),
    ],
)
def test_a_mistake_is_named(arguments, words):
    done = swaywatch(*arguments.split(), stdin=b"a b 1700000000\n", status=2)
    assert words in done.stderr.splitlines()[-1]
