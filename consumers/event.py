"""The canonical event: the one definition of what a valid record is."""

import re
from collections.abc import Callable, Mapping
from enum import IntEnum
from itertools import takewhile
from typing import Annotated, Any, Required, TypeVar

from pydantic import (
    AfterValidator,
    Field,
    GetPydanticSchema,
    PlainValidator,
    StrictInt,
    TypeAdapter,
    ValidationError,
    WithJsonSchema,
)
from pydantic_core import ErrorDetails, core_schema, to_json
from typing_extensions import TypedDict

from swaywatch.consumers.json_text import depth_of
from swaywatch.consumers.times import NO_TIME, format_time, parse_time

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
    PROFILE = 8
    DELETE = 9
    FORGET = 10


ACTION_KINDS = Kind.FOLLOW + 1
_KIND_NAMES = [kind.name.lower() for kind in Kind]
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
    for word in (_KIND_NAMES[kind], *_PLATFORM_WORDS.get(kind, "").split())
}


def parse_kind(value: object) -> int:
    if type(value) is str:
        kind = _KIND_BY_WORD.get(value)
        if (
            kind is not None
            or (kind := _KIND_BY_WORD.get(re.sub(r"[\s_-]", "", value.lower()))) is not None
        ):
            return kind
    raise ValueError(f"is not one of {', '.join(_KIND_NAMES)}")


Time = Annotated[int, PlainValidator(parse_time, json_schema_input_type=str | float)]
_KindWord = Annotated[
    int, PlainValidator(parse_kind), WithJsonSchema({"type": "string", "enum": [*_KIND_NAMES]})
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


class Event(TypedDict, total=False):
    """Influence runs from `target` to `actor`. Unknown fields are ignored."""

    kind: Required[_KindWord]
    time: Time | None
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


_ESCAPE = re.compile(
    rb"\\\\|\\ud[89ab]..\\ud[c-f]..|(?P<half>\\ud[89a-f][0-9a-f]{2})", re.IGNORECASE
)
_DELETE = Kind.DELETE.value
_DUMPED = "id time kind actor target ref mentions text lang sentiment names".split()
Record = TypeVar("Record")


def parser_for(schema: type[Record]) -> Callable[[bytes], Record]:
    """Return a function that validates one JSON record, or raises `ValueError` with the cause."""
    validate: Callable[[bytes], Record] | None = None

    def parse(record: bytes) -> Record:
        nonlocal validate
        if validate is None:  # Most runs meet only one of the schemas.
            validate = TypeAdapter(schema).validator.validate_json
        if len(record) > 2 * MAX_DEPTH:
            _check_size(record)
        try:
            return validate(record)
        except ValidationError as error:
            if (mended := without_half_characters(record)) != record:
                return parse(mended)
            raise ValueError(_describe(error.errors(include_url=False)[0])) from None

    return parse


_parse_canonical = parser_for(Event)


def parse_event(record: bytes) -> Event:
    event = _parse_canonical(record)
    if cause := check_event(event):
        raise ValueError(cause)
    if platform := event.get("platform"):
        _qualify(event, platform + b":")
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


def dump_event(event: Mapping[str, Any]) -> bytes:
    """Write canonical JSON, without the fields that are empty. Ids hold their platform already."""
    fields = {name: event.get(name) for name in _DUMPED}
    time, names = fields["time"], fields["names"] or {}
    fields["time"] = None if time is None or time == NO_TIME else format_time(int(time))
    fields["kind"] = _KIND_NAMES[event["kind"]]
    fields["names"] = {user: name for user, name in names.items() if user and name}
    return to_json({name: value for name, value in fields.items() if value or value == 0})


def without_half_characters(record: bytes) -> bytes:
    """Mend text that a UTF-16 collector cut in the middle of an emoji."""
    return _ESCAPE.sub(lambda escape: rb"\ufffd" if escape["half"] else escape[0], record)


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
    # Dropping a byte is several times quicker than counting it.
    brackets = 2 * len(record) - len(record.replace(b"{", b"")) - len(record.replace(b"[", b""))
    if brackets > MAX_DEPTH and depth_of(record) > MAX_DEPTH:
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
    # Past the field's own path come the names of union members, and users' keys.
    path = takewhile(lambda part: str(part).isidentifier(), error["loc"])
    field = "names" if error["loc"][0] == "names" else ".".join(map(str, path))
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
