"""Tweets and notices of Twitter's API v1.1."""

from collections.abc import Sequence
from html import unescape
from typing import Annotated, Any, Required

from pydantic import PlainValidator
from pydantic_core import to_json
from typing_extensions import TypedDict

from swaywatch.consumers.events.event import Event, Id, Time
from swaywatch.consumers.events.validation import parser_for
from swaywatch.consumers.formats.dates import parse_spelled_time
from swaywatch.consumers.formats.json_text import ARCHIVE
from swaywatch.consumers.formats.platforms.common import (
    POST,
    QUOTE,
    REPLY,
    REPOST,
    Finding,
    Outcome,
    add_mentions,
    deletion,
    language,
)

NOTICES = (
    "delete",
    "limit",
    "scrub_geo",
    "status_withheld",
    "user_withheld",
    "disconnect",
    "warning",
    "user_delete",
    "user_undelete",
    "user_protect",
    "user_unprotect",
    "user_suspend",
    "user_unsuspend",
)
SpelledTime = Annotated[int, PlainValidator(parse_spelled_time)]


class User(TypedDict, total=False):
    """An author, or an account that is mentioned."""

    id_str: Required[Id | None]
    screen_name: Id


class Entities(TypedDict, total=False):
    """What Twitter found in a text."""

    user_mentions: list[User]


class _Words(TypedDict, total=False):
    text: str
    full_text: str
    entities: Entities


class _Edits(TypedDict, total=False):
    initial_tweet_id: Id


class Original(_Words, total=False):
    """What is needed of a tweet that is retweeted or quoted."""

    id_str: Required[Id]
    user: Required[User]
    extended_tweet: _Words | None
    edit_history: _Edits | None


class Tweet(Original, total=False):
    """A tweet, with those that it retweets or quotes inside it."""

    created_at: Required[SpelledTime]
    timestamp_ms: Time | None
    lang: str | None
    retweeted_status: Original | None
    quoted_status: Original | None
    quoted_status_id_str: Id | None
    in_reply_to_status_id_str: Id | None
    in_reply_to_user_id_str: Id | None
    in_reply_to_screen_name: Id | None


class _Deleted(TypedDict, total=False):
    id_str: Required[Id]
    user_id_str: Id


class _Deletion(TypedDict, total=False):
    status: Required[_Deleted]
    timestamp_ms: Time


_parse_deletion = parser_for(TypedDict("_Notice", {"delete": _Deletion}))  # type: ignore[operator]


def read_notice(keys: dict[str, Any]) -> Sequence[Outcome]:
    """Read one of the stream's `NOTICES`. A delete is an event, and the others are skipped."""
    notice = next(iter(keys), None)
    if len(keys) != 1 or notice not in NOTICES:
        raise ValueError("not a notice of the stream")
    if notice != "delete":
        return (f"{notice} notice",)
    gone = _parse_deletion(to_json(keys))["delete"]
    status = gone["status"]
    return (deletion(status["id_str"], status.get("user_id_str"), gone.get("timestamp_ms")),)


def read_wrapped(entry: dict[str, Any]) -> Sequence[Finding]:
    """Find the tweet in `{"tweet": ...}`. An account's archive has this form, but no authors."""
    tweet = entry["tweet"]
    if not isinstance(tweet, dict):
        raise ValueError("tweet is not a JSON object")
    if "id_str" in tweet and "user" not in tweet:
        raise ValueError(f"it is from {ARCHIVE}")
    return (to_json(tweet),)


def read_tweet(tweet: Tweet) -> Sequence[Outcome]:
    """Read a tweet as the first that fits of a repost, a reply, a quote and a post."""
    retweeted = tweet.get("retweeted_status")
    quoted = tweet.get("quoted_status")
    said = retweeted or tweet
    words = said.get("extended_tweet") or said
    event: Event = {
        "kind": POST,
        "id": _first_id(tweet),
        "time": tweet.get("timestamp_ms") or tweet["created_at"],
        "actor": tweet["user"]["id_str"],
        "text": unescape(words.get("full_text") or words.get("text") or ""),
        "lang": language(tweet.get("lang")),
    }
    named = [] if retweeted else words.get("entities", {}).get("user_mentions", [])
    users = [*named, *(each["user"] for each in (tweet, retweeted, quoted) if each)]
    event["names"] = names = {each["id_str"] or b"": each.get("screen_name") for each in users}
    quoted_id = _first_id(quoted) if quoted else tweet.get("quoted_status_id_str")
    quoted_author = quoted["user"]["id_str"] if quoted else None
    if retweeted:
        event |= {
            "kind": REPOST,
            "ref": _first_id(retweeted),
            "target": retweeted["user"]["id_str"],
        }
    elif parent := tweet.get("in_reply_to_status_id_str"):
        event |= {"kind": REPLY, "ref": parent, "target": tweet.get("in_reply_to_user_id_str")}
        names.setdefault(event["target"] or b"", tweet.get("in_reply_to_screen_name"))
    elif quoted_id:
        event |= {"kind": QUOTE, "ref": quoted_id, "target": quoted_author}
    handles = ((each.get("screen_name", b"").decode(), each["id_str"]) for each in named)
    add_mentions(event, handles, [quoted_author])
    return (event,)


def _first_id(tweet: Original) -> bytes:
    """Each edit has a new id. Going by the first makes later versions duplicates."""
    return (tweet.get("edit_history") or {}).get("initial_tweet_id") or tweet["id_str"]
