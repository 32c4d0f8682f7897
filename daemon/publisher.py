"""Publishes to Kafka so that each window arrives once, across restarts and outages."""

import json
import logging
import re
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from typing import Any

from kafka import KafkaProducer, errors

from swaywatch.consumers.batch import Rejection
from swaywatch.consumers.broker import TIMEOUT_S, Broker, abandon, confirm, describe
from swaywatch.consumers.errors import BrokerError, FencedError, UsageError
from swaywatch.consumers.times import format_duration
from swaywatch.daemon.messages import SeedSet
from swaywatch.daemon.settings import Settings
from swaywatch.daemon.topics import read_back, send_rejection
from swaywatch.daemon.windows import windowing_for

log = logging.getLogger(__name__)

_FINGERPRINT = "fingerprint"
_DEADLINE_S = 3 * TIMEOUT_S
# In a transaction the client wraps each failure in a plain KafkaError, and keeps only its name.
_FENCED = re.compile("ProducerFenced|InvalidProducerEpoch")
_REFUSED = re.compile("Authorization|Authentication|TooLarge|InvalidRecord|Unsupported")


class Publisher:
    """The topics are the record of what went out. Nothing that they hold is sent again."""

    def __init__(
        self,
        broker: Broker,
        settings: Settings,
        campaign: str,
        topic_ids: Mapping[str, str],
        stop: threading.Event,
    ) -> None:
        self._broker = broker
        self._campaign = campaign
        self._transactional_id = f"{settings.prefix}.{campaign}"
        self._seed_topic = settings.topic("seeds")
        self._rejected_topic = settings.topic("rejected")
        self._topic_ids = topic_ids
        self._stop = stop
        windowing = windowing_for(settings)
        self._fingerprint = {
            "--window": format_duration(windowing.window),
            "--hop": format_duration(windowing.hop),
            "input": ", ".join(f"{name} (id {id_})" for name, id_ in sorted(topic_ids.items())),
        }
        self._last_whole: dict[str, SeedSet] = {}
        self._last_partial: dict[str, bytes] = {}
        self._last_rejected: dict[tuple[str, int | None], int] = {}
        self._producer: KafkaProducer | None = None

    def check(self) -> None:
        """Look before fencing, so that a daemon with the wrong settings stops no other."""
        self._read_back_seeds(wait=False)

    def start(self) -> list[SeedSet]:
        """Take over from any earlier daemon. Return its last whole set of each key."""
        with self._broker.failures("start a transaction"):
            self._take_over()
        return list(self._last_whole.values())

    def close(self) -> None:
        producer, self._producer = self._producer, None
        if producer is not None:
            abandon(producer)  # What mattered was confirmed, or will be sent again.

    def publish(self, sets: Sequence[SeedSet]) -> None:
        values = [(each, each.model_dump_json().encode()) for each in sets]
        headers = [(_FINGERPRINT, json.dumps(self._fingerprint).encode())]
        fresh = self._transact(
            lambda: [(each, value) for each, value in values if self._is_new(each, value)],
            lambda producer, item: producer.send(
                self._seed_topic, item[1], item[0].key.encode(), headers
            ),
        )
        for each, value in fresh:
            self._note(each, value)
        if fresh:
            first = fresh[0][0]
            log.info(
                "Published %s/%s for the window ending %s: %s events, %s links.",
                *(first.campaign, first.selector, first.window.end),
                *(f"{first.graph.events:,}", f"{first.graph.links:,}"),
            )

    def reject(self, rejections: Sequence[Rejection]) -> None:
        def is_new(rejection: Rejection) -> bool:
            source = self._topic_ids[rejection.origin.name], rejection.origin.partition
            return rejection.number > self._last_rejected.get(source, -1)

        self._transact(
            lambda: list(filter(is_new, rejections)),
            lambda producer, item: send_rejection(
                producer, self._rejected_topic, item, self._topic_ids
            ),
        )

    def _is_new(self, seed_set: SeedSet, value: bytes) -> bool:
        last = self._last_whole.get(seed_set.key)
        is_later = last is None or seed_set.end > last.end
        return is_later and self._last_partial.get(seed_set.key) != value

    def _note(self, seed_set: SeedSet, value: bytes) -> None:
        if seed_set.partial:
            self._last_partial[seed_set.key] = value
        else:
            self._last_whole[seed_set.key] = seed_set

    def _transact(
        self, unsent: Callable[[], list[Any]], send: Callable[[KafkaProducer, Any], Any]
    ) -> list[Any]:
        """Send what is still unsent in one transaction, and return it. Outlasts an outage.

        A commit that timed out may have gone through, so each retry reads the topics back.
        """
        while True:
            try:
                producer = self._producer or self._take_over()
                if items := unsent():
                    self._commit(producer, items, send)
                return items
            except (errors.KafkaError, BrokerError) as error:
                self.close()
                self._raise_unless_passing(error)
                log.warning("Publishing failed and will be tried again (%s).", describe(error))
                if self._stop.wait(1.0):
                    raise BrokerError(
                        "Stopped while Kafka did not answer; the next start publishes the rest."
                    ) from error

    def _commit(
        self, producer: KafkaProducer, items: list[Any], send: Callable[[KafkaProducer, Any], Any]
    ) -> None:
        def transaction() -> None:
            producer.begin_transaction()
            confirm(producer, [send(producer, item) for item in items])
            producer.commit_transaction()

        _within_deadline(transaction)

    def _raise_unless_passing(self, error: Exception) -> None:
        if _FENCED.search(repr(error)):
            raise FencedError(
                f"Another daemon has taken over {self._transactional_id}, so this one stops."
            ) from error
        if _REFUSED.search(repr(error)):
            raise BrokerError(f"Kafka refused to publish: {describe(error)}.") from error

    def _take_over(self) -> KafkaProducer:
        """Fence earlier producers, which settles their last transaction, then see what is out."""
        self._producer = producer = self._broker.producer(transactional_id=self._transactional_id)
        producer.init_transactions()
        self._read_back_seeds(wait=True)
        for _, headers in read_back(self._broker, self._rejected_topic, wait=True):
            if "topic_id" in headers:
                source = headers["topic_id"].decode(), int(headers["partition"])
                self._last_rejected[source] = int(headers["offset"])
        return producer

    def _read_back_seeds(self, wait: bool) -> None:
        ours = f"{self._campaign}/".encode()
        for record, headers in read_back(self._broker, self._seed_topic, wait):
            if _FINGERPRINT in headers and record.key.startswith(ours):
                self._check_fingerprint(json.loads(headers[_FINGERPRINT]))
                self._note(SeedSet.model_validate_json(record.value), record.value)

    def _check_fingerprint(self, published: Mapping[str, str]) -> None:
        for name, value in self._fingerprint.items():
            if published.get(name) != value:
                raise UsageError(
                    f"{self._seed_topic} holds windows made with {name} {published.get(name)}, "
                    f"not {value}: go back to that, or publish apart with another --prefix "
                    "(and name the input with --topics)."
                )


