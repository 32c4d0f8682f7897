"""How alike two rankings are."""

from collections.abc import Sequence

PERSISTENCE = 0.9


def rank_biased_overlap(one: Sequence[str], other: Sequence[str]) -> float:
    """Return 1 for equal rankings and 0 for disjoint ones. The top ranks matter most.

    Webber's measure, taken to the depth of the longer ranking and scaled to end at 1.
    """
    depths = max(len(one), len(other))
    seen: set[str] = set()
    shared = 0
    agreement = 0.0
    possible = 0.0
    for depth in range(depths):
        for ranking in (one, other):
            if depth < len(ranking):
                shared += ranking[depth] in seen
                seen.add(ranking[depth])
        agreement += PERSISTENCE**depth * shared / (depth + 1)
        possible += PERSISTENCE**depth
    return agreement / possible if depths else 1.0
