"""The canonical event: the one definition of what a valid record is."""

import re
from collections.abc import Sequence
from contextlib import suppress
from enum import IntEnum
from typing import Annotated, Any, Required, cast

from pydantic import (
    AfterValidator,
    Field,
    GetPydanticSchema,
    PlainValidator,
    StrictInt,
    WithJsonSchema,
)
from pydantic_core import core_schema
from typing_extensions import TypedDict

from swaywatch.consumers.base.times import parse_time
from swaywatch.consumers.events.validation import MAX_ID_BYTES, as_utf8, parser_for

MAX_MENTIONS = 1000


class Kind(IntEnum):
    """What an event does.

    The kinds up to `FOLLOW` are actions: each makes a link from its target to its actor.
    """

    REPOST = 0
    REPLY = 1
    QUOTE = 2
    MENTION = 3
    LIKE = 4
    FOLLOW = 5
    POST = 6
    UNFOLLOW = 7
    PROFILE = 8
    DELETE = 9
    FORGET = 10


ACTION_KINDS = Kind.FOLLOW + 1
KIND_NAMES = [kind.name.lower() for kind in Kind]
_PLATFORM_WORDS = {
    Kind.REPOST: "retweet retweeted rt reposted reblog boost share shared reshare crosspost",
    Kind.REPLY: "re replied replies repliedto repliesto comment commented answer response",
    Kind.QUOTE: "quoted quotetweet quotedtweet qt",
    Kind.MENTION: "mt mentioned mentions dm message",
    Kind.LIKE: "liked likes favorite favourite fav upvote reaction",
    Kind.FOLLOW: "followed follows subscribe",
    Kind.POST: "tweet toot status submission original",
    Kind.UNFOLLOW: "unfollowed unsubscribe",
    Kind.DELETE: "deleted",
}
_KIND_BY_WORD = {
    word: kind.value
    for kind in Kind
    for word in (KIND_NAMES[kind], *_PLATFORM_WORDS.get(kind, "").split())
}


def parse_kind(value: object) -> int:
    """Return the `Kind` number of a word such as `reply`, `RT` or `Re-Tweet`.

    Raises `ValueError` for any other value.
    """
    if type(value) is str:
        kind = _KIND_BY_WORD.get(value)
        if kind is None:
            kind = _KIND_BY_WORD.get(re.sub(r"[\s_-]", "", value.lower()))
        if kind is not None:
            return kind
    raise ValueError(f"is not one of {', '.join(KIND_NAMES)}")


def _salvage_sentiment(value: object) -> float | None:
    """Return the number in a text such as "0.5". Any other odd value is no sentiment."""
    if isinstance(value, str):
        with suppress(ValueError):
            if -1 <= float(value) <= 1:
                return float(value)
    return None


Time = Annotated[int, PlainValidator(parse_time, json_schema_input_type=str | float)]
_KindWord = Annotated[
    int, PlainValidator(parse_kind), WithJsonSchema({"type": "string", "enum": [*KIND_NAMES]})
]
_Text = Annotated[bytes, Field(max_length=MAX_ID_BYTES)]
_Digits = Annotated[
    StrictInt, Field(gt=-(10**100), lt=10**100), AfterValidator(lambda number: b"%d" % number)
]
# Ids stay UTF-8 bytes, which is how batches hold them.
Id = Annotated[
    bytes,
    GetPydanticSchema(
        lambda _, schema_of: core_schema.union_schema(
            [schema_of(_Text), schema_of(_Digits)], mode="left_to_right"
        )
    ),
]
_Score = Annotated[float, Field(ge=-1, le=1, allow_inf_nan=False, strict=True)]
_Sentiment = Annotated[
    _Score | Annotated[Any, PlainValidator(_salvage_sentiment)],
    Field(union_mode="left_to_right"),
    WithJsonSchema({"maximum": 1, "minimum": -1, "type": "number"}),
]


class Event(TypedDict, total=False):
    """What an account did. Influence runs from `target` to `actor`. Unknown fields are ignored."""

    kind: Required[_KindWord]
    time: Time | None
    actor: Id | None
    target: Id | None
    ref: Id | None
    id: Id | None
    mentions: Annotated[list[Id], Field(max_length=MAX_MENTIONS, fail_fast=True)] | None
    text: str | None
    lang: str | None
    sentiment: _Sentiment | None
    platform: _Text | None
    names: Annotated[dict[_Text, _Text | None], Field(max_length=2 * MAX_MENTIONS)] | None


_DELETE = Kind.DELETE.value
_parse_canonical = parser_for(Event)


def parse_event(record: bytes) -> Event:
    """Validate one canonical JSON record, and put its `platform` before its ids.

    Raises `ValueError` with the cause.
    """
    try:
        event = parse_unqualified(record)
    except ValueError:
        event = parse_unqualified(as_utf8(record))
    if not event.get("platform"):
        return event
    columns = {name: [value] for name, value in event.items()}
    qualify(columns, [event["platform"]])
    return cast(Event, {name: column[0] for name, column in columns.items()})


def parse_unqualified(record: bytes) -> Event:
    """Like `parse_event`, for a reader that will `qualify` a whole batch at once."""
    event = _parse_canonical(record)
    if cause := check_event(event):
        raise ValueError(cause)
    if event.get("platform"):
        mentions = event.get("mentions")
        if mentions and b"" in mentions:  # With a platform before it, this would pass for an id.
            event["mentions"] = [user for user in mentions if user]
    return event


def check_event(event: Event) -> str | None:
    """Return what is wrong with an event whose fields each have the right type."""
    if event["kind"] == _DELETE:
        return None if event.get("ref") else "ref is missing: a delete names the event to withdraw"
    if event.get("time") is None:
        return "time is missing"
    if "mentions" in event and len(event["mentions"] or ()) > MAX_MENTIONS:
        return f"mentions has more than {MAX_MENTIONS:,} entries"
    return None if event.get("actor") else "actor is missing"


def qualify(fields: dict[str, Any], platforms: Sequence[bytes | None]) -> None:
    """Put each row's platform before its ids, in place: `ann` on `x` becomes `x:ann`.

    `fields` has a column for each key of `Event` that occurs. Absent ids stay absent.
    """
    if not any(platforms):
        return
    prefixes = [platform + b":" if platform else b"" for platform in platforms]
    for name in fields.keys() & {"actor", "target", "ref", "id"}:
        rows = zip(prefixes, fields[name], strict=True)
        fields[name] = [prefix + each if each else each for prefix, each in rows]
    if "mentions" in fields:
        fields["mentions"] = [
            [prefix + user for user in users] if users and prefix else users
            for prefix, users in zip(prefixes, fields["mentions"], strict=True)
        ]
    if "names" in fields:
        fields["names"] = [
            {prefix + user: name for user, name in names.items()} if names and prefix else names
            for prefix, names in zip(prefixes, fields["names"], strict=True)
        ]
