"""Tweets of X's web app, as Zeeschuimer saves them and as 4CAT passes them on.

Each has a tweet of API v1.1 under `legacy`, and keeps its author and the tweets that it refers
to elsewhere. Put together again, it is read as such a tweet.
"""

from collections.abc import Sequence
from typing import Annotated, Required

from pydantic import AliasChoices, AliasPath, Field
from typing_extensions import TypedDict

from swaywatch.consumers.base.errors import quote
from swaywatch.consumers.events.event import Id
from swaywatch.consumers.events.validation import parser_for
from swaywatch.consumers.formats.platforms import twitter_v1
from swaywatch.consumers.formats.platforms.common import Json, Outcome, retweeted_handle

_X = ("twitter.com", "x.com")
_UNKNOWN_USER = b"-1"


def _at(*paths: str) -> object:
    """Take a field from the first of these dotted paths that the record has."""
    return Field(validation_alias=AliasChoices(*(AliasPath(*path.split(".")) for path in paths)))


def _result(path: str) -> object:
    """A tweet whose visibility is limited lies one level deeper."""
    return _at(f"{path}.result.tweet", f"{path}.result")


_USER = "core.user_results.result"
_NOTE = "note_tweet.note_tweet_results.result"


class _Original(TypedDict, total=False):
    """A tweet that is referred to. One that is gone has none of these."""

    id: Annotated[Id, _at("rest_id", "legacy.id_str")]
    first_id: Annotated[Id, _at("edit_control.initial_tweet_id")]
    user_id: Annotated[Id, _at("legacy.user_id_str", f"{_USER}.rest_id", "user.id_str")]
    handle: Annotated[
        Id | None,
        _at(f"{_USER}.core.screen_name", f"{_USER}.legacy.screen_name", "user.screen_name"),
    ]
    words: Annotated[str, _at(f"{_NOTE}.text", "legacy.full_text", "legacy.text")]


class Tweet(_Original, total=False):
    """A tweet from the GraphQL API, or from the "adaptive" one before it."""

    created_at: Required[Annotated[twitter_v1.SpelledTime, _at("legacy.created_at")]]
    lang: Annotated[str | None, _at("legacy.lang")]
    mentions: Annotated[list[twitter_v1.User], _at("legacy.entities.user_mentions")]
    note_mentions: Annotated[list[twitter_v1.User], _at(f"{_NOTE}.entity_set.user_mentions")]
    parent: Annotated[Id | None, _at("legacy.in_reply_to_status_id_str")]
    parent_user: Annotated[Id | None, _at("legacy.in_reply_to_user_id_str")]
    parent_handle: Annotated[Id | None, _at("legacy.in_reply_to_screen_name")]
    retweeted: Annotated[_Original | None, _result("legacy.retweeted_status_result")]
    retweeted_id: Annotated[Id | None, _at("legacy.retweeted_status_id_str")]
    quoted: Annotated[_Original | None, _result("quoted_status_result")]
    quoted_id: Annotated[Id | None, _at("legacy.quoted_status_id_str")]


class Item(TypedDict):
    """A line of Zeeschuimer's export."""

    source_platform: str
    data: Annotated[Tweet | Json, Field(union_mode="left_to_right"), _at("data.tweet", "data")]


_parse_tweet = parser_for(Tweet)


def read_item(item: Item) -> Sequence[Outcome]:
    """Read an item from X. That of any other platform raises `ValueError`, which names it."""
    platform, tweet = item["source_platform"], item["data"]
    if platform not in _X:
        raise ValueError(f"it is from {quote(platform)}, and only Zeeschuimer's X items are read")
    return read_tweet(_parse_tweet(tweet) if isinstance(tweet, bytes) else tweet)


def read_tweet(tweet: Tweet) -> Sequence[Outcome]:
    """Read a tweet as the first that fits of a repost, a reply, a quote and a post."""
    if "id" not in tweet:
        raise ValueError("rest_id is missing")
    named = tweet.get("note_mentions", tweet.get("mentions", []))
    own = _as_v1(tweet)
    whole: twitter_v1.Tweet = {
        "id_str": own["id_str"],
        "user": own["user"],
        "full_text": own["full_text"],
        "created_at": tweet["created_at"],
        "lang": tweet.get("lang"),
        "entities": {"user_mentions": [each for each in named if each["id_str"] != _UNKNOWN_USER]},
        "in_reply_to_status_id_str": tweet.get("parent"),
        "in_reply_to_user_id_str": tweet.get("parent_user"),
        "in_reply_to_screen_name": tweet.get("parent_handle"),
        "retweeted_status": _retweeted(tweet),
        "quoted_status_id_str": tweet.get("quoted_id"),
    }
    quoted = tweet.get("quoted")
    if quoted and "id" in quoted:
        whole["quoted_status"] = _as_v1(quoted)
    return twitter_v1.read_tweet(whole)


def _retweeted(tweet: Tweet) -> twitter_v1.Original | None:
    original = tweet.get("retweeted")
    if original and "id" in original:
        return _as_v1(original)
    if original is None and not tweet.get("retweeted_id"):
        return None
    # Without the original, its author is known only by the retweet's `RT @handle:`.
    text = tweet.get("words", "")
    handle = retweeted_handle(text)
    author: twitter_v1.User = {"id_str": None}
    for user in tweet.get("mentions", ()):
        if user.get("screen_name", b"").lower() == handle and user["id_str"] != _UNKNOWN_USER:
            author = user
    return {"id_str": tweet.get("retweeted_id") or b"", "user": author, "full_text": text}


def _as_v1(tweet: _Original) -> twitter_v1.Original:
    return {
        "id_str": tweet.get("first_id") or tweet["id"],
        "user": {"id_str": tweet.get("user_id"), "screen_name": tweet.get("handle") or b""},
        "full_text": tweet.get("words", ""),
    }
