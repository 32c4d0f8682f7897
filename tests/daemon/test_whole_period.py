"""The whole period, `--window all`, `--from` and `--until`, as users meet them."""

import csv
import gzip
import json
from collections import defaultdict

import pytest

from swaywatch.consumers.base.errors import UsageError
from swaywatch.consumers.base.times import SECOND
from swaywatch.daemon.config.loading import load_settings
from swaywatch.selection.choices import SelectorName
from tests.support.command import swaywatch
from tests.support.data import USER_2019
from tests.support.events import T0, event, lines
from tests.support.site import SMALL, chatter

DAY = 86_400
YEAR = 365 * DAY


def replay(events, *options, **details):
    return swaywatch("replay", "-", "--scenarios", "any", *options, stdin=lines(events), **details)


def messages(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def whole_set(events, *options):
    [found] = messages(replay(events, "--window", "all", "--json", *options))
    return found


def audiences(seed_set):
    return {seed["user"]: seed["audience"] for seed in seed_set["seeds"]}


def likes(seconds, star, count):
    return [event(seconds, "like", f"{star}-fan{n}", star) for n in range(count)]


def test_the_top_ten_of_a_conference_are_mostly_its_ten_largest_audiences(needs):
    listeners = defaultdict(set)
    with gzip.open(needs(USER_2019)) as file:
        for each in map(json.loads, file):
            named = [] if each["kind"] == "repost" else each.get("mentions", [])
            for account in {each.get("target"), *named} - {None, each["actor"]}:
                listeners[account].add(each["actor"])
    largest = sorted(listeners, key=lambda account: -len(listeners[account]))[:10]

    table = swaywatch("replay", USER_2019).stdout.decode().partition("Advocates")[0]
    rows = [row for row in map(str.split, table.splitlines()) if row and row[0].isdigit()]
    shown = {row[1]: int(row[3]) for row in rows}
    assert len(shown) == 10
    assert len(shown.keys() & set(largest)) >= 7
    assert shown == {account: len(listeners[account]) for account in shown}


def test_json_gives_the_windows_and_their_shifts_and_then_the_whole_period():
    events = [*chatter(100), *likes(101, "newcomer", 3)]
    done = replay(events, "--json", "--watch-accounts", "newcomer")
    chosen = done.stderr.partition("Chose ")[2].split()[:4]
    windows = replay(events, "--json", "--watch-accounts", "newcomer", *chosen).stdout
    assert b"swaywatch.shift/1" in windows
    assert b"whole" not in windows
    whole = json.loads(done.stdout.removeprefix(windows))
    assert whole == whole_set(events, "--watch-accounts", "newcomer")
    assert whole["id"] == "default/celf/any/2023-11-15T00:01:42Z/whole"
    assert whole["window"] == {"start": "2023-11-15T00:00:00Z", "end": "2023-11-15T00:01:42Z"}
    flags = [whole[name] for name in ("whole", "partial", "warming_up", "shift")]
    assert flags == [True, True, False, None]


def test_the_tables_show_the_whole_period_unless_a_window_is_given():
    events = [*likes(0, "early", 1200), *likes(30 * DAY, "late", 100)]
    shown = replay(events).stdout.decode()
    assert shown.startswith("Whole period 2023-11-15T00:00:00Z to 2023-12-15T00:00:01Z\n1,300 e")
    assert shown.index("early") < shown.index("late")
    for options in (("--window", "1d"), ("--hop", "1h")):
        assert b"early" not in replay(events, *options).stdout.partition(b"Shifts")[0]


def test_nothing_fades_for_any_selector_even_beside_a_stray_from_decades_ago():
    events = [*likes(-30 * YEAR, "stray", 1), *likes(0, "early", 9), *likes(YEAR, "late", 8)]
    sets = messages(replay(events, "--json", "--selectors", ",".join(SelectorName)))
    whole = [each for each in sets if "whole" in each]
    assert sorted(each["selector"] for each in whole) == sorted(SelectorName)
    for each in whole:
        # A listener's only act has the weight 1 / (1 + 4), and a seed counts itself.
        gains = [(seed["user"], seed["gain"]) for seed in each["seeds"]]
        assert gains == [("early", 2.8), ("late", 2.6), ("stray", 1.2)], each["selector"]


def test_a_reference_finds_its_post_and_its_campaign_however_old_the_post_is():
    events = [event(-20 * YEAR, "post", "author", id="p", text="a kettle")]
    events += [event(n, "like", f"fan{n}", ref="p") for n in range(1100)]
    [*windows, whole] = messages(replay(events, "--json", "--terms", "kettle"))
    assert not any(each["seeds"] for each in windows)
    assert audiences(whole) == {"author": 1100}


def test_a_delete_withdraws_its_event_and_leaves_what_a_post_drew_before():
    events = [
        event(0, "post", "author", id="p", text="awful"),
        event(1, "like", "a", ref="p"),
        event(2, "like", "b", ref="p"),
        event(3, "like", "regrets", ref="p", id="l"),
        event(YEAR, "delete", ref="l"),
        event(YEAR, "delete", ref="p"),
        event(YEAR + 1, "like", "too-late", ref="p"),
    ]
    [seed] = whole_set(events)["seeds"]
    assert (seed["user"], seed["audience"], seed["opinion"]) == ("author", 2, None)


@pytest.mark.parametrize(
    "command",
    [
        ("replay",),
        ("replay", "--until", "2023-11-16"),
        ("export",),
        ("export", "--to", "gexf"),
        ("explain", "kept"),
    ],
)
def test_a_forgotten_account_is_nowhere_in_the_whole_period(command):
    events = [*likes(0, "kept", 3), event(0, "like", "gone", "kept")]
    events += [event(1, "like", "fan", "gone"), event(YEAR, "forget", "gone")]
    shown = swaywatch(*command, "-", stdin=lines(events)).stdout
    assert (b"kept" in shown, b"gone" in shown) == (True, False)


def test_export_keeps_the_rows_of_the_windows_and_adds_the_whole_period():
    def rows(*options):
        done = swaywatch("export", "-", *options, stdin=lines(chatter(100)))
        return list(csv.DictReader(done.stdout.decode().splitlines()))

    whole = rows("--window", "all")
    assert {(row["window_start"], row["partial"]) for row in whole} == {
        ("2023-11-15T00:00:00Z", "true")
    }
    assert rows() == rows("--window", "1m", "--hop", "5s") + whole


def test_from_and_until_give_what_a_file_of_only_that_period_gives():
    events = chatter(100)
    period = "--from", "15 Nov 2023 01:00:20 +01:00", "--until", "2023-11-15T00:01:10Z"
    inside = [each for each in events if 20 <= each["time"] - T0 < 70]
    for options in ((), SMALL):
        done = replay(events, "--json", *period, *options)
        assert done.stdout == replay(inside, "--json", *options).stdout
    assert f"{len(events) - len(inside):,} skipped (outside the period)" in done.stderr


def test_a_period_heeds_later_deletes_and_says_which_targets_it_cannot_know():
    events = [event(0, "post", "author", id="p"), event(DAY, "like", "fan", ref="p")]
    events += [*likes(DAY, "star", 2), event(DAY, "like", "regrets", "star", id="l")]
    events.append(event(YEAR, "delete", ref="l"))
    done = replay(events, "--json", "--from", "2023-11-16", "--until", "2023-11-17")
    assert audiences(messages(done)[-1]) == {"star": 2}
    assert "The target of 1 action is unknown" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (("run", "--window", "all"), "--window all is only for replay, explain and export"),
        (("backtest", "-", "--window", "ALL"), "give a duration"),
        (("replay", "-", "--window", "all", "--hop", "1h"), "takes no --hop"),
        (("export", "--from", "2023-11-15"), "only for files"),
        (("explain", "u1", "--window", "all"), "only for files"),
        (("replay", "-", "--from", "2024-01-01"), "they run from 2023-11-15T00:00:00Z to"),
        (("replay", "-", "--from", "2023-11-15", "--until", "2023-11-15"), "must be after"),
    ],
)
def test_what_cannot_be_answered_is_refused_with_the_reason(arguments, complaint):
    assert complaint in swaywatch(*arguments, stdin=lines(chatter(3)), status=2).stderr


def test_a_whole_period_with_too_many_links_names_the_way_out():
    done = replay(likes(0, "star", 3), "--window", "all", "--max-links", 2, status=1)
    assert "The whole period has 3 links" in done.stderr


@pytest.mark.parametrize("value", ["2023-11-15", "2023-11-15T01:00:00+01:00", '"Nov 15, 2023"', T0])
def test_the_config_file_takes_a_time_in_each_of_its_types(tmp_path, value):
    (tmp_path / "c.toml").write_text(f"from = {value}")
    assert load_settings({"from": None}, str(tmp_path / "c.toml")).period().start == T0 * SECOND


@pytest.mark.parametrize("text", ["2023", "03/04/2023", "soon", "", "9" * 25])
def test_a_time_that_is_in_doubt_is_refused_with_an_example(text):
    with pytest.raises(UsageError, match=r"^--until .*(like 2026-07-10|years 1970)"):
        load_settings({"until": text}, None)
