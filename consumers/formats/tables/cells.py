"""Steps on a whole column of cells at once. An empty cell means "absent"."""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from swaywatch.consumers.base.arrays import Bools, Bytes, Floats, Ints, offsets_of
from swaywatch.consumers.base.strings import SEPARATOR, Strings

Cells: TypeAlias = pa.LargeStringArray
"""With no nulls."""
Value = TypeVar("Value")

TEXT = pa.large_string()
NO_VALUE = frozenset(["NA", "N/A", "#N/A", "NaN", "nan", "NULL", "null", "None", "\\N", "-", "[]"])
_EMPTY = pa.scalar("", TEXT)


def blank(rows: int) -> Cells:
    """Return so many empty cells."""
    return cells_of(Strings.blank(rows))


def strings_of(cells: Cells) -> Strings:
    """Return a copy, in the form that batches hold."""
    offsets = _offsets(cells)
    return Strings(_data(cells).copy(), offsets - offsets[0])


def cells_of(strings: Strings) -> Cells:
    """Undo `strings_of`."""
    buffers = map(pa.py_buffer, (strings.offsets, strings.data))
    return pa.LargeStringArray.from_buffers(len(strings), *buffers)


def lengths(cells: Cells) -> Ints:
    """Return each cell's size in bytes."""
    return np.diff(_offsets(cells))


def filled(cells: Cells) -> Bools:
    """Mark the cells that are not empty."""
    if is_blank(cells):
        return np.zeros(len(cells), np.bool_)
    offsets = _offsets(cells)
    return offsets[1:] > offsets[:-1]


def is_blank(cells: Cells) -> bool:
    """Say whether every cell is empty."""
    return not len(_data(cells))


def line_breaks(cells: Cells) -> Ints:
    """Count the line breaks in each cell."""
    offsets = _offsets(cells)
    places = np.flatnonzero(_data(cells) == ord("\n")) + offsets[0]
    return np.bincount(np.searchsorted(offsets, places, side="right") - 1, minlength=len(cells))


def holds_any(cells: Cells, *marks: str) -> bool:
    """Say whether any mark may be in any cell. It is far quicker than a search of each."""
    data = _data(cells).tobytes()
    # A search for one byte is several times quicker, and most marks fail already at that.
    return any(
        all(map(data.__contains__, mark)) and mark in data for mark in map(str.encode, marks)
    )


def is_beyond_ascii(cells: Cells) -> bool:
    """Say whether any cell has a character that is not ASCII."""
    return bool(_data(cells).max(initial=0) > 127)


def matching(cells: Cells, pattern: str) -> Bools:
    """Mark the cells in which a regular expression, in RE2's syntax, is found."""
    return marks_of(pc.match_substring_regex(cells, pattern))


def among(cells: Cells, values: Any) -> Bools:
    """Mark the cells that equal one of the values."""
    return marks_of(pc.is_in(cells, pa.array(values, TEXT)))


def numbers_of(cells: Cells) -> Floats:
    """Read cells that are decimal numbers. An empty or null one is 0."""
    numbers: Floats = pc.utf8_lpad(cells.fill_null(""), 1, "0").cast(pa.float64()).to_numpy()
    return numbers


def marks_of(booleans: Any) -> Bools:
    """Return Arrow's booleans as NumPy's."""
    marks: Bools = booleans.to_numpy(zero_copy_only=False)
    return marks


def only(cells: Cells, kept: Bools) -> Cells:
    """Empty the cells that are not marked."""
    return cells if is_blank(cells) or kept.all() else pc.if_else(pa.array(kept), cells, _EMPTY)


def first_filled(*columns: Cells) -> Cells:
    """Take each row's cell from the first column in which it is not empty."""
    result = columns[0]
    for column in columns[1:]:
        if is_blank(result):
            result = column
        elif not is_blank(column):
            is_wanted = ~filled(result) & filled(column)
            result = pc.if_else(pa.array(is_wanted), column, result)
    return result


def looked_up(cells: Cells, keys: Cells, values: Cells) -> Cells:
    """Return for each cell the value beside the first key that equals it, or an empty one."""
    if is_blank(cells):
        return cells
    known = pa.array(filled(keys) & filled(values))
    return values.filter(known).take(pc.index_in(cells, keys.filter(known))).fill_null("")


def each_distinct(cells: Cells, convert: Callable[[str], Value]) -> tuple[list[Value], Ints]:
    """Convert each distinct cell once. Return the results, and which is each row's."""
    encoded = cells.dictionary_encode()
    return list(map(convert, encoded.dictionary.to_pylist())), encoded.indices.to_numpy()


def rewritten(cells: Cells, marks: Bools, rewrite: Callable[[str], str]) -> Cells:
    """Pass the marked cells through a Python function."""
    if not marks.any():
        return cells
    results, numbers = each_distinct(cells.filter(pa.array(marks)), rewrite)
    return pc.replace_with_mask(cells, pa.array(marks), pa.array(results, TEXT).take(numbers))


def packed(rows: Ints, items: Cells, count: int) -> Strings:
    """Return a list for each of `count` rows, as `Strings.unpack` reads it. `rows` ascend."""
    strings = strings_of(items)
    data = np.insert(strings.data, strings.offsets[1:], SEPARATOR[0])
    sizes = np.bincount(rows, strings.lengths() + 1, minlength=count)
    return Strings(data, offsets_of(sizes.astype(np.int64)))


def _offsets(cells: Cells) -> Ints:
    return np.frombuffer(cells.buffers()[1], np.int64, len(cells) + 1, 8 * cells.offset)


def _data(cells: Cells) -> Bytes:
    offsets = _offsets(cells)
    return np.frombuffer(cells.buffers()[2] or b"", np.uint8)[offsets[0] : offsets[-1]]
