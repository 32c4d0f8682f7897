"""The rules that all platforms share."""

import re
from collections.abc import Iterable, Sequence
from typing import Annotated, Any

from pydantic import AfterValidator
from pydantic_core import to_json

from swaywatch.consumers.events.event import Event, Kind

Outcome = Event | str | ValueError
"""An event, the reason why a record is skipped, or what is wrong with it."""

Finding = Outcome | bytes
"""An outcome, or the JSON of a record that was inside another and is yet to be read."""

Json = Annotated[Any, AfterValidator(to_json)]
"""In a schema, any value. It stays JSON, so that its faults cost the rest nothing."""

POST = int(Kind.POST)
REPLY = int(Kind.REPLY)
QUOTE = int(Kind.QUOTE)
REPOST = int(Kind.REPOST)
OPENING_HANDLES = re.compile(r"\s*+(?:@[\w.@-]++(?:\s++|$)){1,100}")
_RETWEET = re.compile(r"RT @(\w+):")


def deletion(ref: bytes, actor: bytes | None = None, time: int | None = None) -> Event:
    """Return the event that withdraws the one whose id is `ref`.

    It has an id of its own, or it would be a duplicate of what it deletes.
    """
    return {"kind": Kind.DELETE, "id": ref + b"#delete", "ref": ref, "actor": actor, "time": time}


def retweeted_handle(text: str) -> bytes | None:
    """Return, in lower case, the handle in the `RT @handle:` that opens a retweet's own text."""
    opening = _RETWEET.match(text)
    return opening[1].lower().encode() if opening else None


def likes_of(message: Event, users: Iterable[tuple[bytes, bytes | None]]) -> list[Event]:
    """Return one like for each account that reacted to a chat message, given ids and names.

    Exports do not date reactions, so they have the time of the message.
    """
    ref = message["id"] or b""
    return [
        {
            "kind": Kind.LIKE,
            "id": b"%b#like/%b" % (ref, user),
            "time": message["time"],
            "actor": user,
            "target": message["actor"],
            "ref": ref,
            "names": {user: name},
        }
        for user, name in dict(users).items()
    ]


def language(tag: str | None) -> str | None:
    """Return the primary subtag. Twitter has codes for "none", and an old one for Indonesian."""
    primary = (tag or "").partition("-")[0].strip().lower()
    if primary in ("", "und") or (len(primary) == 3 and primary[0] == "q"):
        return None
    return "id" if primary == "in" else primary


def add_mentions(
    event: Event, named: Iterable[tuple[str, bytes | None]], others: Sequence[bytes | None] = ()
) -> None:
    """Set the mentions, from handles and their ids. `others` count wherever they stand.

    The handles that open a reply were put there by the platform, so they are no mentions.
    """
    if event["kind"] == REPOST:
        return
    automatic = []
    if event["kind"] == REPLY:
        opening = OPENING_HANDLES.match(event.get("text") or "")
        if opening:
            automatic = [each.split("@")[1] for each in opening[0].lower().split()]
    users = []
    for handle, user in named:
        if automatic and handle.lower() in automatic:
            automatic.remove(handle.lower())  # Named again further on, they do count.
        else:
            users.append(user)
    taken = (None, b"", event["actor"], event.get("target"))
    mentions = [user for user in dict.fromkeys([*users, *others]) if user not in taken]
    if mentions:
        event["mentions"] = mentions
