"""One campaign's window at one moment. Nothing in it changes, so readers need no lock."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from swaywatch.consumers.base.arrays import Bools, Floats, Ints, sums_by
from swaywatch.consumers.base.strings import Strings
from swaywatch.state.measures.influence import LinkIndicators
from swaywatch.state.measures.opinions import Messages, Opinions
from swaywatch.state.methods import Measure
from swaywatch.state.resolve.accounts import Names
from swaywatch.state.resolve.ledger import Ledger
from swaywatch.state.window import pairs
from swaywatch.state.window.activity import Activity


@dataclass(frozen=True, eq=False)
class Graph:
    """A CSR matrix: user `u` sways `listeners[offsets[u]:offsets[u + 1]]`, in ascending order."""

    offsets: Ints
    listeners: Ints
    weights: Floats

    def __post_init__(self) -> None:
        # Kernels skip bounds checks, and are compiled for read-only arrays.
        if not self.offsets[-1] == len(self.listeners) == len(self.weights):
            raise ValueError("offsets, listeners and weights do not describe the same links")
        for column in (self.offsets, self.listeners, self.weights):
            column.setflags(write=False)

    @classmethod
    def of_links(cls, links: Ints, users: int, weights: Floats) -> Graph:
        """Build a graph from links that are packed as `pairs`, sorted and distinct."""
        return cls(pairs.row_offsets(links, users), pairs.seconds(links), weights)

    def __reduce__(self) -> tuple[type[Graph], tuple[Ints, Ints, Floats]]:
        return Graph, (self.offsets, self.listeners, self.weights)  # Read-only in a worker too.

    @property
    def users(self) -> int:
        """The number of users, including those on no link."""
        return len(self.offsets) - 1

    @property
    def links(self) -> int:
        """The number of directed links, including those of weight 0."""
        return len(self.listeners)

    def audiences(self) -> Ints:
        """Return each user's number of listeners, which is their out-degree."""
        return self.offsets[1:] - self.offsets[:-1]

    def listeners_of(self, user: int) -> Ints:
        """Return one user's listeners in ascending order, as a read-only view."""
        return self.listeners[self.offsets[user] : self.offsets[user + 1]]

    def influencers(self) -> Ints:
        """Return the user that each link starts from."""
        return np.repeat(np.arange(self.users), self.audiences())

    def sways_someone(self) -> Bools:
        """Mark the users with a link of weight above 0. Only they can be seeds."""
        sways = self.audiences() > 0
        sways[sways] = np.maximum.reduceat(self.weights, self.offsets[:-1][sways]) > 0
        return sways

    def linked(self) -> Bools:
        """Mark the users who are at either end of some link."""
        linked = self.audiences() > 0
        linked[self.listeners] = True
        return linked

    def incoming(self, values: Floats) -> Floats:
        """Sum a value per link over the links into each user."""
        return sums_by(self.listeners, values, self.users)

    def reweighted(self, weights: Floats) -> Graph:
        """Return a graph that shares these links, with another weight for each."""
        return Graph(self.offsets, self.listeners, weights)


@dataclass(frozen=True, eq=False)
class Snapshot:
    """One campaign's window `[start, end)`, in microseconds. A user's number indexes `ids`."""

    campaign: str
    start: int
    end: int
    warming_up: bool
    partial: bool
    measure: Measure
    ids: Strings
    """Sorted as text: everyone on a link or with an opinion."""
    graph: Graph
    indicators: Callable[[], LinkIndicators]
    opinions: Opinions
    messages: Messages
    activity: Activity
    linked_users: int
    events: int
    names: Ledger[Names]
    barred: Bools | None
    """The users who may not be seeds."""
    watched: Bools | None
    whole: bool = False
    """It holds the whole period of finite input, and nothing in it has faded."""

    def number_of(self, user: str) -> int | None:
        """Return the number of the user with exactly this id, or None if there is none."""
        ids = self.ids
        wanted = user.encode(errors="surrogateescape")
        number = bisect_left(range(len(ids)), wanted, key=ids.cell)
        return number if number < len(ids) and ids.cell(number) == wanted else None

    def names_of(self, users: Ints) -> list[str | None]:
        """Return the name of each of these users, or None where no name is known."""
        names: list[str | None] = [None] * len(users)
        if found := self.names.find(self.ids.take(users).hashes()):
            positions, rows = found
            for position, name in zip(positions, rows.name.decode(), strict=True):
                names[position] = name
        return names
