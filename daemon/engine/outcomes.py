"""What became of the records that were read."""

import logging
import re
from collections import Counter
from collections.abc import Mapping, Sequence

from swaywatch.consumers.base.clock import SYSTEM_CLOCK, Clock
from swaywatch.consumers.base.errors import counted
from swaywatch.consumers.events.batch import Batch, Rejection

logger = logging.getLogger(__name__)

OUTCOMES = ("accepted", "late", "duplicate", "skipped", "rejected")
_LOGGED_REJECTIONS_PER_MINUTE = 20
_CAUSES = 10
_PARTICULARS = re.compile(r""" ('.*'|".*"|\(.*\))|[:,;].*""")


class Outcomes:
    """Counts of records. One thread writes them, and any may read `counts`."""

    def __init__(self, clock: Clock = SYSTEM_CLOCK) -> None:
        self._clock = clock
        self.counts: Mapping[str, int] = dict.fromkeys(OUTCOMES, 0)
        self.skipped: Counter[str] = Counter()
        self.causes: Counter[str] = Counter()
        """Of rejections, without the values that they quote."""
        self._heard_at_s = self._minute_began_s = clock.monotonic_s()
        self._rejected_this_minute = 0

    def silence_s(self) -> float:
        """Return the time since the last record, or since the start."""
        return self._clock.monotonic_s() - self._heard_at_s

    def count(self, outcomes: Mapping[str, int]) -> None:
        """Add so many records of each outcome."""
        self.counts = {name: self.counts[name] + outcomes.get(name, 0) for name in OUTCOMES}
        self._heard_at_s = self._clock.monotonic_s()

    def count_unusable(self, batch: Batch) -> None:
        """Count a batch's skips and rejections, and log the rejections unless they flood."""
        self.skipped += batch.skipped
        self.count({"skipped": batch.skipped.total(), "rejected": len(batch.rejections)})
        for rejection in batch.rejections:
            cause = _PARTICULARS.sub("", rejection.cause)
            if cause not in self.causes and len(self.causes) >= _CAUSES:
                cause = "other"
            self.causes[cause] += 1
        self._log_rejections(batch.rejections)

    def summary(self) -> str:
        """Return the counts as a sentence."""
        total = sum(self.counts.values())
        if not total:
            return "Read no records."
        parts = {name: f"{count:,} {name}" for name, count in self.counts.items() if count}
        if self.skipped:
            reasons = ", ".join(reason for reason, _ in self.skipped.most_common())
            parts["skipped"] += f" ({reasons})"
        return f"Read {counted(total, 'record')}: {', '.join(parts.values())}."

    def _log_rejections(self, rejections: Sequence[Rejection]) -> None:
        if self._clock.monotonic_s() - self._minute_began_s >= 60:
            self._minute_began_s = self._clock.monotonic_s()
            self._rejected_this_minute = 0
        room = _LOGGED_REJECTIONS_PER_MINUTE - self._rejected_this_minute
        for rejection in rejections[: max(room, 0)]:
            logger.warning("Rejected %s.", rejection)
        if 0 <= room < len(rejections):
            logger.warning("More records are rejected; for a minute they are only counted.")
        self._rejected_this_minute += len(rejections)
