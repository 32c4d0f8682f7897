import csv
import io
import json
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from swaywatch.consumers.base.errors import UsageError
from swaywatch.consumers.events.event import Kind
from swaywatch.consumers.formats import lines as line_reading
from swaywatch.consumers.formats.tables.options import TableOptions
from swaywatch.consumers.sources import files
from tests.support.events import T0

CLEAN = """\
time,kind,actor,target
2023-11-15T00:00:01Z,repost,ann,zoë
2023-11-15T13:00:00Z,reply,zoë,bo
"""
ROWS = [(1, Kind.REPOST, "ann", "zoë"), (13 * 3600, Kind.REPLY, "zoë", "bo")]


def dated(first, second):
    return CLEAN.replace("2023-11-15T00:00:01Z", first).replace("2023-11-15T13:00:00Z", second)


@pytest.fixture(params=[9, 2**20], ids=["small blocks", "one block"])
def any_blocks(request, monkeypatch):
    monkeypatch.setattr(line_reading, "BLOCK_BYTES", request.param)
    monkeypatch.setattr(line_reading, "_READ_BYTES", min(request.param, 8192))
    monkeypatch.setattr(files, "SAMPLE_BYTES", max(request.param, 200))


@pytest.mark.usefixtures("any_blocks")
@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.rstrip(),
        "\ufeff" + CLEAN.replace(",", ";").replace("\n", "\r\n"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace("\n", "\r"),
        CLEAN.encode("cp1252"),
        CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        CLEAN.encode("utf-16-be"),
        dated("15 November 2023 09:00:01 (UTC+9)", "2023-11-15 13:00 [GMT]"),
        dated("2023-11-15 01:00:01", "2023-11-15 14:00").replace("time,", "Time (GMT+01:00),"),
        CLEAN.replace(",", " | "),
        "sep=,\nKettle export, March\n,,,\n" + CLEAN.replace("\n", "\n,,,\n\n"),
        CLEAN.replace("time,kind,actor,target", "Created At,TYPE,From,To"),
        CLEAN.replace("repost", "RT").replace("reply", "Comment"),
        CLEAN.replace("repost", "Re-Tweet").replace("\n", ",\n"),
        "\n".join('"' + line.replace(",", '" , "') + '"' for line in CLEAN.splitlines()),
        "\n".join(CLEAN.splitlines()[index] for index in (0, 2, 0, 1)),
        CLEAN.replace("ann", "@Ann").replace(",zoë\n", ",@ZOË\n"),
        dated(f"{T0 + 1}", f"{T0 + 13 * 3600}000"),
        dated("2023-11-15 00:00:01", "2023/11/15 14:00 +01:00"),
        dated("11/15/2023 12:00:01 AM", "11/15/23 1:00 PM"),
        dated("20231115000001", "202311151300"),
        dated(
            "Wed Nov 15 2023 01:00:01 GMT+0100 (Central European Standard Time)", "20231115T1300Z"
        ),
        dated("15/11/2023 00:00:01", "15.11.2023 13:00"),
        dated("Wed Nov 15 00:00:01 +0000 2023", "15-Nov-2023 13:00 UTC"),
        dated('"November 15th, 2023 at 12:00:01 a.m."', '"Wed, 15 Nov 2023 08:00:00 GMT-5"'),
        dated("15/11/2023,00:00:01", "15/11/2023,1:00 pm").replace("time,", "date,time,"),
    ],
)
def test_the_same_events_however_the_table_was_saved(load, content):
    loaded = load(content)
    assert (loaded.rows, loaded.rejected) == (ROWS, {})


@pytest.mark.usefixtures("any_blocks")
def test_a_later_date_settles_whether_the_day_comes_first(load):
    rows = load(dated("01/12/2023", "13/12/2023")).rows
    assert [time / 86_400 for time, *_ in rows] == [16, 28]


