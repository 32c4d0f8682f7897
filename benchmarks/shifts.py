"""Planted shifts that are reported in time, false ones, and what real streams raise."""

from collections import Counter
from multiprocessing import get_context

from swaywatch.daemon.results.messages import Shift, ShiftType, message_from
from tests.support.command import swaywatch
from tests.support.data import HIGGS, USER_2018, USER_2019, why_absent
from tests.support.planted import WITHIN_HOPS, trial


def main(first_seed=20_000, trials=60):
    false, windows = Counter(), 0
    with get_context("spawn").Pool(2) as pool:
        for number, plant in enumerate(ShiftType):
            seeds = range(first_seed + number * trials, first_seed + (number + 1) * trials)
            results = pool.starmap(trial, [(seed, plant) for seed in seeds])
            false.update(str(shift.type) for each in results for shift in each.false)
            windows += sum(each.quiet_windows for each in results)
            shown = sum(each.since_shown <= WITHIN_HOPS for each in results)
            planted = sum(each.since_planted <= WITHIN_HOPS for each in results)
            print(
                f"{plant}, of {trials}: {shown} within {WITHIN_HOPS} hops of showing (goal 95%), "
                f"{planted} of being planted",
                flush=True,
            )
    rate = 100 * false.total() / windows
    print(f"False: {rate:.2f} in 100 windows (goal 1), of {windows:,}: {dict(false)}")
    for path in (HIGGS, USER_2018, USER_2019):
        if not why_absent(path):
            lines = swaywatch("replay", path, "--window", "6h", "--json").stdout.splitlines()
            messages = list(map(message_from, lines))
            types = Counter(str(each.type) for each in messages if isinstance(each, Shift))
            ends = {each.end for each in messages}
            print(f"{path.name}: {types.total()} shifts in {len(ends)} windows: {dict(types)}")
