"""Finds ids that a spreadsheet or a data frame took for numbers, and rounded."""

import re
from collections.abc import Sequence

import numpy as np

from swaywatch.consumers.base.errors import quote
from swaywatch.consumers.base.strings import Strings

# Such as 1.23457E+17, 1,23457e17, 1E+18 and 123456789012345680.0.
ROUNDED = r"^(?:\d[.,]\d+[Ee]\+?\d\d|\d[Ee]\+\d\d|\d{16,}\.0)$"
_ROUNDED = re.compile(ROUNDED)
_DIGITS_KEPT = 15
"""A spreadsheet keeps this many digits, and writes the rest as an exponent or as zeros."""


def why_rounded(cell: str | bytes) -> str:
    """Return the cause and the fix, for refusing a file that holds this rounded id."""
    return (
        f"a spreadsheet has rounded the id {quote(cell)}, so accounts would be mixed up; "
        "export it again with ids as text"
    )


def rounded_among(ids: Sequence[str]) -> list[str]:
    """Return the ids that look rounded. Ending in zeros counts only if most long ones do."""
    long = [each for each in ids if len(each) > 16 and each.isdecimal()]
    padded = [each for each in long if not each[_DIGITS_KEPT:].strip("0")]
    if len(padded) < max(3, len(long) / 2):
        padded = []
    return [*filter(_ROUNDED.fullmatch, ids), *padded]


def first_clearly_rounded(ids: Strings) -> int | None:
    """Return the first row that `rounded_among` would suspect, and that leaves no doubt.

    Sound graphs may have floats for ids: NumPy writes node 12 as 1.200000000000000000e+01, and
    R writes node 1500000 as 1.5e+06. So an id counts only if it is spelled as spreadsheets do
    (1.23457E+11), or lacks digits of a number that has more than 15 (1.23457e+17, 1E+18).
    """
    if not (ids.data == ord("+")).any():
        return None
    lengths = ids.lengths()
    rows = np.flatnonzero(lengths >= len("1E+18"))
    rows = rows[ids.data[ids.offsets[rows + 1] - len("+18")] == ord("+")]
    ends = ids.offsets[rows + 1]
    exponents = Strings.cut(ids.data, ends - len("18"), ends).whole_numbers()
    decimals = lengths[rows] - len("1.E+18")
    in_spreadsheet_style = (ids.data[ends - len("E+18")] == ord("E")) & (decimals > 0)
    lacks_digits = (exponents >= _DIGITS_KEPT) & (decimals < exponents)
    for row in rows[in_spreadsheet_style | lacks_digits]:
        if _ROUNDED.fullmatch(ids.cell(row).decode("latin-1")):
            return int(row)
    return None
