"""The `forget` events that wait for their turn."""

from dataclasses import dataclass, replace

import numpy as np

from swaywatch.consumers.base.arrays import Floats, Ints
from swaywatch.consumers.base.strings import Strings
from swaywatch.consumers.base.table import Table
from swaywatch.consumers.base.times import NO_TIME
from swaywatch.state.store.codec import Tree


@dataclass(frozen=True, eq=False)
class _Rows(Table):
    user: Strings
    pane: Ints
    since_s: Floats
    """When the input was first read to its end with this one waiting, by the monotonic clock."""


class Requests:
    def __init__(self) -> None:
        self._rows = _Rows(Strings.blank(0), np.empty(0, np.int64), np.empty(0))

    def saved(self) -> Tree:
        return {"users": self._rows.user, "panes": self._rows.pane}

    def restore(self, saved: Tree, at_once: bool) -> None:
        panes = saved["panes"]
        self.add(saved["users"], np.full_like(panes, NO_TIME) if at_once else panes)

    def add(self, users: Strings, panes: Ints) -> None:
        self._rows = _Rows.concat([self._rows, _Rows(users, panes, np.full(len(panes), np.inf))])

    def hasten(self, now_s: float, patience_s: float) -> None:
        since_s = np.minimum(self._rows.since_s, now_s)
        panes = np.where(now_s - since_s >= patience_s, NO_TIME, self._rows.pane)
        self._rows = replace(self._rows, pane=panes, since_s=since_s)

    def any_up_to(self, last_pane: int) -> bool:
        return bool((self._rows.pane <= last_pane).any())

    def take(self, last_pane: int) -> Strings:
        due = self._rows.pane <= last_pane
        users, self._rows = self._rows.where(due).user, self._rows.where(~due)
        return users
