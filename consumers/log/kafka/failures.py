"""Tells the Kafka client's errors apart, and words them."""

from collections.abc import Iterator
from contextlib import contextmanager

from kafka import errors

from swaywatch.consumers.base.errors import LogError, OutageError

FENCINGS = (errors.ProducerFencedError, errors.InvalidProducerEpochError)
# No retry can mend these.
_REFUSALS = (
    errors.AuthorizationError,
    errors.InvalidRecordError,
    errors.MessageSizeTooLargeError,
    errors.RecordListTooLargeError,
    errors.SaslAuthenticationFailedError,
    errors.UnsupportedCodecError,
    errors.UnsupportedCompressionTypeError,
    errors.UnsupportedForMessageFormatError,
    errors.UnsupportedSaslMechanismError,
    errors.UnsupportedVersionError,
)


@contextmanager
def failures(bootstrap: str, action: str) -> Iterator[None]:
    """Turn the client's errors into one sentence: a `LogError` or an `OutageError`."""
    try:
        yield
    except errors.KafkaError as error:
        cause = " ".join(str(error).split()).rstrip(".")
        if isinstance(error, _REFUSALS):
            raise LogError(f"Kafka at {bootstrap} refused to {action}: {cause}.") from error
        raise OutageError(f"Kafka at {bootstrap} failed to {action}: {cause}.") from error
