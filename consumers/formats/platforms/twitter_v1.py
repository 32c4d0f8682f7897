"""Tweets and notices of Twitter's API v1.1."""

from collections.abc import Sequence
from html import unescape
from typing import Annotated, Any, Required

from pydantic import PlainValidator
from typing_extensions import TypedDict

from swaywatch.consumers.events.event import Event, Id, Time
from swaywatch.consumers.events.validation import parser_for
from swaywatch.consumers.formats.dates import parse_spelled_time
from swaywatch.consumers.formats.platforms.common import (
    POST,
    QUOTE,
    REPLY,
    REPOST,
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
)


class _User(TypedDict, total=False):
    id_str: Required[Id | None]
    screen_name: Id


class _Entities(TypedDict, total=False):
    user_mentions: list[_User]


class _Words(TypedDict, total=False):
    text: str
    full_text: str
    entities: _Entities


class _Edits(TypedDict, total=False):
    initial_tweet_id: Id


class _Original(_Words, total=False):
    id_str: Required[Id]
    user: Required[_User]
    extended_tweet: _Words | None
    edit_history: _Edits | None


class _Tweet(_Original, total=False):
    created_at: Required[Annotated[int, PlainValidator(parse_spelled_time)]]
    timestamp_ms: Time | None
    lang: str | None
    retweeted_status: _Original | None
    quoted_status: _Original | None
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


_parse_tweet = parser_for(_Tweet)
_parse_keys = parser_for(dict[str, Any])
_parse_deletion = parser_for(TypedDict("_Notice", {"delete": _Deletion}))  # type: ignore[operator]


def read_notice(record: bytes) -> Sequence[Outcome]:
    """Read one of the stream's `NOTICES`. A delete is an event, and the others are skipped."""
    keys = _parse_keys(record)
    notice = next(iter(keys), None)
    if len(keys) != 1 or notice not in NOTICES:
        raise ValueError("not a notice of the stream")
    if notice != "delete":
        return (f"{notice} notice",)
    gone = _parse_deletion(record)["delete"]
    status = gone["status"]
    return (deletion(status["id_str"], status.get("user_id_str"), gone.get("timestamp_ms")),)


def read_tweet(record: bytes) -> Sequence[Outcome]:
    """Read a tweet as the first that fits of a repost, a reply, a quote and a post."""
    tweet = _parse_tweet(record)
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


def _first_id(tweet: _Original) -> bytes:
    """Each edit has a new id. Going by the first makes later versions duplicates."""
    return (tweet.get("edit_history") or {}).get("initial_tweet_id") or tweet["id_str"]
