"""Failures that reach the user as one sentence and an exit status."""


class SwaywatchError(Exception):
    """A failure whose message names the cause and, where there is one, the way out."""

    exit_status = 1


class UsageError(SwaywatchError, ValueError):
    """A wrong option, or input with nothing usable in it."""

    exit_status = 2


class LogError(SwaywatchError):
    """The log cannot do what was asked, and asking again would not help."""


class OutageError(LogError):
    """The log does not answer for now. Asking again may help."""


class DroppedError(LogError):
    """The log has dropped records that a reader had not come to yet."""


class FencedError(SwaywatchError):
    """Another daemon has taken over publishing."""

    exit_status = 3


def quote(value: object) -> str:
    """Show a user's value in a message: escaped, and cut short."""
    text = repr(value.decode(errors="replace") if isinstance(value, bytes) else value)
    return text if len(text) <= 60 else text[:57] + "..."


def counted(count: int, noun: str) -> str:
    """Return words such as `1 event` or `2,500 events`."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
