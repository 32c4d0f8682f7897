"""Which columns of an edge list hold the influencer, the listener and the weight."""

import re
from collections.abc import Sequence
from typing import NamedTuple

# The influencer's word, and the listener's.
_WORDS = (
    (rb"source|src|from|influencer|start", rb"target|dst|dest|destination|to|listener|end"),
    (rb"followed|followee|following", rb"follower"),
    (rb"target", rb"actor"),
)
_NUMBERED = rb"(node|user|id|(end)?vertex)%d"
_WEIGHT = rb"weight|probability|prob|p|value"


class Columns(NamedTuple):
    """Where a link's parts stand on a line, counted from 0."""

    influencer: int = 0
    listener: int = 1
    weight: int = 2


def named_columns(cells: Sequence[bytes], others: Sequence[bytes]) -> Columns | None:
    """Return the columns that a line's cells name, or None if it is no header.

    `others` are cells of the other lines, to tell `node1` the word from the id.
    """
    words = [_letters(cell) for cell in cells]
    vocabulary = list(_WORDS)
    if others and not any(re.match(rb"(node|user|id|vertex)\d", _letters(cell)) for cell in others):
        vocabulary.append((_NUMBERED % 1, _NUMBERED % 2))
    for patterns in vocabulary:
        influencer, listener = (_find(rb"(%s)(node|user)?(id)?" % each, words) for each in patterns)
        if influencer is not None and listener is not None:
            weight = _find(_WEIGHT, words)
            if weight is None:
                weight = max(influencer, listener) + 1
            return Columns(influencer, listener, weight)
    return None


def _letters(cell: bytes) -> bytes:
    return re.sub(rb"[\W_]", b"", cell.lower())


def _find(pattern: bytes, words: Sequence[bytes]) -> int | None:
    return next((place for place, word in enumerate(words) if re.fullmatch(pattern, word)), None)
