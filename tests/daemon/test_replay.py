"""`demo` and `replay`, as users call them."""

import gzip
import json
from collections import Counter

import pytest

from swaywatch.daemon.engine.shared_scorer import SharedScorer
from swaywatch.daemon.offline import demo_data
from swaywatch.selection.choices import SelectorName
from tests.support.accuracy import conference_lists
from tests.support.command import serving, swaywatch
from tests.support.data import USER_2018, USER_2019
from tests.support.events import SCORER, event, lines
from tests.support.site import SMALL, chatter, sets_among


def messages(done):
    return [json.loads(line) for line in sets_among(done.stdout)]


def users(message):
    return [seed["user"] for seed in message["seeds"]]


@pytest.fixture(scope="module")
def demo_sets():
    return messages(swaywatch("demo", "--json"))


@pytest.mark.parametrize("selector", ["celf", "rbneim", "ls-clique"])
def test_the_demo_finds_who_was_planted(demo_sets, selector):
    sets = [each for each in demo_sets if each["selector"] == selector]
    advocates, detractors = sets[-2:]
    assert set(users(advocates)[:5]) == {voice.user for voice in demo_data.ADVOCATES}
    assert users(detractors)[:4] == [
        voice.user for voice in (demo_data.LATECOMER, *demo_data.DETRACTORS)
    ]
    assert demo_data.LATECOMER.user in detractors["shift"]["entered"]
    assert {voice.user for voice in demo_data.REPORTERS}.isdisjoint(
        users(advocates) + users(detractors)
    )


def test_the_demo_prints_tables_and_can_serve_its_results():
    shown = swaywatch("demo", "--selectors", "celf").stdout.decode()
    words = "Advocates", "advocate_1", "Detractors", "detractor_1", "critic is now detractor #1"
    places = [shown.rindex(word) for word in words]
    assert places == sorted(places)
    with serving("demo", "--serve", "--selectors", "celf") as demo:
        latest = json.loads(demo.get("/api/seeds")[1])
        gain = demo.metric("swaywatch_seed_gain", selector="celf", scenario="negative", rank="1")
        assert gain == latest[2]["seeds"][0]["gain"]
        assert len(demo.samples("swaywatch_seed_gain")) == 30
        assert {each["user"] for each in json.loads(demo.get("/api/shifts")[1])} == {
            "sudden_critic"
        }
        assert demo.get("/nothing")[0] == 404
        assert demo.get("/api/explain")[0] == 400
        assert "no such campaign" in str(demo.get("/api/explain?user=advocate_1&campaign=x")[1])
        assert demo.stop() == 0


def test_the_demos_events_are_a_sample_file_that_gives_the_same_sets(demo_sets):
    sample = swaywatch("demo", "--events").stdout
    done = swaywatch("replay", "-", "--window", "6h", "--hop", "1h", "--json", stdin=sample)
    assert messages(done) == [each for each in demo_sets if each["selector"] == "celf"]


def test_a_message_worked_out_by_hand():
    events = [
        event(0, "like", "x", "old"),
        event(30, "post", "star", id="p", sentiment=0.8, names={"star": "The Star"}),
        *(event(31, "like", fan, ref="p") for fan in "ab"),
    ]
    done = swaywatch("replay", "-", *SMALL, "--json", "--scenarios", "any", stdin=lines(events))
    first, *_, last = messages(done)
    assert (first["id"], first["shift"]) == ("default/celf/any/2023-11-15T00:00:10Z", None)
    opinion = {"positive": 0.4, "negative": 0.0, "unknown": 0.6}
    assert last == {
        "schema": "swaywatch.seeds/1",
        "id": "default/celf/any/2023-11-15T00:00:40Z/partial",
        "campaign": "default",
        "selector": "celf",
        "scenario": "any",
        "measure": "attention",
        "window": {"start": "2023-11-15T00:00:10Z", "end": "2023-11-15T00:00:40Z"},
        "warming_up": False,
        "partial": True,
        "graph": {"users": 3, "links": 2, "events": 3},
        "spread": 1.4,
        "seeds": [
            {
                "rank": 1,
                "user": "star",
                "name": "The Star",
                "gain": 1.4,
                "audience": 2,
                "opinion": opinion,
            }
        ],
        "shift": {"entered": ["star"], "exited": ["old"], "overlap": 0.0},
    }


def test_celf_goes_first_and_ties_go_to_the_id_that_sorts_first_as_text():
    events = [event(0, "like", f"fan{star}", star) for star in (9, 10, 100)]
    options = ("--selectors", "leaderboard,celf", "--scenarios", "any", "-k", 2, "--json")
    sets = messages(swaywatch("replay", "-", *options, stdin=gzip.compress(lines(events))))
    expected = [("celf", ["10", "100"]), ("leaderboard", ["10", "100"])]
    # Once for the window, and once for the whole period.
    assert [(each["selector"], users(each)) for each in sets] == expected * 2


