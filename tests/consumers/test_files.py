import bz2
import gzip
import json
import lzma
import zlib
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from xopen import zstd

from swaywatch.consumers.base.errors import UsageError
from swaywatch.consumers.events.event import Kind
from swaywatch.consumers.formats import lines as line_reading
from tests.support.data import DATA, HIGGS
from tests.support.events import T0, event, lines
from tests.support.files import Loaded

FORMS = {
    "events": lines([event(1, "mention", "a", "b"), event(2, "mention", "é", "a")]),
    "snap": f"a b {T0 + 1}\né a {T0 + 2}\n".encode(),
    "higgs": f"a b {T0 + 1} MT\né a {T0 + 2} MT\n".encode(),
}
ROWS = [(1, Kind.MENTION, "a", "b"), (2, Kind.MENTION, "é", "a")]


def zstd_with_a_long_window(data):
    """Reddit's dumps need 2 GiB, which most readers refuse."""
    compressor = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    return compressor.compress(data) + compressor.flush()


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "save",
    [
        pytest.param(lambda data: data, id="plain"),
        pytest.param(gzip.compress, id="gzip"),
        pytest.param(bz2.compress, id="bzip2"),
        pytest.param(lzma.compress, id="xz"),
        pytest.param(zstd_with_a_long_window, id="zstd"),
        pytest.param(lambda data: b"\xef\xbb\xbf" + data, id="byte-order mark"),
        pytest.param(lambda data: data.replace(b"\n", b"\r\n"), id="CRLF"),
        pytest.param(lambda data: data.replace(b" ", b" \t"), id="tabs"),
        pytest.param(lambda data: b"\n" + data.replace(b"\n", b" \n\n "), id="blank lines"),
        pytest.param(lambda data: data.rstrip(), id="no last newline"),
        pytest.param(lambda data: b"".join(reversed(data.splitlines(True))), id="newest first"),
    ],
)
def test_a_file_gives_the_same_events_however_it_was_saved(load, form, save):
    loaded = load(save(FORMS[form]))
    assert (loaded.rows, loaded.rejected) == (ROWS, {})


@pytest.mark.parametrize("block_bytes", [5, 2**20])
@pytest.mark.parametrize(
    "save",
    [
        json.dumps,
        lambda events: "\ufeff" + json.dumps(events, indent=2).replace("\n", "\r\n"),
        lambda events: "\n".join(json.dumps(each, indent=1) for each in events),
        lambda events: f"{json.dumps(events[:1])}\n[]\n{json.dumps(events[1:])}\n",
    ],
    ids=["array", "indented", "indented objects", "an array for each page"],
)
def test_json_need_not_be_in_lines(load, monkeypatch, save, block_bytes):
    monkeypatch.setattr(line_reading, "BLOCK_BYTES", block_bytes)
    monkeypatch.setattr(line_reading, "_READ_BYTES", block_bytes + 4)
    tricky = {"text": '], {"\\', "x": [[], {}]}
    loaded = load(save([event(1, "mention", "a", "b", **tricky), event(2, "mention", "é", "a")]))
    assert (loaded.rows, loaded.rejected) == (ROWS, {})


def test_records_that_are_wrapped_by_hand_are_read_whole(load):
    events = lines([event(1, "mention", "a", "b"), event(2, "mention", "é", "a")])
    loaded = load(events.replace(b', "actor', b',\n "actor'))
    assert (loaded.rows, loaded.rejected) == (ROWS, {})


@pytest.mark.parametrize("lost", [1, 10])
def test_an_array_that_is_cut_off_gives_its_whole_records_and_says_so(load, lost):
    loaded = load(
        json.dumps([event(1, "mention", "a", "b"), event(2, "mention", "é", "a")])[:-lost]
    )
    assert loaded.rows == ROWS[: 2 if lost == 1 else 1]
    assert "the array is never closed" in loaded.rejected[len(loaded.rows) + 1]


@pytest.mark.parametrize(
    ("traits", "expected"),
    [
        ("asym positive", ["mention a b", "mention c d"]),
        ("asym multisigned", ["mention a b"]),
        ("asym dynamic", ["follow a b", "unfollow c d"]),
        ("sym signed", ["mention a b", "mention b a"]),
    ],
)
def test_konect(load, traits, expected):
    loaded = load(f"% {traits}\n% 2 4 4\na\tb +1 {T0}.5\nc d  -1 {T0 + 1}\n")
    assert [f"{Kind(kind).name.lower()} {u} {v}" for _, kind, u, v in loaded.rows] == expected


def test_files_of_different_formats_are_merged_by_time(load):
    assert [row[0] for row in load(FORMS["snap"], FORMS["events"]).rows] == [1, 1, 2, 2]


@pytest.mark.parametrize("block_bytes", [7, 2**20])
def test_adjacent_higgs_rows_of_one_tweet_are_one_event(load, monkeypatch, block_bytes):
    monkeypatch.setattr(line_reading, "BLOCK_BYTES", block_bytes)
    monkeypatch.setattr(line_reading, "_READ_BYTES", block_bytes)
    rows = ["a b {} MT", "a b {} RE", "a c {} MT", "d b {} MT", "d b {} RT", "d b {} RE"]
    loaded = load("\n".join(row.format(T0) for row in rows))
    assert [row[1:] for row in loaded.rows] == [
        (Kind.REPLY, "a", "b"),
        (Kind.MENTION, "a", "c"),
        (Kind.REPOST, "d", "b"),
    ]
    assert loaded.skipped == {"merged": 3}


