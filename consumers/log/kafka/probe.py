"""Asks the broker where the input ends, from a thread of its own so that ingest never waits."""

import logging
import threading
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass

from kafka.errors import KafkaError

from swaywatch.consumers.base.errors import BrokerError
from swaywatch.consumers.log.kafka.broker import (
    Admin,
    Broker,
    Offsets,
    Topic,
    describe,
    partitions_of,
)

log = logging.getLogger(__name__)

_INTERVAL_S = 0.25
_COMMIT_INTERVAL_S = 5.0
_STALE_S = 5.0


@dataclass(frozen=True)
class Reading:
    asked_at_s: float
    up_since_s: float
    """The end of the last outage."""
    ends: Offsets
    """Past open transactions too: a partition that has one is not read to its end."""
    topics: dict[str, Topic]


class Probe:
    """A dead broker looks like a quiet topic to a consumer. Only an answer tells them apart."""

    def __init__(self, broker: Broker, topics: Sequence[str], group: str) -> None:
        self._broker = broker
        self._topics = topics
        self._group = group
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, name="probe", daemon=True)
        self._answered_at_s = self._up_since_s = time.monotonic()
        self.latest: Reading | None = None
        self.positions: Offsets = {}
        """Committed to the group now and then, for lag monitors only."""

    @property
    def broker_up(self) -> bool:
        return time.monotonic() - self._answered_at_s < _STALE_S

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        self._stop.set()
        self._thread.join(2.0)

    def _run(self) -> None:
        failing = False
        while not self._stop.is_set():
            try:
                with closing(self._broker.admin()) as admin:
                    self._ask(admin)
                    if failing:
                        log.info("Kafka answers again.")
                    failing = False
                    self._keep_asking(admin)
            except (BrokerError, KafkaError) as error:
                if not failing:
                    log.warning("Kafka does not answer, so windows wait (%s).", describe(error))
                failing = True
                self._stop.wait(_INTERVAL_S)

    def _keep_asking(self, admin: Admin) -> None:
        committed_at_s = time.monotonic()
        while not self._stop.wait(_INTERVAL_S):
            self._ask(admin)
            if time.monotonic() - committed_at_s >= _COMMIT_INTERVAL_S:
                committed_at_s = time.monotonic()
                self._commit(admin)
        self._commit(admin)

    def _commit(self, admin: Admin) -> None:
        with suppress(KafkaError):  # Nothing here depends on it, and the next one makes up for it.
            admin.commit(self._group, self.positions)

    def _ask(self, admin: Admin) -> None:
        asked_at_s = time.monotonic()
        topics = admin.topics(self._topics)
        partitions = partitions_of(topics)
        ends = admin.end_offsets(partitions, committed=False)
        if not self.broker_up:
            self._up_since_s = time.monotonic()
        self.latest = Reading(asked_at_s, self._up_since_s, ends, topics)
        self._answered_at_s = time.monotonic()
