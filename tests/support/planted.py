"""Generated conversations whose volume swings fivefold, some with one shift planted in them."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from swaywatch.consumers.base.strings import Strings
from swaywatch.consumers.base.times import MINUTE, SECOND
from swaywatch.consumers.events.batch import UNSCORED, WHOLE_SHARE, Events
from swaywatch.consumers.events.event import Kind
from swaywatch.consumers.sources.memory import MemorySource
from swaywatch.daemon.config.settings import Settings
from swaywatch.daemon.engine.engine import Engine
from swaywatch.daemon.engine.status import Status
from swaywatch.daemon.results.current import Results
from swaywatch.daemon.results.messages import ShiftType
from tests.support.events import T0

HOP, HOPS_PER_DAY = 15 * MINUTE, 96
WITHIN_HOPS = 3
_ACCOUNTS, _CROWD = 300, 20_000


@dataclass
class Conversation:
    """Everything about it is drawn from the seed, so that no rule fits only one kind of stream."""

    seed: int
    plant: ShiftType | None = None
    hops: int = 90

    def __post_init__(self):
        self._rng = rng = np.random.default_rng(self.seed)
        self.panes = int(rng.choice([6, 12, 24]))
        self._volume, self._phase = (
            np.exp(rng.uniform(np.log(600), np.log(3000))),
            rng.random(),
        )
        self._burstiness = rng.choice([0, 0.15, 0.3])
        self._shares = np.arange(1, _ACCOUNTS + 1) ** -rng.uniform(0.7, 1.1)
        self._shares[1] = self._shares[0] if self.seed % 3 == 0 else self._shares[1]
        self._shares /= self._shares.sum()
        self._stances = rng.choice([0.6, -0.6, 0], _ACCOUNTS, p=[0.45, 0.25, 0.3])
        self._stances[2] = rng.choice([0.6, -0.6])
        self.planted_at = int(rng.integers(2 * self.panes + 6, self.hops - self.panes))
        self.account = {
            ShiftType.ENTERED: int(rng.integers(40, _ACCOUNTS)),
            ShiftType.LEFT: int(rng.integers(2, 7)),
            ShiftType.LEADER_CHANGED: int(rng.integers(2, 7)),
            ShiftType.OPINION_FLIPPED: 2,
        }.get(self.plant)

    def end_of(self, hop):
        return T0 * SECOND + (hop + 1) * HOP

    def events(self):
        return Events.concat([self._hop(hop) for hop in range(self.hops)])

    def _mood(self, hop):
        shares, stances = self._shares.copy(), self._stances.copy()
        match self.plant if hop >= self.planted_at else None:
            case ShiftType.ENTERED:
                shares[self.account] = shares[2]
            case ShiftType.LEFT:
                shares[self.account] = 0
            case ShiftType.LEADER_CHANGED:
                shares[self.account] = 3 * shares[0]
            case ShiftType.OPINION_FLIPPED:
                stances[self.account] *= -1
            case ShiftType.RESHUFFLE:
                shares[[*range(10), *range(50, 60)]] = shares[[*range(50, 60), *range(10)]]
        return shares, stances

    def _hop(self, hop):
        rng, (shares, stances) = self._rng, self._mood(hop)
        swing = 1 + 2 / 3 * np.sin(2 * np.pi * (hop / HOPS_PER_DAY + self._phase))
        rates = self._volume * swing * shares * rng.lognormal(0, self._burstiness, _ACCOUNTS)
        targets = np.repeat(np.arange(_ACCOUNTS), rng.poisson(rates))
        posters = np.repeat(np.arange(60), rng.poisson(2, 60))
        scores = (stances[posters] + rng.normal(0, 0.25, len(posters))).clip(-1, 1) * WHOLE_SHARE
        fans, unscored = rng.integers(_CROWD, size=len(targets)), np.full(len(targets), UNSCORED)
        events = Events.of(
            self.end_of(hop - 1) + rng.integers(HOP, size=len(targets) + len(posters)),
            np.repeat(np.uint8([Kind.REPOST, Kind.POST]), [len(targets), len(posters)]),
            Strings.concat([_FANS.take(fans), _NAMES.take(posters)]),
            target=Strings.concat([_NAMES.take(targets), Strings.blank(len(posters))]),
            positive=np.concatenate([unscored, scores.clip(0)]).astype(np.int32),
            negative=np.concatenate([unscored, (-scores).clip(0)]).astype(np.int32),
        )
        return events.take(np.argsort(events.time))


_NAMES = Strings.encoded(f"account{n}" for n in range(_ACCOUNTS))
_FANS = Strings.encoded(f"fan{n}" for n in range(_CROWD))


class Collector:
    def __init__(self):
        self.sets, self.shifts = [], []

    def publish(self, sets, shifts):
        self.sets += sets
        self.shifts += shifts

    def forget(self, users):
        """What was published stays."""


def messages_of(events, **options):
    collector = Collector()
    settings = Settings(**options)
    Engine(settings, collector, Results(settings), Status()).run(MemorySource(events))
    return collector


class Trial(NamedTuple):
    since_shown: float
    """Hops until the report, from the first window whose ranking shows the plant: 1 is that one."""
    since_planted: float
    false: list
    quiet_windows: int


def trial(seed, plant=None):
    """A ranking fades slowly, so a change of pace may take hops to become a change of place."""
    talk = Conversation(seed, plant)
    found = messages_of(talk.events(), window=f"{15 * talk.panes}m", hop="15m", k=20)
    user = None if talk.account is None else f"account{talk.account}"
    planted = talk.end_of(talk.planted_at if plant else talk.hops)
    overall = [each for each in found.sets if each.scenario == "any" and not each.warming_up]

    def shows(seed_set):
        top = [seed.user for seed in seed_set.seeds[:10]]
        return {
            ShiftType.ENTERED: user in top,
            ShiftType.LEFT: user not in top,
            ShiftType.LEADER_CHANGED: user == top[0],
        }.get(plant, True)

    shown = next((each.end for each in overall if each.end >= planted and shows(each)), planted)
    reports = (each.end for each in found.shifts if (each.type, each.user) == (plant, user))
    reported = next((end for end in reports if end >= planted), math.inf)
    return Trial(
        (reported - shown) / HOP + 1,
        (reported - planted) / HOP + 1,
        [each for each in found.shifts if each.end < planted],
        sum(each.end < planted for each in overall),
    )
