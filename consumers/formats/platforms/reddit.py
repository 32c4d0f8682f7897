"""Reddit's comments and submissions, as Pushshift and Arctic Shift dump them."""

from collections.abc import Sequence
from html import unescape
from typing import Required

from typing_extensions import TypedDict

from swaywatch.consumers.events.event import Event, Id, Time
from swaywatch.consumers.formats.platforms.common import POST, REPLY, REPOST, Outcome

_GONE = ("[deleted]", "[removed]", None)


class Thing(TypedDict, total=False):
    """A comment or a submission."""

    id: Required[Id]
    author: Required[Id | None]
    created_utc: Required[Time]
    parent_id: Id | None
    body: str | None
    title: str | None
    selftext: str | None
    crosspost_parent: Id | None


def read_reddit(thing: Thing) -> Sequence[Outcome]:
    """Read a comment as a reply, a submission as a post, and a crosspost as a repost.

    The target is left out, since a record names only its parent's id and not its author.
    """
    author = thing["author"]
    if author in (b"[deleted]", None):
        return ("deleted author",)  # Or they would all rank as one huge account.
    event: Event = {"kind": REPLY, "time": thing["created_utc"], "actor": author}
    if "title" in thing:
        event["ref"] = thing.get("crosspost_parent")
        event["kind"] = REPOST if event["ref"] else POST
        event["id"] = b"t3_" + thing["id"]
        parts = (thing["title"], thing.get("selftext"))
        event["text"] = unescape("\n".join(part for part in parts if part and part not in _GONE))
    else:
        event["id"] = b"t1_" + thing["id"]
        event["ref"] = thing.get("parent_id")
        body = thing.get("body")
        if body and body not in _GONE:
            event["text"] = unescape(body)
    return (event,)
