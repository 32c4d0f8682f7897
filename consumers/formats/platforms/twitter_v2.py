"""Twitter's API v2: pages, stream lines, flattened tweets and compliance results."""

from collections.abc import Mapping, Sequence
from html import unescape
from typing import Annotated, Any, Required

from pydantic import AliasChoices, Field
from typing_extensions import TypedDict

from swaywatch.consumers.events.event import Event, Id, Kind, Time
from swaywatch.consumers.events.validation import parser_for
from swaywatch.consumers.formats.platforms.common import (
    POST,
    QUOTE,
    REPLY,
    REPOST,
    Json,
    Outcome,
    add_mentions,
    deletion,
    language,
    retweeted_handle,
)


def _or_post(name: str) -> Any:
    """Let a field also have X's newer name, with "post" in the place of "tweet"."""
    return Field(validation_alias=AliasChoices(name, name.replace("tweet", "post")))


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
    note_tweet: Annotated[_Words | None, _or_post("note_tweet")]
    edit_history_tweet_ids: Annotated[list[Id], _or_post("edit_history_tweet_ids")]


class Tweet(_Original, total=False):
    """A tweet in a page, or a flattened one."""

    created_at: Required[Time]
    lang: str | None
    in_reply_to_user_id: Id | None
    referenced_tweets: Annotated[list[_Original] | None, _or_post("referenced_tweets")]


class _Includes(TypedDict, total=False):
    users: list[_User]
    tweets: Annotated[list[_Original], _or_post("tweets")]


# What is no tweet stays JSON, so that it costs its page nothing.
_Item = Annotated[Tweet | Json, Field(union_mode="left_to_right")]


class Page(TypedDict, total=False):
    """A response, or a line of a stream."""

    data: Required[Annotated[list[_Item] | _Item, Field(union_mode="left_to_right")]]
    includes: _Includes


class Result(TypedDict, total=False):
    """A result of a compliance job. Nothing in it tells a tweet's id from an account's."""

    id: Required[Id]
    action: Required[str]
    reason: str


class AccountResult(Result, total=False):
    """A result of a job that the user says was about accounts."""

    created_at: Time | None
    redacted_at: Time | None


class _Withdrawn(TypedDict, total=False):
    tweet: Required[_Original]
    event_at: Time


_parse_tweet = parser_for(Tweet)
_parse_deletion = parser_for(dict[str, _Withdrawn])
_KEYS_OF_EMPTY_PAGE = frozenset({"errors", "meta", "__twarc", "connection_issue"})
# What the compliance streams say besides `delete`. Even `user_delete` can be undone.
_NOTICES = tuple(
    b'{"%b":' % name
    for name in b"""user_delete user_undelete user_protect user_unprotect user_suspend
    user_unsuspend user_withheld user_profile_modification scrub_geo withheld drop undrop
    tweet_edit""".split()
)


def read_page(page: Page) -> Sequence[Outcome]:
    """Read a response or a line of the stream, with an outcome for each item of its `data`."""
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


def read_empty_page(page: dict[str, Any]) -> Sequence[Outcome]:
    """Skip a response that has only errors or metadata. Any other raises `ValueError`."""
    keys = page.keys()
    if not keys & {"errors", "meta"} or not keys <= _KEYS_OF_EMPTY_PAGE:
        raise ValueError("data is missing")
    return ("page without tweets",)


def read_flat(tweet: Tweet) -> Sequence[Outcome]:
    """Read a tweet that stands alone, with what it refers to inside it, as twarc flattens it."""
    if "author_id" not in tweet:
        raise ValueError("author_id is missing: ask the API for that field")
    return (_event(tweet, {}, {}, {}),)


def read_compliance(result: Result) -> Sequence[Outcome]:
    """Read a result of a compliance job as a delete, or skip it if the tweet still stands.

    Its `created_at` dates the tweet, so the delete has no time.
    """
    deletes = result["action"] == "delete" and result.get("reason") != "scrub_geo"
    return (deletion(result["id"]) if deletes else "compliance notice",)


def read_account_compliance(result: AccountResult) -> Sequence[Outcome]:
    """Read a result about an account as a forget, or skip it if the account may come back."""
    if result["action"] != "delete" or result.get("reason") != "deleted":
        return ("compliance notice",)
    time = result.get("redacted_at") or result.get("created_at")
    event: Event = {"kind": Kind.FORGET, "actor": result["id"], "time": time}
    return (event,)


def _other(item: bytes) -> Outcome:
    if item.startswith(_NOTICES):
        return "compliance notice"
    try:
        if item.startswith(b'{"delete":'):
            gone = _parse_deletion(item)["delete"]
            return deletion(
                gone["tweet"]["id"], gone["tweet"].get("author_id"), gone.get("event_at")
            )
        return read_flat(_parse_tweet(item))[0]
    except ValueError as error:
        return error


def _event(
    tweet: Tweet,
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
    if retweeted and not target and (author := _retweeted_author(tweet, ids)):
        event["target"] = author["id"]
        names[author["id"]] = handles.get(author["id"]) or author["username"]
    event["names"] = names
    return event


def _retweeted_author(tweet: Tweet, ids: Mapping[bytes, bytes]) -> _User | None:
    """Without the original, its author is known only by the retweet's `RT @handle:`."""
    handle = retweeted_handle(tweet.get("text", ""))
    if handle is None:
        return None
    for mention in tweet.get("entities", {}).get("mentions", ()):
        if "id" in mention and mention.get("username", b"").lower() == handle:
            return mention
    return {"id": ids[handle], "username": handle} if handle in ids else None


def _first_id(tweet: _Original) -> bytes:
    """Each edit has a new id. Going by the first makes later versions duplicates."""
    return (tweet.get("edit_history_tweet_ids") or [tweet["id"]])[0]
