"""What the first values of a column show."""

import logging
import re
from collections.abc import Callable, Collection, Sequence

from swaywatch.consumers.base.errors import quote
from swaywatch.consumers.formats.rounded_ids import rounded_among
from swaywatch.consumers.formats.tables import cells
from swaywatch.consumers.formats.tables.sheets import Sheet

logger = logging.getLogger(__name__)
MOST_FLAWED = 0.2
"""A column in which more of the values are flawed is of no use at all."""


def share(sample: Sequence[str], test: str | Callable[[str], object]) -> float:
    """Return the share of the values that pass a test, or that a pattern matches whole."""
    if isinstance(test, str):
        test = re.compile(test).fullmatch
    return sum(bool(test(each)) for each in sample) / max(len(sample), 1)


def is_rounded(sample: Sequence[str]) -> bool:
    """Tell whether a spreadsheet has rounded too many of these ids."""
    return len(rounded_among(sample)) > max(MOST_FLAWED * len(sample), len(sample) > 1)


def fullest(sheet: Sheet, places: Collection[int]) -> list[int]:
    """Return those of the columns that have about as few gaps as any."""
    counts = {place: cells.filled(sheet.values(place)).sum() for place in places}
    return [place for place in places if counts[place] >= 0.9 * max(counts.values())]


def warn_of(sheet: Sheet, place: int, complaint: str) -> None:
    """Say what is wrong with a column."""
    logger.warning(
        "In %s, the column %s %s.", sheet.origin, quote(sheet.header.names[place]), complaint
    )
