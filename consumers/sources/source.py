"""What the engine asks of any source of events."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from swaywatch.consumers.events.batch import Batch, Origin


@dataclass(frozen=True)
class Poll:
    """What a source has to say at one moment."""

    partitions: Collection[Origin]
    """Every partition that may still give events."""
    batches: Mapping[Origin, Batch] = field(default_factory=dict)
    drained: Collection[Origin] | None = None
    """The partitions that are read to their end, if the log has just said where that is."""
    asked_at_s: float = 0.0
    """When the log was asked, by the monotonic clock."""
    up_since_s: float = 0.0
    """When its last outage ended."""


class Source(Protocol):
    """Events from a log, from files or from memory."""

    def poll(self, ahead: Collection[Origin]) -> Poll | None:
        """Return what has arrived, in order within each partition, or None at the end.

        Blocks for a fraction of a second at most. The partitions in `ahead` are left unread.
        """
