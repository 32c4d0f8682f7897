"""Scores each published seed set one hop later, beside the leaderboard of the same window."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from swaywatch.consumers.base.strings import Strings
from swaywatch.daemon.results.messages import SeedSet
from swaywatch.selection.choices import Scenario
from swaywatch.selection.inputs.selector_input import SelectorInput
from swaywatch.selection.leaderboard import leaders
from swaywatch.selection.reach.hindsight import LastHop
from swaywatch.state.snapshot import Snapshot


class Score(NamedTuple):
    """How many people acted on a set's seeds in the next hop, beside two yardsticks.

    `leaderboard` is that count for the same window's leaderboard. `hindsight` is that for seeds
    chosen with knowledge of the hop, or None if it was not asked for.
    """

    seed_set: SeedSet
    reached: int
    leaderboard: int
    hindsight: int | None


class Scorekeeper:
    """Holds seed sets until their next hop has closed, then passes their scores to `report`.

    Only sets of whole windows count, and only if they are noted before the next `advance`.
    """

    def __init__(
        self, k: int, report: Callable[[Sequence[Score]], None], hindsight: bool = False
    ) -> None:
        self._k = k
        self._report = report
        self._hindsight = hindsight
        self._last: dict[str, Snapshot] = {}
        self._sets: list[SeedSet] = []

    def note(self, sets: Sequence[SeedSet]) -> None:
        """Keep these sets for scoring, except those of a window that is still warming up."""
        self._sets += [each for each in sets if not each.warming_up]

    def advance(self, snapshot: Snapshot) -> None:
        """Score the sets of the campaign's window before this one."""
        before = self._last.get(snapshot.campaign)
        self._last[snapshot.campaign] = snapshot
        past = [s for s in self._sets if s.campaign == snapshot.campaign and s.end < snapshot.end]
        self._sets = [
            s for s in self._sets if s.campaign != snapshot.campaign or s.end == snapshot.end
        ]
        if before and before.end + snapshot.activity.hop == snapshot.end:
            self._report(self._score([s for s in past if s.end == before.end], before, snapshot))

    def _score(self, sets: list[SeedSet], before: Snapshot, after: Snapshot) -> list[Score]:
        selector_input = SelectorInput.of(before, [])
        rivals = {}
        candidates = {}
        for scenario in dict.fromkeys(each.scenario for each in sets):
            network = selector_input.network(Scenario(scenario))
            users = leaders(network, self._k)
            if len(users):
                rivals[scenario] = before.ids.take(users)
                if self._hindsight:
                    candidates[scenario] = before.ids.take(np.flatnonzero(network.eligible()))
        if not rivals:
            return []
        sets = [each for each in sets if each.scenario in rivals]
        hop = LastHop(after)
        seeds = [Strings.encoded(seed.user for seed in each.seeds) for each in sets]
        reached = hop.reached([*seeds, *rivals.values()])
        leaderboard = dict(zip(rivals, reached[len(sets) :], strict=True))
        best = {scenario: hop.best(users, self._k) for scenario, users in candidates.items()}
        for each, count in zip(sets, reached, strict=False):
            if each.scenario in best:  # Greedy is not always best, even with hindsight.
                best[each.scenario] = max(best[each.scenario], count)
        return [
            Score(each, count, leaderboard[each.scenario], best.get(each.scenario))
            for each, count in zip(sets, reached[: len(sets)], strict=True)
        ]
