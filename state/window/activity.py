"""The rows behind a snapshot, for those who ask when something happened."""

from dataclasses import dataclass

from swaywatch.consumers.base.arrays import Ints, starts_run
from swaywatch.state.window.actions import Actions
from swaywatch.state.window.pane import Remarks


@dataclass(frozen=True, eq=False)
class Activity:
    """The acts and remarks of the window `[start, end)`. Times are in microseconds."""

    start: int
    end: int
    hop: int
    partial: bool
    actions: Actions
    remarks: Remarks

    def links_in_hop(self, start: int) -> Ints:
        """Return the links that were acted on in the hop from `start`, sorted."""
        times = self.actions.time
        links = self.actions.link[(times >= start) & (times < start + self.hop)]
        return links[starts_run(links)]
