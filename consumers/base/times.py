"""Times and durations. Inside the program both are whole microseconds."""

import math
import re
import time
from datetime import UTC, datetime, timedelta
from functools import lru_cache

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR

EARLIEST = 631_152_000 * SECOND  # 1990-01-01
CLOCK_SLACK = 5 * MINUTE
"""How far an event may be dated ahead of the record that carries it."""

NO_TIME = -(2**62)
END_OF_TIME = 2**62
LARGEST_IN_SECONDS = 10**11
"""Unix times below this are seconds. Each further factor of 1,000 is the next finer unit."""

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NAIVE_EPOCH = datetime(1970, 1, 1)
_MICROSECOND = timedelta(microseconds=1)
_LONGEST_TIME = 64
_from_iso = datetime.fromisoformat
_NOT_A_TIME = "is neither RFC 3339, such as 2026-07-10T09:25:33Z, nor a Unix time"
_UNITS = {"d": DAY, "h": HOUR, "m": MINUTE, "s": SECOND}
_NUMBER = re.compile(r"\s*-?[0-9]{1,30}(\.[0-9]*)?\s*")
_DURATION_PART = re.compile(r"([0-9]{1,12}(?:\.[0-9]+)?)\s*([dhms])\s*")


def now() -> int:
    """Return the time of day. What waits or measures silence takes a `Clock` instead."""
    return time.time_ns() // 1000


def parse_time(value: object) -> int:
    """Read RFC 3339, or Unix seconds, milli-, micro- or nanoseconds. No zone means UTC."""
    if type(value) is str and len(value) <= _LONGEST_TIME:
        if value[-1:] == "Z":  # The usual form, by the shortest way.
            try:
                return round(_from_iso(value).timestamp() * SECOND)
            except ValueError:
                pass
        return _from_text(value)
    if type(value) is int or (type(value) is float and math.isfinite(value)):
        return _from_unix(value)
    raise ValueError(_NOT_A_TIME)


@lru_cache(1024)  # A busy stream has many events to the second.
def _from_text(text: str) -> int:
    if text[4:5] != "-" and (number := _NUMBER.fullmatch(text)):
        return _from_unix(float(text) if number[1] else int(text))
    try:
        moment = datetime.fromisoformat(text.strip().upper())
    except ValueError:
        if text[16:19] == ":60":  # Unix time has no leap seconds.
            return _from_text(f"{text[:17]}59{text[19:]}")
        raise ValueError(_NOT_A_TIME) from None
    return microseconds_of(moment)


def microseconds_of(moment: datetime) -> int:
    """Return the time since 1970. A moment with no zone is in UTC."""
    return (moment - (_EPOCH if moment.tzinfo else _NAIVE_EPOCH)) // _MICROSECOND


def _from_unix(number: float) -> int:
    if number < 0:
        return -1
    if number < LARGEST_IN_SECONDS:
        return round(number * SECOND)
    if number < LARGEST_IN_SECONDS * 10**3:
        return round(number * 1000)
    if number < LARGEST_IN_SECONDS * 10**6:
        return round(number)
    return min(int(number) // 1000, END_OF_TIME)


def format_time(microseconds: int) -> str:
    """Return RFC 3339 in UTC, with a fraction only if there is one."""
    moment = _NAIVE_EPOCH + microseconds * _MICROSECOND
    text = moment.isoformat()
    return (text.rstrip("0") if moment.microsecond else text) + "Z"


def parse_duration(text: str) -> int:
    """Read a duration such as `90s`, `1.5h` or `1h30m`."""
    lowered = text.strip().lower()
    if lowered == "0":
        return 0
    if not lowered or _DURATION_PART.sub("", lowered):
        raise ValueError("needs a number and a unit (s, m, h or d), such as 15m")
    parts = _DURATION_PART.findall(lowered)
    duration = sum(round(float(number) * _UNITS[unit]) for number, unit in parts)
    if duration > 36_500 * DAY:
        raise ValueError("is longer than 100 years")
    return duration


def format_duration(microseconds: int) -> str:
    """Return a duration in the largest unit that divides it, as `parse_duration` reads it."""
    for unit, length in _UNITS.items():
        if microseconds and microseconds % length == 0:
            return f"{microseconds // length}{unit}"
    return f"{microseconds / SECOND:.6f}".rstrip("0").rstrip(".") + "s"
