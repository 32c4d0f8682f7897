"""What the page shows for one key. Its cost does not grow with the window."""

import math
from typing import Any

import numpy as np

from swaywatch.consumers.base.arrays import locate
from swaywatch.consumers.base.times import format_time
from swaywatch.daemon.results.current import Results
from swaywatch.daemon.results.messages import SeedSet
from swaywatch.daemon.shifts.recent_results import TOP
from swaywatch.state.snapshot import Snapshot

_SHIFTS = 30
_DOTS_OF_THE_LARGEST = 90


def view_of(results: Results, wanted: str, trouble: str | None) -> dict[str, Any]:
    """Return the page's data for the wanted key, or else for the first."""
    keys = results.keys
    key = wanted if wanted in keys else keys[0]
    campaign, seed_set = key.partition("/")[0], results.latest.get(key)
    snapshot = results.snapshots.get(campaign)
    shifts = [each for each in results.recent.newest_shifts() if each.campaign == campaign]
    return {
        "keys": keys,
        "key": key,
        "trouble": trouble,
        "set": seed_set,
        "trail": [
            {
                "end": format_time(each.end),
                "ranks": [(user, each.places[user].rank) for user in each.top()],
            }
            for each in results.recent.trails.get(key, ())
        ],
        "shifts": shifts[:_SHIFTS],
        "audiences": _audiences(seed_set, snapshot) if seed_set and snapshot else None,
    }


def _audiences(seed_set: SeedSet, snapshot: Snapshot) -> dict[str, Any]:
    """Sample the top seeds' listeners evenly. Each dot lists the seeds that it listens to."""
    numbers = [snapshot.number_of(seed.user) for seed in seed_set.seeds[:TOP]]
    nobody = np.empty(0, np.int64)
    audiences = [nobody if n is None else snapshot.graph.listeners_of(n) for n in numbers]
    step = math.ceil(max(map(len, audiences), default=0) / _DOTS_OF_THE_LARGEST) or 1
    dots = []
    for index, audience in enumerate(audiences):
        hears = np.array([locate(other, audience[::step])[1] for other in audiences]).T
        # Someone who hears several seeds is drawn from the sample of the highest.
        dots += [np.flatnonzero(row).tolist() for row in hears if not row[:index].any()]
    return {"people_per_dot": step, "dots": dots}
