"""Records that the public samples lack are written out here."""

import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.command import swaywatch
from tests.support.data import DATA
from tests.support.events import T0, lines, read

WHEN = "2023-11-15T00:00:00Z"
POST = "at://did:b/app.bsky.feed.post/1"


def commit(collection, record=None, operation="create"):
    change = {"operation": operation, "collection": f"app.bsky.{collection}", "rkey": "k"}
    return {"did": "did:a", "time_us": T0 * 10**6, "commit": change | {"record": record or {}}}


def notice(**fields):
    return {"did": "did:a", "time_us": T0 * 10**6, **fields}


def status(**fields):
    return {"id": "1", "created_at": WHEN, "account": {"id": "a", "acct": "ann"}, **fields}


def tweet(**fields):
    return {"id": "1", "author_id": "a", "created_at": WHEN, "text": "", **fields}


def old_tweet(**fields):
    created_at = "Wed Nov 15 00:00:00 +0000 2023"
    return {"id_str": "1", "user": {"id_str": "a"}, "created_at": created_at, **fields}


def thing(**fields):
    return {"id": "x", "author": "a", "created_utc": str(T0), **fields}


MENTION = {"features": [{"$type": "app.bsky.richtext.facet#mention", "did": "did:c"}]}
TOOT = {"id": "9", "account": {"id": "b", "acct": "bo@far.example"}, "content": "<p>a &amp; b</p>"}
CASES = {
    "bluesky quote": (
        commit(
            "feed.post",
            {
                "langs": ["en-US"],
                "facets": [MENTION],
                "embed": {"record": {"record": {"uri": POST}}},
            },
        ),
        {"kind": "quote", "ref": POST, "target": "did:b", "mentions": ["did:c"], "lang": "en"},
    ),
    "bluesky feed embed": (
        commit("feed.post", {"embed": {"record": {"uri": "at://did:b/app.bsky.feed.generator/1"}}}),
        {"kind": "post", "id": "at://did:a/app.bsky.feed.post/k", "target": None},
    ),
    "bluesky reply that quotes": (
        commit(
            "feed.post",
            {"reply": {"parent": {"uri": "at://did:d/p/2"}}, "embed": {"record": {"uri": POST}}},
        ),
        {"kind": "reply", "target": "did:d", "mentions": ["did:b"]},
    ),
    "bluesky unlike": (
        commit("feed.like", operation="delete"),
        {"kind": "delete", "ref": "at://did:a/app.bsky.feed.like/k", "time": WHEN},
    ),
    "bluesky update": (commit("feed.post", operation="update"), "update"),
    "bluesky handle": (
        notice(identity={"handle": "ann.example"}),
        {"kind": "profile", "names": {"did:a": "ann.example"}},
    ),
    "bluesky invalid handle": (notice(identity={"handle": "handle.invalid"}), "identity"),
    "bluesky deleted": (notice(account={"active": False, "status": "deleted"}), {"kind": "forget"}),
    "bluesky suspended": (notice(account={"active": False, "status": "suspended"}), "account"),
    "bluesky envelope": (
        {
            "$type": "message",
            "payload": {
                "did": "did:a",
                "time": WHEN,
                **commit("graph.follow", {"subject": "did:b"})["commit"],
            },
        },
        {"kind": "follow", "target": "did:b", "time": WHEN},
    ),
    "mastodon boost": (
        status(reblog=TOOT),
        {
            "kind": "repost",
            "ref": "9",
            "text": "a & b",
            "names": {"a": "ann", "b": "bo@far.example"},
        },
    ),
    "mastodon quote": (
        status(quote={"state": "accepted", "quoted_status": TOOT}, content="x<br>@<span>y</span>"),
        {"kind": "quote", "target": "b", "mentions": None, "text": "x\n@y"},
    ),
    "mastodon pending quote": (
        status(quote={"state": "pending", "quoted_status_id": "9"}),
        {"kind": "post"},
    ),
    "mastodon private": (status(visibility="direct"), "private"),
    "mastodon stream": ({"event": "update", "payload": json.dumps(status())}, {"actor": "a"}),
    "mastodon delete": ({"event": "delete", "payload": "9"}, {"id": "9#delete", "ref": "9"}),
    "mastodon edit": ({"event": "status.update", "payload": "{}"}, "not a new status"),
    "v2 retweet": (
        {
            "data": tweet(
                text="RT @bo: cut…",
                lang="und",
                referenced_tweets=[{"type": "retweeted", "id": "8"}],
            ),
            "includes": {
                "tweets": [
                    tweet(
                        id="8",
                        author_id="b",
                        note_tweet={"text": "all &lt;3"},
                        edit_history_tweet_ids=["7", "8"],
                    )
                ],
                "users": [{"id": "b", "username": "bo"}],
            },
        },
        {"kind": "repost", "ref": "7", "text": "all <3", "names": {"b": "bo"}, "lang": None},
    ),
    "v2 mention by handle": (
        {
            "data": [
                tweet(
                    lang="in", entities={"mentions": [{"username": "BO"}, {"username": "nobody"}]}
                )
            ],
            "includes": {"users": [{"id": "b", "username": "bo"}]},
            "errors": [],
        },
        {"mentions": ["b"], "lang": "id"},
    ),
    "v2 errors": ({"errors": [{"title": "operational-disconnect"}]}, "page without tweets"),
    "v2 stream delete": (
        {"data": {"delete": {"tweet": {"id": "8"}, "event_at": WHEN}}},
        {"ref": "8"},
    ),
    "v2 scrub": ({"id": "8", "action": "delete", "reason": "scrub_geo"}, "compliance notice"),
    "v2 posts spellings": (
        {
            "data": [
                tweet(
                    edit_history_post_ids=["0", "1"],
                    note_post={"text": "at length"},
                    referenced_posts=[{"type": "quoted", "id": "8"}],
                )
            ],
            "includes": {"posts": [tweet(id="8", author_id="b")]},
        },
        {"kind": "quote", "id": "0", "target": "b", "text": "at length"},
    ),
    "v2 retweet without its original": (
        tweet(
            text="RT @Bo: ask @cy",
            referenced_tweets=[{"type": "retweeted", "id": "8"}],
            entities={"mentions": [{"username": "cy", "id": "c"}, {"username": "bo", "id": "b"}]},
        ),
        {"kind": "repost", "target": "b", "mentions": None, "names": {"b": "bo"}},
    ),
    "v2 retweet that names only others": (
        tweet(
            text="RT @bo: ask @cy",
            referenced_tweets=[{"type": "retweeted", "id": "8"}],
            entities={"mentions": [{"username": "cy", "id": "c"}]},
        ),
        {"kind": "repost", "ref": "8", "target": None},
    ),
    "v2 account that may come back": (
        {"data": {"user_delete": {"user": {"id": "b"}, "event_at": WHEN}}},
        "compliance notice",
    ),
    "mastodon content warning": (
        status(
            spoiler_text="bikes",
            content="@cy flat again",
            in_reply_to_id="9",
            in_reply_to_account_id="b",
            mentions=[{"id": "c", "username": "cy"}],
        ),
        {"text": "bikes\n@cy flat again", "mentions": None},
    ),
    "v1 address": (old_tweet(in_reply_to_user_id_str="b"), {"kind": "post", "time": WHEN}),
    "v1 limit": ({"limit": {"track": 5}}, "limit notice"),
    "v1 delete": (
        {"delete": {"status": {"id_str": "8", "user_id_str": "b"}}},
        {"ref": "8", "actor": "b"},
    ),
    "reddit submission": (
        thing(title="A &gt; B", selftext="[removed]"),
        {"kind": "post", "id": "t3_x", "text": "A > B", "time": WHEN},
    ),
    "reddit crosspost": (
        thing(title="t", crosspost_parent="t3_y"),
        {"kind": "repost", "ref": "t3_y"},
    ),
    "reddit removed body": (
        thing(parent_id="t1_y", body="[deleted]"),
        {"id": "t1_x", "text": None},
    ),
}
RECORDS = [record for record, _ in CASES.values()]


