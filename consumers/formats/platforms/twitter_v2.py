"""Twitter's API v2: pages, stream lines, flattened tweets and compliance results."""

from collections.abc import Mapping, Sequence
from html import unescape
from typing import Annotated, Any, Required

from pydantic import AfterValidator, Field
from pydantic_core import to_json
from typing_extensions import TypedDict

from swaywatch.consumers.events.event import Event, Id, Time
from swaywatch.consumers.events.validation import parser_for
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


class _User(TypedDict, total=False):
    id: Id
    username: Id


class _Entities(TypedDict, total=False):
    mentions: list[_User]


class _Words(TypedDict, total=False):
    text: str
    entities: _Entities


class _Original(_Words, total=False):
    """A tweet that is referred to. It has only its id unless it was expanded."""

    id: Required[Id]
    type: str
    author_id: Id
    author: _User | None
    note_tweet: _Words
    edit_history_tweet_ids: list[Id]


class _Tweet(_Original, total=False):
    created_at: Required[Time]
    lang: str | None
    in_reply_to_user_id: Id | None
    referenced_tweets: list[_Original] | None


class _Includes(TypedDict, total=False):
    users: list[_User]
    tweets: list[_Original]


# What is no tweet stays JSON, so that it costs its page nothing.
_Item = Annotated[
    _Tweet | Annotated[Any, AfterValidator(to_json)], Field(union_mode="left_to_right")
]


class _Page(TypedDict, total=False):
    data: Required[Annotated[list[_Item] | _Item, Field(union_mode="left_to_right")]]
    includes: _Includes


class _Result(TypedDict, total=False):
    id: Required[Id]
    action: Required[str]
    reason: str


class _Withdrawn(TypedDict, total=False):
    tweet: Required[_Original]
    event_at: Time


_parse_page = parser_for(_Page)
_parse_tweet = parser_for(_Tweet)
_parse_result = parser_for(_Result)
_parse_keys = parser_for(dict[str, Any])
_parse_deletion = parser_for(dict[str, _Withdrawn])
_KEYS_OF_EMPTY_PAGE = frozenset({"errors", "meta", "__twarc", "connection_issue"})


def read_page(record: bytes) -> Sequence[Outcome]:
    """Read a response or a line of the stream, with an outcome for each item of its `data`."""
    page = _parse_page(record)
    items = page["data"] if isinstance(page["data"], list) else [page["data"]]
    if not items:
        return ("page without tweets",)
    includes = page.get("includes", {})
    tweets = {each["id"]: each for each in includes.get("tweets", ())}
    handles = {each.get("id", b""): each.get("username", b"") for each in includes.get("users", ())}
    ids = {handle.lower(): user for user, handle in handles.items()}
    return [
        _other(item) if isinstance(item, bytes) else _event(item, tweets, handles, ids)
        for item in items
    ]


def read_empty_page(record: bytes) -> Sequence[Outcome]:
    """Skip a response that has only errors or metadata. Any other raises `ValueError`."""
    keys = _parse_keys(record).keys()
    if not keys & {"errors", "meta"} or not keys <= _KEYS_OF_EMPTY_PAGE:
        raise ValueError("data is missing")
    return ("page without tweets",)


def read_flat(record: bytes) -> Sequence[Outcome]:
    """Read a tweet that stands alone, with what it refers to inside it, as twarc flattens it."""
    tweet = _parse_tweet(record)
    if "author_id" not in tweet:
        raise ValueError("author_id is missing: ask the API for that field")
    return (_event(tweet, {}, {}, {}),)


def read_compliance(record: bytes) -> Sequence[Outcome]:
    """Read a result of a compliance job as a delete, or skip it if the tweet still stands.

    Its `created_at` dates the tweet, so the delete has no time.
    """
    result = _parse_result(record)
    deletes = result["action"] == "delete" and result.get("reason") != "scrub_geo"
    return (deletion(result["id"]) if deletes else "compliance notice",)


def _other(item: bytes) -> Outcome:
    try:
        if item.startswith(b'{"delete":'):
            gone = _parse_deletion(item)["delete"]
            return deletion(
                gone["tweet"]["id"], gone["tweet"].get("author_id"), gone.get("event_at")
            )
        return read_flat(item)[0]
    except ValueError as error:
        return error


def _event(
    tweet: _Tweet,
    tweets: Mapping[bytes, _Original],
    handles: Mapping[bytes, bytes],
    ids: Mapping[bytes, bytes],
) -> Event:
    referred = {
        each.get("type"): tweets.get(each["id"], each)
        for each in tweet.get("referenced_tweets") or ()
    }
    retweeted, parent, quoted = map(referred.get, ("retweeted", "replied_to", "quoted"))
    # A retweet's own text is cut short.
    said = retweeted if retweeted and "text" in retweeted else tweet
    words = said.get("note_tweet") or said
    if retweeted:
        kind = REPOST
    elif parent:
        kind = REPLY
    elif quoted:
        kind = QUOTE
    else:
        kind = POST
    event: Event = {
        "kind": kind,
        "id": _first_id(tweet),
        "time": tweet["created_at"],
        "actor": tweet.get("author_id"),
        "text": unescape(words.get("text", "")),
        "lang": language(tweet.get("lang")),
    }
    if original := retweeted or parent or quoted:
        event["ref"] = _first_id(original)
        event["target"] = original.get("author_id")
    if kind == REPLY:
        event["target"] = tweet.get("in_reply_to_user_id") or event["target"]

    entities = {} if retweeted else words.get("entities") or tweet.get("entities", {})
    named = []
    for mention in entities.get("mentions", ()):
        handle = mention.get("username", b"")
        named.append((handle, mention.get("id") or ids.get(handle.lower())))
    quoted_author = quoted.get("author_id") if quoted else None
    add_mentions(event, ((handle.decode(), user) for handle, user in named), [quoted_author])
    names: dict[bytes, bytes | None] = {user: handle for handle, user in named if user}
    for each in (tweet, *referred.values()):
        user = each.get("author_id", b"")
        names[user] = (
            (each.get("author") or {}).get("username") or handles.get(user) or names.get(user)
        )
    target = event.get("target")
    if target and target in handles:
        names[target] = handles[target]
    event["names"] = names
    return event


def _first_id(tweet: _Original) -> bytes:
    """Each edit has a new id. Going by the first makes later versions duplicates."""
    return (tweet.get("edit_history_tweet_ids") or [tweet["id"]])[0]
