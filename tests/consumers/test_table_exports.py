"""One small conversation, in the layouts of the tools that export posts."""

import csv
import io
import json
import subprocess
from datetime import UTC, datetime

import openpyxl
import pyarrow as pa
import pytest
from pyarrow.parquet import write_table

from swaywatch.consumers.formats.tables.options import TableOptions
from tests.support.command import COMMAND, swaywatch
from tests.support.data import AIRLINE
from tests.support.events import T0

IDS = {"Ann": "11", "bo": "22", "cy": "33", "di": "44", "shop": "55"}
POSTS = [
    ("post", "Ann", None, "Good tea from @shop"),
    ("repost", "bo", 0, "Good tea from @shop"),
    ("reply", "cy", 0, "@Ann not for me"),
    ("quote", "di", 2, "Too bitter, she says"),
]
STORY = {"ann mention shop", "bo repost ann", "cy reply ann", "di quote cy"}
NO_QUOTE = STORY - {"di quote cy"}


def facts(number):
    kind, author, other, text = POSTS[number]
    target = "" if other is None else POSTS[other][1]
    moment = datetime.fromtimestamp(T0 + 60 * number, UTC)
    mentions = {"post": ["shop"], "repost": ["Ann", "shop"], "reply": ["Ann"]}.get(kind, [])
    found = {
        "id": f"17000000000000001{number}3",
        "kind": {"post": "original", "repost": "retweet"}.get(kind, kind),
        "name": author,
        "uid": IDS[author],
        "text": text,
        "rt_text": f"RT @{target}: {text}" if kind == "repost" else text,
        "at": moment,
        "local": moment.replace(hour=2),
        "unix": T0 + 60 * number,
        "app": '<a href="https://app.example">Web App</a>',
        "handles": " ".join(mentions),
        "uids": [int(IDS[each]) for each in mentions],
        "objects": [{"screen_name": each, "id": IDS[each]} for each in mentions],
        "user": {"username": author, "id": int(IDS[author]), "location": "Here, there"},
    }
    for each, is_wanted in {
        **{name: kind == name for name in ("repost", "reply", "quote")},
        "either": kind in ("repost", "quote"),
    }.items():
        ref = f"17000000000000001{other}3"
        user = {"username": target, "id": int(IDS.get(target, 0))}
        own = {"name": target, "uid": IDS.get(target), "id": ref, "user": user, "users": [user]}
        own |= {
            "url": f"https://twitter.com/{target}/status/{ref}",
            "post": {"id": 1, "user": user},
        }
        found |= {f"{each}_{name}": value if is_wanted else "" for name, value in own.items()}
        found[f"is_{each}"] = is_wanted
    return found