@pytest.mark.parametrize("case", CASES)
def test_a_record_becomes(load, case):
    record, expected = CASES[case]
    loaded = load(lines([record]), scorer=None)
    assert not loaded.rejected
    if isinstance(expected, str):
        assert (loaded.records, loaded.skipped) == ([], {expected: 1})
    else:
        [event] = loaded.records
        assert {name: event.get(name) for name in expected} == expected


@given(st.permutations(RECORDS))
def test_in_a_mixed_stream_each_record_is_read_as_it_would_be_alone(records):
    together, alone = read(records), [read([each]) for each in records]
    assert not together.rejections
    assert together.events.id.tolist() == [key for each in alone for key in each.events.id]
    assert together.skipped == sum((each.skipped for each in alone), Counter())


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        (commit("feed.like", {"subject": {}}), "uri is missing"),
        (commit("feed.post", {"text": 5}), "not a valid app.bsky.feed.post"),
        (commit("graph.follow", {"subject": "x" * 2000}), "longer than 512 bytes"),
        (status(account={}), "account.id is missing"),
        (thing(created_utc="soon"), "created_utc 'soon'"),
        ({"data": [{"id": "1", "text": "no fields"}]}, "created_at is missing"),
    ],
)
def test_a_bad_record_names_its_fault(record, cause):
    [rejection] = read([record]).rejections
    assert cause in rejection.cause


