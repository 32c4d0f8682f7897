"""From each released format of the store to the next.

A store is read through these steps without being changed. The daemon's first save then writes
them all, in the same transaction.
"""

from collections.abc import Callable

from swaywatch.state.store.codec import Tree
from swaywatch.state.store.layout import FORMAT

Parts = dict[str, Tree]


def _from_format_1(parts: Parts) -> None:
    """Format 1 knew only Kafka, and called the baselines `usual`."""
    if "usual" in parts:
        parts["baselines"] = parts.pop("usual")
    if "input" in parts:
        parts["input"] |= {"is_embedded": False, "to_scrub": {}}


_STEPS: dict[int, Callable[[Parts], None]] = {1: _from_format_1}


def migrate(parts: Parts, found: int) -> None:
    """Bring all the parts of a store from the format `found` to today's, in place."""
    for version in range(found, FORMAT):
        _STEPS[version](parts)