LAYOUTS = {
    "rtweet": (
        "user_id=x{uid} status_id=x{id} created_at={at:%F_%T} screen_name={name} text={text} "
        "source={app} reply_to_screen_name={reply_name} is_quote={is_quote} is_retweet={is_repost} "
        "mentions_screen_name={handles} quoted_screen_name={quote_name} "
        "retweet_screen_name={repost_name} name=Some_One",
        STORY,
    ),
    "twitteR": (
        "text={rt_text} replyToSN={reply_name} created={at:%F_%T} id={id} replyToUID={reply_uid} "
        "statusSource={app} screenName={name} isRetweet={is_repost} retweeted=FALSE",
        NO_QUOTE,
    ),
    "TAGS": (
        "id_str=1.7E+18 from_user={name} text={rt_text} created_at={at:%a_%b_%d_%T_+0000_%Y} "
        "time={local:%d/%m/%Y_%T} in_reply_to_screen_name={reply_name} from_user_id_str=1.1E+18 "
        "source={app}",
        NO_QUOTE,
    ),
    "DMI-TCAT": (
        "id={id} time={unix} from_user_name={name} text={rt_text} to_user_name={reply_name} "
        "in_reply_to_status_id={reply_id} quoted_status_id={quote_id} source={app} "
        "from_user_id={uid}",
        STORY,
    ),
    "4CAT": (
        "id={id} timestamp={at:%F_%T} body={rt_text} author={name} author_id={uid} source=iPhone "
        "is_retweet={is_repost} retweeted_user={repost_name} quoted_user={quote_name} "
        "replied_user={reply_name} mentions={handles}",
        STORY,
    ),
    "Twint": (
        "id={id} created_at={local:%F_%T}_EET date={at:%F} time={local:%T} timezone=+0200 "
        "user_id={uid} username={name} tweet={rt_text} mentions={objects} quote_url={quote_url} "
        "reply_to={reply_users}",
        STORY,
    ),
    "snscrape": (
        "date={at:%F_%T%z} rawContent={text} id={id} user={user} source={app} "
        "retweetedTweet={repost_post} quotedTweet={quote_post} inReplyToTweetId={reply_id} "
        "inReplyToUser={reply_user} mentionedUsers={objects}",
        STORY,
    ),
    "information operations": (
        "tweetid={id} userid={uid} user_screen_name={name} tweet_text={rt_text} "
        "tweet_time={at:%F_%R} in_reply_to_userid={reply_uid} quoted_tweet_tweetid={quote_id} "
        "is_retweet={is_repost} retweet_userid= retweet_tweetid={repost_id} user_mentions={uids}",
        STORY,
    ),
    "twarc json2csv": (
        "id={id} parsed_created_at={at:%FT%T%z} user_screen_name={name} text={rt_text} "
        "tweet_type={kind} in_reply_to_screen_name={reply_name} "
        "retweet_or_quote_screen_name={either_name} source={app} user_id={uid} user_name=Some_One",
        STORY,
    ),
    "Brandwatch": (
        "Date={at:%F_%T}.0 Sentiment=neutral Author={name} Full_Text={rt_text} "
        "Twitter_Reply_to={reply_url} Twitter_Retweet_of={repost_url} Twitter_Author_ID={uid}",
        NO_QUOTE,
    ),
    "Meltwater": (
        "Date={at:%d-%b-%Y_%I:%M%p} Hit_Sentence={rt_text} Source=Twitter Influencer=@{name} "
        "Language=English Time={at:%I:%M_%p}",
        {"ann mention shop", "bo repost ann", "cy mention ann"},
    ),
    "Sprinklr": (
        "UniversalMessageId=T{id} SenderUserId={uid} SenderScreenName={name} Message={rt_text} "
        "MessageType=Twitter_{kind} CreatedTime={at:%b_%d_%T_%Y}",
        NO_QUOTE,
    ),
    "references alone": (
        "post_id={id} user={name} date={unix} body={text} repost_id={repost_id} "
        "reply_to={reply_id} quote_id={quote_id}",
        STORY,
    ),
}


def table(layout):
    """In a layout, a space parts the columns and _ stands for a space in a value."""
    columns = dict(each.split("=", 1) for each in layout.split())
    rows = [
        [
            value.format_map(facts(number)).replace("_", " ")
            if ":%" in value or "{" not in value or "Twitter" in value
            else value.format_map(facts(number))
            for value in columns.values()
        ]
        for number in range(len(POSTS))
    ]
    return [list(columns), *rows]


def as_csv(rows):
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue()


def as_xlsx(rows):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Only a note"])
    sheet = workbook.create_sheet("Posts")
    for row in [["An export"], [], *rows]:
        sheet.append(row)
    workbook.save(saved := io.BytesIO())
    return saved.getvalue()


def as_parquet(rows):
    columns = {name: list(cells) for name, *cells in zip(*rows, strict=True)}
    write_table(pa.table(columns), saved := io.BytesIO())
    return saved.getvalue()


