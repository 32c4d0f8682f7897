"""Messages of Telegram Desktop's JSON export."""

from collections.abc import Sequence
from typing import Annotated, Required

from pydantic import AliasChoices, Field, OnErrorOmit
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


class _Entity(TypedDict, total=False):
    type: str
    text: str
    user_id: Id


class _Sender(TypedDict, total=False):
    from_id: Id | None
    name: Annotated[OnErrorOmit[Id | None], Field(validation_alias="from")]


class _Reaction(TypedDict, total=False):
    recent: list[_Sender]


class Message(_Sender, total=False):
    """A message, with the id and the name of the chat in whose list it stood."""

    chat_id: Id | None
    chat_name: OnErrorOmit[Id | None]
    id: Required[Id]
    type: Required[str]
    time: Required[Annotated[Time, Field(validation_alias=AliasChoices("date_unixtime", "date"))]]
    text: str | list[str | _Entity] | None
    reply_to_message_id: Id | None
    reply_to_peer_id: Id | None
    forwarded_from: Id | None
    forwarded_from_id: Id | None
    reactions: list[OnErrorOmit[_Reaction]]


def read_message(message: Message) -> Sequence[Outcome]:
    """Read a message as a repost, a reply or a post, and its listed reactions as likes."""
    if message["type"] != "message":
        return ("service message",)
    sender = message.get("from_id")
    if not sender:
        raise ValueError("from_id is missing")
    actor = _peer(sender)
    chat = message.get("chat_id") or message.get("chat_name") or b""
    text = message.get("text") or []
    parts: list[_Entity] = [
        {"text": part} if isinstance(part, str) else part
        for part in ([text] if isinstance(text, str) else text)
    ]
    names = {actor: message.get("name")}
    event: Event = {
        "kind": POST,
        "id": b"%b/%b" % (chat, message["id"]),
        "time": message["time"],
        "actor": actor,
        "text": "".join(part.get("text", "") for part in parts),
        "names": names,
    }
    origin = _origin(message, actor)
    # A channel's post reaches its discussion group as a forward by the channel itself.
    if "forwarded_from" in message and origin != actor:
        event |= {"kind": REPOST, "target": origin}
        if origin:
            names[origin] = message["forwarded_from"]
    elif parent := message.get("reply_to_message_id"):
        peer = message.get("reply_to_peer_id")
        parent_chat = _number_of(peer) if peer else chat
        event |= {"kind": REPLY, "ref": b"%b/%b" % (parent_chat, parent)}
    add_mentions(event, (), [_mentioned(part) for part in parts])
    reactors = [
        (_peer(user), each.get("name"))
        for reaction in message.get("reactions", ())
        for each in reaction.get("recent", ())
        if (user := each.get("from_id"))
    ]
    return [event, *likes_of(event, reactors)]


def _peer(id_: bytes) -> bytes:
    """Mentions and older exports give a user's bare number, and newer exports `user123`."""
    return b"user" + id_ if id_.isdigit() else id_


def _number_of(peer: bytes) -> bytes:
    return peer.removeprefix(b"channel").removeprefix(b"chat").removeprefix(b"user")


def _origin(message: Message, actor: bytes) -> bytes | None:
    """Return whose message was forwarded. Most exports give only a name."""
    if peer := message.get("forwarded_from_id"):
        return _peer(peer)
    name = message.get("forwarded_from")
    if not name:
        return None
    return actor if name == message.get("name") else b"name:" + name


def _mentioned(part: _Entity) -> bytes | None:
    if part.get("type") == "mention":  # The export does not say whose handle it is.
        return part.get("text", "").lower().encode()
    return _peer(part["user_id"]) if "user_id" in part else None
