"""Checks a JSON record against a schema and the limits, and words what is wrong with it."""

import re
from collections.abc import Callable
from itertools import takewhile
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from swaywatch.consumers.base.errors import quote
from swaywatch.consumers.formats.json_text import depth_of
from swaywatch.consumers.formats.readers.documents import LARGEST_WHOLE

MAX_RECORD_BYTES = LARGEST_WHOLE
MAX_DEPTH = 100
MAX_ID_BYTES = 512

TOO_LARGE = "the record is larger than 8 MiB"
TOO_DEEP = f"the record is nested deeper than {MAX_DEPTH} levels"
ID_TOO_LONG = f"is longer than {MAX_ID_BYTES} bytes"

_ESCAPE = re.compile(
    rb"\\\\|\\ud[89ab]..\\ud[c-f]..|(?P<half>\\ud[89a-f][0-9a-f]{2})", re.IGNORECASE
)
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
            mended = without_half_characters(record)
            if mended != record:
                return parse(mended)
            raise ValueError(_describe(error.errors(include_url=False)[0])) from None

    return parse


def without_half_characters(record: bytes) -> bytes:
    """Mend text that a UTF-16 collector cut in the middle of an emoji."""
    return _ESCAPE.sub(lambda escape: rb"\ufffd" if escape["half"] else escape[0], record)


def as_utf8(record: bytes) -> bytes:
    """Put the replacement character in the place of bytes that are not UTF-8."""
    return record.decode(errors="replace").encode()


def _check_size(record: bytes) -> None:
    if len(record) > MAX_RECORD_BYTES:
        raise ValueError(TOO_LARGE)
    # Dropping a byte is several times quicker than counting it.
    brackets = 2 * len(record) - len(record.replace(b"{", b"")) - len(record.replace(b"[", b""))
    if brackets > MAX_DEPTH and depth_of(record) > MAX_DEPTH:
        raise ValueError(TOO_DEEP)


def _describe(error: ErrorDetails) -> str:
    problem = error["type"]
    context = error.get("ctx", {})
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