def links(loaded):
    """Return the links by handle, and check that no account is both an id and a handle."""
    handles = {user: name.lower() for name, user in IDS.items()}
    found, accounts = set(), set()
    for each in loaded.records:
        others = [(each["kind"], each.get("target"))]
        others += [("mention", user) for user in each.get("mentions", ())]
        for kind, other in others:
            if other:
                accounts |= {each["actor"], other}
                ends = (handles.get(user, user.lstrip("@")) for user in (each["actor"], other))
                found.add(f" {kind} ".join(ends))
    assert len({handles.get(user, user.lstrip("@")) for user in accounts}) == len(accounts)
    return found


@pytest.mark.parametrize("save", [as_csv, as_xlsx, as_parquet])
@pytest.mark.parametrize("tool", LAYOUTS)
def test_each_tools_table_gives_the_conversation(load, tool, save):
    layout, expected = LAYOUTS[tool]
    loaded = load(save(table(layout)), scorer=None)
    assert (links(loaded), loaded.rejected) == (expected, {})
    assert [row[0] for row in loaded.rows] == [0, 60, 120, 180]


def test_a_row_for_each_link_gives_no_mention_twice(load):
    rows = [
        [
            "Vertex 1",
            "Vertex 2",
            "ID",
            "Relationship",
            "Relationship Date (UTC)",
            "Tweet",
            "Source",
        ],
        ["ann", "shop", 3, "Mentions", T0, "Tea from @shop", "Web App"],
        ["bo", "ann", 4, "Mentions", T0, "RT @ann: Tea from @shop", "Web App"],
        ["bo", "shop", 5, "MentionsInRetweet", T0, "RT @ann: Tea from @shop", "Web App"],
        ["cy", "ann", 6, "Replies to", T0, "@ann no, @di", "Web App"],
    ]
    loaded = load(as_csv(rows), scorer=None)
    assert (links(loaded), loaded.skipped) == (NO_QUOTE, {"mention in a repost": 1})


def test_comments_go_by_their_authors_names(load):
    content = (
        "id,publishedAt,authorName,text,authorChannelId,isReply,isReplyTo,isReplyToName\n"
        f"g1,{T0},@Ann,Hi,UCa,0,,\ng1.x,{T0},@Cy,No,UCc,1,g1,@Ann\n"
    )
    assert links(load(content, scorer=None)) == {"cy reply ann"}


def test_typed_cells_keep_their_meaning(load):
    moment = datetime.fromtimestamp(T0 + 61, UTC)
    rows = [["user_id", "in_reply_to_user_id", "id", "time"], [11, 22.0, 1.7e18, moment]]
    naive = [rows[0], [*rows[1][:3], moment.replace(tzinfo=None)]]
    for content in (as_parquet(rows), as_parquet(naive), as_xlsx(naive)):
        [event] = load(content, scorer=None).records
        assert event == {
            "time": "2023-11-15T00:01:01Z",
            "kind": "reply",
            "actor": "11",
            "target": "22",
        }


def test_parquets_nested_fields_and_lists_are_columns_too(load):
    rows = [["author", "time", "mentions"], [{"username": "Ann"}, T0, ["bo", "cy"]]]
    assert links(load(as_parquet(rows), scorer=None)) == {"ann mention bo", "ann mention cy"}


@pytest.mark.parametrize("cell", ["bo, cy", "bo;cy", "bo|cy", "@bo @cy", "['bo', 'cy']"])
def test_a_cell_with_several_targets_gives_an_event_for_each(load, cell):
    loaded = load(as_csv([["id", "from", "to", "time"], [1, "ann", cell, T0]]))
    assert [row[3] for row in loaded.rows] == ["bo", "cy"]
    assert len(set(loaded.events.id)) == 2


def test_names_that_hold_a_comma_or_a_space_stay_whole(load):
    rows = [["from", "to", "time"], ["Lee, Ann", "Day, Bo", T0], ["Cy", "Acme Tea", T0]]
    assert [row[3] for row in load(as_csv(rows)).rows] == ["day, bo", "acme tea"]


