"""`explain` and `export`, from files and from the state."""

import csv
import io
import json

import networkx as nx
import pytest

from swaywatch.daemon.results.explanation import explain
from swaywatch.state.measures.belief import dempster
from swaywatch.state.methods import Measure
from tests.support.command import swaywatch
from tests.support.events import HOSTILE, event, lines, random_events, snapshots
from tests.support.site import SMALL, chatter

TALK = [
    *(event(0, "repost", f"fan{n}", "big", names={"big": "Big Name"}) for n in range(9)),
    *(event(1, kind, f"fan{n}", "echo") for n in range(3) for kind in ("like", "reply")),
    event(2, "post", "echo", sentiment=-0.8),
]


def test_it_names_the_listeners_their_evidence_and_the_seed_that_covers_them():
    def explained(user):
        return json.loads(
            swaywatch("explain", user, "-", "-k", 1, "--json", stdin=lines(TALK)).stdout
        )

    echo = explained("echo")
    assert (echo["audience"], echo["actions"]) == (3, {"reply": 3, "like": 3})
    assert echo["opinion"] == {"positive": 0, "negative": 0.4, "unknown": 0.6}
    overall, advocates, detractors = echo["sets"]
    assert overall["covered_by"] == [{"rank": 1, "user": "big", "name": "Big Name", "shared": 3}]
    assert (overall["rank"], overall["covered"], detractors["rank"]) == (None, 3, 1)
    assert "not clearly positive" in advocates["reason"]
    [listener] = echo["listeners"]
    masses = [(i["name"], i["influence"], i["passivity"]) for i in listener["indicators"]]
    assert masses == [("repost", 0, 0.1), ("reply", 0.2, 0), ("like", 0.2, 0)]
    assert explained("@big name")["user"] == "big"
    assert (
        "no account with that id"
        in swaywatch("explain", "x", "-", stdin=lines(TALK), status=2).stderr
    )


@pytest.mark.parametrize("measure", Measure)
def test_the_masses_and_reliabilities_shown_combine_to_the_weight(measure):
    links = 0
    for seed in range(12):
        for snapshot in snapshots(random_events(seed), measure=measure):
            for user in snapshot.ids.decode():
                for listener in explain(user, snapshot, [], 10).listeners:
                    if listener.weight:
                        fused = 0.0, 0.0
                        for each in listener.indicators:
                            trusted = (
                                each.reliability * each.influence,
                                each.reliability * each.passivity,
                            )
                            fused = dempster(*fused, *trusted)
                        assert fused[0] == pytest.approx(listener.weight, abs=1e-3)
                        links += 1
    assert links > 50


def test_hostile_ids_and_handles_stay_text_in_the_terminal_csv_and_graph_files(tmp_path):
    path = tmp_path / "events.jsonl"
    path.write_bytes(
        lines(event(0, "like", f"f{n}", u, names={u: u}) for n, u in enumerate(HOSTILE))
    )
    shown = (
        swaywatch("explain", HOSTILE[0], path, "-k", 50).stdout + swaywatch("replay", path).stdout
    )
    assert b"\x1b" not in shown
    assert b"[bold red]" in shown

    exported = swaywatch("export", path, "--window", "all").stdout.decode()
    rows = list(csv.DictReader(io.StringIO(exported, newline="")))
    assert sorted(row["name"].removeprefix("'") for row in rows) == sorted(HOSTILE)
    assert not [row for row in rows if row["user"].lstrip()[0] in "=+-@"]

    for suffix, read in (("gexf", nx.read_gexf), ("graphml", nx.read_graphml)):
        swaywatch("export", path, "--output", tmp_path / f"graph.{suffix}")
        graph = read(tmp_path / f"graph.{suffix}")
        expected = {(u.replace("\x1b", "\ufffd001b"), f"f{n}"): 0.2 for n, u in enumerate(HOSTILE)}
        assert nx.get_edge_attributes(graph, "weight") == expected
        assert sorted(nx.get_node_attributes(graph, "rank_celf_any").values()) == [*range(1, 9)]
        assert graph.nodes[HOSTILE[0]]["label"] == HOSTILE[0]


def test_the_state_gives_what_the_files_give_also_while_the_daemon_runs(site):
    events = [*chatter(45), event(44, "forget", "u2")]
    site.feed("-", stdin=lines(events))
    site.run_to_end(*SMALL)
    for command in (["explain", "u1", "--json"], ["export"], ["export", "--to", "gexf"]):
        from_files = swaywatch(*command, "-", *SMALL, stdin=lines(events)).stdout
        assert swaywatch(*command, *site.state).stdout == from_files
        assert b"u3" in from_files
        assert b",u2," not in from_files
    with site.daemon(*SMALL, "--history", 2) as daemon:
        assert json.loads(daemon.get("/api/explain?user=u1")[1])["sets"][0]["rank"] == 1
        assert b"Seed #1" in swaywatch("explain", "u1", *site.state).stdout
