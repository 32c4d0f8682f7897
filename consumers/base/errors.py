"""Failures that reach the user as one sentence and an exit status."""


class SwaywatchError(Exception):
    exit_status = 1


class UsageError(SwaywatchError, ValueError):
    """A wrong option, or input with nothing usable in it."""

    exit_status = 2


class BrokerError(SwaywatchError):
    """Kafka cannot be reached, or refuses a request."""


class FencedError(SwaywatchError):
    """Another daemon has taken over publishing."""

    exit_status = 3


def quote(value: object) -> str:
    """Show a user's value in a message: escaped, and cut short."""
    text = repr(value.decode(errors="replace") if isinstance(value, bytes) else value)
    return text if len(text) <= 60 else text[:57] + "..."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