@pytest.mark.parametrize("post_id", ["1.9E+18", "1900000000000000000", "7"])
def test_rounded_post_ids_and_authors_ids_make_no_false_duplicates(load, post_id):
    rows = [[post_id, "ann", T0 + n, "Hi @bo"] for n in range(3)]
    ids = load(as_csv([["id", "screen_name", "time", "text"], *rows])).events.id.tolist()
    assert ids == [0, 0, 0] or len(set(ids)) == 3


def test_an_odd_sentiment_loses_only_itself_and_another_scale_the_column(load, caplog):
    def sentiments(*cells):
        rows = [["ann", T0, cell] for cell in cells]
        loaded = load(as_csv([["user", "time", "sentiment"], *rows]), scorer=None)
        return [each.get("sentiment") for each in loaded.records]

    assert sentiments("Positive", "mixed", "-0,5", "NaN", "0") == [1, None, -0.5, None, 0]
    assert "line 3: the sentiment 'mixed'" in caplog.text
    assert sentiments("0", "1", "4") == [None] * 3
    assert "another scale" in caplog.text


def test_a_type_column_that_names_no_kinds_is_left_alone(load):
    assert links(load(f"from,to,type,time\nann,bo,directed,{T0}\n", scorer=None)) == {
        "ann mention bo"
    }


def test_a_few_damaged_bytes_cost_only_their_characters(load):
    rows = "".join(f"zoë{n},{T0},“Café” @bo\n" for n in range(30)).encode()
    loaded = load(b"user,time,text\n" + rows + b"cy,%d,Oh \xff@bo\n" % T0, scorer=None)
    assert {each["text"] for each in loaded.records} == {"“Café” @bo", "Oh \ufffd@bo"}


def test_ids_chooses_between_a_tables_ids_and_its_handles(load):
    content = as_csv(table(LAYOUTS["twitteR"][0] + " user_id={uid}"))
    for ids, actor in (("exact", "11"), ("handles", "ann")):
        assert load(content, tables=TableOptions(ids=ids)).rows[0][2] == actor


def test_encoding_names_one_that_is_not_guessed(tmp_path):
    (tmp_path / "t.csv").write_bytes(f"from,to,time\nаня,боря,{T0}\n".encode("cp1251"))
    done = swaywatch("inspect", tmp_path / "t.csv", "--json", "--encoding", "cp1251")
    assert json.loads(done.stdout)["actor"] == "аня"
    assert "is no encoding" in swaywatch("inspect", "-", "--encoding", "hex", status=2).stderr


def test_a_pipe_that_trickles_gives_what_the_file_gives(tmp_path):
    rows = [
        ["actor", "time", "text"],
        *[["Zoë", "01/02/2024", "Hi"]] * 3,
        ["Bo", "13/02/2024", "@Zoë"],
    ]
    content = ("A title\n" + as_csv(rows)).encode("cp1252")
    (tmp_path / "t.csv").write_bytes(content)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([COMMAND, "inspect", "-", "--json"], **pipes) as piped:
        for at in range(len(content)):
            piped.stdin.write(content[at : at + 1])
        shown = piped.communicate()[0]
    assert shown == swaywatch("inspect", tmp_path / "t.csv", "--json").stdout
    assert json.loads(shown.splitlines()[0])["actor"] == "zoë"


def test_inspect_warns_of_few_links_and_names_the_columns_that_may_hold_more():
    rows = [["user", "time", "text", "answers", "retweet_by", "mood", "reply_count"]]
    rows += [[f"u{n}", T0, "Hi", f"u{n // 2}", "shop", "negative", n] for n in range(20)]
    rows[1][2] = "Hi @u3"
    report = swaywatch("inspect", "-", stdin=as_csv(rows).encode()).stdout.decode()
    warnings = [line[10:] for line in report.splitlines() if line.startswith("warning")]
    assert warnings == [
        "Only 1 link in 20 events: replies or reposts may be missed.",
        "The column 'answers' looks like links: --columns target='answers' reads it.",
        "The column 'retweet_by' looks like links: --columns repost_of='retweet_by' reads it.",
        "The column 'mood' looks like sentiment: --columns sentiment='mood' reads it.",
    ]


