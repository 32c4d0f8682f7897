"""Walks through one line of JSON that may be too large to hold, without parsing its values."""

import re
from collections.abc import Iterator

import numpy as np

from swaywatch.consumers.base.arrays import Bytes, Ints
from swaywatch.consumers.base.kernels import kernel

_QUOTE, _BACKSLASH, _NEWLINE = b'"\\\n'
_OPENING, _CLOSING = tuple(b"[{"), tuple(b"]}")
_AFTER_BARE_VALUE = tuple(b",]} \t\r")
_SEPARATORS = re.compile(rb"[ \t\r,:]*")


class LineEndedError(Exception):
    """The line ended inside a value."""


class Cursor:
    """A place in a line. It passes over commas and colons, and never over the line's end."""

    def __init__(self, start: bytes, chunks: Iterator[bytes], longest: int) -> None:
        """`chunks` follow `start`. A value of more than `longest` bytes is cut just past that."""
        self._text = start
        self._place = 0
        self._chunks = chunks
        self._longest = longest
        self.is_exhausted = False
        """The input has ended, and not just the line."""

    def at_end(self) -> bool:
        """Say whether nothing is left of the line."""
        return self._peek() in (b"", b"\n")

    def enter(self, bracket: bytes) -> bool:
        """Step into the array or object that comes next, if it opens with this bracket."""
        found = self._peek() == bracket
        self._place += found
        return found

    def leave(self) -> bool:
        """Step out of the array or object, if it has no more values."""
        found = self._peek() in (b"]", b"}")
        self._place += found
        return found

    def value(self) -> bytes:
        """Return the next key or value as it is written. Raises `LineEndedError`."""
        self._peek()
        state = np.zeros(3, np.int64)
        value = b""
        while True:
            start = self._place
            self._place, is_whole = _scan(np.frombuffer(self._text, np.uint8), start, state)
            room = self._longest + 1 - len(value)
            value += self._text[start : min(self._place, start + room)]
            if is_whole:
                return value
            if self._place < len(self._text) or not self._refill():
                raise LineEndedError

    def after_line(self) -> bytes:
        """Drop the rest of the line, and return what has been read beyond it."""
        while (end := self._text.find(b"\n", self._place)) < 0:
            if not self._refill():
                return b""
        return self._text[end + 1 :]

    def _peek(self) -> bytes:
        while True:
            separators = _SEPARATORS.match(self._text, self._place)
            self._place = separators.end() if separators else self._place
            if self._place < len(self._text) or not self._refill():
                return self._text[self._place : self._place + 1]

    def _refill(self) -> bool:
        chunk = next(self._chunks, None)
        self._text, self._place = chunk or b"", 0
        self.is_exhausted = chunk is None
        return chunk is not None


@kernel
def _scan(text: Bytes, start: int, state: Ints) -> tuple[int, bool]:
    """Return where the value, the line or the text ends, and whether it was the value."""
    depth, quoted, escaped = state
    for place in range(start, len(text)):
        byte = text[place]
        if byte == _NEWLINE:
            return place, False
        if escaped:
            escaped = False
        elif quoted:
            quoted, escaped = byte != _QUOTE, byte == _BACKSLASH
            if not quoted and depth == 0:
                return place + 1, True
        elif byte == _QUOTE:
            quoted = True
        elif byte in _OPENING:
            depth += 1
        elif depth == 0:
            if byte in _AFTER_BARE_VALUE:
                return place, True
        elif byte in _CLOSING:
            depth -= 1
            if depth == 0:
                return place + 1, True
    state[0], state[1], state[2] = depth, quoted, escaped
    return len(text), False