def test_bad_rows_of_an_edge_list_are_rejected_by_line(load):
    rows = ["# who whom when", f"a b {T0}", "a b", "a b soon", "a b 12", f"{'x' * 513} b {T0}"]
    content = "\n".join(rows).encode() + b"\n\xff b %d\n" % T0 + FORMS["snap"]
    loaded = load(content, kind=Kind.LIKE, encoding="utf-8")
    assert [row[1] for row in loaded.rows] == [Kind.LIKE] * 3
    assert list(loaded.rejected) == [3, 4, 5, 6, 7]
    causes = ["found 2 field", "time 'soon'", "before 1990", "512 bytes", "not UTF-8"]
    assert all(map(str.__contains__, loaded.rejected.values(), causes))


def test_an_edge_list_may_count_time_from_zero(load):
    assert load("a b 0\nb c 2.5\n").events.time.tolist() == [0, 2_500_000]


def test_an_undated_delete_takes_the_time_of_the_record_before_it(load):
    delete = {"kind": "delete", "ref": "p"}
    loaded = load(lines([event(5, "post", "a"), delete, event(9, "post", "a")]), lines([delete]))
    assert [time for time, kind, *_ in loaded.rows if kind == Kind.DELETE] == [5, 9]


@pytest.mark.parametrize("form", ["events", "snap"])
def test_a_line_past_the_size_limit_costs_only_itself(load, form):
    loaded = load(FORMS[form] + b"x" * 30_000_000 + b"\n" + FORMS[form])
    assert (len(loaded.rows), loaded.rejected) == (4, {3: "the record is larger than 8 MiB"})


def test_a_truncated_archive_gives_what_is_whole_and_says_where_it_ends(load):
    archive = gzip.compress("".join(f"a{n} b {T0 + n}\n" for n in range(50_000)).encode())
    loaded = load(archive[: len(archive) // 2])
    assert len(loaded.rows) == zlib.decompressobj(31).decompress(
        archive[: len(archive) // 2]
    ).count(b"\n")
    assert [row[0] for row in loaded.rows] == list(range(len(loaded.rows)))
    assert "cut off" in loaded.rejected[len(loaded.rows) + 1]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("hello\n", "Cannot tell the format"),
        ("actor,target\na,b\n", "no column for the time among 'actor', 'target'"),
        (b"PK\x03\x04", "unpack it, or save it as CSV"),
        ("% bip unweighted\n1 1 1 5\n", "bipartite"),
        ("% asym unweighted\n1 2\n", "has no times"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0\0", "a workbook that cannot be read"),
        (b"PAR1\0\0", "a Parquet file that is damaged or cut off"),
    ],
)
def test_a_file_that_cannot_be_read_by_lines_is_refused_with_the_cause(load, content, cause):
    with pytest.raises(UsageError, match=cause):
        load(content)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("encoding", "end"), [("utf-16", "\r\n"), ("utf-8", "\r")])
def test_any_format_may_be_in_utf_16_or_have_cr_line_ends(load, form, encoding, end):
    saved = FORMS[form].decode().replace("\n", end).encode(encoding)
    assert load(saved).rows == load(FORMS[form]).rows != []


def test_zero_bytes_in_the_first_line_cost_only_that_line(load):
    loaded = load(b"{\0\n" + FORMS["events"])
    assert (loaded.rows, list(loaded.rejected)) == (ROWS, [1])


@pytest.mark.parametrize(
    "content",
    [
        f"time,kind,actor,target,platform\n{T0},like,a,b,x\n{T0},like,a,b,\n{T0},post,a,,y\n",
        lines(
            [
                event(0, "like", "a", "b", platform="x"),
                event(0, "like", "a", "b"),
                event(0, "post", "a", platform="y"),
            ]
        ),
    ],
    ids=["table", "events"],
)
def test_each_record_has_its_own_platform_before_its_ids(load, content):
    assert [row[2:] for row in load(content).rows] == [("x:a", "x:b"), ("a", "b"), ("y:a", "")]


fields = st.sampled_from([b"a", b"#", b"1", b"RT", b"9" * 19, b"%d" % T0]) | st.binary(max_size=4)


@given(st.lists(st.lists(fields, max_size=5).map(b" ".join)), st.sampled_from(list(FORMS)))
def test_every_line_is_an_event_a_skip_or_a_rejection(load, rows, form):
    content = b"".join(b" " + row + b"\n" for row in rows)
    loaded = load(content, format=form, encoding="utf-8")
    assert len(loaded.rows) + loaded.skipped.total() + len(loaded.rejected) == len(
        content.splitlines()
    )


def test_the_counts_of_public_streams(needs):
    higgs = Loaded(needs(HIGGS))
    kinds = Counter(higgs.events.kind.tolist())
    assert kinds == {Kind.REPOST: 354_930, Kind.REPLY: 36_901, Kind.MENTION: 130_787}
    assert higgs.skipped == {"merged": 40_451}
    assert len(Loaded(needs(DATA / "streams" / "sx-mathoverflow-a2q.txt.gz")).events) == 107_581
