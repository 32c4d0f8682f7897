"""Events that are already in this process, as a source."""

from collections.abc import Callable, Collection

import numpy as np

from swaywatch.consumers.events.batch import Batch, Events, Origin
from swaywatch.consumers.sources.source import Poll

_ORIGIN = Origin("memory")
_ROWS_PER_POLL = 20_000


class MemorySource:
    """One partition that gives its events in the order they stand in."""

    def __init__(self, events: Events, on_progress: Callable[[int], None] = lambda _: None) -> None:
        self._events = events
        self._on_progress = on_progress
        self._position = 0

    def poll(self, ahead: Collection[Origin]) -> Poll | None:
        """Return up to 20,000 further events, or None after the last. `ahead` is ignored."""
        rows = np.arange(self._position, min(self._position + _ROWS_PER_POLL, len(self._events)))
        if not len(rows):
            return None
        self._position += len(rows)
        self._on_progress(len(rows))
        return Poll([_ORIGIN], {_ORIGIN: Batch(self._events.take(rows))})
