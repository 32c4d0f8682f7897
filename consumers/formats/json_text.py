"""What can be told about JSON by its brackets and quotes, without parsing it."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from swaywatch.consumers.base.arrays import Bytes, Ints
from swaywatch.consumers.base.errors import UsageError
from swaywatch.consumers.base.kernels import kernel
from swaywatch.consumers.formats.readers.documents import split_documents

ARCHIVE = "one account's archive from X, and names no author"

_QUOTE, _BACKSLASH, _COMMA, _NEWLINE, _SPACE = b'"\\,\n '
_OPENING, _CLOSING = tuple(b"[{"), tuple(b"]}")

_ARCHIVE_OPENING = b"window.YTD."
# An array, an indented object, or an object whose first line was wrapped by hand.
_SPREAD = re.compile(rb'\[\s*[{\]]|\{\s*\n|\{.*,\s*\n[ \t]+"')
# What may yet become one of those, or a document on a single line.
_UNDECIDED = re.compile(rb"\[\s*+|\{.*+|\{.*,\s*+")
_LONG_LINE = 2 * 2**20
"""A first line of this length is taken for a document, and not for the first of JSON lines."""


def depth_of(record: bytes) -> int:
    """Return how deeply arrays and objects nest: 0 for a bare value, 1 for a flat object."""
    return _deepest(np.frombuffer(record, np.uint8))


def spans_lines(start: bytes) -> bool:
    """Say whether a file that starts so may be JSON that is not one record a line.

    It may be if the start is too short to tell, since `one_value_a_line` waits for more.
    """
    opening = _opening_of(start)
    if opening.startswith(_ARCHIVE_OPENING) or _SPREAD.match(opening):
        return True
    return _is_undecided(start)


def one_value_a_line(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Rewrite arrays, indented records and large documents as JSON lines.

    Anything else passes unchanged. The lines do not depend on where the chunks end.
    """
    failures: list[Exception] = []
    rest = _until_failure(chunks, failures)
    start = bytearray()
    for chunk in rest:
        start += chunk
        if len(start) > _LONG_LINE or not _is_undecided(bytes(start)):
            break
    opening = _opening_of(bytes(start))
    if opening.startswith(_ARCHIVE_OPENING):
        raise UsageError(f"This is {ARCHIVE}. Use an export that has many accounts' posts.")
    if _SPREAD.match(opening) or opening.strip() == b"[":
        lines = _until_failure(_unfolded(chain([opening], rest)), failures)
        yield from _until_failure(split_documents(lines), failures)
    elif opening.startswith(b"{") and b"\n" not in opening[:_LONG_LINE]:
        yield from _until_failure(split_documents(chain([opening], rest)), failures)
    else:
        yield from chain([bytes(start)], rest)
    if failures:
        raise failures[0]


def _opening_of(start: bytes) -> bytes:
    return start.removeprefix(BOM_UTF8).lstrip()


def _is_undecided(start: bytes) -> bool:
    opening = _opening_of(start)
    if BOM_UTF8.startswith(start) or _ARCHIVE_OPENING[:-1].startswith(opening):
        return True
    return _UNDECIDED.fullmatch(opening) is not None


def _until_failure(chunks: Iterable[bytes], failures: list[Exception]) -> Iterator[bytes]:
    """End at damage and note it, so that later steps still give what is whole."""
    try:
        yield from chunks
    except Exception as failure:
        failures.append(failure)


def _unfolded(chunks: Iterable[bytes]) -> Iterator[bytes]:
    state = np.zeros(5, np.int64)
    for chunk in chunks:
        yield _unfold(np.frombuffer(chunk, np.uint8), state).tobytes()
    _, in_array, *_ = state
    if in_array:
        raise EOFError("the array is never closed")


@kernel
def _deepest(text: Bytes) -> int:
    depth, deepest, quoted, escaped = 0, 0, False, False
    for byte in text:
        if quoted:
            quoted, escaped = escaped or byte != _QUOTE, not escaped and byte == _BACKSLASH
        elif byte == _QUOTE:
            quoted = True
        elif byte in _OPENING:
            depth += 1
            deepest = max(deepest, depth)
        elif byte in _CLOSING:
            depth -= 1
    return deepest


@kernel
def _unfold(text: Bytes, state: Ints) -> Bytes:
    depth, in_array, quoted, escaped, line_open = state
    lines, count = np.empty(2 * len(text), np.uint8), 0
    for byte in text:
        keeps, ends_line = True, False
        if quoted:
            quoted, escaped = escaped or byte != _QUOTE, not escaped and byte == _BACKSLASH
        elif depth == 0 and byte == (_CLOSING[0] if in_array else _OPENING[0]):
            in_array, keeps, ends_line = not in_array, False, True
        elif byte == _QUOTE:
            quoted = True
        elif byte in _OPENING:
            depth += 1
        elif depth == 0:
            keeps, ends_line = byte > _SPACE and byte != _COMMA, byte == _COMMA
        elif byte in _CLOSING:
            depth -= 1
            ends_line = depth == 0
        if keeps:
            lines[count], line_open = max(byte, _SPACE), True
            count += 1
        if ends_line and line_open:
            lines[count], line_open = _NEWLINE, False
            count += 1
    state[0], state[1], state[2], state[3], state[4] = depth, in_array, quoted, escaped, line_open
    return lines[:count]
