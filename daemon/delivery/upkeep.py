"""Keeps the embedded log small, and free of what was forgotten or deleted.

All of it happens right after a save and goes by that save, so a crash can never need what is gone.
Kafka has retention instead.
"""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from swaywatch.consumers.base.arrays import Ints
from swaywatch.consumers.events.batch import Batch, Origin
from swaywatch.consumers.events.canonical_json import amended
from swaywatch.consumers.events.event import Kind, parse_event
from swaywatch.consumers.log.embedded import tidying
from swaywatch.consumers.log.embedded.log import EmbeddedLog
from swaywatch.consumers.log.protocol import Offsets, Partition
from swaywatch.daemon.delivery.scrubbing import accounts_in, changes_to_forget
from swaywatch.daemon.delivery.topics import OUTPUT_KINDS, Topics, kind_of
from swaywatch.daemon.shifts.recent_results import RECENT
from swaywatch.state.stream import Stream


class Upkeep:
    """Watches the input go by for records that name a forgotten account, and tidies the log."""

    def __init__(
        self,
        log: EmbeddedLog,
        topics: Topics,
        stream: Stream,
        history: int,
        began: Offsets,
        to_scrub: Mapping[str, Ints],
    ) -> None:
        """Input before `began` was skipped by `--start now`. It is unread, and so it stays."""
        self._log = log
        self._topics = topics
        self._stream = stream
        self._history = history
        self._began = began
        self._to_scrub: dict[str, list[int]] = defaultdict(list)
        for topic, offsets in to_scrub.items():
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
        self._drop_old_input(positions)
        self._drop_old_output()
        self._scrub_forgotten(positions)
        self._scrub_deleted(positions)
        self._log.database.sweep()
        tidying.return_free_space(self._log.database)

    def _drop_old_input(self, positions: Offsets) -> None:
        for partition, position in positions.items():
            # A marked record is the only place that still says whom to look for.
            end = min(self._to_scrub[partition.topic], default=position)
            offsets = range(self._began[partition], end)
            tidying.drop_older(
                self._log.database, partition.topic, offsets, self._stream.needed_from()
            )

    def _drop_old_output(self) -> None:
        # After a restart, shifts are judged against the recent sets that the log holds.
        windows = max(self._history, RECENT)
        tidying.keep_latest_times(self._log.database, self._topics.of("seeds"), windows)
        tidying.keep_latest_times(self._log.database, self._topics.of("shifts"), windows)
        tidying.keep_latest_records(self._log.database, self._topics.of("rejected"), self._history)

    def _scrub_forgotten(self, positions: Offsets) -> None:
        users: set[str] = set()
        for topic, offsets in self._to_scrub.items():
            waiting = []
            for offset, value in tidying.values_at(self._log.database, topic, offsets).items():
                event = parse_event(value)
                forgotten = self._stream.forgotten.among(accounts_in(event))
                users |= forgotten
                actor = (event.get("actor") or b"").decode()
                if event["kind"] == Kind.FORGET and actor not in forgotten:
                    waiting.append(offset)
            self._to_scrub[topic] = waiting
        if users:
            names = [name for name in self._log.topic_names() if kind_of(name) in OUTPUT_KINDS]
            outputs = self._log.end_offsets([Partition(name, 0) for name in names], committed=True)
            changes = changes_to_forget(self._log, positions | outputs, users)
            tidying.rewrite(self._log.database, changes)

    def _scrub_deleted(self, positions: Offsets) -> None:
        """A deleted post keeps its record, so that a rebuild finds the author for its replies."""
        for (topic, _), position in positions.items():
            withdrawn = tidying.withdrawn_records(self._log.database, topic, position)
            changes = {offset: amended(value, text=None) for offset, value in withdrawn.items()}
            tidying.rewrite(self._log.database, {topic: changes})
