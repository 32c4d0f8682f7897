"""The options that say which stretch of time is meant: --from, --until and --window all."""

import re
from datetime import date
from typing import Annotated, Final, Literal, NamedTuple

from pydantic import BeforeValidator

from swaywatch.consumers.base.times import END_OF_TIME, NO_TIME, format_time, parse_duration

ALL: Final = "all"
"""The window that holds everything."""

_YEAR_10000 = 253_402_300_800_000_000
_EXAMPLES = "write it like 2026-07-10, or '10 July 2026 14:30 +02:00'"


class Period(NamedTuple):
    """The times from `start` up to, but not including, `end`. It is false if it has no bound."""

    start: int = NO_TIME
    end: int = END_OF_TIME

    def __bool__(self) -> bool:
        return self.start != NO_TIME or self.end != END_OF_TIME

    def __str__(self) -> str:
        bounds = []
        if self.start != NO_TIME:
            bounds.append(f"from {format_time(self.start)}")
        if self.end != END_OF_TIME:
            bounds.append(f"until {format_time(self.end)}")
        return " ".join(bounds)


def _window_length(value: object) -> int | str:
    text = str(value)
    return ALL if text.strip().lower() == ALL else parse_duration(text)


def _moment(value: object) -> int:
    # Imported here, so that only a command with a date pays for the parser.
    from swaywatch.consumers.formats.dates import parse_spelled_time

    text = value.isoformat() if isinstance(value, date) else str(value).strip()  # TOML has dates.
    if re.fullmatch(r"(19|20)\d\d(\d\d)?", text):  # It would pass for a Unix time in 1970.
        raise ValueError(f"names no day: {_EXAMPLES}")
    try:
        time = parse_spelled_time(text)
    except ValueError as error:
        cause = str(error) or "may have the day or the month first"
        raise ValueError(f"{cause}: {_EXAMPLES}") from None
    if not 0 <= time < _YEAR_10000:
        raise ValueError("should be in the years 1970 to 9999")
    return time


WindowLength = Annotated[int | Literal["all"], BeforeValidator(_window_length)]
Moment = Annotated[int, BeforeValidator(_moment)]