def test_compliance_results_forget_only_deleted_accounts_and_only_when_told_to(load):
    results = lines(
        {"id": reason, "action": "delete", "created_at": WHEN, "reason": reason}
        for reason in ("deleted", "deactivated", "suspended", "protected", "scrub_geo")
    )
    told = load(results, scorer=None, format="twitter-accounts")
    assert [(each["kind"], each["actor"]) for each in told.records] == [("forget", "deleted")]
    assert told.skipped == {"compliance notice": 4}
    assert {each["kind"] for each in load(results, scorer=None).records} == {"delete"}


def test_a_bad_tweet_costs_its_page_nothing():
    batch = read([{"data": [tweet(), tweet(created_at="never"), tweet(id="3")]}])
    assert (len(batch.events), len(batch.rejections)) == (2, 1)


def damaged(value, rng, junk):
    """Put junk in the place of one part of a record."""
    if not isinstance(value, dict | list) or not value or rng.random() < 0.2:
        return junk
    copy = value.copy()
    place = rng.choice(list(copy) if isinstance(copy, dict) else range(len(copy)))
    copy[place] = damaged(copy[place], rng, junk)
    return copy


@given(
    st.randoms(),
    st.sampled_from([None, 5, -1.5, True, "", "x", "\ud800", [], [None], {}, {"id": []}]),
)
def test_a_damaged_record_is_an_event_a_skip_or_a_rejection(load, rng, junk):
    loaded = load(lines([RECORDS[0], *(damaged(each, rng, junk) for each in RECORDS)]), scorer=None)
    assert len(loaded.records) + loaded.skipped.total() + len(loaded.rejected) == 1 + len(RECORDS)


# File: events by kind, acts on oneself, and mentions.
COUNTS = {
    "payloads/bluesky/expected_v1.jsonl": (
        "9 post 15 repost 8 reply 105 like 6 follow 4 delete",
        3,
        0,
    ),
    "payloads/twitter-v2/brexit.jsonl": ("12 post 67 repost 10 reply 11 quote", 1, 17),
    "payloads/twitter-v2/flat.jsonl": ("14 post 47 repost 31 reply 8 quote", 4, 1),
    "payloads/twitter-v2/streaming_output_with_error.jsonl": ("3 post 3 reply 1 quote", 0, 0),
    "payloads/twitter-v1/api-stream-small.json.gz": (
        "158 post 328 repost 115 reply 80 quote",
        26,
        71,
    ),
    "payloads/mastodon/get_context_default.jsonl": ("59 reply", 2, 7),
    "payloads/mastodon/get_timeline_public_default.jsonl": ("18 post 2 reply", 2, 7),
    "text/RC_2006-01.bz2": ("2773 reply", 16, 0),
    "text/airline-Tweets.csv": ("14482 post 3 repost", 0, 16_064),
    "text/user2018.events.jsonl.gz": ("1314 post 4294 repost 207 reply 152 quote", 157, 1238),
}


@pytest.mark.parametrize("file", COUNTS)
def test_the_counts_of_public_samples_and_that_each_has_seeds(needs, file):
    kinds, selves, mentions = COUNTS[file]
    path = needs(DATA / file)
    events = list(map(json.loads, swaywatch("inspect", path, "--json").stdout.splitlines()))
    expected = dict(zip(kinds.split()[1::2], map(int, kinds.split()[::2]), strict=True))
    assert Counter(each["kind"] for each in events) == expected
    assert sum("target" in each and each["target"] == each["actor"] for each in events) == selves
    assert sum(len(each.get("mentions", ())) for each in events) == mentions
    assert b"nobody" not in swaywatch("replay", path, "--scenarios", "any").stdout
