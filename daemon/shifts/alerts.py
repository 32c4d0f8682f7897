"""The shifts that people are paged for, and the count of all."""

import time
from collections.abc import Mapping, Sequence, Set
from itertools import product

from swaywatch.consumers.base.times import SECOND, now
from swaywatch.daemon.config.settings import Settings
from swaywatch.daemon.config.windows import windowing_for
from swaywatch.daemon.results.messages import Shift, ShiftType

_MOST_ACTIVE = 50
_TIME_TO_SELECT = 10 * SECOND


class Alerts:
    """Attributes are replaced, never changed, so readers need no lock."""

    def __init__(self, settings: Settings, live: bool) -> None:
        windowing = windowing_for(settings)
        self._live = live
        self._hold_s = windowing.hop / SECOND
        self._freshness = windowing.hop + windowing.grace + windowing.idle + _TIME_TO_SELECT
        self._held: Sequence[tuple[Shift, float]] = ()
        # A counter that appears with its first event shows no increase.
        labels = product([each.name for each in settings.campaign], settings.scenarios, ShiftType)
        self.counts: Mapping[tuple[str, str, str], int] = dict.fromkeys(labels, 0)

    def count(self, shifts: Sequence[Shift]) -> None:
        for each in shifts:
            labels = each.campaign, each.scenario, each.type
            self.counts = {**self.counts, labels: self.counts[labels] + 1}

    def hold(self, shifts: Sequence[Shift]) -> None:
        """A window that ended longer ago than a live one can take to close is backlog."""
        until_s = time.monotonic() + self._hold_s
        fresh = [(each, until_s) for each in shifts if now() - each.end <= self._freshness]
        if fresh and self._live:
            fresh.sort(key=lambda held: (-held[0].end, held[0].rank or held[0].previous_rank or 0))
            self._held = [*fresh, *self._held][:_MOST_ACTIVE]

    def forget(self, users: Set[str]) -> None:
        self._held = [held for held in self._held if held[0].user not in users]

    def active(self) -> list[Shift]:
        return [shift for shift, until_s in self._held if time.monotonic() < until_s]
