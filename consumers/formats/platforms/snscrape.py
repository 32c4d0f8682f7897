"""Tweets as snscrape writes them with `--jsonl`. twscrape has the same layout."""

from collections.abc import Sequence
from html import unescape
from typing import Any, Required

from pydantic import OnErrorOmit
from typing_extensions import TypedDict

from swaywatch.consumers.base.errors import quote
from swaywatch.consumers.events.event import Event, Id, Time
from swaywatch.consumers.formats.platforms.common import (
    OPENING_HANDLES,
    POST,
    QUOTE,
    REPLY,
    REPOST,
    Outcome,
    add_mentions,
    language,
)


class _User(TypedDict, total=False):
    id: Required[Id]
    username: Id | None


class _Original(TypedDict, total=False):
    """A tweet that is referred to. One that is gone has only its id."""

    id: Required[Id]
    user: _User | None
    rawContent: str | None
    content: str | None


class Tweet(_Original, total=False):
    """A tweet. Ids that a data frame has turned into floats are left out where they can be."""

    date: Required[Time]
    lang: str | None
    conversationId: Id | float | None
    inReplyToTweetId: OnErrorOmit[Id | None]
    inReplyToUser: _User | None
    mentionedUsers: list[OnErrorOmit[_User]] | None
    retweetedTweet: _Original | None
    quotedTweet: _Original | None


def read_tweet(tweet: Tweet) -> Sequence[Outcome]:
    """Read a tweet as the first that fits of a repost, a reply, a quote and a post."""
    author = tweet.get("user")
    if not author:
        raise ValueError("user is missing")
    retweeted, quoted = tweet.get("retweetedTweet"), tweet.get("quotedTweet")
    text = _text(retweeted) or _text(tweet)
    event: Event = {
        "kind": POST,
        "id": tweet["id"],
        "time": tweet["date"],
        "actor": author["id"],
        "text": unescape(text),
        "lang": language(tweet.get("lang")),
    }
    named = [] if retweeted else tweet.get("mentionedUsers") or []
    parent = tweet.get("inReplyToTweetId")
    answered = tweet.get("inReplyToUser")
    # The first versions name no parent. A reply is then a tweet in another's conversation.
    conversation = tweet.get("conversationId")
    joins_another = isinstance(conversation, bytes) and conversation != tweet["id"]
    is_old_reply = joins_another and "inReplyToUser" not in tweet
    if is_old_reply:
        answered = _addressee(text, named)
    retweeted_author = retweeted.get("user") if retweeted else None
    quoted_author = quoted.get("user") if quoted else None
    if retweeted:
        event |= {"kind": REPOST, "ref": retweeted["id"], "target": _id(retweeted_author)}
    elif parent or is_old_reply or (answered and "inReplyToTweetId" not in tweet):
        event |= {"kind": REPLY, "ref": parent, "target": _id(answered)}
    elif quoted:
        event |= {"kind": QUOTE, "ref": quoted["id"], "target": _id(quoted_author)}
    add_mentions(event, ((_handle(each), each["id"]) for each in named), [_id(quoted_author)])
    users = [*named, answered, retweeted_author, quoted_author, author]
    event["names"] = {each["id"]: each.get("username") for each in users if each}
    return (event,)


def read_other(record: dict[str, Any]) -> Sequence[Outcome]:
    """Skip what stands for a tweet that is gone, and name any other type of record."""
    name = str(record["_type"]).removeprefix("snscrape.modules.")
    if name in ("twitter.Tombstone", "twitter.TweetRef"):
        return ("unavailable tweet",)
    if name == "twitter.Tweet":
        raise ValueError("conversationId, date or user is missing")
    raise ValueError(f"its _type is {quote(name)}, and only snscrape's tweets are read")


def _text(tweet: _Original | None) -> str:
    if not tweet:
        return ""
    return tweet.get("rawContent") or tweet.get("content") or ""


def _id(user: _User | None) -> bytes | None:
    return user["id"] if user else None


def _handle(user: _User) -> str:
    return (user.get("username") or b"").decode().lower()


def _addressee(text: str, named: Sequence[_User]) -> _User | None:
    opening = OPENING_HANDLES.match(text)
    first = opening[0].split()[0].lower() if opening else None
    return next((user for user in named if f"@{_handle(user)}" == first), None)
