"""Where events wait for their hop to close, and where each is given its outcome."""

from collections.abc import Callable

import numpy as np

from swaywatch.consumers.base.arrays import Ints, starts_run
from swaywatch.consumers.base.times import NO_TIME
from swaywatch.consumers.events.batch import Events
from swaywatch.consumers.events.event import Kind
from swaywatch.state.resolve.duplicates import repeats_on_arrival
from swaywatch.state.resolve.ledger import Entries, Ledger
from swaywatch.state.resolve.requests import Requests
from swaywatch.state.store.codec import Tree
from swaywatch.state.time.windowing import Windowing

# A trickle of tiny batches is stacked now and then, or their overhead would dwarf their rows.
_MOST_PARTS = 256


class Intake:
    """The events that wait, by the pane with which they will be settled."""

    def __init__(self, windowing: Windowing) -> None:
        self._windowing = windowing
        self._waiting: dict[int, list[Events]] = {}
        self._undated = Events.empty()
        self._arrived: Ledger[Entries] = Ledger()
        self.first_open_pane = NO_TIME // windowing.hop
        self.rows_waiting = 0
        self.rows_too_late = 0
        """Those of the late that count in no window."""
        self.requests = Requests()

    def saved(self, hide: Callable[[Events], Events]) -> Tree:
        """Return the state, as the store keeps it. The events pass through `hide`."""
        waiting = self._waiting.items()
        return {
            "waiting": [(pane, hide(Events.concat(parts))) for pane, parts in waiting],
            "undated": hide(self._undated),
            "arrived": self._arrived.saved(),
            "first_open_pane": self.first_open_pane,
        }

    def restore(self, saved: Tree) -> None:
        """Go on from what `saved` gave."""
        self._waiting = {pane: [Events(**columns)] for pane, columns in saved["waiting"]}
        self._undated = Events(**saved["undated"])
        self._arrived = Ledger.restored(saved["arrived"], Entries)
        self.first_open_pane = saved["first_open_pane"]
        self.rows_waiting = sum(len(events) for [events] in self._waiting.values())

    def accept(self, events: Events, watermarks: Ints) -> dict[str, int]:
        """Queue events, given their own partition's watermark just before each. Count outcomes.

        A late event waits in the first pane that its partition has not passed, so the
        windows it counts in do not depend on how partitions interleave.
        """
        undated = events.time == NO_TIME
        if undated.any():
            self._undated = Events.concat([self._undated, events.where(undated)])
            events, watermarks = events.where(~undated), watermarks[~undated]

        hop = self._windowing.hop
        own = events.time // hop
        due = np.maximum(np.maximum(own, watermarks // hop), self.first_open_pane)
        withdraws = events.kind >= Kind.DELETE
        forgets = np.flatnonzero(events.kind == Kind.FORGET)
        if len(forgets):
            self.requests.add(events.actor.take(forgets), due[forgets])
        in_a_window = (due - own < self._windowing.panes) | withdraws
        ids = np.where(in_a_window, events.id, 0)
        repeated = repeats_on_arrival(ids, own, self._arrived, self._windowing.panes)
        late = int(np.count_nonzero((due > own) & ~withdraws & ~repeated))
        repeats = int(np.count_nonzero(repeated))

        rows = np.flatnonzero(in_a_window)
        rows = rows[np.argsort(due[rows], kind="stable")]
        if len(rows):
            for group in np.split(rows, np.flatnonzero(starts_run(due[rows]))[1:]):
                part = events if len(group) == len(events) else events.take(group)
                self._wait_for(int(due[group[0]]), part)
        self.rows_waiting += len(rows)
        self.rows_too_late += len(events) - len(rows)
        return {"accepted": len(undated) - late - repeats, "late": late, "duplicate": repeats}

    def waiting_panes(self) -> list[int]:
        """Return the panes that have events waiting, oldest first."""
        return sorted(self._waiting)

    def close(self, pane: int) -> Events:
        """Hand over the rows that waited for this pane. Later arrivals for it are late."""
        parts = self._waiting.pop(pane, [])
        self.rows_waiting -= sum(map(len, parts))
        self.first_open_pane = pane + 1
        self._arrived.expire(self._windowing.oldest_pane(pane + 1))
        undated, self._undated = self._undated, Events.empty()
        undated.time.fill(pane * self._windowing.hop)
        return Events.concat([*parts, undated])

    def _wait_for(self, pane: int, events: Events) -> None:
        parts = self._waiting.setdefault(pane, [])
        parts.append(events)
        if len(parts) > _MOST_PARTS:
            parts[1:] = [Events.concat(parts[1:])]
            if len(parts[1]) >= len(parts[0]):
                parts[:] = [Events.concat(parts)]
