"""The canonical event: the one definition of what a valid record is."""

import re
from enum import IntEnum
from typing import Annotated, Any, NotRequired, Required

from pydantic import (
    AfterValidator,
    Field,
    GetPydanticSchema,
    PlainValidator,
    StrictInt,
    TypeAdapter,
    ValidationError,
)
from pydantic_core import ErrorDetails, core_schema, from_json
from typing_extensions import TypedDict

from swaywatch.consumers.times import parse_time

MAX_RECORD_BYTES = 8 * 2**20
MAX_DEPTH = 100
MAX_ID_BYTES = 512
MAX_MENTIONS = 1000

TOO_LARGE = "the record is larger than 8 MiB"
TOO_DEEP = f"the record is nested deeper than {MAX_DEPTH} levels"
ID_TOO_LONG = f"is longer than {MAX_ID_BYTES} bytes"


class Kind(IntEnum):
    """The kinds up to `FOLLOW` are actions: each makes a link from its target to its actor."""

    REPOST = 0
    REPLY = 1
    QUOTE = 2
    MENTION = 3
    LIKE = 4
    FOLLOW = 5
    POST = 6
    UNFOLLOW = 7
    DELETE = 8
    FORGET = 9


ACTION_KINDS = Kind.FOLLOW + 1
_KIND_BY_NAME = {kind.name.lower(): kind.value for kind in Kind}


def _parse_kind(value: object) -> int:
    if type(value) is str:
        kind = _KIND_BY_NAME.get(value)
        if kind is not None or (kind := _KIND_BY_NAME.get(value.strip().lower())) is not None:
            return kind
    raise ValueError(f"is not one of {', '.join(_KIND_BY_NAME)}")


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


class Event(TypedDict, total=False):
    """Influence runs from `target` to `actor`. Unknown fields are ignored."""

    kind: Required[Annotated[int, PlainValidator(_parse_kind)]]
    time: NotRequired[Annotated[int, PlainValidator(parse_time)] | None]
    actor: Id | None
    target: Id | None
    ref: Id | None
    id: Id | None
    mentions: Annotated[list[Id], Field(max_length=MAX_MENTIONS, fail_fast=True)] | None
    text: str | None
    lang: str | None
    sentiment: Annotated[float, Field(ge=-1, le=1, allow_inf_nan=False, strict=True)] | None
    platform: _Text | None
    names: Annotated[dict[_Text, _Text | None], Field(max_length=2 * MAX_MENTIONS)] | None


_validate_json = TypeAdapter(Event).validator.validate_json
_ESCAPE = re.compile(
    rb"\\\\|\\ud[89ab]..\\ud[c-f]..|(?P<half>\\ud[89a-f][0-9a-f]{2})", re.IGNORECASE
)
_DELETE = Kind.DELETE.value


def parse_event(record: bytes) -> Event:
    """Validate one JSON record, or raise `ValueError` with the cause."""
    if len(record) > 2 * MAX_DEPTH:
        _check_size(record)
    try:
        event: Event = _validate_json(record)
    except ValidationError as error:
        if mended := _without_half_characters(record):
            return parse_event(mended)
        raise ValueError(_describe(error.errors(include_url=False)[0])) from None
    if event["kind"] == _DELETE:
        if not event.get("ref"):
            raise ValueError("ref is missing: a delete names the event to withdraw")
    elif event.get("time") is None:
        raise ValueError("time is missing")
    elif not event.get("actor"):
        raise ValueError("actor is missing")
    if platform := event.get("platform"):
        _qualify(event, platform + b":")
    return event


def _without_half_characters(record: bytes) -> bytes | None:
    """Mend text that a UTF-16 collector cut in the middle of an emoji. None if there is none."""
    mended = _ESCAPE.sub(lambda escape: rb"\ufffd" if escape["half"] else escape[0], record)
    return None if mended == record else mended


def _qualify(event: Event, prefix: bytes) -> None:
    for field in ("actor", "target", "ref", "id"):
        if isinstance(value := event.get(field), bytes) and value:
            event[field] = prefix + value
    if mentions := event.get("mentions"):
        event["mentions"] = [prefix + user for user in mentions if user]
    if names := event.get("names"):
        event["names"] = {prefix + user: name for user, name in names.items()}


def _check_size(record: bytes) -> None:
    if len(record) > MAX_RECORD_BYTES:
        raise ValueError(TOO_LARGE)
    if record.count(b"{") + record.count(b"[") <= MAX_DEPTH:
        return
    try:
        level: list[Any] = [from_json(record)]
    except ValueError:
        return  # Validation names the cause.
    for _ in range(MAX_DEPTH):
        members = (value.values() if isinstance(value, dict) else value for value in level)
        level = [
            member
            for group in members
            if not isinstance(group, str | int | float | None)
            for member in group
            if isinstance(member, dict | list)
        ]
    if level:
        raise ValueError(TOO_DEEP)


def quote(value: object) -> str:
    """Show a user's value in a message: escaped, and cut short."""
    text = repr(value.decode(errors="replace") if isinstance(value, bytes) else value)
    return text if len(text) <= 60 else text[:57] + "..."


def _describe(error: ErrorDetails) -> str:
    problem, context = error["type"], error.get("ctx", {})
    if problem == "json_invalid":
        detail = str(context["error"]).replace("line 1 ", "")
        return TOO_DEEP if "recursion limit" in detail else f"not valid JSON: {detail}"
    if not error["loc"]:
        return "not a JSON object"
    field = error["loc"][0]
    match problem:
        case "missing":
            return f"{field} is missing"
        case "bytes_too_long":
            return f"an id in {field} {ID_TOO_LONG}"
        case "too_long":
            return f"{field} has more than {context['max_length']:,} entries"
        case "value_error":
            complaint = str(context["error"])
        case "bytes_type":
            complaint = "is neither a string nor a whole number"
        case _:
            complaint = error["msg"].removeprefix("Input ")
    return f"{field} {quote(error['input'])} {complaint}"
