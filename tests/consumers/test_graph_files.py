import gzip

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from swaywatch.consumers.base.errors import UsageError
from swaywatch.consumers.graphs.graph_files import read_graph
from swaywatch.state.static import StaticGraph
from tests.support import graphs, judge
from tests.support.data import GRAPHS

BANNER = "%%MatrixMarket matrix coordinate"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("graphs") / "graph"

    def links(content, weighted=False, undirected=False):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return graphs.links(StaticGraph.of(read_graph(str(path), weighted, id), undirected))

    return links


@pytest.mark.parametrize(
    "content",
    [
        "1 2\n3 2\n2 3\n",
        "\ufeff# From\tTo, and so on\r\n\r\n 1   2 \r\n3\t2\r\n% note\r\n2 3",
        "1 2\n1 2\n2 2\n3 2 # twice\n2 3 {'weight': 7}\n",
        "1 2 0,5\n3 2 1700000000\n2 3\n",
        "1 2 like x\n3 2 reply y\n2 3 like z\n",
        "id,source,target\n0,1,2\n1,3,2\n2,2,3\n",
        ",source,weight,target\n0,1,7,2\n1,3,7,2\n,source,weight,target\n2,2,7,3\n",
        "My network\n;;\nFollower;Followed\n2;1\n2;3\n3;2\n",
        "actor target time\n2 1 0\n2 3 0\n3 2 0\n",
        "1\t2\n3 2\n2\t3 \n",
        "1,2\n,\n 3 , 2\n2,3,\n",
        '"1";"2";0,5\n"3";"2";1\n"2";"3";1\n',
        '"1" "2"\n"3" "2"\n"2" "3"\n',
        "end_vertex_1, end_vertex_2\n1,2\n3,2\n2,3\n",
        "citing cited\n1 2\n3 2\n2 3\n",
        "Source,Target,Type\n1,2,Directed\n3,2,Directed\n2,3,Directed\n",
        "TARGET\tSOURCE\n2\t1\n2\t3\n3\t2\n",
        f"{BANNER} pattern general\n% note\n3 3 3\n1 2\n3 2\n2 3\n",
        "graph [ directed 1 node [ id 1 ] node [ id 2 ] node [ id 3 ] edge [ source 1 target 2 ]\n"
        "edge [ source 1 target 2 ] edge [ source 3 target 2 ] edge [ source 2 target 3 ] ]",
        "\n".join(nx.generate_graphml(nx.DiGraph([(1, 2), (3, 2), (2, 3)]))),
        gzip.compress(b"1 2\n3 2\n2 3\n"),
        b"\xff\xfesource,target\n1,2\n3,2\n2,3\n",
    ],
)
def test_one_graph_however_it_is_saved(read, content):
    assert read(content) == {("1", "2"): 0.5, ("3", "2"): 0.5, ("2", "3"): 1}


@pytest.mark.parametrize(
    ("content", "link"),
    [
        ("u v\n", ("u", "v")),
        ("user1 user2\nuser1 user2\n", ("user1", "user2")),
        ("node2,node1\n", ("node2", "node1")),
        ("node1,node2\nann,bob\n", ("ann", "bob")),
        ("a,b,weight\nann,bob,3\n", ("ann", "bob")),
        ('ann "bob ray"\n', ("ann", "bob ray")),
        ('"#r",#s\n', ("#r", "#s")),
        ("007 7\n", ("007", "7")),
        ("from,to\nNew York,Zoë\n", ("New York", "Zoë")),
        ("New York\tà la, carte\n", ("New York", "à la, carte")),
        ('"a,""b""",c\n', ('a,"b"', "c")),
    ],
)
def test_ids_are_kept_as_written(read, content, link):
    assert read(content) == {link: 1}


@pytest.mark.parametrize(
    ("content", "undirected"),
    [
        ("1 2 0.25\n", True),
        ("% sym weighted\n1 2 0.25\n", False),
        ("1 2 {'color': 'red', 'weight': 0.25}\n", True),
        ("source,target,count,weight\n1,2,1,0.25\n", True),
        (
            'Creator "x" graph [ node [ id 1 ] node [ id 2 ] '
            "edge [ source 1 target 2 weight 25e-2 ] ]",
            False,
        ),
        (
            '<graphml xmlns="http://graphml.graphdrawing.org/xmlns"><key id="w" for="edge" '
            'attr.name="weight" attr.type="double"><default>0.25</default></key>'
            '<graph><edge source="1" target="2"/></graph></graphml>',
            False,
        ),
        ("source;target;weight\n1;2;0,25\n2;1;2.5e-1\n", False),
        (f"{BANNER} real symmetric\n2 2 1\n2 1 .25\n", False),
        ("graph [ node [ id 1 ] node [ id 2 ] edge [ source 1 target 2 value 0.25 ] ]", False),
        ("\n".join(nx.generate_graphml(nx.Graph([(1, 2, {"weight": 0.25})]))), False),
    ],
)
def test_weights_and_undirected_links(read, content, undirected):
    assert read(content, True, undirected) == {("1", "2"): 0.25, ("2", "1"): 0.25}


def test_a_reverse_link_that_is_listed_keeps_its_own_weight(read):
    assert read("a b 0.1\nb a 0.2\n", True, True) == {("a", "b"): 0.1, ("b", "a"): 0.2}