def test_options_settle_the_order_the_zone_and_the_columns(load):
    content = dated("01/12/2023 01:00", "02/12/2023 01:00").partition("\n")[2]
    columns = {"time": "1", "actor": "4", "target": "3"}
    loaded = load(content, tables=TableOptions(columns, "day-first", ZoneInfo("Europe/Berlin")))
    assert loaded.rows == [
        (16 * 86_400, Kind.MENTION, "zoë", "ann"),
        (17 * 86_400, Kind.MENTION, "bo", "zoë"),
    ]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (
            dated("03/04/2026", "05/04/2026"),
            "line 2: the date '03/04/2026' may .* --dates day-first",
        ),
        (dated("13/04/2026", "04/14/2026"), "line 2: .* is among dates of both orders"),
        (dated("45245.5", "45245.6"), "a spreadsheet's count of days"),
        (dated("14/03/24", "14/03/24"), "--dates day-first or --dates year-first"),
        (dated("01/03/21", "01/04/24"), "--dates day-first or .* or --dates year-first"),
        (
            f"user_id,time\n1.23457E+18,{T0}\n1E+18,{T0}\n",
            "line 2: a spreadsheet has rounded .* text",
        ),
        (f"time,source,text\n{T0},Daily Bugle,Hi\n", "name it: --columns actor='source'"),
        (f"time,source,in_reply_to_status_id\n{T0},Web App,1\n", "one account's archive"),
        (f"id,user_id,time,reply_to\n1,2,{T0},3\n", "--columns reply_ref='reply_to' or --columns"),
        ("user_id,time\n" + "".join(f"11780078132573{n}0000,{T0}\n" for n in "123"), "has rounded"),
        (CLEAN.replace("actor", "who"), "no column for the actor among 'time', 'kind', 'who'"),
    ],
)
def test_what_is_ambiguous_is_refused_with_the_fix(load, content, words):
    with pytest.raises(UsageError, match=words):
        load(content)


@pytest.mark.usefixtures("any_blocks")
@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (f"{T0},wink,a,b\n", "kind 'wink' is not one of"),
        (f"{T0},like,,b\n", "actor is missing"),
        (",like,a,b\n", "time is missing"),
        ("2023-02-30 10:00:00,like,a,b\n", "is not a real date"),
        ("15 Nov 2023 25:00 pm,like,a,b\n", "is not a real date"),
        ("November 2023,like,a,b\n", "is not a real date"),
        ("15 Nov 2023 10:00 (EST),like,a,b\n", "has the zone EST"),
        (f"{T0},like,4.44E+14,b\n", "has rounded the id"),
        (f"{T0},like,#NAME?,b\n", "is a spreadsheet's error"),
        (f"{T0},like,a,1E+18\n", "has rounded the id"),
        (f"{T0},like,a,123456789012345680.0\n", "has rounded the id"),
        ("2023-11-15 10:00 EST,like,a,b\n", "has the zone EST"),
        (f"{T0},like,a,b,c\n", "it has 5 fields, but the header has 4"),
        (f"{T0},like,a", "it has 3 fields"),
        (f'{T0},like,a,"b\n', "opens a quotation mark and does not close it"),
        (f"{T0},like,a,{'b' * 513}\n", "longer than 512 bytes"),
        (f"{T0},like,a,zoë".encode()[:-1], "is damaged or cut off"),
        ("Total: 2,,,\n", "time 'Total: 2'"),
    ],
)
def test_a_bad_row_costs_only_itself(load, row, cause):
    loaded = load(CLEAN.encode() + (row if isinstance(row, bytes) else row.encode()))
    assert (loaded.rows, list(loaded.rejected)) == (ROWS, [4])
    assert cause in loaded.rejected[4]


@pytest.mark.usefixtures("any_blocks")
def test_text_gives_mentions_and_may_span_lines(load):
    content = (
        f'name;date;text;sentiment\nAnn;{T0};"Hi @Bo,\n\n""@bo"" a@b.example @ann";0,5\n;{T0};x;\n'
    )
    loaded = load(content, scorer=None)
    [event] = loaded.records
    assert (event["kind"], event["actor"], event["mentions"]) == (
        "post",
        "ann",
        ["bo", "bo", "ann"],
    )
    assert (event["text"], event["sentiment"]) == ('Hi @Bo,\n\n"@bo" a@b.example @ann', 0.5)
    assert loaded.rejected == {5: "actor is missing"}


@pytest.mark.usefixtures("any_blocks")
@pytest.mark.parametrize("closed_later", ["", '"'])
def test_a_stray_quotation_mark_loses_only_its_line(load, closed_later):
    rows = ['a,{},"Hello', "b,{},fine", f"c,{{}},{closed_later}ok{closed_later}"]
    loaded = load("actor,time,text\n" + "\n".join(row.format("14 Mar 2024 10:00") for row in rows))
    assert ([row[2] for row in loaded.rows], list(loaded.rejected)) == (["b", "c"], [2])