class Publishers:
    """One for each campaign, since each is fenced by itself. The first also keeps rejections."""

    def __init__(
        self,
        broker: Broker,
        settings: Settings,
        topic_ids: Mapping[str, str],
        stop: threading.Event,
    ) -> None:
        self._by_campaign = {
            each.name: Publisher(broker, settings, each.name, topic_ids, stop)
            for each in settings.campaign
        }

    def start(self) -> list[SeedSet]:
        publishers = self._by_campaign.values()
        for publisher in publishers:
            publisher.check()
        return [seed_set for publisher in publishers for seed_set in publisher.start()]

    def close(self) -> None:
        for publisher in self._by_campaign.values():
            publisher.close()

    def publish(self, sets: Sequence[SeedSet]) -> None:
        self._by_campaign[sets[0].campaign].publish(sets)

    def reject(self, rejections: Sequence[Rejection]) -> None:
        next(iter(self._by_campaign.values())).reject(rejections)


def _within_deadline(work: Callable[[], None]) -> None:
    """The client can wait for ever on a transaction after an outage, so a thread does it."""
    outcome: Future[None] = Future()

    def attempt() -> None:
        try:
            work()
            outcome.set_result(None)
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=attempt, name="transaction", daemon=True).start()
    try:
        outcome.result(_DEADLINE_S)
    except TimeoutError:
        raise errors.KafkaTimeoutError(f"no answer in {_DEADLINE_S} s") from None
