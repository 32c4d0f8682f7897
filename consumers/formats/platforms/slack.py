"""Messages of a Slack export, which has a file for each channel and day.

A message's `ts` is unique only in its channel, and the file does not name the channel. So its
id is made of its author and its `ts`.
"""

import re
from collections.abc import Sequence
from html import unescape
from typing import Required

from pydantic import OnErrorOmit
from typing_extensions import TypedDict

from swaywatch.consumers.base.errors import quote
from swaywatch.consumers.base.times import parse_time
from swaywatch.consumers.events.event import Event, Id
from swaywatch.consumers.formats.platforms.common import (
    POST,
    QUOTE,
    REPLY,
    Outcome,
    add_mentions,
    likes_of,
)

_WRITTEN_BY_PEOPLE = (None, "thread_broadcast", "reply_broadcast", "file_share", "me_message")
_SLACKBOT = b"USLACKBOT"
_MENTION = re.compile(r"<@(\w{1,100})(?:\|[^<>]*)?>")
_MARKUP = re.compile(r"<((?:[@#!]|[a-z]+:)[^<>|]*)(?:\|([^<>]*))?>")


class _Profile(TypedDict, total=False):
    display_name: Id | None
    real_name: Id | None
    name: Id | None


class _Reaction(TypedDict, total=False):
    users: list[Id]


class _Root(TypedDict, total=False):
    user: Id | None


class _Attachment(TypedDict, total=False):
    """With `is_share`, a message that is passed on."""

    is_share: bool
    author_id: Id
    ts: str


class Message(TypedDict, total=False):
    """An entry of a day's file, or of the API's `messages`."""

    type: Required[str]
    ts: Required[str | float]
    subtype: str | None
    user: Id | None
    bot_id: Id | None
    user_profile: OnErrorOmit[_Profile]
    text: str | None
    thread_ts: str | float | None
    parent_user_id: Id | None
    root: OnErrorOmit[_Root]
    reactions: list[OnErrorOmit[_Reaction]]
    attachments: OnErrorOmit[list[OnErrorOmit[_Attachment]]]


def read_message(message: Message) -> Sequence[Outcome]:
    """Read a message as a reply to its thread, a quote or a post, and its reactions as likes."""
    user, subtype = message.get("user"), message.get("subtype")
    if message["type"] != "message":
        raise ValueError(f"type {quote(message['type'])} is not that of a Slack message")
    if message.get("bot_id") or subtype == "bot_message" or user == _SLACKBOT:
        return ("bot",)
    if subtype not in _WRITTEN_BY_PEOPLE:
        return ("service message",)
    if not user:
        raise ValueError("user is missing")
    try:
        time = parse_time(message["ts"])
    except ValueError as error:
        raise ValueError(f"ts {quote(message['ts'])} {error}") from None
    text = message.get("text") or ""
    profile = message.get("user_profile", {})
    name = profile.get("display_name") or profile.get("real_name") or profile.get("name")
    event: Event = {
        "kind": POST,
        "id": _id(user, message["ts"]),
        "time": time,
        "actor": user,
        "text": unescape(_MARKUP.sub(lambda markup: markup[2] or markup[1], text)),
        "names": {user: name},
    }
    shares = (each for each in message.get("attachments", ()) if each.get("is_share"))
    shared = next(shares, _Attachment())
    shared_author = shared.get("author_id")
    thread = message.get("thread_ts")
    if thread and thread != message["ts"]:
        starter = message.get("parent_user_id") or message.get("root", {}).get("user")
        event |= {"kind": REPLY, "target": starter, "ref": _id(starter, thread)}
    elif shared_author:
        ref = _id(shared_author, shared.get("ts"))
        event |= {"kind": QUOTE, "target": shared_author, "ref": ref}
    named = [each.encode() for each in _MENTION.findall(text)]
    add_mentions(event, (), [*named, shared_author])
    reactors = [
        (each, None)
        for reaction in message.get("reactions", ())
        for each in reaction.get("users", ())
    ]
    return [event, *likes_of(event, reactors)]


def _id(user: bytes | None, ts: str | float | None) -> bytes | None:
    return b"%b/%b" % (user, str(ts).encode()) if user and ts else None
