"""How the program itself is doing. No result depends on anything here."""

import logging
import math
from typing import Protocol

from prometheus_client import Counter, Histogram, Summary

from swaywatch.consumers.base.clock import SYSTEM_CLOCK, Clock
from swaywatch.consumers.base.times import NO_TIME
from swaywatch.daemon.engine.outcomes import Outcomes

logger = logging.getLogger(__name__)


class Connection(Protocol):
    """The daemon's hold on its log."""

    @property
    def outage(self) -> str | None:
        """What is wrong, while the log does not answer."""

    @property
    def lag(self) -> int:
        """The records that are yet to be read."""


class Status:
    """Counters and health. One thread writes them, and any may read them."""

    def __init__(self, clock: Clock = SYSTEM_CLOCK) -> None:
        self._clock = clock
        self.outcomes = Outcomes(clock)
        self.connection: Connection | None = None
        self.watermark = NO_TIME
        self.started = False
        self.durations = Histogram(
            "swaywatch_selection_duration_seconds",
            "Time that a selector took for all scenarios of one window.",
            ["selector"],
            buckets=(0.001, 0.01, 0.05, 0.25, 1, 5, 30, 120, 600),
            registry=None,
        )
        self.skips = Counter(
            "swaywatch_selections_skipped",
            "Windows for which a slow selector published nothing.",
            ["selector"],
            registry=None,
        )
        self.saves = Summary(
            "swaywatch_state_save_seconds", "Time spent on saving the state.", registry=None
        )
        self._warned_at_s: dict[str, float] = {}

    def note_skip(self, selector: str, reason: str | None, windows: int = 1) -> None:
        """Count a skipped window, and give the reason once a minute at most."""
        self.skips.labels(selector).inc(windows)
        if reason and self._may_warn_of(selector):
            logger.warning("%s skips ahead: %s.", selector, reason)

    def note_too_late(self) -> None:
        """Warn of events that count in no window, once a minute at most."""
        if self._may_warn_of("late events"):
            logger.warning(
                "Some events are over a window older than those before them, and count in none. "
                "For an earlier time, use `replay`, or `feed` and `run` with another --prefix."
            )

    def why_not_ready(self) -> str | None:
        """Return what holds the daemon back, or None if nothing does."""
        if not self.started:
            return "starting"
        return self.connection.outage if self.connection else None

    def _may_warn_of(self, subject: str) -> bool:
        now_s = self._clock.monotonic_s()
        if now_s - self._warned_at_s.get(subject, -math.inf) < 60:
            return False
        self._warned_at_s[subject] = now_s
        return True
