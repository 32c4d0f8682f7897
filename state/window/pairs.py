"""Two user numbers in one integer, which sorts by the first and then by the second."""

import numpy as np

from swaywatch.consumers.base.arrays import Ints, starts_run
from swaywatch.consumers.base.kernels import kernel

SECOND_BITS = 2**32 - 1


def pair(first: Ints, second: Ints) -> Ints:
    """Pack two columns of user numbers into one, the first in the upper 32 bits."""
    return (first << 32) | second


def firsts(pairs: Ints) -> Ints:
    """Return the first user of each pair. For a link, that is the influencer."""
    return pairs >> 32


def seconds(pairs: Ints) -> Ints:
    """Return the second user of each pair. For a link, that is the listener."""
    return pairs & SECOND_BITS


def turned(pairs: Ints) -> Ints:
    """Return each pair with its two users swapped. The result is not sorted anew."""
    return pair(seconds(pairs), firsts(pairs))


def both_ways(pairs: Ints) -> Ints:
    """Return the pairs and their reverses, sorted and distinct."""
    tied = np.sort(np.concatenate([pairs, turned(pairs)]))
    return tied[starts_run(tied)]


def row_offsets(pairs: Ints, users: int) -> Ints:
    """Return where each user's stretch of the sorted pairs starts, as in a CSR matrix."""
    offsets = np.zeros(users + 1, np.int64)
    _mark_ends(pairs, offsets)
    return np.maximum.accumulate(offsets, out=offsets)


def renumbered(pairs: Ints, numbers: Ints) -> Ints:
    """Return the pairs with each user `u` replaced by `numbers[u]`.

    Renumbering keeps the order of users, so sorted pairs stay sorted.
    """
    result = np.empty_like(pairs)
    _renumber(pairs, numbers, result)
    return result


def places_of(wanted: Ints, pairs: Ints) -> Ints:
    """Return where each wanted pair stands. Both are sorted and distinct, and all are there."""
    places = np.empty_like(wanted)
    _walk(wanted, pairs, places)
    return places


@kernel
def _mark_ends(pairs: Ints, offsets: Ints) -> None:
    for row in range(len(pairs)):
        offsets[(pairs[row] >> 32) + 1] = row + 1


@kernel
def _renumber(pairs: Ints, numbers: Ints, result: Ints) -> None:
    for row in range(len(pairs)):
        result[row] = (numbers[pairs[row] >> 32] << 32) | numbers[pairs[row] & SECOND_BITS]


@kernel
def _walk(wanted: Ints, pairs: Ints, places: Ints) -> None:
    """Merges without a branch, which the processor would guess wrong half the time."""
    place = row = np.uint64(0)
    while row < len(wanted):
        places[row] = place
        row += np.uint64(pairs[place] == wanted[row])
        place += np.uint64(1)
