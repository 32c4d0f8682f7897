"""Array types, and the sorted-array steps that all layers use."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Floats = NDArray[np.float64]
Hashes = NDArray[np.uint64]
Ints = NDArray[np.int64]
Int32s = NDArray[np.int32]
Vectors = NDArray[np.float32]


def starts_run(*columns: NDArray[Any]) -> Bools:
    """Mark each row that differs from the row before it."""
    starts = np.zeros(len(columns[0]), np.bool_)
    starts[:1] = True
    for column in columns:
        starts[1:] |= column[1:] != column[:-1]
    return starts


def locate(ascending: NDArray[Any], wanted: NDArray[Any]) -> tuple[Ints, Bools]:
    """Return where each wanted value is or would be, and whether it is there."""
    places = np.searchsorted(ascending, wanted)
    if not len(ascending):
        return places, np.zeros(len(wanted), np.bool_)
    return places, ascending.take(places, mode="clip") == wanted


def positions_in(keys: Hashes, wanted: Hashes) -> tuple[Ints, Bools]:
    """Like `locate`, for keys in any order. The position of what is not there means nothing."""
    order = np.argsort(keys)
    places, found = locate(keys[order], wanted)
    return np.append(order, 0)[places], found


def sums_by(groups: Ints, values: NDArray[Any] | None, count: int) -> Floats:
    """`np.bincount` with weights, which gives integers when there are none."""
    return np.bincount(groups, values, count).astype(np.float64, copy=False)


def offsets_of(lengths: NDArray[Any]) -> Ints:
    """Return where each of these consecutive stretches starts, and where the last ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def among(hashes: Hashes, wanted: Hashes) -> Bools:
    """Like `np.isin`, but a table of low bits spares most rows the search."""
    low_bits = np.uint64(2**20 - 1)
    maybe = np.zeros(2**20, np.bool_)
    maybe[wanted & low_bits] = True
    marks: Bools = maybe[hashes & low_bits]
    marks[marks] = np.isin(hashes[marks], wanted)
    return marks
