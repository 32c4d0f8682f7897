"""Campaigns, `--follows`, `inspect` and platforms' records, as users meet them."""

import json

import pytest

from tests.support.command import swaywatch
from tests.support.data import DATA
from tests.support.events import T0, event, lines
from tests.support.site import SMALL, chatter, replayed

TABLES = {
    "tea": '[[campaign]]\nname = "tea"\nterms = ["tea"]\nexclude_accounts = [1]\n',
    "Café": '[[campaign]]\nName = "Café"\nterms = "coffee, latte"\nwatch-accounts = ["@U2"]\n',
}


def config(folder, *names):
    path = folder / f"{len(names)}{names[0]}.toml"
    path.write_text("".join(TABLES[name] for name in names), encoding="utf-8")
    return "--config", path


def test_two_campaigns_in_one_daemon_give_the_sets_of_two_with_one_each(site, tmp_path):
    words = ["tea", "coffee", "tea or latte", "rain"]
    events = [each | {"text": words[n % 4]} for n, each in enumerate(chatter(60))]
    site.selectors = ("--selectors", "celf,forecast")
    site.feed("-", stdin=lines(events))
    site.run_to_end(*SMALL, *config(tmp_path, "tea", "Café"))
    together = site.published()
    for name in TABLES:
        apart = replayed(events, *SMALL, *site.selectors, *config(tmp_path, name))
        assert [each for each in together if json.loads(each)["campaign"] == name] == apart
        assert len(apart) == 6 * 6
    seeds = [
        (each["campaign"], seed) for each in map(json.loads, together) for seed in each["seeds"]
    ]
    assert {(name, seed["user"]) for name, seed in seeds if "watched" in seed} == {("Café", "u2")}
    site.run_to_end(*SMALL, *config(tmp_path, "Café"))
    assert site.published() == together


def test_a_platforms_records_that_are_fed_give_the_messages_of_replay(site, needs):
    path = needs(DATA / "payloads" / "twitter-v2" / "flat.jsonl")
    site.feed(path)
    site.run_to_end(*SMALL)
    assert site.published() == swaywatch("replay", path, *SMALL, "--json").stdout.splitlines()


@pytest.mark.parametrize(
    "content", ["@Fan B\n", "source,target\nfan,b\n", "followed,follower\nb,fan\n"]
)
def test_follows_break_a_tie(tmp_path, content):
    (tmp_path / "follows").write_text(content)
    events = [event(0, "like", "fan", star) for star in "ab"]
    window, period = replayed(events, "--scenarios", "any", "--follows", tmp_path / "follows")
    for each in (window, period):
        assert [seed["user"] for seed in json.loads(each)["seeds"]] == ["b", "a"]


def test_inspect_accounts_for_every_record():
    events = [
        event(0, "post", "a", id="p", mentions=["b", "b", "a"], extra=1),
        event(1, "post", "a", id="p"),
    ]
    events += [event(9, "RT", "c", ref="p"), event(5, "like", "c", ref="lost"), {"kind": "wink"}]
    report = swaywatch("inspect", "-", stdin=lines(events) + b"\n").stdout.decode()
    assert dict(line.split(None, 1) for line in report.splitlines()) == {
        "file": "standard input (events)",
        "records": "6",
        "events": "3: 1 post, 1 repost, 1 like",
        "skipped": "2: 1 blank, 1 duplicate id",
        "rejected": "1: 1 kind is not one of repost",
        "span": "2023-11-15T00:00:00Z to 2023-11-15T00:00:09Z",
        "replay": "--window 1m --hop 5s",
        "targets": "1 another account, 0 oneself, 1 unknown",
        "mentions": "1",
    }
    canonical = swaywatch("inspect", "-", "--json", stdin=lines(events)).stdout
    post, repost, _ = map(json.loads, canonical.splitlines())
    assert (post["mentions"], repost["target"], "extra" in post) == (["b"], "a", False)
    assert swaywatch("replay", "-", "--json", stdin=canonical).stdout.splitlines() == replayed(
        events
    )


def test_explain_and_export_take_the_window_that_replay_shows():
    stream = lines([*chatter(100), *(event(2000, "post", "x"),) * 50])
    found = json.loads(swaywatch("explain", "u1", "-", "--json", stdin=stream).stdout)
    shown = swaywatch("replay", "-", stdin=stream).stdout.decode()
    assert "Whole period {start} to {end}".format(**found["window"]) in shown
    assert found["sets"][0]["rank"] == 1
    assert b'"u1"' in swaywatch("export", "-", "--to", "gexf", stdin=stream).stdout
    empty = swaywatch("export", "-", "--to", "gexf", *SMALL, stdin=stream, status=2)
    assert "The last window is empty" in empty.stderr


def test_events_too_old_for_any_window_get_one_warning_with_the_way_out(site):
    old = [each | {"time": each["time"] - 1000, "id": None} for each in chatter(5)]
    site.feed("-", "--partitions", 1, stdin=lines([*chatter(20), *old]))
    assert site.run_to_end(*SMALL).stderr.count("count in none. For an earlier time") == 1


def test_a_graph_without_times_is_pointed_to_select():
    done = swaywatch("replay", "-", stdin=b"# From\tTo\n1\t2\n2\t3\n", status=2)
    assert "`swaywatch select` reads such a graph" in done.stderr


@pytest.mark.parametrize(
    ("options", "tables", "words"),
    [
        ((), "", "No event links two accounts"),
        (("--timezone", "Mars"), "", "--timezone 'Mars' invalid timezone"),
        (("--columns", "who=a"), "", "--columns who"),
        (("--columns", "actor=absent"), "", "no column named 'absent'"),
        (("--follows", "missing.txt"), "", "Cannot read missing.txt"),
        ((), "[[campaign]]\nterms = 'x'", "campaign name is missing"),
        (
            (),
            "[[campaign]]\nname = 'a'\nterm = 'x'",
            "unknown key 'term'; the nearest known one is 'terms'",
        ),
        ((), "[[campaign]]\nname = 'a'\n[[campaign]]\nname = 'a'", "two tables named 'a'"),
        ((), "[campaign]\nname = 'a/b'", "with no /"),
        ((), "[[campaign]]\nname = 'a'\nexclude_terms = 'x'", "needs terms"),
    ],
)
def test_a_mistake_is_named(tmp_path, options, tables, words):
    (tmp_path / "config").write_text(tables)
    table = f"actor,time\na,{T0}\n".encode()
    done = swaywatch(
        "replay", "-", *options, "--config", tmp_path / "config", stdin=table, status=2
    )
    assert words in done.stderr.splitlines()[-1]


@pytest.mark.parametrize("time", ["9" * 21, "0001-01-01T00:00:00+14:00", "2999-01-01T10:00:00Z"])
def test_an_absurd_time_costs_only_its_own_row_when_events_are_passed_on(time):
    table = f"actor,target,time\na,b,{T0}\nc,d,{time}\n".encode()
    done = swaywatch("inspect", "-", "--json", stdin=table)
    assert [json.loads(line)["actor"] for line in done.stdout.splitlines()] == ["a"]
    assert "1 accepted, 1 rejected" in done.stderr


def test_inspect_counts_rejections_by_a_cause_without_its_particulars():
    events = [event(0, "like", "a", "b"), event(10**10, "like", "a", "b")]
    cause = b"1 time is more than five minutes ahead of the record's own time\n"
    assert cause in swaywatch("inspect", "-", stdin=lines(events)).stdout
