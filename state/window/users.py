"""Numbers for the users of a window.

A user's number is the rank of their id as text. So the arrays of a window depend only on
its content, ties by id are ties by number, and nobody outlives their last event.
"""

import numpy as np

from swaywatch.consumers.base.arrays import Bools, Bytes, Ints, starts_run
from swaywatch.consumers.base.kernels import kernel
from swaywatch.consumers.base.strings import Strings

GONE = -1


def renumber(users: Strings, stays: Bools, arrivals: Strings) -> tuple[Strings, Ints, Ints]:
    """Merge the users who stay with those who arrive, in any order and with repeats.

    Return the new users, the new number of each old user or `GONE`, and that of each arrival.
    """
    everyone = Strings.concat([users, arrivals])
    order, first = _sort(arrivals)
    distinct = order[first] + len(users)
    numbers = np.full(len(everyone), GONE)
    merged = np.empty(len(everyone), np.int64)
    count = _merge(
        everyone.data, everyone.offsets, np.flatnonzero(stays), distinct, merged, numbers
    )
    numbers[order + len(users)] = numbers[distinct][np.cumsum(first) - 1]
    return everyone.take(merged[:count]), numbers[: len(users)], numbers[len(users) :]


def number_of(users: Strings, wanted: Strings) -> Ints:
    """Return the number of each wanted id, or `GONE`."""
    merged, known, asked = renumber(users, np.ones(len(users), np.bool_), wanted)
    back = np.full(len(merged), GONE)
    back[known] = np.arange(len(users))
    return back[asked]


def _sort(ids: Strings) -> tuple[Ints, Bools]:
    """Return the order of the ids, and which in that order differ from the one before.

    Sorts by seven bytes at a time, and goes deeper only where ids are still tied.
    """
    order = np.arange(len(ids))
    first = order == 0
    tied = order.copy()
    depth = 0
    while len(tied):
        keys = np.empty(len(tied), np.int64)
        _keys(ids.data, ids.offsets, order[tied], depth, keys)
        sorting = np.argsort(keys)
        if first[tied[1:]].any():
            sorting = sorting[np.argsort(np.cumsum(first[tied])[sorting], kind="stable")]
        order[tied] = order[tied[sorting]]
        keys = keys[sorting]
        first[tied] |= starts_run(keys)
        alone = first[tied] & np.roll(first[tied], -1)
        has_more_bytes = (keys & 15) > 7
        tied = tied[~alone & has_more_bytes]
        depth += 7
    return order, first


@kernel
def _keys(data: Bytes, offsets: Ints, rows: Ints, depth: int, keys: Ints) -> None:
    """Pack seven bytes of each id from `depth` on, then four bits for how many are left."""
    for index in range(len(rows)):
        start = offsets[rows[index]] + depth
        left = offsets[rows[index] + 1] - start
        key = 0
        for step in range(7):
            key = key * 256 + (data[start + step] if step < left else 0)
        keys[index] = key * 16 + min(left, 8)


@kernel
def _compare(data: Bytes, offsets: Ints, one: int, other: int) -> int:
    length, other_length = offsets[one + 1] - offsets[one], offsets[other + 1] - offsets[other]
    for step in range(min(length, other_length)):
        byte, other_byte = data[offsets[one] + step], data[offsets[other] + step]
        if byte != other_byte:
            return -1 if byte < other_byte else 1
    return int(length - other_length)


@kernel
def _merge(data: Bytes, offsets: Ints, old: Ints, new: Ints, merged: Ints, numbers: Ints) -> int:
    count = next_old = next_new = 0
    while next_old < len(old) or next_new < len(new):
        if next_old == len(old) or next_new == len(new):
            comparison = 1 if next_old == len(old) else -1
        else:
            comparison = _compare(data, offsets, old[next_old], new[next_new])
        if comparison <= 0:
            merged[count] = old[next_old]
            numbers[old[next_old]] = count
            next_old += 1
        if comparison >= 0:
            merged[count] = new[next_new]
            numbers[new[next_new]] = count
            next_new += 1
        count += 1
    return count
