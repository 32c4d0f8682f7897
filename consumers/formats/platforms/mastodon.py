"""Mastodon's statuses, alone or as messages of its stream. Ids are those of one instance."""

import re
from collections.abc import Sequence
from html import unescape
from typing import Required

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

_BREAK = re.compile(r"<(?:br\s*/?|/p)>")
_TAG = re.compile(r"<[^>]*>?")


class _Account(TypedDict, total=False):
    id: Required[Id]
    username: str
    acct: Id


class _Original(TypedDict, total=False):
    id: Required[Id]
    account: Required[_Account]
    content: str | None
    spoiler_text: str | None
    language: str | None


class _Quote(TypedDict, total=False):
    state: str
    quoted_status: _Original | None
    quoted_status_id: Id | None


class Status(_Original, total=False):
    """A status, as the API gives it."""

    created_at: Required[Time]
    visibility: str
    mentions: list[_Account]
    in_reply_to_id: Id | None
    in_reply_to_account_id: Id | None
    reblog: _Original | None
    quote: _Quote | None


class Message(TypedDict, total=False):
    """A message of the streaming API."""

    event: Required[str]
    payload: Required[bytes]


_parse_status = parser_for(Status)


def read_stream(message: Message) -> Sequence[Outcome]:
    """Read a message of the streaming API. All but new statuses and deletes are skipped."""
    if message["event"] == "update":
        return read_status(_parse_status(message["payload"]))
    if message["event"] == "delete":
        return (deletion(message["payload"]),)
    return ("not a new status",)


def read_status(status: Status) -> Sequence[Outcome]:
    """Read a status as a post, repost, reply or quote. Private and direct ones are skipped."""
    if status.get("visibility") in ("private", "direct"):
        return ("private",)
    quote = status.get("quote") or {}
    if quote.get("state") != "accepted":
        quote = {}
    quoted = quote.get("quoted_status")
    quoted_id = quoted["id"] if quoted else quote.get("quoted_status_id")
    reblog = status.get("reblog")
    mentions = status.get("mentions", [])
    said = reblog or status
    event: Event = {
        "kind": POST,
        "id": status["id"],
        "time": status["created_at"],
        "actor": status["account"]["id"],
        "text": unescape(_TAG.sub("", _BREAK.sub("\n", said.get("content") or ""))).strip(),
        "lang": language(said.get("language")),
    }
    quoted_author = quoted["account"]["id"] if quoted else None
    if reblog:
        event |= {"kind": REPOST, "ref": reblog["id"], "target": reblog["account"]["id"]}
    elif parent := status.get("in_reply_to_id"):
        event |= {"kind": REPLY, "ref": parent, "target": status.get("in_reply_to_account_id")}
    elif quoted_id:
        event |= {"kind": QUOTE, "ref": quoted_id, "target": quoted_author}
    if mentions or quoted:
        handles = ((each.get("username", ""), each["id"]) for each in mentions)
        add_mentions(event, handles, [quoted_author])
    if warning := said.get("spoiler_text"):  # Only now, or it would hide a reply's handles.
        event["text"] = f"{warning}\n{event['text']}".strip()
    accounts = [*mentions, *(each["account"] for each in (status, reblog, quoted) if each)]
    event["names"] = {each["id"]: each.get("acct") for each in accounts}
    return (event,)
