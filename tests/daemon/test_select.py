"""`select`, as users call it."""

import json

import networkx as nx
import pytest

from swaywatch.selection import select
from swaywatch.selection.choices import SelectorName
from tests.support.command import swaywatch


def test_a_result_worked_out_by_hand():
    graph = b"a b\na c\nb c\nc d\n"
    result = json.loads(swaywatch("select", "-", "--json", "-k", 1, stdin=graph).stdout)
    assert result.pop("seconds").keys() == {"load", "select"}
    # a reaches b for certain, c by 0.5 + 0.5, and d by 0.5.
    seed = {"rank": 1, "user": "a", "name": None, "gain": 3.5, "audience": 2, "opinion": None}
    assert result == {
        "selector": "celf",
        "graph": {"users": 4, "links": 4, "events": 0},
        "spread": 3.5,
        "seeds": [seed],
    }


def test_the_command_agrees_with_python(tmp_path):
    graph, path = nx.les_miserables_graph(), tmp_path / "graph.txt"
    nx.write_edgelist(graph, path)
    names = [each for each in SelectorName if each != "forecast"]
    options = ("--undirected", "-k", 5, "--model", "lt", "--evaluate", "--rbneim", "walks=2")
    done = swaywatch("select", path, "--json", "--selectors", ",".join(names), *options)
    for name, line in zip(names, done.stdout.splitlines(), strict=True):
        result = json.loads(line)
        expected = select(graph, 5, name, model="lt", evaluate=True, rbneim={"walks": 2})
        assert [seed["user"] for seed in result["seeds"]] == expected.seeds
        assert [seed.get("role") for seed in result["seeds"]] == (expected.roles or [None] * 5)
        assert [seed.get("community") for seed in result["seeds"]] == (
            expected.communities or [None] * 5
        )
        assert result["simulated"] == pytest.approx(expected.simulated._asdict(), abs=1e-6)
        assert ("guarantee" in result) == (name == "ris")


def test_the_table_shows_labels_as_text():
    graph = 'graph [ directed 1 node [ id 7 label "[b]Zoë&#27;" ] node [ id 8 ]\n'
    graph += "edge [ source 7 target 8 ] ]"
    shown = swaywatch("select", "-", "--evaluate", stdin=graph.encode()).stdout.decode()
    assert "[b]Zoë\\x1b (7)" in shown
    assert "simulated IC spread 2.0 ± 0.0" in shown


@pytest.mark.parametrize(
    ("graph", "options", "status", "words"),
    [
        (b"", (), 2, "no link between two users in standard input"),
        (b"1 2\n3\n", (), 2, "standard input, line 2: expected two ids"),
        (b"1 2\n2 3\n", ("--max-links", 1), 1, "2 links, more than --max-links"),
        (
            b"1 2\n",
            ("--rbneim", "walk=3"),
            2,
            "unknown key 'walk'; the nearest known one is 'walks'",
        ),
        (b"1 2\n", ("--rbneim", "walks"), 2, "--rbneim walks '' should be a valid integer"),
        (b"1 2\n", ("--rbneim", "leaders=1"), 2, "leaders and bridges that add up to 1 at most"),
    ],
)
def test_a_mistake_gets_one_sentence(graph, options, status, words):
    done = swaywatch("select", "-", *options, stdin=graph, status=status)
    [sentence] = done.stderr.splitlines()
    assert words in sentence
    assert not done.stdout
