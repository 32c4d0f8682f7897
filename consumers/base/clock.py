"""The machine's time, as something that is passed in. Windows go by event time instead."""

import time
from typing import Protocol

from swaywatch.consumers.base import times


class Clock(Protocol):
    """What idleness, paging and saving ask of the machine's time."""

    def now(self) -> int:
        """Return the time of day, in microseconds since 1970."""

    def monotonic_s(self) -> float:
        """Return seconds that never run backward, to measure how long something lasts."""

    def sleep(self, seconds: float) -> None:
        """Let that much time pass."""


class _SystemClock:
    def now(self) -> int:
        return times.now()

    def monotonic_s(self) -> float:
        return time.monotonic()

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)


SYSTEM_CLOCK: Clock = _SystemClock()
