"""Follows every campaign's windows, and raises the shifts in the first selector's sets."""

from collections.abc import Iterator, Sequence, Set
from concurrent.futures import Future, ThreadPoolExecutor
from weakref import WeakKeyDictionary

from swaywatch.consumers.base.strings import Strings
from swaywatch.daemon.results.messages import SeedSet, Shift, ShiftType
from swaywatch.daemon.shifts.baseline import Baseline, memory_in_hops, patience_in_hops
from swaywatch.daemon.shifts.deviations import Deviations
from swaywatch.daemon.shifts.recent_results import TOP, RecentResults, Standing
from swaywatch.daemon.shifts.rules import Case, Finding
from swaywatch.daemon.shifts.wording import STANCES, shift_of
from swaywatch.selection.choices import Scenario
from swaywatch.state.snapshot import Snapshot
from swaywatch.state.store.codec import Tree
from swaywatch.state.time.windowing import Windowing

_SIDES: dict[str, int] = {Scenario.ANY: 0, Scenario.NEGATIVE: -1}


class ShiftDetector:
    """Keeps each campaign's baseline, and judges one selector's sets against it."""

    def __init__(
        self, windowing: Windowing, campaigns: Sequence[str], selector: str, recent: RecentResults
    ) -> None:
        self._windowing = windowing
        self._selector = selector
        self._recent = recent
        self._baselines = {name: Baseline(windowing) for name in campaigns}
        self._deviations: WeakKeyDictionary[Snapshot, Future[Deviations]] = WeakKeyDictionary()
        self._learning: Future[None] | None = None
        # Measures a window while CELF selects. All work on the baselines goes through it.
        self._thread = ThreadPoolExecutor(1, "baselines")

    def close(self) -> None:
        """Let the work in hand finish, and end the thread."""
        self._thread.shutdown()

    def saved(self) -> Tree:
        """Return the baselines, as the store keeps them."""
        saves = [self._thread.submit(baseline.saved) for baseline in self._baselines.values()]
        return {"campaigns": [each.result() for each in saves]}

    def restore(self, saved: Tree) -> None:
        """Go on from what `saved` gave."""
        for baseline, own in zip(self._baselines.values(), saved["campaigns"], strict=True):
            baseline.restore(own)

    def forget(self, users: Set[str]) -> None:
        """Drop these accounts from the baselines."""
        for baseline in self._baselines.values():
            self._thread.submit(baseline.forget, Strings.encoded(users).hashes()).result()

    def observe(self, snapshot: Snapshot) -> None:
        """See each window, also those that an earlier run has published."""
        if self._learning:  # No window piles up behind another, and no failure goes unseen.
            self._learning.result()
        measuring = self._thread.submit(self._baselines[snapshot.campaign].measure, snapshot)
        # The learning holds the snapshot, so only the deviations may go under that weak key.
        self._deviations[snapshot] = self._thread.submit(lambda: measuring.result()[0])
        self._learning = self._thread.submit(lambda: measuring.result()[1]())

    def shifts(self, snapshot: Snapshot, sets: Sequence[SeedSet]) -> list[Shift]:
        """Judge one selector's sets, before they are among the recent results."""
        if snapshot.warming_up or sets[0].selector != self._selector:
            return []
        deviations, hops = self._deviations[snapshot].result(), patience_in_hops(self._windowing)
        since = snapshot.end - hops * self._windowing.hop
        standings = [Standing.of(each) for each in sets]
        trails = [self._recent.trails.get(each.key, ()) for each in sets]
        lately = [each for trail in trails for each in trail[-hops:] if each.end >= since]
        users = list({user for each in (*standings, *lately) for user in each.places})
        accounts = deviations.accounts(users)

        shifts: dict[str, Shift] = {}
        for seed_set, now, trail in zip(sets, standings, trails, strict=True):
            raised = self._recent.shifts.get(seed_set.key, ())
            side = _SIDES.get(seed_set.scenario, 1)
            case = Case(self._windowing, side, now, trail, raised, accounts)
            findings = [
                *(case.findings() if deviations.is_lively else ()),
                *_of_watched(seed_set, trail),
            ]
            for finding in findings:
                if not self._repeats_flip(finding, seed_set, list(shifts.values())):
                    shift = _worded(finding, seed_set, case, deviations)
                    # The partial window of a finite run may have raised it already.
                    if all(each.id != shift.id for each in raised):
                        shifts[shift.id] = shift
        return list(shifts.values())

    def _repeats_flip(self, finding: Finding, seed_set: SeedSet, new: list[Shift]) -> bool:
        """A flip is the account's own, so only the first scenario that sees it reports it."""
        if finding.type is not ShiftType.OPINION_FLIPPED:
            return False
        since = seed_set.end - memory_in_hops(self._windowing) * self._windowing.hop
        for each in (*new, *self._recent.newest_shifts()):
            if (each.type, each.user, each.campaign) == (*finding[:2], seed_set.campaign):
                return each.stance == STANCES[finding.side] and each.end > since
        return False


def _of_watched(seed_set: SeedSet, trail: Sequence[Standing]) -> Iterator[Finding]:
    if change := seed_set.shift:
        for seed in seed_set.seeds:
            if seed.watched and seed.user in change.entered:
                yield Finding(ShiftType.ENTERED, seed.user)
        for user, place in trail[-1].places.items() if trail else ():
            if place.watched and user in change.exited:
                yield Finding(ShiftType.LEFT, user)


def _worded(finding: Finding, seed_set: SeedSet, case: Case, deviations: Deviations) -> Shift:
    if (user := finding.user) is None:
        return shift_of(finding, seed_set)
    seed = next((seed for seed in seed_set.seeds if seed.user == user), None)
    known = seed or next(each.places[user] for each in reversed(case.trail) if user in each.places)
    return shift_of(
        finding,
        seed_set,
        name=known.name,
        rank=seed.rank if seed else None,
        previous_rank=_previous_rank(finding, user, case.trail),
        account=deviations.accounts([user])[user],
        watched=bool(known.watched),
    )


def _previous_rank(finding: Finding, user: str, trail: Sequence[Standing]) -> int | None:
    """Return the rank from before the change, which the evidence may have followed by some hops."""
    for standing in reversed(trail):
        rank = standing.rank_of(user)
        match finding.type:
            case ShiftType.ENTERED if rank and rank <= TOP:
                continue
            case ShiftType.LEADER_CHANGED if rank == 1:
                continue
            case ShiftType.LEFT if user not in standing.places:
                continue
        return rank
    return None
