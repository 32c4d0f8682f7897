"""The shifts that people are paged for, and the count of all."""

from collections.abc import Mapping, Sequence, Set
from itertools import product

from swaywatch.consumers.base.clock import Clock
from swaywatch.consumers.base.times import SECOND
from swaywatch.daemon.results.messages import Shift, ShiftType
from swaywatch.state.time.windowing import Windowing

_MOST_ACTIVE = 50
_TIME_TO_SELECT = 10 * SECOND


class Alerts:
    """Which shifts page now. Attributes are replaced, never changed, so readers need no lock."""

    def __init__(
        self,
        campaigns: Sequence[str],
        scenarios: Sequence[str],
        windowing: Windowing,
        live: bool,
        clock: Clock,
    ) -> None:
        self._clock = clock
        self._live = live
        self._hold_s = windowing.hop / SECOND
        self._freshness = windowing.hop + windowing.grace + windowing.idle + _TIME_TO_SELECT
        self._held: Sequence[tuple[Shift, float]] = ()
        # A counter that appears with its first event shows no increase.
        labels = product(campaigns, scenarios, ShiftType)
        self.counts: Mapping[tuple[str, str, str], int] = dict.fromkeys(labels, 0)

    def count(self, shifts: Sequence[Shift]) -> None:
        """Add newly published shifts to the counts."""
        for each in shifts:
            labels = each.campaign, each.scenario, each.type
            self.counts = {**self.counts, labels: self.counts[labels] + 1}

    def hold(self, shifts: Sequence[Shift]) -> None:
        """Let the shifts page for one hop, unless their window is too old to be a live one."""
        oldest_live_end = self._clock.now() - self._freshness
        until_s = self._clock.monotonic_s() + self._hold_s
        fresh = [(each, until_s) for each in shifts if each.end >= oldest_live_end]
        if fresh and self._live:
            fresh.sort(key=lambda held: (-held[0].end, held[0].rank or held[0].previous_rank or 0))
            self._held = [*fresh, *self._held][:_MOST_ACTIVE]

    def forget(self, users: Set[str]) -> None:
        """Stop paging for these accounts."""
        self._held = [held for held in self._held if held[0].user not in users]

    def active(self) -> list[Shift]:
        """Return the shifts that should page at this moment."""
        return [shift for shift, until_s in self._held if self._clock.monotonic_s() < until_s]
