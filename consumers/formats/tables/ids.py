"""A table's ids, after what spreadsheets and data frames do to them."""

import re

from swaywatch.consumers.base.errors import UsageError, quote
from swaywatch.consumers.events.validation import ID_TOO_LONG, MAX_ID_BYTES
from swaywatch.consumers.formats.tables.sheets import Sheet

NO_VALUE = frozenset(["NA", "N/A", "#N/A", "NaN", "nan", "NULL", "null", "None", "\\N", "-"])
_AS_A_FLOAT = re.compile(r"(?m)^(\d{1,15})\.0$")
_ROUNDED = re.compile(r"(?m)^(?:\d[.,]\d+[Ee]\+?\d\d|\dE\+\d\d|\d{16,}\.0)$")
_SAMPLE_ROWS = 1000


def id_column(
    sheet: Sheet, place: int | None, fold: bool = False, optional: bool = True
) -> list[bytes]:
    """With `fold`, they are handles: in lower case, and without the @."""
    cells = sheet.column(place)
    if optional and not NO_VALUE.isdisjoint(cells):
        cells = ["" if cell in NO_VALUE else cell for cell in cells]
    # Whole-column steps are several times quicker than a step for each cell.
    joined = "\n".join(cells)
    if joined.count("\n") >= len(cells):
        for row in (row for row, cell in enumerate(cells) if "\n" in cell):
            sheet.reject(row, f"the id {quote(cells[row])} holds a line break")
        joined = "\n".join(cell.replace("\n", " ") for cell in cells)
    _refuse_rounding(sheet, cells, joined)
    if ".0" in joined:  # pandas writes a column of integers with gaps as floats.
        joined = _AS_A_FLOAT.sub(r"\1", joined)
    if fold:
        joined = f"\n{joined.lower()}".replace("\n@", "\n")[1:]
    ids = joined.encode().split(b"\n")[: len(cells)]
    if max(map(len, ids), default=0) > MAX_ID_BYTES:
        for row in (row for row, each in enumerate(ids) if len(each) > MAX_ID_BYTES):
            sheet.reject(row, f"an id {ID_TOO_LONG}")
    return ids


def _refuse_rounding(sheet: Sheet, cells: list[str], joined: str) -> None:
    """A spreadsheet keeps 15 digits, and writes the rest as an exponent or as zeros."""
    long = {cell for cell in cells[:_SAMPLE_ROWS] if len(cell) > 16 and cell.isdecimal()}
    padded = [cell for cell in long if not cell[15:].strip("0")]
    rounded = min(padded) if len(padded) >= max(3, len(long) / 2) else None
    if any(mark in joined for mark in ".,+") and (match := _ROUNDED.search(joined)):
        rounded = match[0]
    if rounded:
        raise UsageError(
            f"{sheet.place(cells.index(rounded))}: a spreadsheet has rounded the id "
            f"{quote(rounded)}, so accounts would be mixed up; export it again with ids as text."
        )
