"""Whether what an account has said of late departs from what it usually says.

Messages are summed into four columns: their count, their stance, and how many took each side.
"""

from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple, Self

import numpy as np

from swaywatch.consumers.arrays import Bools, Floats, Ints, sums_by
from swaywatch.selection.scenarios import CLEAR_STANCE
from swaywatch.state.snapshot import Snapshot

COLUMNS = 4
# A turn counts once chance would bring it about less than once in e to this power.
_EVIDENCE = 8.5
# Silence for so many times the span counts as so many neutral messages.
_SILENCE = 8


class Turn(Enum):
    """Relative to one side, positive or negative."""

    FLIPPED_TO = auto()
    TO = auto()
    AWAY = auto()


class Past(NamedTuple):
    """Users' sums up to the hop before, in which each earlier hop has faded once more."""

    sums: Floats
    fade: float
    hops: float


@dataclass(frozen=True, eq=False)
class Said:
    """A window's messages."""

    users: int
    panes: int
    author: Ints
    stance: Floats
    age: Ints
    """In whole hops."""

    @classmethod
    def of(cls, snapshot: Snapshot) -> Self:
        activity = snapshot.activity
        authors, stances, times = snapshot.messages.stances()
        panes, ages = (activity.end - activity.start) // activity.hop, activity.end - 1 - times
        return cls(snapshot.graph.users, panes, authors, stances, ages // activity.hop)

    def news(self, numbers: Ints, is_newcomer: Bools, fade: float) -> Floats:
        """Sum each of these users' messages of the last hop, or all of a newcomer's."""
        rows, own = self._of(numbers)
        ages = self.age[own]
        weights = np.where(is_newcomer[rows], fade**ages, ages == 0)
        sums = [sums_by(rows, each * weights, len(numbers)) for each in _columns(self.stance[own])]
        return np.stack(sums, axis=1)

    def turns(self, numbers: Ints, past: Past) -> list[dict[int, Turn]]:
        """Return each user's turn, if any, relative to the sides 1 and -1.

        Several spans of recent hops are tried, so that frequent posters are judged soon, and
        rare ones on enough messages.
        """
        spans = sorted({min(span, self.panes) for span in (1, 2, *(3 << n for n in range(13)))})
        rows, own = self._of(numbers)
        ages, columns = self.age[own], _columns(self.stance[own])
        cells = rows * len(spans) + np.searchsorted(spans, ages + 1)

        def summed(weights: Floats | int) -> Floats:
            sums = [sums_by(cells, each * weights, len(numbers) * len(spans)) for each in columns]
            return np.stack(sums, axis=1).reshape(len(numbers), len(spans), COLUMNS).cumsum(axis=1)

        recent = summed(1)
        before = past.sums[:, np.newaxis] - summed(
            np.where(ages > 0, past.fade ** (ages - 1.0), 0.0)
        )
        long_silent = (before[..., 0] < 0.5) & (np.array(spans) * _SILENCE <= past.hops)
        before[long_silent] = _SILENCE, 0, 0, 0
        counts = np.maximum(before[..., 0], 0.5), np.maximum(recent[..., 0], 1)
        was, now = before[..., 1] / counts[0], recent[..., 1] / counts[1]
        turns: list[dict[int, Turn]] = [{} for _ in numbers]
        for side, column in ((1, 2), (-1, 3)):
            usual_share = (before[..., column].clip(0, counts[0]) + 0.5) / (counts[0] + 1)
            share = recent[..., column] / counts[1]
            # A sign test needs no guess at how scores are spread. A thin past limits its force.
            force = np.minimum(recent[..., 0], counts[0] + 2) * (recent[..., 0] > 1)
            is_sure = force * _divergence(share, usual_share) >= _EVIDENCE
            for row, span in np.argwhere(is_sure & (before[..., 0] >= 0.5)).tolist():
                if turn := _turn(side * was[row, span], side * now[row, span]):
                    turns[row].setdefault(side, turn)
        return turns

    def _of(self, numbers: Ints) -> tuple[Ints, Ints]:
        """Return for these users' messages the place of each one's author, and its own."""
        row_of = np.full(self.users + 1, -1)
        row_of[numbers] = np.arange(len(numbers))
        rows = row_of[self.author]
        own = np.flatnonzero(rows >= 0)
        return rows[own], own


def _columns(stances: Floats) -> list[Floats | Bools]:
    return [
        np.ones(len(stances)),
        stances,
        stances >= CLEAR_STANCE / 2,
        stances <= -CLEAR_STANCE / 2,
    ]


def _divergence(share: Floats, usual: Floats) -> Floats:
    pairs = (share, usual), (1 - share, 1 - usual)
    one, other = (seen * np.log(np.maximum(seen, 1e-9) / usual) for seen, usual in pairs)
    total: Floats = one + other
    return total


def _turn(was: float, now: float) -> Turn | None:
    if was < CLEAR_STANCE / 2 and now >= CLEAR_STANCE:
        return Turn.FLIPPED_TO if was <= -CLEAR_STANCE else Turn.TO
    return Turn.AWAY if was >= CLEAR_STANCE and now < CLEAR_STANCE / 2 else None
