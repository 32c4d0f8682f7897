"""The records of scrapers and chat exports, with invented accounts and text."""

import json

import pytest

from swaywatch.consumers.base.errors import UsageError
from tests.support.command import swaywatch
from tests.support.events import T0, lines, read

WHEN = "2023-11-15T00:00:00Z"
LATER = "2023-11-15T00:01:00Z"
BO, CY = {"id": 2, "username": "Bo"}, {"id": 3, "username": "cy"}


def scraped(**fields):
    author = {"id": 1, "username": "ann"}
    return {"id": 10, "date": WHEN, "user": author, "conversationId": 10, **fields}


def graphql(id_, user, legacy=None, part="legacy", **fields):
    created_at = "Wed Nov 15 00:00:00 +0000 2023"
    return {
        "rest_id": id_,
        "core": {"user_results": {"result": {"rest_id": user, part: {"screen_name": user * 2}}}},
        "legacy": {"created_at": created_at, "full_text": "short", **(legacy or {})},
        **fields,
    }


def captured(data, platform="twitter.com"):
    return {"item_id": "1", "source_platform": platform, "data": data}


def naming(*users):
    return {"user_mentions": [{"id_str": user, "screen_name": user * 2} for user in users]}


def telegram(id_=1, sender=1, **fields):
    dates = {"date": "2023-11-15T03:00:00", "date_unixtime": str(T0)}
    who = {"from": f"Person {sender}", "from_id": f"user{sender}"}
    return {"id": id_, "type": "message", **dates, **who, "text": "", **fields}


def discord(id_="1", author="a", **fields):
    who = {"id": author, "name": author * 2, "isBot": False}
    return {"id": id_, "type": "Default", "timestamp": WHEN, "author": who, **fields}


def slack(user="UA", **fields):
    return {"type": "message", "user": user, "ts": f"{T0}.000200", **fields}


def uri(user):
    return f"at://did:{user}/app.bsky.feed.post/1"


def view(user, **record):
    author = {"did": f"did:{user}", "handle": f"{user}.example"}
    record = {"text": "hello", "createdAt": "2001-01-01T00:00:00Z", **record}
    return {"uri": uri(user), "author": author, "record": record, "indexedAt": WHEN}


def answer(user, parent):
    return view(user, reply={"parent": {"uri": uri(parent)}, "root": {"uri": uri("r")}})