@pytest.mark.parametrize(
    ("header", "row", "expected"),
    [
        ("user_id,in_reply_to_user_id", "1,2.0", {"kind": "reply", "target": "2"}),
        (
            "user_id,screen_name,in_reply_to_screen_name",
            "1,Ann,Bo",
            {"actor": "ann", "target": "bo"},
        ),
        ("username,text,in_reply_to_user_id", "ann,@bo hi,2", {"kind": "reply", "target": "bo"}),
        ("author_id,author,text", "1,ann,hi @bo", {"actor": "ann", "mentions": ["bo"]}),
        ("source,name", "Twitter for iPhone,ann", {"actor": "ann"}),
        ("source,target,name", "a,b,an edge", {"actor": "a"}),
        ("user,text", "a.example,hi @b.example.", {"mentions": ["b.example"]}),
        ("user,mentions", """a,"[{'screen_name': 'Bo', 'id': '8'}]\"""", {"mentions": ["bo"]}),
        ("user,text", 'a,"Thanks!\n@b, @c, 1768212345678901248"', {"mentions": ["b", "c"]}),
        ("id,author,parent_id", "x,a,t1_y", {"kind": "reply", "id": "x", "ref": "y"}),
    ],
)
def test_columns_as_real_exports_have_them(load, header, row, expected):
    [event] = load(f"created_at,{header}\n{T0},{row}\n", scorer=None).records
    assert {name: event.get(name) for name in expected} == expected


def test_columns_may_be_given_partly_by_name_and_partly_by_number(load):
    columns = {"actor": "x", "target": "y", "time": "3"}
    loaded = load(f"y,x,z\na,b,{T0}\n", tables=TableOptions(columns))
    assert loaded.rows == [(0, Kind.MENTION, "b", "a")]


@pytest.mark.parametrize("none", ["0001-01-01T00:00:00", "1/1/0001 12:00 AM", "Jan 1, 0001"])
def test_the_year_one_is_not_taken_for_2001(load, none):
    loaded = load(f'actor,target,time\na,b,{T0}\nc,d,"{none}"\n')
    assert (len(loaded.rows), list(loaded.rejected)) == (1, [3])


def test_rows_that_share_a_posts_id_are_duplicates_only_if_they_share_the_link(load):
    content = "source,target,tweet_id,type,time\n" + "".join(
        f"a,{to},1,photo,{T0}\n" for to in "bcc"
    )
    first, second, third = load(content, tables=TableOptions({"kind": ""})).events.id
    assert first != second == third


@pytest.mark.usefixtures("any_blocks")
def test_handles_that_show_late_count_for_the_whole_table(load):
    content = f"actor,target,time\nBo,Ann,{T0}\ncy,@ann,{T0}\n[deleted],ann,{T0}\n"
    loaded = load(content)
    assert ([row[3] for row in loaded.rows], loaded.skipped) == (["ann"] * 2, {"deleted author": 1})
    assert [row[3] for row in load(content, tables=TableOptions(ids="exact")).rows] == [
        "Ann",
        "@ann",
    ]


@pytest.mark.parametrize(
    ("first", "second"),
    [("23/11/15", "23/11/16"), ("15/11/23", "16/11/23"), ("11/15/23", "11/16/23")],
)
def test_a_year_of_two_digits_is_the_number_that_stays_the_same(load, first, second):
    assert [row[0] for row in load(dated(first, second)).rows] == [0, 86_400]


def test_a_zones_abbreviation_counts_once_timezone_names_its_place(load):
    tables = TableOptions(zone=ZoneInfo("America/New_York"))
    assert (
        load(dated("2023-11-14 19:00:01 EST", "2023-11-15 08:00 EST"), tables=tables).rows == ROWS
    )


@pytest.mark.usefixtures("any_blocks")
@pytest.mark.parametrize(("other", "month"), [("04.04.2024", 4), ("03.14.2024", 3)])
def test_with_dots_the_day_is_first_unless_another_date_says_otherwise(load, other, month):
    first, _ = load(dated("03.04.2024", other), scorer=None).records
    assert first["time"] == f"2024-0{month}-0{7 - month}T00:00:00Z"


