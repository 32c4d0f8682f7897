"""What one campaign's accounts usually draw and say, and how a window departs from that."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from swaywatch.consumers.base.arrays import Floats, Hashes, Ints, among, locate
from swaywatch.consumers.base.table import Table
from swaywatch.consumers.base.times import NO_TIME
from swaywatch.daemon.shifts import levels
from swaywatch.daemon.shifts.deviations import Deviations
from swaywatch.daemon.shifts.levels import Draw
from swaywatch.daemon.shifts.recent_results import TOP
from swaywatch.daemon.shifts.stances import COLUMNS, Voices, news_of
from swaywatch.state.snapshot import Snapshot
from swaywatch.state.store.codec import Tree
from swaywatch.state.time.windowing import Windowing

# An account matters if it has so many listeners, and this share of the tenth highest level.
_FEWEST_PEOPLE = 5
_SHARE_OF_TOP = 0.25
_REGULARS = 30
_MOST_FRESH_HOPS = 3
_HOPS_BETWEEN_BURSTS = 12
_UPSTART_HOPS = 24
_UPSTART_IN_VARIANCES = 6
# Among many plain counts, chance alone makes a largest squared jump of about this.
_CHANCE_JUMP = 8
# A jump counts toward an account's unrest only bit by bit, or a rise would excuse itself.
_RELEASE_PER_HOP = 1 / 6


def memory_in_hops(windowing: Windowing) -> int:
    """Return how far back "usual" reaches: four windows, and at least 48 hops."""
    return max(4 * windowing.panes, 48)


def patience_in_hops(windowing: Windowing) -> int:
    """Return how many hops after a change of rank a shift may still be raised for it.

    The evidence takes time to build up, so this is a third of a window, and at least 3.
    """
    return max(3, windowing.panes // 3)


@dataclass(frozen=True, eq=False)
class _Habits(Table):
    """One row for each account that was heard of late, sorted by the hash of its id."""

    key: Hashes
    level: Floats
    audience: Floats
    unrest: Floats
    """Squared jumps of the fresh draw. These three are sums, in which older hops fade."""
    pending_unrest: Floats
    fresh: Floats
    """A column for each of the last hops, newest first."""
    moved_hops: Floats
    said: Floats
    run: Floats
    run_hops: Floats

    @classmethod
    def blank(cls, keys: Hashes) -> "_Habits":
        none = np.zeros(len(keys))
        fresh = np.zeros((len(keys), _MOST_FRESH_HOPS))
        said = np.zeros((len(keys), COLUMNS))
        return cls(keys, none, none, none, none, fresh, none, said, said, none)


class _Totals(NamedTuple):
    """Sums like the habits."""

    hops: float = 0.0
    jumps: float = 0.0
    unheld: float = 0.0
    """The level of the accounts that have no row any more."""
    seen: int = 0
    upstarts: Sequence[float] = ()
    """For each of the last hops, the largest rise of an account that is no regular, by volume."""


class Baseline:
    """Learns each account's usual level, audience and stance, and compares windows with them."""

    def __init__(self, windowing: Windowing) -> None:
        self._fade = 1 - 1 / memory_in_hops(windowing)
        self._fresh_hops = min(max(windowing.panes // 3, 1), _MOST_FRESH_HOPS)
        self._lasting_hops = windowing.panes + patience_in_hops(windowing)
        self._habits = _Habits.blank(np.empty(0, np.uint64))
        self._totals = _Totals()
        self._end = NO_TIME

    def saved(self) -> Tree:
        """Return the habits, their totals and the last window learned from, for the store."""
        return {"habits": self._habits, "totals": self._totals._asdict(), "end": self._end}

    def restore(self, saved: Tree) -> None:
        """Replace all that was learned with what `saved` returned."""
        self._habits = _Habits(**saved["habits"])
        self._totals = _Totals(**saved["totals"])
        self._end = saved["end"]

    def forget(self, users: Hashes) -> None:
        """Drop the habits of the accounts with these hashed ids."""
        self._habits = self._habits.where(~among(self._habits.key, users))

    def measure(self, snapshot: Snapshot) -> tuple[Deviations, Callable[[], None]]:
        """Return how a window departs from the baseline, and a function that learns from it.

        Call that function before the next window is measured. Until then, nothing has changed.
        """
        draw = Draw.of(snapshot, self._fresh_hops)
        totals = self._totals
        audiences = snapshot.graph.audiences()
        habits, number = self._with_newcomers(snapshot, audiences)
        # An account with no audience in this window has the number -1, which picks the added 0.
        level = np.append(draw.level, 0.0)[number]
        fresh = np.append(draw.fresh, 0.0)[number]
        audience = np.append(audiences, 0.0)[number]
        regulars = levels.highest(habits.level, _REGULARS)
        noise = self._noise(habits, regulars, fresh.sum())

        lowest_of_top = min(level[levels.highest(level, TOP)], default=0)
        floor = max(_FEWEST_PEOPLE, _SHARE_OF_TOP * lowest_of_top)
        level_noise = draw.dispersion * noise
        scale = levels.scale_of(level, habits.level, totals.unheld, regulars, level_noise)
        rose, fell = levels.moves(level, scale * habits.level, level_noise)
        fresh_scale = levels.scale_of(fresh, habits.level, totals.unheld, regulars, noise)
        rose_lately, fell_lately = levels.moves(fresh, fresh_scale * habits.level, noise)
        matters = (level >= floor) & (audience >= _FEWEST_PEOPLE)
        voices = Voices(habits.said, habits.run, habits.run_hops)
        is_new = habits.level == 0
        # A dead feed teaches nothing, and nor does a window that a restart shows again.
        learns = draw.is_lively and snapshot.end > self._end
        if learns:
            news = news_of(snapshot, number, is_new)
            voices = voices.after(news, is_new, self._fade, totals.hops)
        deviations = Deviations(
            draw.is_lively,
            habits.key,
            level,
            level_noise,
            rose=(rose | rose_lately) & matters,
            fell=(fell | fell_lately) & (scale * habits.level >= floor),
            matters=matters,
            audience=audience,
            usual_audience=habits.audience / max(totals.hops, 1),
            voices=voices,
            turned=voices.are_sure(),
        )

        def learn() -> None:
            if learns:
                self._end = snapshot.end
                restless = self._with_unrest(
                    habits, deviations, fresh, regulars, snapshot.warming_up
                )
                self._learn(restless, deviations, scale, snapshot.warming_up)

        return deviations, learn

    def _with_newcomers(self, snapshot: Snapshot, audiences: Ints) -> tuple[_Habits, Ints]:
        """Return the habits with a row for each influencer, and the rows' numbers in the window."""
        heard = np.flatnonzero(audiences > 0)
        keys = snapshot.ids.take(heard).hashes()
        order = np.argsort(keys)
        heard, keys = heard[order], keys[order]
        places, known = locate(self._habits.key, keys)
        habits = self._habits.insert(places[~known], _Habits.blank(keys[~known]))
        number = np.full(len(habits), -1)
        number[places + np.cumsum(~known) - ~known] = heard
        return habits, number

    def _noise(self, habits: _Habits, regulars: Ints, volume: float) -> Floats:
        """Return how many times each account's variance is that of a plain count."""
        jumps = max(self._totals.jumps, 0.25)
        own = habits.unrest / jumps
        common = max(levels.typical(own[regulars], habits.level[regulars]), 1)
        # The longer an account has stayed obscure, the less likely it is a regular between bursts.
        size = habits.level / levels.typical(habits.level[regulars], habits.level[regulars])
        doubt = max(_HOPS_BETWEEN_BURSTS / max(self._totals.hops, 1), 1 / 3) ** 2
        prior = 1 + (common - 1) * np.sqrt(size).clip(doubt).clip(max=1)
        # Where unknown accounts shoot up all the time, one more of that size is no news.
        churn = np.median(self._totals.upstarts or [0]) * volume / _UPSTART_IN_VARIANCES
        noise: Floats = np.maximum(own, np.maximum(prior, churn))
        return noise * (1 + 2 / jumps)  # A short past is less sure of itself.

    def _with_unrest(
        self,
        habits: _Habits,
        deviations: Deviations,
        fresh: Floats,
        regulars: Ints,
        warming_up: bool,
    ) -> _Habits:
        """Learn from the jump since the hops before the fresh ones. A step makes only one."""
        totals = self._totals
        pending = habits.pending_unrest
        can_compare = totals.seen + 1 >= 2 * self._fresh_hops
        if can_compare:
            before = habits.fresh[:, self._fresh_hops - 1]
            pace = levels.typical(((fresh + 1) / (before + 1))[regulars], habits.level[regulars])
            jumps = levels.deviations(fresh, pace * before, 1.0) / np.sqrt(1 + pace)
            pending = pending + jumps**2
            largest = np.delete(jumps, regulars).max(initial=0) ** 2
            upstart = max(largest - _CHANCE_JUMP, 0) / fresh.sum()
            totals = totals._replace(upstarts=[*totals.upstarts, float(upstart)][-_UPSTART_HOPS:])
        # While an account is away from its usual level, it is open whether that is a burst.
        moved = deviations.rose | deviations.fell
        released = pending * (1.0 if warming_up else _RELEASE_PER_HOP * ~moved)
        self._totals = totals._replace(
            jumps=self._fade * totals.jumps + int(can_compare), seen=totals.seen + 1
        )
        return replace(
            habits,
            unrest=self._fade * habits.unrest + released,
            pending_unrest=pending - released,
            fresh=np.column_stack([fresh, habits.fresh[:, :-1]]),
            moved_hops=(habits.moved_hops + 1) * moved,
        )

    def _learn(
        self, habits: _Habits, deviations: Deviations, scale: float, warming_up: bool
    ) -> None:
        """A move or a turn that lasts becomes the baseline at once, and is no sign of unrest."""
        fade = self._fade
        totals = self._totals
        voices = deviations.voices
        hops = fade * totals.hops + 1
        lasts = (habits.moved_hops > self._lasting_hops) & (scale > 0)
        past_level = np.where(lasts, deviations.level / (scale or 1), habits.level)
        level = fade * past_level + deviations.level
        # A window that is still filling up shows no usual audience either.
        audience = np.where(
            lasts | warming_up,
            hops * deviations.audience,
            fade * habits.audience + deviations.audience,
        )
        voices = voices.settled(deviations.turned & (voices.run_hops > self._lasting_hops))
        stays = (deviations.audience > 1) | (audience > hops / 2)
        self._totals = totals._replace(hops=hops, unheld=fade * totals.unheld + level[~stays].sum())
        self._habits = replace(
            habits,
            level=level,
            audience=audience,
            pending_unrest=habits.pending_unrest * ~lasts,
            moved_hops=habits.moved_hops * ~lasts,
            said=voices.usual,
            run=voices.run,
            run_hops=voices.run_hops,
        ).where(stays)