NOTE = {"note_tweet_results": {"result": {"text": "long @cc", "entity_set": naming("c")}}}
# Each record's events, and the reason for each skip.
CASES = {
    "snscrape mention": (
        scraped(content="@cy &amp; me", mentionedUsers=[CY], inReplyToUser=None),
        [{"kind": "post", "text": "@cy & me", "mentions": ["3"], "names": {"1": "ann", "3": "cy"}}],
    ),
    "snscrape reply": (
        scraped(rawContent="@bo @cy", inReplyToTweetId=9, inReplyToUser=BO, mentionedUsers=[CY]),
        [{"kind": "reply", "ref": "9", "target": "2", "mentions": None}],
    ),
    "snscrape reply with a rounded parent": (
        scraped(inReplyToTweetId=1.5e18, inReplyToUser=BO, conversationId=1.5e18),
        [{"kind": "reply", "ref": None, "target": "2"}],
    ),
    "snscrape reply of an early version": (
        scraped(content="@bo @cy yes", conversationId=9, mentionedUsers=[CY, BO]),
        [{"kind": "reply", "target": "2", "mentions": None}],
    ),
    "twscrape retweet": (
        scraped(id_str="10", retweetedTweet={"id": 9, "user": BO, "rawContent": "whole"}),
        [{"kind": "repost", "ref": "9", "target": "2", "text": "whole"}],
    ),
    "snscrape quote of a tweet that is gone": (
        scraped(quotedTweet={"id": 9}),
        [{"kind": "quote", "ref": "9", "target": None}],
    ),
    "zeeschuimer reply": (
        captured(
            graphql(
                "1",
                "a",
                {
                    "full_text": "@bb see @cc",
                    "entities": naming("b", "c", "-1"),
                    "in_reply_to_status_id_str": "9",
                    "in_reply_to_user_id_str": "b",
                },
            )
        ),
        [{"kind": "reply", "actor": "a", "target": "b", "mentions": ["c"], "time": WHEN}],
    ),
    "zeeschuimer retweet of a limited note": (
        captured(
            graphql(
                "1",
                "a",
                {
                    "retweeted_status_result": {
                        "result": {"tweet": graphql("9", "b", part="core", note_tweet=NOTE)}
                    }
                },
            )
        ),
        [{"kind": "repost", "ref": "9", "text": "long @cc", "names": {"a": "aa", "b": "bb"}}],
    ),
    "zeeschuimer note that quotes": (
        captured(
            {
                "tweet": graphql(
                    "1", "a", note_tweet=NOTE, quoted_status_result={"result": graphql("9", "b")}
                )
            }
        ),
        [{"kind": "quote", "target": "b", "mentions": ["c"]}],
    ),
    "4cat quote of a tombstone": (
        graphql(
            "1",
            "a",
            {"quoted_status_id_str": "9"},
            quoted_status_result={"result": {"tombstone": {}}},
        ),
        [{"kind": "quote", "ref": "9", "target": None}],
    ),
    "zeeschuimer adaptive retweet": (
        captured(
            {
                "user": {"id_str": "a", "screen_name": "aa"},
                "legacy": {
                    "id_str": "1",
                    "created_at": WHEN,
                    "full_text": "RT @bb: so",
                    "retweeted_status_id_str": "9",
                    "entities": naming("b"),
                },
            }
        ),
        [{"kind": "repost", "actor": "a", "ref": "9", "target": "b"}],
    ),
    "telegram entities": (
        telegram(
            text=[
                "ask ",
                {"type": "mention_name", "text": "Bo", "user_id": 2},
                {"type": "bold", "text": " or "},
                {"type": "mention", "text": "@Cy"},
            ]
        ),
        [{"text": "ask Bo or @Cy", "mentions": ["user2", "@cy"], "time": WHEN}],
    ),
    "telegram forward": (
        telegram(forwarded_from="News", forwarded_from_id="channel7"),
        [{"kind": "repost", "target": "channel7"}],
    ),
    "telegram forward by name": (telegram(forwarded_from="News"), [{"target": "name:News"}]),
    "telegram forward of one's own": (telegram(forwarded_from="Person 1"), [{"kind": "post"}]),
    "telegram reply to another chat": (
        telegram(reply_to_message_id=4, reply_to_peer_id="channel7"),
        [{"kind": "reply", "ref": "7/4"}],
    ),
    "telegram reaction": (
        telegram(reactions=[{"count": 9, "recent": [{"from": "Bo", "from_id": "user2"}]}]),
        [{"kind": "post"}, {"kind": "like", "actor": "user2", "target": "user1"}],
    ),
    "telegram with one date": (
        {"id": 1, "type": "message", "date_unixtime": str(T0), "from_id": 5},
        [{"actor": "user5", "time": WHEN}],
    ),
    "telegram service": (
        {"id": 1, "type": "service", "date": WHEN, "actor": "Bo", "action": "pin", "text": ""},
        ["service message"],
    ),
    "discord reactions": (
        discord(
            mentions=[{"id": "c"}, {"id": "z", "isBot": True}],
            reactions=[{"users": [{"id": "b"}]}, {"users": [{"id": "b"}]}, {"count": 2}],
        ),
        [{"kind": "post", "mentions": ["c"]}, {"kind": "like", "actor": "b", "target": "a"}],
    ),
    "discord forward": (
        discord(reference={"type": "Forward", "messageId": "9"}, forwardedMessage={"content": "x"}),
        [{"kind": "repost", "ref": "9", "text": "x"}],
    ),
    "discord pin": (
        discord(type="ChannelPinnedMessage", reference={"messageId": "9"}),
        ["service message"],
    ),
    "discord bot": (discord() | {"author": {"id": "z", "isBot": True}}, ["bot"]),
    "discord deleted author": (
        discord() | {"author": {"id": "0", "name": "Deleted User"}},
        ["deleted author"],
    ),
    "slack markup": (
        slack(
            text="<@UB> &amp; <@UC|cy>: <https://example.org|this>",
            user_profile={"display_name": "", "real_name": "Ann"},
            reactions=[{"name": "tada", "users": ["UD"]}],
        ),
        [
            {"text": "@UB & cy: this", "mentions": ["UB", "UC"], "names": {"UA": "Ann"}},
            {"kind": "like", "actor": "UD", "target": "UA"},
        ],
    ),
    "slack broadcast": (
        slack(subtype="thread_broadcast", thread_ts="1.5", root={"user": "UB"}),
        [{"kind": "reply", "target": "UB", "ref": "UB/1.5"}],
    ),
    "slack share": (
        slack(attachments=[{"ts": 5}, {"is_share": True, "author_id": "UB", "ts": "1.5"}]),
        [{"kind": "quote", "target": "UB"}],
    ),
    "slack join": (slack(subtype="channel_join", text="<@UA> joined"), ["service message"]),
    "slack bot": (slack(bot_id="B1"), ["bot"]),
    "bluesky view": (
        answer("a", "b"),
        [{"kind": "reply", "target": "did:b", "time": WHEN, "names": {"did:a": "a.example"}}],
    ),
    "bluesky feed": (
        {
            "feed": [
                {"post": view("a"), "reason": {"$type": "app.bsky.feed.defs#reasonPin"}},
                {"post": answer("b", "a"), "reason": {"by": {"did": "did:c"}, "indexedAt": LATER}},
            ]
        },
        [{"kind": "post"}, {"kind": "repost", "actor": "did:c", "target": "did:b", "time": LATER}],
    ),
    "bluesky thread": (
        {
            "thread": {
                "post": answer("b", "a"),
                "parent": {"post": view("a")},
                "replies": [{"post": answer("c", "b"), "replies": [{"notFound": True}]}],
            }
        },
        [{"actor": "did:a"}, {"target": "did:a"}, {"target": "did:b"}, "unavailable post"],
    ),
    "search page": (
        {"statuses": [{"id_str": "1", "user": {"id_str": "a"}, "created_at": WHEN}], "meta": {}},
        [{"actor": "a"}],
    ),
    "empty page": ({"posts": [], "cursor": "c"}, ["document without records"]),
}
RECORDS = [record for record, _ in CASES.values()]


