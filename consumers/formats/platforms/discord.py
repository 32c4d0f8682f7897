"""Messages of DiscordChatExporter's JSON. Their ids are unique across all of Discord."""

from collections.abc import Sequence
from typing import Required

from pydantic import OnErrorOmit
from typing_extensions import TypedDict

from swaywatch.consumers.events.event import Event, Id, Time
from swaywatch.consumers.formats.platforms.common import (
    POST,
    REPLY,
    REPOST,
    Outcome,
    add_mentions,
    likes_of,
)

# Versions that had no word for a reply wrote its number.
_WRITTEN_BY_PEOPLE = ("Default", "Reply", "19")
# Discord puts one account in the place of all that are deleted. It would rank as a huge one.
_DELETED = b"Deleted User"


class _User(TypedDict, total=False):
    id: Required[Id]
    name: Id | None
    isBot: bool


class _Reaction(TypedDict, total=False):
    users: list[_User]


class _Reference(TypedDict, total=False):
    type: str
    messageId: Id | None


class _Forwarded(TypedDict, total=False):
    content: str | None


class Message(TypedDict, total=False):
    """An entry of an export's `messages`."""

    id: Required[Id]
    type: Required[str]
    timestamp: Required[Time]
    author: Required[_User]
    content: str | None
    mentions: list[OnErrorOmit[_User]]
    reactions: list[OnErrorOmit[_Reaction]]
    reference: _Reference | None
    forwardedMessage: _Forwarded | None


def read_message(message: Message) -> Sequence[Outcome]:
    """Read a message as a repost, a reply or a post, and its reactions as likes.

    The target is left out, since a message names only its parent's id and not its author.
    """
    author = message["author"]
    if author.get("isBot"):
        return ("bot",)
    if author.get("name") == _DELETED:
        return ("deleted author",)
    if message["type"] not in _WRITTEN_BY_PEOPLE:
        return ("service message",)
    named = [user for user in message.get("mentions", ()) if _is_person(user)]
    reference = message.get("reference") or {}
    forwarded = message.get("forwardedMessage") or {}
    event: Event = {
        "kind": POST,
        "id": message["id"],
        "time": message["timestamp"],
        "actor": author["id"],
        "ref": reference.get("messageId"),
        "text": forwarded.get("content") or message.get("content"),
        "names": {user["id"]: user.get("name") for user in (*named, author)},
    }
    if forwarded or reference.get("type") == "Forward":
        event["kind"] = REPOST
    elif event["ref"] or message["type"] != "Default":
        event["kind"] = REPLY
    add_mentions(event, (), [user["id"] for user in named])
    reactors = [
        (user["id"], user.get("name"))
        for reaction in message.get("reactions", ())
        for user in reaction.get("users", ())
        if _is_person(user)
    ]
    return [event, *likes_of(event, reactors)]


def _is_person(user: _User) -> bool:
    return not user.get("isBot") and user.get("name") != _DELETED
