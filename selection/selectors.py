"""The selectors, by name."""

from typing import Protocol

from swaywatch.selection.choices import SelectorName
from swaywatch.selection.leaderboard import leaderboard
from swaywatch.selection.scenarios import Network
from swaywatch.selection.spread import Ranking, celf


class Selector(Protocol):
    def __call__(self, network: Network, k: int) -> Ranking:
        """Return at most `k` seeds, best first, with their gains in the two-hop spread."""


SELECTORS: dict[SelectorName, Selector] = {
    SelectorName.CELF: celf,
    SelectorName.LEADERBOARD: leaderboard,
}
