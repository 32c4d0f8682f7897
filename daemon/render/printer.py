"""The sink of the commands on files. It also chooses which window they show."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

from swaywatch.consumers.base.errors import counted
from swaywatch.consumers.events.batch import Rejection
from swaywatch.daemon.render.terminal import print_json
from swaywatch.daemon.results.current import Results
from swaywatch.daemon.results.messages import SeedSet, Shift
from swaywatch.state.snapshot import Snapshot

logger = logging.getLogger(__name__)

_LULL = 0.05


class Shown(NamedTuple):
    """A window, and its sets."""

    snapshot: Snapshot | None
    sets: list[SeedSet]


class Printer:
    """Prints each message as JSON, or keeps what the tables will need."""

    def __init__(self, results: Results, as_json: bool = False, avoids_lull: bool = False) -> None:
        self._results = results
        self._as_json = as_json
        self._avoids_lull = avoids_lull
        self._busiest: dict[str, tuple[Snapshot, list[SeedSet]]] = {}
        self.shifts: list[Shift] = []

    def publish(self, sets: Sequence[SeedSet], shifts: Sequence[Shift]) -> None:
        """Take what one selector found in one window."""
        self.shifts += shifts
        if self._as_json:
            print_json([*sets, *shifts])
        elif self._avoids_lull:
            self._note_if_busiest(self._results.snapshots[sets[0].campaign], sets)

    def reject(self, rejections: Sequence[Rejection]) -> None:
        """Do nothing: their file keeps them."""

    def forget(self, users: set[str]) -> None:
        """Leave these accounts out of the tables, and pass over a window that holds one."""
        self.shifts = [each for each in self.shifts if each.without(users)]
        self._busiest = {
            campaign: (window, [each.without(users) for each in sets])
            for campaign, (window, sets) in self._busiest.items()
            if all(window.number_of(user) is None for user in users)
        }

    def worth_showing(self, campaign: str) -> Shown:
        """Return the last window or, if that is all but empty, the busiest."""
        last = [each for each in self._results.latest.values() if each.campaign == campaign]
        busiest = self._busiest.get(campaign)
        if busiest and (links := last[0].graph.links) < _LULL * busiest[0].graph.links:
            logger.info("The last window has %s, so this is the busiest.", counted(links, "link"))
            return Shown(*busiest)
        return Shown(self._results.snapshots.get(campaign), last)

    def _note_if_busiest(self, window: Snapshot, sets: Sequence[SeedSet]) -> None:
        busiest, earlier = self._busiest.get(window.campaign, (window, []))
        if window.graph.links >= busiest.graph.links:
            other_selectors = earlier if window is busiest else []
            self._busiest[window.campaign] = window, [*other_selectors, *sets]
