"""The recent past of each key, as published. Shifts are judged against it, and the page shows it.

It derives from the messages alone, so after a crash the topics restore it exactly.
"""

import sys
from collections.abc import Iterable, Mapping, Set
from typing import NamedTuple, Self

from swaywatch.daemon.results.messages import SeedSet, Shift

TOP = 10
RECENT = 96
"""So many sets and shifts of each key are kept."""


class Place(NamedTuple):
    """One seed of a published set, cut down to what shifts and the page need."""

    rank: int
    name: str | None
    gain: float
    watched: bool


class Standing(NamedTuple):
    """One published set in brief: its window's end, its top in detail, and all its ids."""

    end: int
    places: Mapping[str, Place]
    """The top of a set and its watched accounts, by rank."""
    seeds: tuple[str, ...]
    """All of the set."""

    @classmethod
    def of(cls, seed_set: SeedSet) -> Self:
        """Keep the places of a set's first `TOP` and watched seeds, and only ids of the rest."""
        places = {
            seed.user: Place(seed.rank, seed.name, seed.gain, bool(seed.watched))
            for seed in seed_set.seeds
            if seed.rank <= TOP or seed.watched
        }
        return cls(seed_set.end, places, tuple(sys.intern(seed.user) for seed in seed_set.seeds))

    def top(self) -> list[str]:
        """Return the ids of the seeds ranked `TOP` or better, best first."""
        return [user for user, place in self.places.items() if place.rank <= TOP]

    def rank_of(self, user: str) -> int | None:
        """Return a user's rank, counted from 1, or None if they were not a seed."""
        if place := self.places.get(user):
            return place.rank
        return self.seeds.index(user) + 1 if user in self.seeds else None

    def without(self, users: Set[str]) -> Self:
        """Leave these accounts out. The others in `places` keep their ranks."""
        if users.isdisjoint(self.seeds):
            return self
        places = {user: place for user, place in self.places.items() if user not in users}
        return self._replace(places=places, seeds=tuple(u for u in self.seeds if u not in users))


class RecentResults:
    """The last `RECENT` sets (`trails`) and shifts of each key, oldest first.

    Mappings are replaced, never changed, so readers need no lock.
    """

    def __init__(self) -> None:
        self.trails: Mapping[str, tuple[Standing, ...]] = {}
        self.shifts: Mapping[str, tuple[Shift, ...]] = {}

    def note(self, sets: Iterable[SeedSet], shifts: Iterable[Shift]) -> None:
        """Append these messages under their keys, and drop the oldest beyond `RECENT`."""
        trails, raised = dict(self.trails), dict(self.shifts)
        for each in sets:
            trails[each.key] = (*trails.get(each.key, ()), Standing.of(each))[-RECENT:]
        for shift in shifts:
            raised[shift.key] = (*raised.get(shift.key, ()), shift)[-RECENT:]
        self.trails, self.shifts = trails, raised

    def forget(self, users: Set[str]) -> None:
        """Take these accounts out of every set, and drop the shifts about them."""
        self.trails = {
            key: tuple(each.without(users) for each in trail) for key, trail in self.trails.items()
        }
        self.shifts = {
            key: tuple(each for each in shifts if each.user not in users)
            for key, shifts in self.shifts.items()
        }

    def newest_shifts(self) -> list[Shift]:
        """Return the shifts of all keys together, those of the latest window first."""
        shifts = [each for own in self.shifts.values() for each in own]
        return sorted(shifts, key=lambda each: each.end, reverse=True)
