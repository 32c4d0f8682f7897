"""How one window departs from the habits of its accounts."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np

from swaywatch.consumers.base.arrays import Bools, Floats, Hashes, locate
from swaywatch.consumers.base.strings import Strings
from swaywatch.daemon.shifts.stances import Turn, Voices


class Account(NamedTuple):
    level: float = 0.0
    noise: float = 1.0
    """The variance of the level, per unit of it."""
    rose: bool = False
    fell: bool = False
    matters: bool = False
    audience: int = 0
    usual_audience: int = 0
    turns: Mapping[int, Turn] = {}


@dataclass(frozen=True, eq=False)
class Deviations:
    """One window against the habits from before it, by their rows."""

    is_lively: bool
    key: Hashes
    level: Floats
    noise: Floats
    rose: Bools
    fell: Bools
    matters: Bools
    audience: Floats
    usual_audience: Floats
    voices: Voices
    turned: Bools

    def accounts(self, users: list[str]) -> dict[str, Account]:
        rows, found = locate(self.key, Strings.encoded(users).hashes())
        rows, accounts = rows[found], dict.fromkeys(users, Account())
        counts = (
            each[rows].round().astype(np.int64) for each in (self.audience, self.usual_audience)
        )
        columns = [
            each[rows] for each in (self.level, self.noise, self.rose, self.fell, self.matters)
        ]
        for user, row, *values in zip(
            compress(users, found),
            rows,
            *(each.tolist() for each in (*columns, *counts)),
            strict=True,
        ):
            turns = self.voices.turns(row) if self.turned[row] else {}
            accounts[user] = Account._make([*values, turns])
        return accounts
