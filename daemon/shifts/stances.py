"""Whether what an account has said of late departs from what it usually says.

Messages are summed into four columns: their count, their stance, and how many took each side.
"""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Self

import numpy as np

from swaywatch.consumers.base.arrays import Bools, Floats, Ints, sums_by
from swaywatch.selection.inputs.scenarios import CLEAR_STANCE
from swaywatch.state.snapshot import Snapshot

COLUMNS = 4
COUNT, STANCE, POSITIVE, NEGATIVE = range(COLUMNS)
# A turn counts once chance would bring it about less than once in e to this power.
_EVIDENCE = 8.5
# What other accounts of the same side say counts as so many of an account's own messages.
_PRIOR = 10
_ENOUGH_TO_HAVE_A_SIDE = 2.5
# An account that has never spoken turns by three messages in this share of the time so far.
_OUTBURST = 1 / 8


class Turn(Enum):
    """How an account's stance moved relative to one side, positive or negative.

    It came from the opposite side (`FLIPPED_TO`) or from no clear side (`TO`), or left (`AWAY`).
    """

    FLIPPED_TO = auto()
    TO = auto()
    AWAY = auto()


def news_of(snapshot: Snapshot, numbers: Ints, is_newcomer: Bools) -> Floats:
    """Sum each of these users' messages of the last hop, or all of a newcomer's."""
    authors, stances, times = snapshot.messages.stances()
    row_of = np.full(snapshot.graph.users + 1, -1)
    row_of[numbers] = np.arange(len(numbers))
    own = np.flatnonzero(row_of[authors] >= 0)
    in_last_hop = times[own] >= snapshot.end - snapshot.activity.hop
    own = own[is_newcomer[row_of[authors[own]]] | in_last_hop]
    rows = row_of[authors[own]]
    stances = stances[own]
    columns = None, stances, stances >= CLEAR_STANCE / 2, stances <= -CLEAR_STANCE / 2
    return np.stack([sums_by(rows, each, len(numbers)) for each in columns], axis=1)


@dataclass(frozen=True, eq=False)
class Voices:
    """Each account's usual messages, and apart from them its latest run of unusual ones."""

    usual: Floats
    run: Floats
    run_hops: Floats

    def after(self, news: Floats, is_newcomer: Bools, fade: float, hops: float) -> Self:
        """Add a hop's messages. A run ends, and becomes part of the usual, with a usual message."""
        after = type(self)(fade * self.usual, np.zeros(self.run.shape), np.zeros(len(news)))
        rows = np.flatnonzero(self.run[:, COUNT] + news[:, COUNT] > 0)  # Most have no run.
        usual = after.usual[rows]
        news = news[rows]
        run_hops = self.run_hops[rows] + 1
        run = self.run[rows] + news
        was = _mean(usual)
        is_usual = np.abs(_mean(run) - was) < CLEAR_STANCE
        is_usual |= (np.abs(_mean(news) - was) < CLEAR_STANCE) & (news[:, COUNT] > 0)
        # Stronger or milder words on the same side are no turn, and would dilute one that follows.
        is_usual |= (np.abs(was) >= CLEAR_STANCE) & (np.sign(was) * _mean(run) >= CLEAR_STANCE)
        is_unknown = np.where(
            usual[:, COUNT] > 0,
            (usual[:, COUNT] < _ENOUGH_TO_HAVE_A_SIDE) & (run_hops == 1),
            run_hops > _OUTBURST * hops,
        )
        ends = is_usual | is_unknown | is_newcomer[rows]
        after.usual[rows[ends]] += run[ends]
        after.run[rows[~ends]] = run[~ends]
        after.run_hops[rows[~ends]] = run_hops[~ends]
        return after

    def are_sure(self) -> Bools:
        """Mark the runs that chance does not explain, by a sign test, which fits any scoring."""
        usual = self.usual
        rows = np.flatnonzero(self.run[:, COUNT] > 1)
        is_sure = np.zeros(len(usual), np.bool_)
        if not len(rows):
            return is_sure
        sides = np.sign(np.trunc(_mean(usual) / CLEAR_STANCE)).astype(np.int64) + 1
        known = usual[:, COUNT] >= _ENOUGH_TO_HAVE_A_SIDE
        past = usual[rows]
        run = self.run[rows]
        for column in (POSITIVE, NEGATIVE):
            taken = sums_by(sides[known], usual[known, column], 3)
            spoken = sums_by(sides[known], usual[known, COUNT], 3)
            common = ((taken + 0.5) / (spoken + 1))[sides[rows]]
            expected = (past[:, column] + _PRIOR * common) / (past[:, COUNT] + _PRIOR)
            # A thin past limits the force of the evidence.
            force = np.minimum(run[:, COUNT], past[:, COUNT] + 2)
            share = run[:, column] / run[:, COUNT]
            is_sure[rows] |= force * _divergence(share, expected) >= _EVIDENCE
        is_sure[rows] = np.where(past[:, COUNT] > 0, is_sure[rows], run[:, COUNT] >= 3)
        return is_sure

    def settled(self, marks: Bools) -> Self:
        """Take these accounts' runs as their new usual."""
        rows = marks[:, np.newaxis]
        return type(self)(
            np.where(rows, self.run, self.usual), self.run * ~rows, self.run_hops * ~marks
        )

    def turns(self, row: int) -> dict[int, Turn]:
        """Return what a sure run means for the sides 1 and -1."""
        turns = {}
        for side in (1, -1):
            was = side * _mean(self.usual[[row]])[0]
            now = side * _mean(self.run[[row]])[0]
            if was < CLEAR_STANCE / 2 and now >= CLEAR_STANCE:
                turns[side] = Turn.FLIPPED_TO if was <= -CLEAR_STANCE else Turn.TO
            elif was >= CLEAR_STANCE and now < CLEAR_STANCE / 2:
                turns[side] = Turn.AWAY
        return turns


def _mean(sums: Floats) -> Floats:
    means: Floats = sums[:, STANCE] / np.maximum(sums[:, COUNT], 1e-9)
    return means


def _divergence(share: Floats, usual: Floats) -> Floats:
    """Return the Kullback-Leibler divergence of each share from the usual one."""
    rest = 1 - share
    one = share * np.log(np.maximum(share, 1e-9) / usual)
    other = rest * np.log(np.maximum(rest, 1e-9) / (1 - usual))
    total: Floats = one + other
    return total
