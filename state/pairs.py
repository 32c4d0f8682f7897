"""Two user numbers in one integer, which sorts by the first and then by the second."""

import numpy as np

from swaywatch.consumers.arrays import Ints, starts_run
from swaywatch.consumers.kernels import kernel

SECOND_BITS = 2**32 - 1


def pair(first: Ints, second: Ints) -> Ints:
    return (first << 32) | second


def firsts(pairs: Ints) -> Ints:
    return pairs >> 32


def seconds(pairs: Ints) -> Ints:
    return pairs & SECOND_BITS


def turned(pairs: Ints) -> Ints:
    return pair(seconds(pairs), firsts(pairs))


def both_ways(pairs: Ints) -> Ints:
    """Return the pairs and their reverses, sorted and distinct."""
    tied = np.sort(np.concatenate([pairs, turned(pairs)]))
    return tied[starts_run(tied)]


def row_offsets(pairs: Ints, users: int) -> Ints:
    """Return where each user's stretch of the sorted pairs starts, as in a CSR matrix."""
    offsets = np.zeros(users + 1, np.int64)
    _count_firsts(pairs, offsets)
    return np.cumsum(offsets, out=offsets)


def renumbered(pairs: Ints, numbers: Ints) -> Ints:
    """Renumbering keeps the order of users, so sorted pairs stay sorted."""
    result = np.empty_like(pairs)
    _renumber(pairs, numbers, result)
    return result


def places_of(wanted: Ints, pairs: Ints) -> Ints:
    """Return where each wanted pair stands. Both are sorted, and all wanted are there."""
    places = np.empty_like(wanted)
    _walk(wanted, pairs, places)
    return places


@kernel
def _count_firsts(pairs: Ints, counts: Ints) -> None:
    for packed in pairs:
        counts[(packed >> 32) + 1] += 1


@kernel
def _renumber(pairs: Ints, numbers: Ints, result: Ints) -> None:
    for row in range(len(pairs)):
        result[row] = (numbers[pairs[row] >> 32] << 32) | numbers[pairs[row] & SECOND_BITS]


@kernel
def _walk(wanted: Ints, pairs: Ints, places: Ints) -> None:
    place = 0
    for row in range(len(wanted)):
        while pairs[place] < wanted[row]:
            place += 1
        places[row] = place