@pytest.mark.parametrize("case", CASES)
def test_a_record_becomes(load, case):
    record, expected = CASES[case]
    loaded = load(lines([record]), scorer=None)
    assert not loaded.rejected
    assert list(loaded.skipped.elements()) == [each for each in expected if isinstance(each, str)]
    events = [each for each in expected if isinstance(each, dict)]
    for event, wanted in zip(loaded.records, events, strict=True):
        assert {name: event.get(name) for name in wanted} == wanted


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        (captured({"id": "1"}, "tiktok.com"), "from 'tiktok.com'"),
        (captured({"rest_id": "1"}), "created_at is missing"),
        ({"_type": "snscrape.modules.reddit.Comment"}, "'reddit.Comment'"),
        ({"tweet": {"id_str": "1"}}, "names no author"),
        (slack(ts="noon"), "ts 'noon'"),
        (telegram(from_id=None), "from_id is missing"),
    ],
)
def test_a_record_that_is_not_read_says_why(record, cause):
    [rejection] = read([record]).rejections
    assert cause in rejection.cause


def test_an_account_archive_is_refused_in_one_message(load):
    with pytest.raises(UsageError, match="one account's archive from X, and names no author"):
        load("window.YTD.tweets.part0 = " + json.dumps([{"tweet": {"id_str": "1"}}], indent=2))


def chat(id_, first, second):
    return {"id": id_, "messages": [telegram(1, first), telegram(2, second, reply_to_message_id=1)]}


def thread(first, second):
    start = {"thread_ts": f"{T0}.000200"}
    return [slack(first, **start), slack(second, ts=f"{T0}.9", parent_user_id=first, **start)]


@pytest.mark.parametrize(
    ("document", "links"),
    [
        (
            {"chats": {"list": [chat(5, 1, 2)]}, "left_chats": {"list": [chat(6, 3, 4)]}},
            [("user2", "user1"), ("user4", "user3")],
        ),
        ([*thread("UA", "UB"), *thread("UC", "UD")], [("UB", "UA"), ("UD", "UC")]),
        (
            {"messages": [discord(), discord("2", "b", type="Reply", reference={"messageId": 1})]},
            [("b", "a")],
        ),
    ],
    ids=["telegram", "slack", "discord"],
)
def test_a_reply_finds_its_parent_in_its_own_chat(tmp_path, document, links):
    path = tmp_path / "export.json"
    path.write_text(json.dumps(document, indent=1))
    events = list(map(json.loads, swaywatch("inspect", path, "--json").stdout.splitlines()))
    assert len(events) == 2 * len(links)
    assert [(each["actor"], each["target"]) for each in events if "target" in each] == links
