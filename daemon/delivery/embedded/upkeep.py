"""Keeps the embedded log small, and free of what was forgotten or deleted.

All of it happens right after a save and goes by that save, so a crash can never need what is gone.
Kafka has retention instead.
"""

import math
from collections import defaultdict

import numpy as np

from swaywatch.consumers.base.arrays import Ints
from swaywatch.consumers.base.clock import Clock
from swaywatch.consumers.events.batch import Batch, Origin
from swaywatch.consumers.events.canonical_json import amended
from swaywatch.consumers.events.event import Kind, parse_event
from swaywatch.consumers.log.embedded import tidying
from swaywatch.consumers.log.embedded.log import EmbeddedLog
from swaywatch.consumers.log.protocol import Offsets, Partition
from swaywatch.daemon.delivery.embedded.scrubbing import (
    accounts_in,
    changes_to_forget,
    possible_ids_in,
)
from swaywatch.daemon.delivery.recovery import Recovery
from swaywatch.daemon.delivery.topics import OUTPUT_KINDS, kind_of
from swaywatch.daemon.shifts.recent_results import RECENT
from swaywatch.state.stream import Stream

# Rewriting the file stops all else. A `forget` has it done at once, and anything else can wait.
_SWEEP_INTERVAL_S = 600


class Upkeep:
    """Watches the input go by for records that name a forgotten account, and tidies the log."""

    def __init__(
        self, log: EmbeddedLog, stream: Stream, history: int, recovery: Recovery, clock: Clock
    ) -> None:
        self._log = log
        self._stream = stream
        self._history = history
        self._began = recovery.began
        """Input before this was skipped by `--start now`. It is unread, and so it stays."""
        self._clock = clock
        self._swept_at_s = -math.inf
        self._tidied = recovery.starts
        self._rejected_checked: dict[str, int] = defaultdict(int)
        self._to_scrub: dict[str, list[int]] = defaultdict(list)
        for topic, offsets in recovery.to_scrub.items():
            self._to_scrub[topic] = offsets.tolist()

    def note(self, origin: Origin, batch: Batch) -> None:
        """Mark the `forget` events of a batch, and those that name someone forgotten earlier."""
        marks = batch.events.kind == Kind.FORGET
        if self._stream.forgotten:
            marks |= self._stream.forgotten.named_in(batch.events)
        self._to_scrub[origin.name] += batch.numbers[marks].tolist()

    def saved(self) -> dict[str, Ints]:
        """Return the marked offsets. They name nobody, but lead to the records that do."""
        return {topic: np.array(offsets, np.int64) for topic, offsets in self._to_scrub.items()}

    def tidy(self, positions: Offsets) -> None:
        """Do all that a save at these positions allows."""
        names = [name for name in self._log.topic_names() if kind_of(name) in OUTPUT_KINDS]
        outputs = self._log.end_offsets([Partition(name, 0) for name in names], committed=True)
        self._drop_old_input(positions)
        self._drop_old_output(names)
        has_forgotten = self._scrub_forgotten(positions, outputs)
        self._scrub_rejected(outputs)
        self._scrub_deleted(positions)
        self._tidied = positions
        if has_forgotten or self._clock.monotonic_s() - self._swept_at_s >= _SWEEP_INTERVAL_S:
            self.sweep()
        tidying.return_free_space(self._log.database)

    def sweep(self) -> None:
        """Make sure that nothing of what was scrubbed lingers in the file's free space."""
        self._log.database.sweep()
        self._swept_at_s = self._clock.monotonic_s()

    def _drop_old_input(self, positions: Offsets) -> None:
        for partition, position in positions.items():
            # A marked record is the only place that still says whom to look for.
            end = min(self._to_scrub[partition.topic], default=position)
            offsets = range(self._began[partition], end)
            tidying.drop_older(
                self._log.database, partition.topic, offsets, self._stream.needed_from()
            )

    def _drop_old_output(self, topics: list[str]) -> None:
        """Those of an earlier prefix count too, since `feed` may still send rejections there."""
        for topic in topics:
            if kind_of(topic) == "rejected":
                tidying.keep_latest_records(self._log.database, topic, self._history)
            else:
                # After a restart, shifts are judged against the recent sets that the log holds.
                tidying.keep_latest_times(self._log.database, topic, max(self._history, RECENT))

    def _scrub_forgotten(self, positions: Offsets, outputs: Offsets) -> bool:
        """Return whether a `forget` has acted. Only that needs a search of the whole log."""
        users: set[str] = set()
        spans = {}
        has_forgotten = False
        for partition, position in positions.items():
            marked = self._to_scrub[partition.topic]
            spans[partition.topic] = range(min([*marked, self._tidied[partition]]), position)
            waiting = []
            for offset, value in tidying.values_at(
                self._log.database, partition.topic, marked
            ).items():
                event = parse_event(value)
                forgotten = self._stream.forgotten.among(accounts_in(event))
                users |= forgotten
                if event["kind"] != Kind.FORGET:
                    continue
                if (event.get("actor") or b"").decode() in forgotten:
                    has_forgotten = True
                else:
                    waiting.append(offset)
            self._to_scrub[partition.topic] = waiting
        if has_forgotten:
            spans = {each.topic: range(end) for each, end in (positions | outputs).items()}
        if users:
            tidying.rewrite(self._log.database, changes_to_forget(self._log.database, spans, users))
        return has_forgotten

    def _scrub_rejected(self, outputs: Offsets) -> None:
        """`feed` sends these past the daemon, so each new one is searched for a forgotten id."""
        forgotten = self._stream.forgotten
        for (topic, _), end in outputs.items():
            if kind_of(topic) != "rejected" or not forgotten:
                continue
            offsets = range(self._rejected_checked[topic], end)
            found = tidying.values_holding(self._log.database, topic, offsets, [""])
            theirs = {
                offset: None for offset, value in found if forgotten.among(possible_ids_in(value))
            }
            tidying.rewrite(self._log.database, {topic: theirs})
            self._rejected_checked[topic] = end

    def _scrub_deleted(self, positions: Offsets) -> None:
        """A deleted post keeps its record, so that a rebuild finds the author for its replies."""
        for (topic, _), position in positions.items():
            withdrawn = tidying.withdrawn_records(self._log.database, topic, position)
            changes = {offset: amended(value, text=None) for offset, value in withdrawn.items()}
            tidying.rewrite(self._log.database, {topic: changes})
