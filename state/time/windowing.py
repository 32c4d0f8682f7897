"""The arithmetic of sliding windows.

Pane `p` is the hop `[p * hop, (p + 1) * hop)`. Closing it completes the window of the
`panes` panes that end with it:

    pane    |  4  |  5  |  6  |  7  |
    window        [-----------------)     closed with pane 7, where panes = 3
"""

from dataclasses import dataclass

HALF_LIVES_PER_WINDOW = 6
"""How often the worth of an action halves before it leaves the window."""


@dataclass(frozen=True, slots=True)
class Windowing:
    """The durations that shape windows, in microseconds. A window is a whole number of hops."""

    window: int
    hop: int
    grace: int = 0
    idle: int = 0
    post_memory: int = 0
    """How long the post index outlives the window."""

    @property
    def panes(self) -> int:
        """The number of hops in a window."""
        return self.window // self.hop

    def end(self, pane: int) -> int:
        """Return the time at which a pane ends, which is the first instant of the next."""
        return (pane + 1) * self.hop

    def oldest_pane(self, pane: int) -> int:
        """Return the first pane of the window that closes with `pane`."""
        return pane - self.panes + 1
