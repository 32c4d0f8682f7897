"""A column of UTF-8 strings in two arrays, so that ids need no Python object each."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from swaywatch.consumers.base.arrays import Bytes, Hashes, Ints, offsets_of
from swaywatch.consumers.base.kernels import kernel

SEPARATOR = b"\xff"
"""Ends each item of a list packed into one cell. UTF-8 never holds this byte."""

_LOWER_CASE = np.frombuffer(bytes(range(256)).lower(), np.uint8)


@dataclass(frozen=True, slots=True, eq=False)
class Strings:
    """A column of byte strings, in which an empty one means "absent".

    Row `i` is `data[offsets[i]:offsets[i + 1]]`.
    """

    data: Bytes
    offsets: Ints

    @classmethod
    def of(cls, cells: Sequence[bytes]) -> Strings:
        """Copy byte strings into a column, one to a row."""
        joined = bytearray(b"".join(cells))
        if not joined:
            return cls.blank(len(cells))
        lengths = np.fromiter(map(len, cells), np.int64, len(cells))
        return cls(np.frombuffer(joined, np.uint8), offsets_of(lengths))

    @classmethod
    def encoded(cls, texts: Iterable[str]) -> Strings:
        """Return a column of these texts in UTF-8."""
        return cls.of([text.encode() for text in texts])

    @classmethod
    def blank(cls, rows: int) -> Strings:
        """Return a column in which every row is absent."""
        return cls(np.empty(0, np.uint8), np.zeros(rows + 1, np.int64))

    @classmethod
    def cut(cls, data: Bytes, starts: Ints, ends: Ints) -> Strings:
        """Return a column whose row `i` is a copy of `data[starts[i]:ends[i]]`.

        The bounds are not checked.
        """
        offsets = offsets_of(ends - starts)
        gathered = np.empty(offsets[-1], np.uint8)
        _gather(data, np.ascontiguousarray(starts), offsets, gathered)
        return cls(gathered, offsets)

    @classmethod
    def concat(cls, columns: Sequence[Strings]) -> Strings:
        """Stack one or more columns, in the order given."""
        data = np.concatenate([column.data for column in columns])
        if not len(data):
            return cls.blank(sum(map(len, columns)))
        return cls(data, offsets_of(np.concatenate([column.lengths() for column in columns])))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def take(self, rows: Ints) -> Strings:
        """Return a copy of these rows, in this order. They may repeat, but not be negative."""
        if not len(self.data):
            return Strings.blank(len(rows))
        return Strings.cut(self.data, self.offsets[rows], self.offsets[rows + 1])

    def replace(self, rows: Ints, values: Strings) -> Strings:
        """Return a copy in which `rows` hold `values`."""
        if not len(rows):
            return self
        source = np.arange(len(self))
        source[rows] = len(self) + np.arange(len(rows))
        return Strings.concat([self, values]).take(source)

    def lengths(self) -> Ints:
        """Return each row's length in bytes, which is 0 where it is absent."""
        return self.offsets[1:] - self.offsets[:-1]

    def cell(self, row: int | np.integer) -> bytes:
        """Return one row's bytes, which are empty if it is absent."""
        return self.data[self.offsets[row] : self.offsets[row + 1]].tobytes()

    def cells(self) -> list[bytes]:
        """Return every row as a `bytes` object of its own."""
        data = self.data.tobytes()
        return [data[start:end] for start, end in pairwise(self.offsets.tolist())]

    def decode(self) -> list[str]:
        """Return every row as text. Raises `UnicodeDecodeError` if one is not UTF-8."""
        return [cell.decode() for cell in self.cells()]

    def unpack(self) -> tuple[Ints, Strings]:
        """Split packed lists. Return the row of each item, and the items."""
        ends = np.flatnonzero(self.data == SEPARATOR[0])
        starts = np.concatenate([[0], ends + 1])[:-1]
        rows = np.searchsorted(self.offsets, ends, side="right") - 1
        return rows, Strings.cut(self.data, starts, ends)

    def hashes(self) -> Hashes:
        """Return 64 bits per row that are the same in every process, and 0 for an absent row."""
        hashes = np.zeros(len(self), np.uint64)
        if len(self.data):
            _hash(self.data, self.offsets, hashes)
        return hashes

    def handle_hashes(self) -> Hashes:
        """Like `hashes`, but blind to a leading @ and to the case of ASCII letters."""
        starts, ends = self.offsets[:-1], self.offsets[1:]
        marked = (np.append(self.data, np.uint8(0))[starts] == ord("@")) & (starts < ends)
        return Strings.cut(_LOWER_CASE[self.data], starts + marked, ends).hashes()

    def whole_numbers(self) -> Ints:
        """Return each row as a number, or -1 where it is not 1 to 18 digits."""
        numbers = np.empty(len(self), np.int64)
        _parse_digits(self.data, self.offsets, numbers)
        return numbers


def pack(items: Sequence[bytes] | None) -> bytes:
    """Put a list into one cell, for `Strings.unpack`."""
    return SEPARATOR.join(items) + SEPARATOR if items else b""


@kernel
def _gather(data: Bytes, starts: Ints, offsets: Ints, gathered: Bytes) -> None:
    for row in range(len(starts)):
        shift = starts[row] - offsets[row]
        for position in range(offsets[row], offsets[row + 1]):
            gathered[position] = data[position + shift]


@kernel
def _hash(data: Bytes, offsets: Ints, hashes: Hashes) -> None:
    for row in range(len(hashes)):
        mixed = np.uint64(offsets[row + 1] - offsets[row]) << np.uint64(32)
        for position in range(offsets[row], offsets[row + 1]):
            mixed = (mixed ^ np.uint64(data[position])) * np.uint64(0x9E3779B97F4A7C15)
            mixed ^= mixed >> np.uint64(29)
        hashes[row] = mixed


@kernel
def _parse_digits(data: Bytes, offsets: Ints, numbers: Ints) -> None:
    for row in range(len(numbers)):
        number = 0 if 0 < offsets[row + 1] - offsets[row] <= 18 else -1
        for position in range(offsets[row], offsets[row + 1]):
            digit = np.int64(data[position]) - 48
            number = number * 10 + int(digit) if number >= 0 and 0 <= digit <= 9 else -1
        numbers[row] = number
