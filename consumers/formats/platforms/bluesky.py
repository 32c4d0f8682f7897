"""Bluesky's Jetstream. Time is the relay's, because clients set `createdAt` to anything."""

from collections.abc import Sequence
from typing import Annotated, Any, Required

from pydantic import Field
from typing_extensions import TypedDict

from swaywatch.consumers.events.event import Event, Id, Kind, Time
from swaywatch.consumers.formats.platforms.common import (
    POST,
    QUOTE,
    REPLY,
    Outcome,
    add_mentions,
    deletion,
    language,
)

_POSTS = b"app.bsky.feed.post"
_KINDS = {
    _POSTS: POST,
    b"app.bsky.feed.repost": int(Kind.REPOST),
    b"app.bsky.feed.like": int(Kind.LIKE),
    b"app.bsky.graph.follow": int(Kind.FOLLOW),
}


class _Commit(TypedDict, total=False):
    operation: str
    collection: bytes
    rkey: Id
    # Other apps put anything here, so it is checked only for the four collections.
    record: dict[str, Any]


class _Identity(TypedDict, total=False):
    handle: Id | None


class _Account(TypedDict, total=False):
    active: bool
    status: str | None


class Message(TypedDict, total=False):
    """A message of `subscribe`."""

    did: Required[Id]
    time_us: Required[Annotated[int, Field(ge=0, lt=2**62)]]
    commit: _Commit
    identity: _Identity
    account: _Account


class _Payload(_Commit, total=False):
    did: Required[Id]
    time: Required[Time]
    identity: _Identity
    account: _Account


class Envelope(TypedDict):
    """A message of `subscribeEvents`."""

    payload: _Payload


def read_jetstream(message: Message) -> Sequence[Outcome]:
    """Read a message about a post, repost, like, follow or account. It has one outcome."""
    return (_outcome(message, message.get("commit"), message["time_us"]),)


def read_envelope(envelope: Envelope) -> Sequence[Outcome]:
    """Read a message of Jetstream's newer form, which has the commit's fields in a payload."""
    payload = envelope["payload"]
    commit = payload if "operation" in payload else None
    return (_outcome(payload, commit, payload["time"]),)


def _outcome(message: Message | _Payload, commit: _Commit | None, time: int) -> Outcome:
    did = message["did"]
    if commit is None:
        return _about_account(message, time)
    collection = commit.get("collection", b"")
    operation = commit.get("operation")
    kind = _KINDS.get(collection)
    if kind is None:
        return "other collection"
    try:
        uri = b"at://%b/%b/%b" % (did, collection, commit["rkey"])
        if operation != "create":
            return deletion(uri, did, time) if operation == "delete" else "update"
        event: Event = {"kind": kind, "time": time, "actor": did, "id": uri}
        if kind == POST:
            describe_post(event, commit["record"])
            return event
        subject = commit["record"]["subject"]
        if isinstance(subject, str):
            event["target"] = subject.encode()
        else:
            _refer(event, subject["uri"])
    except KeyError as error:
        return ValueError(f"{error.args[0]} is missing")
    except (TypeError, AttributeError, IndexError):
        return ValueError(f"the record is not a valid {collection.decode()}")
    return event


def _about_account(message: Message | _Payload, time: int) -> Outcome:
    event: Event = {"kind": Kind.PROFILE, "time": time, "actor": message["did"]}
    if "identity" in message:
        handle = message["identity"].get("handle")
        if not handle or handle == b"handle.invalid":
            return "identity"
        event["names"] = {message["did"]: handle}
        return event
    account = message.get("account", {})
    if account.get("active", True) or account.get("status") != "deleted":
        return "account"  # Any other state can be reversed.
    event["kind"] = Kind.FORGET
    return event


def describe_post(event: Event, post: dict[str, Any]) -> None:
    """Add what an `app.bsky.feed.post` record says to its event.

    A malformed record raises `LookupError`, `TypeError` or `AttributeError`.
    """
    event["text"] = str.__str__(post.get("text") or "")
    event["lang"] = language((post.get("langs") or [None])[0])
    embedded = (post.get("embed") or {}).get("record") or {}
    quoted = (embedded.get("record") or embedded).get("uri", "")
    is_quote = f"/{_POSTS.decode()}/" in quoted  # Feeds and lists are embedded in the same way.
    named = [
        feature["did"].encode()
        for facet in post.get("facets") or ()
        for feature in facet["features"]
        if (feature.get("$type") or feature.get("py_type")) == "app.bsky.richtext.facet#mention"
    ]
    if reply := post.get("reply"):
        event["kind"] = REPLY
        _refer(event, reply["parent"]["uri"])
        if is_quote:
            named.append(quoted.encode().split(b"/", 3)[2])
    elif is_quote:
        event["kind"] = QUOTE
        _refer(event, quoted)
    if named:
        add_mentions(event, (), named)


def _refer(event: Event, uri: str) -> None:
    event["ref"] = ref = uri.encode()
    event["target"] = ref.split(b"/", 3)[2]