def test_two_replays_give_the_same_bytes_and_skip_no_window():
    events = lines([*chatter(100), event(200, "post", "late")])
    options = ("--selectors", ",".join(SelectorName), *SMALL, "--json")
    first = swaywatch("replay", "-", *options, stdin=events, PYTHONHASHSEED="1")
    assert (
        swaywatch("replay", "-", *options, stdin=events, PYTHONHASHSEED="2").stdout == first.stdout
    )
    assert first.stderr == "Read 2,001 records: 2,001 accepted.\n"
    sets = messages(first)
    assert Counter(each["selector"] for each in sets) == dict.fromkeys(SelectorName, 3 * 14)
    for each in sets:
        assert ("guarantee" in each) == (each["selector"] == "ris")
        assert all(("role" in seed) == (each["selector"] == "rbneim") for seed in each["seeds"])


def test_a_forgotten_account_is_not_even_named_as_having_left():
    events = [event(0, "like", "fan", "gone"), event(11, "forget", "gone")]
    done = swaywatch("replay", "-", *SMALL, "--json", "--scenarios", "any", stdin=lines(events))
    assert [b"gone" in line for line in done.stdout.splitlines()] == [True, False]


def test_a_bad_line_is_reported_and_changes_nothing_else(tmp_path):
    good = lines([event(0, "like", "a", "b")])
    path = tmp_path / "events.jsonl"
    path.write_bytes(good + b'{"kind": "wink"}\n' + good)
    done = swaywatch("replay", path, "--json")
    assert f"{path}, line 2: kind 'wink'" in done.stderr
    assert "Read 3 records: 2 accepted, 1 rejected." in done.stderr
    assert done.stdout == swaywatch("replay", "-", "--json", stdin=good * 2).stdout


def test_hostile_ids_stay_text_in_the_terminal():
    done = swaywatch("replay", "-", stdin=lines([event(0, "like", "a", "[red]\x1b[2J:smile:\n")]))
    assert rb"[red]\x1b[2J:smile:\n" in done.stdout
    assert b"\x1b" not in done.stdout


def test_too_many_links_stop_the_run_instead_of_being_sampled():
    events = lines([event(0, "like", fan, "star") for fan in "abc"])
    done = swaywatch("replay", "-", "--max-links", 2, "--json", stdin=events, status=1)
    assert "3 links, more than --max-links" in done.stderr
    assert not done.stdout


@pytest.mark.parametrize("path", [USER_2018, USER_2019], ids=["2018", "2019"])
def test_at_a_friendly_conference_scenarios_differ_and_detractors_are_rare(needs, path):
    detractors, shared = conference_lists(needs(path))
    assert detractors < 1
    assert max(shared.values()) < 0.95


def test_a_second_run_compiles_nothing():
    """Numba says on standard output what it saves and loads."""
    options = "replay", "-", *SMALL, "--selectors", "celf,ris,forecast,pagerank"
    for _ in range(2):
        said = swaywatch(*options, stdin=lines(chatter(35)), NUMBA_DEBUG_CACHE="1").stdout
    assert b"data loaded" in said
    assert b"data saved" not in said


def test_scoring_on_several_cores_changes_no_score_even_if_a_helper_dies():
    texts = [f"{word} kettle {n}" for n in range(2000) for word in ("good", "not good", "a")]
    scorer, langs = SharedScorer(), [None] * len(texts)
    scorer.score_all([text + "!" for text in texts], langs)
    for started in scorer._starts.values():
        started.result()
    assert scorer.score_all(texts, langs) == SCORER.score_all(texts, langs)
    for worker in scorer._starts:
        worker._running[0].kill()
    texts = [text + "?" for text in texts]
    assert scorer.score_all(texts, langs) == SCORER.score_all(texts, langs)


def test_the_shifts_at_the_end_leave_out_an_account_that_was_forgotten_since(tmp_path):
    config = tmp_path / "swaywatch.toml"
    config.write_text('[[campaign]]\nname = "c"\nwatch_accounts = ["gone", "kept"]\n')
    events = [*chatter(50), *(event(51, "like", "fan", star) for star in ("gone", "kept"))]
    events.append(event(65, "forget", "gone"))
    shown = swaywatch("replay", "-", *SMALL, "--config", config, stdin=lines(events)).stdout
    shifts = shown.partition(b"Shifts")[2]
    assert (b"kept" in shifts, b"gone" in shown) == (True, False)
