"""Each account's level now, against the level that is usual for it at this volume.

A level counts an account's listeners, each by how recently they acted, as influence does.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from swaywatch.consumers.arrays import Floats, Hashes, Ints, among, locate
from swaywatch.consumers.kernels import kernel
from swaywatch.consumers.strings import Strings
from swaywatch.consumers.table import Table
from swaywatch.consumers.times import NO_TIME
from swaywatch.daemon.chronicle import TOP
from swaywatch.daemon.shifts.stances import COLUMNS, Past, Said, Turn
from swaywatch.state.influence import worth_by_age
from swaywatch.state.snapshot import Snapshot
from swaywatch.state.trees import Tree
from swaywatch.state.windowing import Windowing

# A level has moved once it is this many times, and this many deviations, from the expected one.
_RATIO = 1.5
_DEVIATIONS = 4.5
# An account matters if it has so many listeners, and this share of the tenth highest level.
_FEWEST_PEOPLE = 5
_SHARE_OF_TOP = 0.25

_REGULARS = 30
_MEDIAN_OF_SQUARED_NORMAL = 0.455
# A surprise counts toward an account's unsteadiness only bit by bit, or a rise would excuse itself.
_RELEASE_PER_HOP = 1 / 12
_LARGEST_SQUARE = 30


def memory_in_hops(windowing: Windowing) -> int:
    return max(4 * windowing.panes, 48)


@dataclass(frozen=True, eq=False)
class _Habits(Table):
    """Sums over the hops so far, in which older hops fade. Sorted by the hash of the id."""

    key: Hashes
    level: Floats
    audience: Floats
    pending_unrest: Floats
    unrest: Floats
    """Squared deviations above the expected level."""
    said: Floats

    @classmethod
    def blank(cls, keys: Hashes) -> "_Habits":
        none = np.zeros(len(keys))
        return cls(keys, none, none, none, none, np.zeros((len(keys), COLUMNS)))


class Account(NamedTuple):
    level: float
    noise: float
    """The variance of the level, per unit of it."""
    rose: bool
    fell: bool
    matters: bool
    audience: int
    usual_audience: int
    number: int
    """In the snapshot, or -1."""
    said: Floats


@dataclass(frozen=True, eq=False)
class Gauge:
    """One window's levels, beside the habits from before it."""

    is_lively: bool
    """Whether anyone acted in the last hop. A dead feed shows nothing."""
    habits: _Habits
    fade: float
    hops: float
    number: Ints
    level: Floats
    expected: Floats
    noise: Floats
    audience: Floats
    floor: float
    said: Said

    def accounts(self, users: list[str]) -> dict[str, Account]:
        keys = Strings.encoded(users).hashes()
        rows, found = locate(self.habits.key, keys)
        unknown = Account(0.0, 1.0, False, False, False, 0, 0, -1, np.zeros(COLUMNS))
        return {
            user: self._account(row) if known else unknown
            for user, row, known in zip(users, rows.tolist(), found.tolist(), strict=True)
        }

    def turns(self, accounts: list[Account]) -> list[dict[int, Turn]]:
        numbers = np.array([each.number for each in accounts], np.int64)
        sums = np.reshape([each.said for each in accounts], (-1, COLUMNS))
        return self.said.turns(numbers, Past(sums, self.fade, self.hops))

    def _account(self, row: int) -> Account:
        level, expected, noise = (float(c[row]) for c in (self.level, self.expected, self.noise))
        moved = bool(_has_moved(level, expected, noise)) and max(level, expected) >= self.floor
        return Account(
            level,
            noise,
            rose=moved and level > expected,
            fell=moved and level < expected,
            matters=level >= self.floor,
            audience=int(self.audience[row]),
            usual_audience=round(self.habits.audience[row] / self.hops),
            number=int(self.number[row]),
            said=self.habits.said[row],
        )


