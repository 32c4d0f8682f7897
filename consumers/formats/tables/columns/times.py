"""Which columns hold a row's time."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC
from typing import get_args

from swaywatch.consumers.base.times import DAY
from swaywatch.consumers.formats.dates import CLOCK_AFTER_DATE, Moment, Order, parse_date
from swaywatch.consumers.formats.tables.columns.samples import share
from swaywatch.consumers.formats.tables.sheets import Sheet

_CLOCK_ALONE = r"\d\d?:\d\d(?!.* \d{4}\b)[^/]{0,20}"
_ZONE = r"[+-]\d\d:?\d\d|[A-Z]{3,4}"
_ROWS_FOR_A_TIME = 12


def time_columns(sheet: Sheet) -> list[int]:
    """Prefer a time that names its zone, since a sheet may also have the same one in local time."""
    header, choices = sheet.header, []
    for place in header.candidates("time"):
        if share(sheet.sample(place), _CLOCK_ALONE) <= 0.5:
            choices.append([place])
        elif dates := header.candidates("date"):
            zones = [
                each
                for each in header.candidates("zone")
                if "zone" in header.given or share(sheet.sample(each), _ZONE) == 1
            ]
            choices.append([dates[0], place, *zones])
    if len(choices) < 2:
        return choices[0] if choices else header.candidates("time")[:1]
    moments = [_first_moments(sheet, places) for places in choices]
    readable = [n for n, own in enumerate(moments) if 2 * sum(map(bool, own)) > len(own)] or [0]
    for number in readable:
        pairs = [
            (a, b) for a, b in zip(moments[readable[0]], moments[number], strict=True) if a and b
        ]
        is_the_same = all(
            any(abs(x.time - y.time) <= 2 * DAY for x in a for y in b) for a, b in pairs
        )
        if pairs and is_the_same and all(b[0].has_zone for _, b in pairs):
            return choices[number]
    return choices[readable[0]]


def _first_moments(sheet: Sheet, places: Sequence[int]) -> list[list[Moment]]:
    """Return every way to read the time of each of the first rows."""
    columns = [sheet.typed(place)[:_ROWS_FOR_A_TIME].to_pylist() for place in places]
    found: list[list[Moment]] = []
    for parts in zip(*columns, strict=True):
        found.append([])
        if len(parts) > 1:
            parts = re.sub(CLOCK_AFTER_DATE, "", str(parts[0])), *parts[1:]
        for order in get_args(Order):
            with suppress(ValueError):
                found[-1].append(parse_date(" ".join(map(str, parts)).strip(), order, UTC))
    return found
