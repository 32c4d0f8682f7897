"""Publishes to Kafka so that each window arrives once, across restarts and outages."""

import logging
import re
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from typing import Any

from kafka import KafkaProducer, errors

from swaywatch.consumers.base.errors import BrokerError, FencedError, counted
from swaywatch.consumers.events.batch import Rejection
from swaywatch.consumers.log.kafka.broker import Broker, abandon, confirm, describe, is_refusal
from swaywatch.daemon.config.settings import Settings
from swaywatch.daemon.delivery.published import Published
from swaywatch.daemon.delivery.topics import TRANSACTION_TIMEOUT_S, send_rejection
from swaywatch.daemon.results.messages import Message, SeedSet, Shift

log = logging.getLogger(__name__)

# Short of the timeout, after which Kafka answers as it does to a producer that is fenced.
_DEADLINE_S = TRANSACTION_TIMEOUT_S // 2
# In a transaction the client wraps each failure in a plain KafkaError, and keeps only its name.
_FENCED = re.compile("ProducerFenced|InvalidProducerEpoch")

Send = Callable[[KafkaProducer, Any], Any]


class Publisher:
    """Each campaign has a producer, and is fenced by itself. The first also keeps rejections."""

    def __init__(
        self,
        broker: Broker,
        settings: Settings,
        topic_ids: Mapping[str, str],
        published: Published,
        stop: threading.Event,
        keeps_rejections: bool,
    ) -> None:
        self._broker = broker
        self._settings = settings
        self._topic_ids = topic_ids
        self._published = published
        self._stop = stop
        self._keeps_rejections = keeps_rejections
        self._producers: dict[str, KafkaProducer] = {}

    def start(self) -> None:
        """Take over from any earlier daemon."""
        with self._broker.failures("start a transaction"):
            self._take_over(*(each.name for each in self._settings.campaign))

    def close(self) -> None:
        while self._producers:
            abandon(self._producers.popitem()[1])  # What mattered was confirmed, or is sent again.

    def publish(self, sets: Sequence[SeedSet], shifts: Sequence[Shift]) -> None:
        published, first = self._published, sets[0]
        messages: list[Message] = [*sets, *shifts]
        values = {each.id: each.model_dump_json().encode() for each in messages}

        def unsent() -> list[Message]:
            keys = {each.key for each in sets if published.lacks_set(each, values[each.id])}
            return [each for each in messages if each.key in keys]

        def send(producer: KafkaProducer, message: Message) -> Any:
            topic = self._settings.topic(message.kind)
            return producer.send(topic, values[message.id], message.key.encode(), published.headers)

        if self._transact(first.campaign, unsent, send):
            for each in sets:
                published.note_set(each.key, each.end, each.partial, values[each.id])
            log.info(
                "Published %s/%s for the window ending %s: %s, %s.",
                *(first.campaign, first.selector, first.window.end),
                *(counted(first.graph.events, "event"), counted(first.graph.links, "link")),
            )
            if shifts:  # Logs outlive a `forget`, so they name nobody.
                log.info("Shifts: %s.", ", ".join(f"{s.type} ({s.scenario})" for s in shifts))

    def reject(self, rejections: Sequence[Rejection]) -> None:
        if not self._keeps_rejections:
            return
        topic = self._settings.topic("rejected")
        self._transact(
            self._settings.campaign[0].name,
            lambda: list(filter(self._published.lacks_rejection, rejections)),
            lambda producer, item: send_rejection(producer, topic, item, self._topic_ids),
        )

    def forget(self, users: set[str]) -> None:
        """Nothing is held back."""

    def _transact(self, campaign: str, unsent: Callable[[], list[Any]], send: Send) -> bool:
        """Send what is still unsent, if any is, in one transaction. Outlasts an outage.

        A commit that timed out may have gone through, so each retry reads the topics back.
        """
        while True:
            try:
                if campaign not in self._producers:
                    self._take_over(campaign)
                if items := unsent():
                    _commit(self._producers[campaign], items, send)
                return bool(items)
            except (errors.KafkaError, BrokerError) as error:
                if campaign in self._producers:
                    abandon(self._producers.pop(campaign))
                self._raise_unless_passing(campaign, error)
                log.warning("Publishing failed and will be tried again (%s).", describe(error))
                if self._stop.wait(1.0):
                    raise BrokerError(
                        "Stopped while Kafka did not answer; the next start publishes the rest."
                    ) from error

    def _raise_unless_passing(self, campaign: str, error: Exception) -> None:
        if _FENCED.search(repr(error)):
            raise FencedError(
                f"Another daemon has taken over the campaign {campaign} under --prefix "
                f"{self._settings.prefix}, so this one stops."
            ) from error
        if is_refusal(error):
            raise BrokerError(f"Kafka refused to publish: {describe(error)}.") from error

    def _take_over(self, *campaigns: str) -> None:
        """Fence earlier producers, which settles their last transaction, then see what is out."""
        for campaign in campaigns:
            self._producers[campaign] = producer = self._broker.producer(
                transactional_id=self._id_of(campaign),
                transaction_timeout_ms=TRANSACTION_TIMEOUT_S * 1000,
            )
            _within_deadline(producer.init_transactions)
        self._published.catch_up(wait=True)

    def _id_of(self, campaign: str) -> str:
        return f"{self._settings.prefix}.{campaign}"


def _commit(producer: KafkaProducer, items: list[Any], send: Send) -> None:
    def transaction() -> None:
        producer.begin_transaction()
        confirm(producer, [send(producer, item) for item in items])
        producer.commit_transaction()

    _within_deadline(transaction)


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