def test_the_airline_tweets_give_their_known_counts(needs):
    report = swaywatch("inspect", needs(AIRLINE)).stdout.decode()
    assert "155 duplicate id" in report
    assert "events    14,485" in report
    assert "--columns sentiment='airline_sentiment'" in report


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("id,parent_id,author,time/a,t3_p,[deleted],T/b,t1_a,cy,T/c,t1_b,di,T", ["di reply cy"]),
        ("id,parent_id,author,created_utc/a,t3_p,None,T/b,t1_a,cy,T", []),
        ("id,parent_id,author,name,time/a,,,t1_a,T/b,,bo,t1_b,T/c,b,cy,t1_c,T", ["cy reply bo"]),
        ("author,name,to,time/Ann Lee,general,Bo Ray,T", ["Ann Lee mention Bo Ray"]),
        ("post_id,comment_id,parent_id,author,time/p,a,p,ann,T/p,b,a,bo,T", ["bo reply ann"]),
        ("user_id,time,text/annabelle,T,Hi @Bob/bob,T,Hi", ["annabelle mention bob"]),
        ("user,time,text/ann.lee,T,Hi/bo,T,Hi @ann.lee./cy,T,Hi", ["bo mention ann.lee"]),
        (
            "user,from,to,time/box,Ann <a@x.org>,b@x.org c@x.org,T",
            ["a@x.org mention b@x.org", "a@x.org mention c@x.org"],
        ),
        ("author,source,target,time/ann,web,bo,T", ["ann mention bo"]),
        ("target,user,time,text/4,ann,T,Hi @bo", ["ann mention bo"]),
        ("id,parent_id,user,time,text/3,0,cy,T,@bo hello", ["cy mention bo"]),
        ("user,time,text,mentions,reply_to/cy,T,Hi @bo,1,False", ["cy mention bo"]),
        ("user,time,mentions/Ann Lee,T,Bo Ray/Bo Ray,T,", ["Ann Lee mention Bo Ray"]),
        (
            "id,type,time,from,reply_to_message_id/1,message,T,ann,/2,message,T,bo,1",
            ["bo reply ann"],
        ),
        ("sender_id,receiver_id,time/1,2,T", ["1 mention 2"]),
    ],
)
def test_a_column_is_judged_by_its_values(load, content, expected):
    loaded = load(content.replace("/", "\n").replace("T", str(T0)) + "\n", scorer=None)
    assert sorted(links(loaded)) == expected


def test_two_days_files_name_an_account_alike_whichever_columns_are_empty(load):
    header = "user_id,screen_name,time,text,in_reply_to_user_id\n"
    first = f"{header}11,Ann,{T0},Hi,\n33,cy,{T0},@Ann no,11\n"
    second = f"{header}22,bo,{T0},RT @Ann: Hi,\n"
    assert links(load(first, second, scorer=None)) == {"cy reply ann", "bo repost ann"}


@pytest.mark.parametrize(
    ("headings", "cells"),
    [
        ("date,time", "2023-11-15 00:00:00,10:30:00"),
        ("created_at,tweet_created_at", "2010-01-01 00:00,2023-11-15 10:30"),
        ("date", '"Nov 15, 2023 · 10:30 AM UTC"'),
        ("date", "10:30 AM - 15 Nov 2023"),
    ],
)
def test_the_time_is_the_posts_own_and_whole(load, headings, cells):
    assert load(f"user,{headings}\nann,{cells}\n").rows[0][0] == 10.5 * 3600


def test_parquets_lists_may_be_null_and_hold_names_with_spaces(load):
    rows = [["from", "time", "mentions"], ["Ann Lee", T0, ["Bo Ray"]], ["Bo Ray", T0, None]]
    assert links(load(as_parquet(rows), scorer=None)) == {"Ann Lee mention Bo Ray"}
