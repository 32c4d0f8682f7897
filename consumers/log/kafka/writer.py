"""A transactional producer that never hangs."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future

from kafka import errors

from swaywatch.consumers.base.errors import FencedError
from swaywatch.consumers.log.kafka.broker import Broker, abandon, confirm, transaction_error
from swaywatch.consumers.log.kafka.failures import FENCINGS
from swaywatch.consumers.log.protocol import TRANSACTION_TIMEOUT_S, Entry

# Short of the timeout, after which Kafka answers as it does to a producer that is fenced.
_DEADLINE_S = TRANSACTION_TIMEOUT_S // 2


class KafkaWriter:
    """The `Writer` of a Kafka cluster. Its name is the transactional id."""

    def __init__(self, broker: Broker, name: str) -> None:
        self._broker = broker
        self._name = name
        self._producer = broker.producer(
            transactional_id=name, transaction_timeout_ms=TRANSACTION_TIMEOUT_S * 1000
        )

    def take_over(self) -> None:
        """Fence the earlier producers of this name, which settles their last transaction."""
        self._attempt("start a transaction", self._producer.init_transactions)

    def commit(self, entries: Sequence[Entry]) -> None:
        """Send the entries in one transaction."""
        producer = self._producer

        def transaction() -> None:
            producer.begin_transaction()
            sent = [
                producer.send(each.topic, each.value, each.key, list(each.headers))
                for each in entries
            ]
            confirm(producer, sent)
            producer.commit_transaction()

        self._attempt("publish", transaction)

    def close(self) -> None:
        """Let go of the cluster. What mattered was confirmed, or is sent again."""
        abandon(self._producer)

    def _attempt(self, action: str, work: Callable[[], None]) -> None:
        with self._broker.failures(action):
            try:
                _within_deadline(work)
            except errors.KafkaError as error:
                cause = transaction_error(self._producer)
                if isinstance(error, FENCINGS) or isinstance(cause, FENCINGS):
                    raise FencedError(f"Another writer has taken over {self._name}.") from error
                if type(error) is errors.KafkaError and isinstance(cause, errors.KafkaError):
                    raise cause from None
                raise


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
