"""Which changes in one key's top are shifts. Each needs a cause in an account's level or stance."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median
from typing import NamedTuple

from swaywatch.daemon.results.messages import Shift, ShiftType
from swaywatch.daemon.shifts.baseline import memory_in_hops, patience_in_hops
from swaywatch.daemon.shifts.deviations import Account
from swaywatch.daemon.shifts.recent_results import TOP, Standing
from swaywatch.daemon.shifts.stances import Turn
from swaywatch.selection.reach.overlap import rank_biased_overlap
from swaywatch.state.time.windowing import Windowing

# One account is clearly ahead of another by this ratio, and this many deviations.
_LEAD = 1.1
_LEAD_DEVIATIONS = 2.0
# A reshuffle takes so many accounts that moved, and an overlap under this share of the usual one.
_MOVERS = 4
_OVERLAP = 0.85


class Finding(NamedTuple):
    """A shift before it is worded. A reshuffle has no user, and only a flip has a side."""

    type: ShiftType
    user: str | None
    side: int = 0


@dataclass(frozen=True)
class Case:
    """All that is needed to judge one key's newest set: its past sets, shifts and accounts."""

    windowing: Windowing
    side: int
    """The opinion that the scenario asks for: 1, -1, or 0 for any."""
    now: Standing
    trail: Sequence[Standing]
    raised: Sequence[Shift]
    accounts: Mapping[str, Account]

    def findings(self) -> Iterator[Finding]:
        """Yield any reshuffle, new leader, entries, exits and flips of opinion, in that order.

        Without a recent set to compare with, there are none.
        """
        top = self.now.top()
        tops = [each.top() for each in self._lately]
        if not tops:
            return
        lately = dict.fromkeys(user for each in tops for user in each)
        if self._is_reshuffled(top, tops[0]):
            yield Finding(ShiftType.RESHUFFLE, None)
        if top and self._has_new_leader(top[0]):
            yield Finding(ShiftType.LEADER_CHANGED, top[0])
        for user in top:
            is_new = any(user not in each for each in tops)
            if (
                is_new
                and self._gained(user)
                and self._last_words.get(user) is not ShiftType.ENTERED
            ):
                yield Finding(ShiftType.ENTERED, user)
        for user in lately:
            if user not in top and self._has_left(user, top):
                yield Finding(ShiftType.LEFT, user)
        for user in dict.fromkeys([*self.now.places, *lately]):
            for side, turn in self.accounts[user].turns.items():
                if turn is Turn.FLIPPED_TO and self.accounts[user].matters:
                    yield Finding(ShiftType.OPINION_FLIPPED, user, side)

    @cached_property
    def _lately(self) -> list[Standing]:
        return self._since(patience_in_hops(self.windowing))

    def _since(self, hops: int) -> list[Standing]:
        return [each for each in self.trail if each.end >= self.now.end - hops * self.windowing.hop]

    def _raised(self, hops: int, *types: ShiftType) -> list[Shift]:
        since = self.now.end - hops * self.windowing.hop
        return [each for each in self.raised if each.type in types and each.end > since]

    @cached_property
    def _last_words(self) -> dict[str | None, ShiftType | None]:
        """Whether subscribers last heard that an account entered the top, or left it."""
        moves = self._raised(memory_in_hops(self.windowing), ShiftType.ENTERED, ShiftType.LEFT)
        words: dict[str | None, ShiftType | None] = {}
        for each in moves:
            # A watched account is reported on entering the set, which may be below the top.
            entered_below_top = each.type is ShiftType.ENTERED and (each.rank or 0) > TOP
            words[each.user] = None if entered_below_top else each.type
        return words

    def _gained(self, user: str) -> bool:
        account = self.accounts[user]
        turn = account.turns.get(self.side)
        return account.rose or (account.matters and turn in (Turn.TO, Turn.FLIPPED_TO))

    def _lost(self, user: str) -> bool:
        account = self.accounts[user]
        turn = account.turns.get(self.side)
        return account.fell or (account.matters and turn is Turn.AWAY)

    def _has_left(self, user: str, top: list[str]) -> bool:
        word = self._last_words.get(user)
        account = self.accounts[user]
        if self._lost(user):
            return word is not ShiftType.LEFT
        # The rise that was reported has passed, unless the account only hovers at the edge.
        is_far = len(top) < TOP or self.accounts[top[-1]].level >= 1.5 * account.level
        return word is ShiftType.ENTERED and is_far and not account.rose

    def _has_new_leader(self, leader: str) -> bool:
        panes = max(self.windowing.panes, patience_in_hops(self.windowing))
        reported = self._raised(panes, ShiftType.LEADER_CHANGED)
        leaders = Counter(user for each in self._since(panes) for user in each.top()[:1])
        if reported:
            usual = reported[-1].user
        else:
            usual = max(leaders, key=leaders.__getitem__, default=None)
        if usual is None or usual == leader:
            return False
        has_cause = self._gained(leader) or (usual in self.accounts and self._lost(usual))
        if not (has_cause or reported) or not self.accounts[leader].matters:
            return False
        gain = self.now.places[leader].gain
        rival = self.now.places.get(usual)
        account = self.accounts[leader]
        share = rival.gain / gain if rival and gain else 0.0
        deviations = (1 - share) * math.sqrt(account.level / ((1 + share) * account.noise))
        return share * _LEAD <= 1 and deviations >= _LEAD_DEVIATIONS

    def _is_reshuffled(self, top: list[str], before: list[str]) -> bool:
        movers = [user for user in {*top, *before} if self._gained(user) or self._lost(user)]
        is_repeat = self._raised(self.windowing.panes, ShiftType.RESHUFFLE)
        if len(movers) < _MOVERS or min(len(top), len(before)) < 2 or is_repeat:
            return False
        tops = [each.top() for each in self.trail[: -len(self._lately)]]
        earlier = list(map(rank_biased_overlap, tops, tops[len(self._lately) :]))
        return rank_biased_overlap(top, before) < _OVERLAP * median(earlier or [1.0])
