"""How one window departs from the habits of its accounts."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

from swaywatch.consumers.base.arrays import Bools, Floats, Hashes, locate
from swaywatch.consumers.base.strings import Strings
from swaywatch.daemon.shifts.stances import Turn, Voices


class Account(NamedTuple):
    """One account's row of `Deviations`. The defaults describe an account that has none."""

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
    """One window against the baseline from before it: a row per account, sorted by `key`."""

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
        """Look up each of these ids. One that has no row gets the default `Account`."""
        rows, found = locate(self.key, Strings.encoded(users).hashes())
        rows = rows[found]
        accounts = dict.fromkeys(users, Account())
        for user, row in zip(compress(users, found), rows.tolist(), strict=True):
            accounts[user] = Account(
                level=self.level.item(row),
                noise=self.noise.item(row),
                rose=self.rose.item(row),
                fell=self.fell.item(row),
                matters=self.matters.item(row),
                audience=round(self.audience.item(row)),
                usual_audience=round(self.usual_audience.item(row)),
                turns=self.voices.turns(row) if self.turned[row] else {},
            )
        return accounts