@pytest.mark.parametrize(
    ("content", "weighted", "words"),
    [
        ("1 2\n\noops\n", False, "line 3: expected two ids, found only 'oops'"),
        ("1,2\n3 4\n", False, "line 2: expected two ids, found only '3 4'"),
        ("1 2 3 4\n2 3 4\n3 4\n", False, "line 1: it has 4 fields where others have 2"),
        ("0,1,1\n1,0,0\n1,0,0\n", False, "adjacency matrix"),
        ("a -> b\n", False, "'->' stands between"),
        ("a pp b\nb pp c\n", False, "'pp' stands between"),
        ('"from" "to"\n"1" "a" "b"\n', False, "line 2: it has 3 fields, but the header names 2"),
        ("a,#r\n#r,c\n", False, "line 2: '#r' is an id, but here it starts a comment"),
        ('<?xml version="1.0"?><gexf></gexf>', False, "is GEXF"),
        ("1,2\n,4\n", False, "line 2: expected two ids"),
        ("Ann Bob\nMary Lou Bob\n", False, "line 2: .* if ids hold spaces"),
        ('1,2\n"3,4\n5,6\n', False, "line 2: a quotation mark is never closed"),
        ("1,2\n1.23457E+17,2\n", False, "line 2: a spreadsheet has rounded"),
        (b"1 2\n\xe9 3\n", False, "line 2: the id .* is not UTF-8"),
        ("1 " + "x" * 513, False, "line 1: an id is longer than 512 bytes"),
        ("1 2\n".encode("utf-16"), False, "is UTF-16: save it as UTF-8"),
        ("1 2\r\n".encode("utf-16-be"), False, "is not UTF-8 text"),
        (b"PAR1\r\x15\0", False, "is not UTF-8 text"),
        (b"PK\x03\x04", False, "is a workbook or a zip archive"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0\0", False, "is a workbook or a zip archive"),
        ("1 2\r3 4\r", False, "CR alone"),
        ('{"nodes": []}', False, "is JSON"),
        (gzip.compress(b"1 2\n" * 10_000)[:-10], False, "cut off"),
        ("1 2 0.5\n1 3\n", True, "line 2: the link has no weight"),
        ("1 2 nan\n", True, "line 1: the link has the weight nan"),
        ("1 2 2\n", True, "not a probability from 0 to 1"),
        (f"{BANNER} pattern general\n3 3 2\n1 2\n", False, "2 entries are promised, but 1 follow"),
        (f"{BANNER} pattern general\n3 3 1\n0 2\n", False, "line 3: expected two numbers from 1"),
        (f"{BANNER} pattern general\n3 4 1\n1 2\n", False, "square, not 3 by 4"),
        ("%%MatrixMarket matrix array real general\n1 1\n0\n", False, "coordinate layout"),
        ("graph [ node [ id 1 ] edge [ source 1 target 2 ] ]", False, "GML: .* undefined target"),
        ("<graphml><graph>", False, "not valid GraphML: no element found"),
    ],
)
def test_a_fault_names_its_place_and_cause(read, content, weighted, words):
    with pytest.raises(UsageError, match=words):
        read(content, weighted)


@pytest.mark.parametrize("line", ["{}\t2", "2\t{}"])
@pytest.mark.parametrize(
    "rounded",
    ["1.23457E+11", "1,23457E+17", "1.23457e+15", "1.23457e+17", "1.2345678901234568e+17", "1E+18"],
)
def test_an_id_that_is_clearly_rounded_refuses_the_graph(read, line, rounded):
    with pytest.raises(UsageError) as refusal:
        read(f"+1\tc++\n{line.format(rounded)}\n")
    assert f"line 2: a spreadsheet has rounded the id '{rounded}'" in str(refusal.value)


@pytest.mark.parametrize(
    "node",
    [
        pytest.param("1.200000000000000000e+01", id="numpy.savetxt"),
        pytest.param("1.234567890123456000e+15", id="numpy.savetxt, long"),
        pytest.param("1.200000e+01", id="printf"),
        pytest.param("1.5e+06", id="R"),
        pytest.param("1e+05", id="R, one digit"),
        pytest.param("1E+05", id="small and round"),
        pytest.param("1234567890123456.0", id="pandas"),
        pytest.param("2.4E10", id="a clone's name"),
        pytest.param("PHONE+44", id="a word"),
    ],
)
def test_an_id_that_only_looks_like_a_float_is_kept(read, node):
    assert read(f"{node} +1\n") == {(node, "+1"): 1}


def test_a_weight_or_a_time_may_have_an_exponent(read):
    assert read("1 2 1.23457E+17\n") == {("1", "2"): 1}


_PIECES = [*'12a \t\n\n\r,;"#{\0é', "0.5", "source", "target", f"{BANNER} real\n", "graph [", "]"]


@given(st.lists(st.sampled_from(_PIECES), max_size=30).map("".join) | st.binary(), st.booleans())
def test_any_bytes_give_a_sound_graph_or_a_refusal(read, content, weighted):
    try:
        links = read(content, weighted)
    except UsageError:
        return
    assert all(u and v and u != v and 0 <= weight <= 1 for (u, v), weight in links.items())


@pytest.mark.parametrize(
    "file", [*(study.file for study in judge.STUDIES.values()), judge.SLASHDOT]
)
def test_public_graphs_read_as_other_libraries_read_them(read, needs, file):
    assert read(needs(GRAPHS / file).read_bytes()).keys() == set(judge.read(file).edges)
