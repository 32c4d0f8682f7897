"""Array types, and the sorted-array steps that all layers use."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from swaywatch.consumers.base.kernels import kernel

Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Floats = NDArray[np.float64]
Hashes = NDArray[np.uint64]
Ints = NDArray[np.int64]
Int32s = NDArray[np.int32]
Vectors = NDArray[np.float32]

_SEARCHES_AT_ONCE = 256


def starts_run(*columns: NDArray[Any]) -> Bools:
    """Mark each row that differs from the row before it."""
    starts = np.zeros(len(columns[0]), np.bool_)
    starts[:1] = True
    for column in columns:
        starts[1:] |= column[1:] != column[:-1]
    return starts


def locate(ascending: NDArray[Any], wanted: NDArray[Any]) -> tuple[Ints, Bools]:
    """Return where each wanted value is or would be, and whether it is there."""
    places = np.zeros(len(wanted), np.int64)
    if not len(ascending):
        return places, np.zeros(len(wanted), np.bool_)
    _bisect(_plain(ascending), _plain(wanted), places)
    return places, ascending.take(places, mode="clip") == wanted


def _plain(column: NDArray[Any]) -> NDArray[Any]:
    """Numba would compile anew for each layout, and for each mix of read-only and writable."""
    view = np.ascontiguousarray(column).view()
    view.setflags(write=False)
    return view


@kernel
def _bisect(ascending: NDArray[Any], wanted: NDArray[Any], places: Ints) -> None:
    """Many searches take each step together, so that their waits for memory overlap."""
    for first in range(0, len(wanted), _SEARCHES_AT_ONCE):
        batch = slice(first, first + _SEARCHES_AT_ONCE)
        values, lows, left = wanted[batch], places[batch], len(ascending)
        while left:
            step = (left + 1) // 2
            for each in range(len(lows)):
                lows[each] += step * (ascending[np.uint64(lows[each] + step - 1)] < values[each])
            left -= step


def positions_in(keys: Hashes, wanted: Hashes) -> tuple[Ints, Bools]:
    """Like `locate`, for keys in any order. The position of what is not there means nothing."""
    order = np.argsort(keys)
    places, found = locate(keys[order], wanted)
    return np.append(order, 0)[places], found


def sums_by(groups: Ints, values: NDArray[Any] | None, count: int) -> Floats:
    """Return the sum of `values` in each of `count` groups, or with no values their sizes.

    Unlike `np.bincount`, it always gives floats.
    """
    return np.bincount(groups, values, count).astype(np.float64, copy=False)


def offsets_of(lengths: NDArray[Any]) -> Ints:
    """Return where each of these consecutive stretches starts, and where the last ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def among(hashes: Hashes, wanted: Hashes) -> Bools:
    """Mark the `hashes` that are in `wanted`.

    Like `np.isin`, but a table of low bits spares most rows the search.
    """
    low_bits = np.uint64(2**20 - 1)
    maybe = np.zeros(2**20, np.bool_)
    maybe[wanted & low_bits] = True
    marks: Bools = maybe[hashes & low_bits]
    marks[marks] = np.isin(hashes[marks], wanted)
    return marks
