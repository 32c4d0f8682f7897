"""The sink of the commands on files."""

from collections.abc import Sequence

from swaywatch.consumers.events.batch import Rejection
from swaywatch.daemon.render.terminal import print_json
from swaywatch.daemon.results.messages import SeedSet, Shift


class Printer:
    """Prints each message as JSON, or keeps the shifts that the tables will need."""

    def __init__(self, as_json: bool = False) -> None:
        self._as_json = as_json
        self.shifts: list[Shift] = []

    def publish(self, sets: Sequence[SeedSet], shifts: Sequence[Shift]) -> None:
        """Take what one selector found in one window."""
        self.shifts += shifts
        if self._as_json:
            print_json([*sets, *shifts])

    def reject(self, rejections: Sequence[Rejection]) -> None:
        """Do nothing: their file keeps them."""

    def forget(self, users: set[str]) -> None:
        """Leave these accounts out of the shifts."""
        self.shifts = [each for each in self.shifts if each.without(users)]