def test_opaque_ids_keep_their_case_and_gephis_type_is_no_kind(load):
    assert load(f"actor,target,time\nUx,uX,{T0}\n").rows == [(0, Kind.MENTION, "Ux", "uX")]
    gephi = load(f"Source,Target,Type,Timestamp\n1,2,Directed,{T0}\n", kind=Kind.LIKE)
    assert gephi.rows == [(0, Kind.LIKE, "1", "2")]


def test_twarc_csv(load):
    base = {"created_at": "2023-11-15T00:00:00.000Z", "lang": "en"}
    rows = [
        {
            "id": 1,
            "author_id": 10,
            "text": r"@Bo hi\n@Cy @far &amp;",
            "referenced_tweets.replied_to.id": 7,
        }
        | {"in_reply_to_user_id": 20, "entities.mentions": json.dumps(["@Bo", "@Cy", "@far"])},
        {"id": 2, "author_id": 30, "author.username": "cy", "referenced_tweets.retweeted.id": 1}
        | {"retweeted_user_id": 10, "entities.mentions": json.dumps([{"username": "x", "id": 5}])},
    ]
    writer = csv.DictWriter(text := io.StringIO(), list(base | rows[0] | rows[1]))
    writer.writeheader()
    writer.writerows(base | row for row in rows)
    reply, repost = load(text.getvalue(), scorer=None).records
    assert (reply["kind"], reply["ref"], reply["target"]) == ("reply", "7", "20")
    assert (reply["mentions"], reply["text"]) == (["30", "@far"], "@Bo hi\n@Cy @far &")
    assert (repost["kind"], repost["target"], repost["names"]) == ("repost", "10", {"30": "cy"})
    assert "mentions" not in repost


_SPELLINGS = ["%Y-%m-%dT%H:%M:%S.%f+00:00", "%m/%d/%y %I:%M:%S %p", "%H:%M %d %b %Y", "%FT%T.%f9Z"]
_CELLS = [
    "",
    " ",
    "a",
    "@B",
    "like",
    "delete",
    f"{T0}",
    "1/1/2020",
    "9:61",
    "-1",
    "x\ny",
    '"',
    "\0",
    "NA",
]


@given(st.lists(st.integers(0, 3 * 3600 * 10**6), min_size=1), st.sampled_from(_SPELLINGS))
def test_times_that_share_an_hour_keep_their_minutes(load, microseconds, spelling):
    moments = [datetime.fromtimestamp(T0, UTC) + timedelta(microseconds=n) for n in microseconds]
    loaded = load("actor;time\n" + "".join(f"a;{each.strftime(spelling)}\n" for each in moments))
    unit = 1 if "%f" in spelling else 10**6 if "%S" in spelling else 60 * 10**6
    assert (loaded.events.time - T0 * 10**6).tolist() == sorted(
        n // unit * unit for n in microseconds
    )


@given(st.lists(st.lists(st.sampled_from(_CELLS), max_size=8), max_size=12))
def test_every_row_is_an_event_a_skip_or_a_rejection(load, rows):
    # With a cell too many, a row over several lines is taken for the work of stray marks.
    rows = [row[:7] if "x\ny" in row else row for row in rows]
    csv.writer(text := io.StringIO()).writerows(rows)
    content = "time,actor,kind,target,text,sentiment,ref\n" + text.getvalue()
    loaded = load(content)
    assert len(loaded.events) + loaded.skipped.total() + len(loaded.rejected) == len(rows)


_TEXTS = st.lists(st.sampled_from(["a", ",", '"', "\n", " ", "é", f"\nb,{T0},c\n"])).map("".join)


@pytest.mark.usefixtures("any_blocks")
@given(st.lists(_TEXTS, min_size=1, max_size=6), st.booleans())
def test_valid_csv_is_never_cut_apart_with_or_without_a_flaw_beside_it(load, texts, is_flawed):
    csv.writer(text := io.StringIO()).writerows(["a", T0, each] for each in texts)
    flaw = "too,many,cells,here\n" if is_flawed else ""
    loaded = load(f"actor,time,text\n{text.getvalue()}{flaw}", scorer=None, encoding="utf-8")
    assert [each.get("text", "") for each in loaded.records] == [each.strip() for each in texts]
    assert list(loaded.rejected) == [text.getvalue().count("\n") + 2] * is_flawed