class Usual:
    """What one campaign's accounts usually draw, and say. Only the recently heard are held."""

    def __init__(self, windowing: Windowing) -> None:
        self._worth = worth_by_age(windowing.panes)
        self._fade = 1 - 1 / memory_in_hops(windowing)
        self._habits = _Habits.blank(np.empty(0, np.uint64))
        self._totals = np.zeros(3)
        """Sums like the habits: hops, everyone's level, and the regulars' unrest."""
        self._end = NO_TIME

    def saved(self) -> Tree:
        return {"habits": self._habits, "totals": self._totals, "end": self._end}

    def restore(self, saved: Tree) -> None:
        self._habits, self._totals = _Habits(**saved["habits"]), saved["totals"]
        self._end = saved["end"]

    def forget(self, users: Hashes) -> None:
        self._habits = self._habits.where(~among(self._habits.key, users))

    def advance(self, snapshot: Snapshot) -> Gauge:
        """Measure a window and learn from it."""
        activity, levels = snapshot.activity, np.zeros(snapshot.graph.users)
        newest, squared_worths = _add_levels(
            *(activity.actions.link, activity.actions.time, activity.end, activity.hop),
            *(self._worth, levels),
        )
        is_lively = newest >= activity.end - activity.hop
        audiences, volume = snapshot.graph.audiences(), float(levels.sum())
        habits, number = self._with_newcomers(snapshot, audiences)
        level, audience = (np.append(column, 0.0)[number] for column in (levels, audiences))

        hops, usual_volume, common_unrest = self._totals
        chance = max(squared_worths / volume if volume else 0, 0.5)
        regulars = _highest(habits.level, _REGULARS)
        regulars = regulars[habits.level[regulars] > 0]
        expected = habits.level * _scale(
            level, habits.level, volume, usual_volume, regulars, chance
        )
        unrest = np.maximum(habits.unrest, max(common_unrest, hops, 1)) / max(hops, 1)
        floor = max(_FEWEST_PEOPLE, _SHARE_OF_TOP * level[_highest(level, TOP)].min(initial=volume))
        said = Said.of(snapshot)
        gauge = Gauge(
            is_lively,
            habits,
            self._fade,
            max(hops, 1),
            number,
            level,
            expected,
            chance * unrest,
            audience,
            floor,
            said,
        )
        if is_lively and snapshot.end > self._end:
            deviations = _deviations(level, expected, chance)
            typical = np.median(deviations[regulars] ** 2) if len(regulars) else 0.0
            learnt = [1, volume, typical / _MEDIAN_OF_SQUARED_NORMAL]
            self._totals, self._end = self._fade * self._totals + learnt, snapshot.end
            squares = np.minimum(deviations.clip(0) ** 2, _LARGEST_SQUARE * unrest)
            self._learn(gauge, squares, snapshot.warming_up)
        return gauge

    def _with_newcomers(self, snapshot: Snapshot, audiences: Ints) -> tuple[_Habits, Ints]:
        """Return the habits with a row for each influencer, and the rows' numbers in the window."""
        heard = np.flatnonzero(audiences)
        keys = snapshot.ids.take(heard).hashes()
        order = np.argsort(keys)
        heard, keys = heard[order], keys[order]
        places, known = locate(self._habits.key, keys)
        new = ~known
        habits = self._habits.insert(places[new], _Habits.blank(keys[new]))
        number = np.full(len(habits), -1)
        number[places + np.cumsum(new) - new] = heard
        return habits, number

    def _learn(self, gauge: Gauge, squares: Floats, warming_up: bool) -> None:
        habits, fade = gauge.habits, self._fade
        released = _RELEASE_PER_HOP * habits.pending_unrest
        habits = replace(
            habits,
            level=fade * habits.level + gauge.level,
            audience=fade * habits.audience + gauge.audience,
            # Only rises count, since every fall follows one. So they count twice.
            pending_unrest=habits.pending_unrest - released + 2 * squares,
            unrest=fade * habits.unrest + released,
            said=fade * habits.said + gauge.said.news(gauge.number, habits.level == 0, fade),
        )
        if warming_up:  # A window that is still filling up shows neither of these.
            calm = np.zeros(len(habits))
            habits = replace(habits, audience=self._totals[0] * gauge.audience, pending_unrest=calm)
        self._habits = habits.where((gauge.audience > 1) | (habits.audience > self._totals[0] / 2))


def _scale(
    level: Floats, usual: Floats, volume: float, usual_volume: float, regulars: Ints, noise: float
) -> float:
    """Return the volume against the usual, without the accounts that have moved.

    Otherwise one viral post would make everyone else seem to have fallen.
    """
    if not len(regulars):
        return 0.0
    scale = float(np.median(level[regulars] / usual[regulars]))
    for _ in range(2):
        moved = _has_moved(level, usual * scale, noise)
        if (rest := usual_volume - usual[moved].sum()) > 0.05 * usual_volume:
            scale = max(volume - level[moved].sum(), 0.0) / rest
    return scale


def _deviations(level: Any, expected: Any, noise: Any) -> Any:
    """Square roots give counts of any size the same spread."""
    return 2 * (np.sqrt(level + 0.5) - np.sqrt(expected + 0.5)) / np.sqrt(noise)


def _has_moved(level: Any, expected: Any, noise: Any) -> Any:
    far = (level >= _RATIO * expected) | (expected >= _RATIO * level)
    return far & (np.abs(_deviations(level, expected, noise)) >= _DEVIATIONS)


def _highest(values: Floats, count: int) -> Ints:
    return (
        np.argpartition(-values, count)[:count] if len(values) > count else np.arange(len(values))
    )


@kernel
def _add_levels(
    links: Ints, times: Ints, end: int, hop: int, worth: Floats, levels: Floats
) -> tuple[int, float]:
    """Add each link's newest act to its influencer. Return the newest time and the squares' sum."""
    newest = newest_of_link = NO_TIME
    squares = 0.0
    for row in range(len(links)):
        newest_of_link = max(newest_of_link, times[row])
        if row + 1 == len(links) or links[row + 1] != links[row]:
            own = worth[(end - 1 - newest_of_link) // hop]
            levels[links[row] >> 32] += own
            squares += own * own
            newest, newest_of_link = max(newest, newest_of_link), NO_TIME
    return newest, squares
