"""What can be told about JSON by its brackets and quotes, without parsing it."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from swaywatch.consumers.base.arrays import Bytes, Ints
from swaywatch.consumers.base.kernels import kernel

_QUOTE, _BACKSLASH, _COMMA, _NEWLINE, _SPACE = b'"\\,\n '
_OPENING, _CLOSING = tuple(b"[{"), tuple(b"]}")


def depth_of(record: bytes) -> int:
    """Return how deeply arrays and objects nest: 0 for a bare value, 1 for a flat object."""
    return _deepest(np.frombuffer(record, np.uint8))


def spans_lines(start: bytes) -> bool:
    """Say whether a file opens as a JSON array, or as an object that is spread over lines."""
    array = rb"\[\s*(\{|\]|$)"
    indented = rb"\{\s*\n"
    wrapped = rb'\{.*,\s*\n[ \t]+"'
    opening = rb"(\xef\xbb\xbf)?\s*(%b|%b|%b)" % (array, indented, wrapped)
    return re.match(opening, start) is not None


def one_value_a_line(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Rewrite arrays of records, or records spread over many lines, as JSON lines."""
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
