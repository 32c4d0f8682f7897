"""Posts as Bluesky's API shows them in searches, feeds and threads. Ids are Jetstream's."""

from collections.abc import Sequence
from typing import Annotated, Any, Required

from pydantic import AliasChoices, Field
from pydantic_core import to_json
from typing_extensions import TypedDict

from swaywatch.consumers.events.event import Event, Id, Time
from swaywatch.consumers.formats.platforms.bluesky import describe_post
from swaywatch.consumers.formats.platforms.common import POST, REPOST, Finding, Outcome

# The second spelling is that of the Python SDK's models.
_INDEXED_AT = Field(validation_alias=AliasChoices("indexedAt", "indexed_at"))


class _Profile(TypedDict, total=False):
    did: Required[Id]
    handle: Id | None


class Post(TypedDict, total=False):
    """A `postView`. Its time is the server's, because clients set `createdAt` to anything."""

    uri: Required[Id]
    author: Required[_Profile]
    record: Required[dict[str, Any]]
    indexed_at: Required[Annotated[Time, _INDEXED_AT]]


class _Reason(TypedDict, total=False):
    """Why a post is in a feed. Only a repost has `by`."""

    by: _Profile
    uri: Id | None
    indexed_at: Annotated[Time, _INDEXED_AT]


class Item(TypedDict, total=False):
    """A post in a feed, or in a thread with the posts above and below it."""

    post: Required[Post]
    reason: _Reason | None
    parent: dict[str, Any] | None
    replies: list[dict[str, Any]] | None


class Thread(TypedDict):
    """A thread as a tree or, from the newer endpoint, as a list."""

    thread: dict[str, Any] | list[dict[str, Any]]


def read_post(post: Post) -> Sequence[Outcome]:
    """Read a post view as a reply, a quote or a post."""
    return (_outcome(post),)


def read_item(item: Item) -> Sequence[Finding]:
    """Read a feed's item as its post or as a repost of it, and find a thread's other posts."""
    outcome = _outcome(item["post"])
    reason = item.get("reason")
    if reason and "by" in reason and isinstance(outcome, dict):
        outcome = _repost(item["post"], outcome, reason)
    parent = item.get("parent")
    above = [_node(parent)] if parent else []
    return [*above, outcome, *map(_node, item.get("replies") or ())]


def read_thread(response: Thread) -> Sequence[Finding]:
    """Find the posts of a thread."""
    thread = response["thread"]
    if isinstance(thread, dict):
        return (_node(thread),)
    return [_node(each.get("value")) for each in thread] or ["document without records"]


def _node(node: object) -> Finding:
    """A thread also has places for posts that are deleted or blocked."""
    return to_json(node) if isinstance(node, dict) and "post" in node else "unavailable post"


def _outcome(post: Post) -> Outcome:
    event: Event = {
        "kind": POST,
        "id": post["uri"],
        "time": post["indexed_at"],
        "actor": post["author"]["did"],
        "names": _names(post["author"]),
    }
    try:
        describe_post(event, post["record"])
    except KeyError as error:
        return ValueError(f"{error.args[0]} is missing")
    except (TypeError, AttributeError, IndexError):
        return ValueError("the record is not a valid app.bsky.feed.post")
    return event


def _repost(post: Post, original: Event, reason: _Reason) -> Event:
    actor = reason["by"]["did"]
    return {
        "kind": REPOST,
        "id": reason.get("uri") or b"%b#repost/%b" % (post["uri"], actor),
        "time": reason.get("indexed_at"),
        "actor": actor,
        "target": original["actor"],
        "ref": post["uri"],
        "text": original["text"],
        "lang": original["lang"],
        "names": _names(post["author"], reason["by"]),
    }


def _names(*profiles: _Profile) -> dict[bytes, bytes | None]:
    return {
        each["did"]: each.get("handle")
        for each in profiles
        if each.get("handle") != b"handle.invalid"
    }
