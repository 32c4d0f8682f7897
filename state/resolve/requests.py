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
    """A queue of users to forget, each with the pane at which that is due."""

    def __init__(self) -> None:
        self._rows = _Rows(Strings.blank(0), np.empty(0, np.int64), np.empty(0))

    def saved(self) -> Tree:
        """Return the users and their panes, for the store. How long they waited is left out."""
        return {"users": self._rows.user, "panes": self._rows.pane}

    def restore(self, saved: Tree, at_once: bool) -> None:
        """Queue what `saved` returned. With `at_once`, all of it is due now."""
        panes = saved["panes"]
        self.add(saved["users"], np.full_like(panes, NO_TIME) if at_once else panes)

    def add(self, users: Strings, panes: Ints) -> None:
        """Queue each user, to be forgotten just before their pane is settled."""
        self._rows = _Rows.concat([self._rows, _Rows(users, panes, np.full(len(panes), np.inf))])

    def hasten(self, now_s: float, patience_s: float) -> None:
        """Make due now each request that has waited `patience_s` since a call first saw it.

        Call this when the input is read to its end, since event time may then stand still.
        """
        since_s = np.minimum(self._rows.since_s, now_s)
        panes = np.where(now_s - since_s >= patience_s, NO_TIME, self._rows.pane)
        self._rows = replace(self._rows, pane=panes, since_s=since_s)

    def any_up_to(self, last_pane: int) -> bool:
        """Return whether any request is due in this pane or an earlier one."""
        return bool((self._rows.pane <= last_pane).any())

    def take(self, last_pane: int) -> Strings:
        """Remove and return the users who are due in this pane or an earlier one."""
        due = self._rows.pane <= last_pane
        users = self._rows.where(due).user
        self._rows = self._rows.where(~due)
        return users
