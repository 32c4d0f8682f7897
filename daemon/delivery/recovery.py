"""At a start: whether the store fits the settings and the topics, and where reading goes on."""

import logging
from typing import Protocol

from swaywatch.consumers.base.errors import SwaywatchError, UsageError
from swaywatch.consumers.events.batch import Origin
from swaywatch.consumers.log.protocol import Offsets, Partition
from swaywatch.daemon.delivery.fingerprint import Fingerprint, difference
from swaywatch.daemon.delivery.inputs import Input
from swaywatch.state.store.codec import Tree
from swaywatch.state.store.store import Store
from swaywatch.state.time.coverage import Losses

logger = logging.getLogger(__name__)


class Notes(Protocol):
    """What a log knows of the daemons that have read it. Kafka knows nothing."""

    def began(self) -> Offsets:
        """Return where the first start began to read."""

    def is_in_step_with(self, positions: Offsets) -> bool:
        """Say whether a store with these positions was saved beside the log as it is."""


class Recovery:
    """The plan for one start. Making it writes nothing."""

    def __init__(
        self,
        store: Store,
        fingerprint: Fingerprint,
        source: Input,
        *,
        rebuild: bool,
        from_now: bool,
        resumes: bool,
        notes: Notes | None = None,
    ) -> None:
        """Raises if going on would give wrong windows.

        `resumes` says that the seed topic has sets already, and so this is no first start.
        """
        self._folder = store.folder
        self._input = source
        self._notes = notes
        self._fingerprint = fingerprint.of_store
        with store.transaction():
            store.check()
            stored = store.load("input")
            self.stored_until = store.last_ends()
        self.has_windows = stored is not None and not rebuild and self._fits(stored)

        self.began = self._first_start(stored, skips_the_past=from_now and not resumes)
        """Where the first start began to read, which is as far back as a rebuild goes."""
        self.starts = {each: max(self.began[each], first) for each, first in source.firsts.items()}
        read = offsets_from(stored["positions"]) if stored else {}
        self.losses = self._losses(read, resumes)
        self.hints: dict[str, int] = {}
        """How far the enriched topics have been read."""
        self.to_scrub: Tree = {}
        if stored and self.has_windows:
            self.hints = stored["hints"]
            self.to_scrub = stored["to_scrub"]
            self.starts = dict.fromkeys(source.firsts, 0) | read
            self._check_offsets()

    def saved(self, positions: Offsets) -> Tree:
        """Return what the next start needs in order to go on from these positions."""
        return {
            **self._fingerprint,
            "began": rows_of(self.began),
            "positions": rows_of(positions),
            "hints": self.hints,
        }

    def _first_start(self, stored: Tree | None, skips_the_past: bool) -> Offsets:
        source = self._input
        began = dict(source.ends) if skips_the_past else dict.fromkeys(source.firsts, 0)
        if stored:
            earlier = offsets_from(stored["began"])
            for partition in began:
                if stored["ids"].get(partition.topic) == source.ids[partition.topic]:
                    began[partition] = earlier.get(partition, 0)
        noted = self._notes.began() if self._notes else {}
        return {partition: noted.get(partition, offset) for partition, offset in began.items()}

    def _losses(self, read: Offsets, resumes: bool) -> Losses:
        truncated, emptied = [], False
        for partition, first in self._input.firsts.items():
            began, end = self.began[partition], self._input.ends[partition]
            if began < first < end:
                truncated.append(Origin(*partition))
            if resumes and read.get(partition, began) < first == end:
                emptied = True
        return Losses(truncated, emptied)

    def _fits(self, stored: Tree) -> bool:
        """Refuse other settings, which may be a slip. Other topics or terms need other windows."""
        if differs := difference(self._fingerprint["options"], stored["options"]):
            raise UsageError(
                f"The state in {self._folder} was made with {differs}: go back to that, or start "
                "once with --rebuild. If windows are out already, another --window, --hop or "
                "input also needs a new --prefix."
            )
        for part, change in (
            ("ids", "The input topic was made anew"),
            ("campaigns", "The campaigns or their terms have changed"),
        ):
            if stored[part] != self._fingerprint[part]:
                logger.warning("%s, so the windows are rebuilt from the input.", change)
                return False
        if self._notes and not self._notes.is_in_step_with(offsets_from(stored["positions"])):
            logger.warning(
                "The store and the log are from different moments, as after a restore of one, so "
                "the windows are rebuilt from the input."
            )
            return False
        return True

    def _check_offsets(self) -> None:
        for partition, start in self.starts.items():
            first, end = self._input.firsts[partition], self._input.ends[partition]
            if start < first:
                loss = f"dropped offsets {start:,} to {first - 1:,} before they were read"
            elif start > end:
                loss = f"lost offsets {end:,} to {start - 1:,} after they were read"
            else:
                continue
            raise SwaywatchError(
                f"The log has {loss}, in partition {partition.partition} of {partition.topic}. "
                "Start once with --rebuild to go on from what is left. On Kafka, keep the "
                "topic's retention longer than any downtime."
            )


def rows_of(offsets: Offsets) -> list[tuple[str, int, int]]:
    """Return offsets as the store keeps them."""
    return [(topic, number, offset) for (topic, number), offset in offsets.items()]


def offsets_from(rows: list[tuple[str, int, int]]) -> Offsets:
    """Undo `rows_of`."""
    return {Partition(topic, number): offset for topic, number, offset in rows}
