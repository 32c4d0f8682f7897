"""Asks the log where the input ends, from a thread of its own so that ingest never waits."""

import logging
import threading
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass

from swaywatch.consumers.base.clock import Clock
from swaywatch.consumers.base.errors import SwaywatchError
from swaywatch.consumers.log.protocol import Log, Offsets, Topic
from swaywatch.consumers.log.reading import partitions_of

logger = logging.getLogger(__name__)

_INTERVAL_S = 0.25
_REPORT_INTERVAL_S = 5.0
_STALE_S = 5.0


@dataclass(frozen=True)
class Reading:
    """One answer of the log. Times are by the monotonic clock."""

    asked_at_s: float
    up_since_s: float
    """The end of the last outage."""
    ends: Offsets
    """Past open transactions too: a partition that has one is not read to its end."""
    topics: dict[str, Topic]


class Probe:
    """Tells a quiet topic from a log that does not answer. To a reader, both look the same."""

    def __init__(self, log: Log, topics: Sequence[str], group: str, clock: Clock) -> None:
        self._log = log
        self._topics = topics
        self._group = group
        self._clock = clock
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, name="probe", daemon=True)
        self._answered_at_s = self._up_since_s = clock.monotonic_s()
        self.latest: Reading | None = None
        self.positions: Offsets = {}
        """Reported to the log now and then, for lag monitors only."""

    @property
    def outage(self) -> str | None:
        """What is wrong, if the log has not answered for five seconds."""
        is_stale = self._clock.monotonic_s() - self._answered_at_s >= _STALE_S
        return self._log.outage if is_stale else None

    def start(self) -> None:
        """Keep asking, until `close`."""
        self._thread.start()

    def close(self) -> None:
        """Stop asking."""
        self._stop.set()
        if self._thread.is_alive():
            self._thread.join(2.0)

    def ask(self, log: Log) -> None:
        """Take one reading, through the calling thread's connection."""
        asked_at_s = self._clock.monotonic_s()
        topics = log.topics(self._topics)
        ends = log.end_offsets(partitions_of(topics), committed=False)
        if self.outage:
            self._up_since_s = self._clock.monotonic_s()
        self.latest = Reading(asked_at_s, self._up_since_s, ends, topics)
        self._answered_at_s = self._clock.monotonic_s()

    def _run(self) -> None:
        failing = False
        while not self._stop.is_set():
            try:
                with closing(self._log.reopened()) as log:
                    self.ask(log)
                    if failing:
                        logger.info("The log answers again.")
                    failing = False
                    self._keep_asking(log)
            except SwaywatchError as error:
                if not failing:
                    logger.warning("Windows wait, because %s. %s", self._log.outage, error)
                failing = True
                self._stop.wait(_INTERVAL_S)

    def _keep_asking(self, log: Log) -> None:
        reported_at_s = self._clock.monotonic_s()
        while not self._stop.wait(_INTERVAL_S):
            self.ask(log)
            if self._clock.monotonic_s() - reported_at_s >= _REPORT_INTERVAL_S:
                reported_at_s = self._clock.monotonic_s()
                self._report(log)
        self._report(log)

    def _report(self, log: Log) -> None:
        # Nothing here depends on it, and the next report makes up for one that fails.
        with suppress(SwaywatchError):
            log.report_progress(self._group, self.positions)
