"""A table's ids, after what spreadsheets and data frames do to them."""

import re

from swaywatch.consumers.base.errors import UsageError, quote
from swaywatch.consumers.events.validation import ID_TOO_LONG, MAX_ID_BYTES
from swaywatch.consumers.formats.rounded_ids import find_rounded, why_rounded
from swaywatch.consumers.formats.tables.sheets import Sheet

NO_VALUE = frozenset(["NA", "N/A", "#N/A", "NaN", "nan", "NULL", "null", "None", "\\N", "-"])
_AS_A_FLOAT = re.compile(r"(?m)^(\d{1,15})\.0$")


def id_column(
    sheet: Sheet, place: int | None, fold: bool = False, optional: bool = True
) -> list[bytes]:
    """Return a column as ids, with `12.0` as `12`. Rounded ids refuse the whole file.

    With `fold`, they are handles: in lower case, and without the @. With `optional`, cells such as
    `NA` are empty. A row whose id is too long, or holds a line break, is rejected.
    """
    cells = sheet.column(place)
    if optional and not NO_VALUE.isdisjoint(cells):
        cells = ["" if cell in NO_VALUE else cell for cell in cells]
    # Whole-column steps are several times quicker than a step for each cell.
    joined = "\n".join(cells)
    if joined.count("\n") >= len(cells):
        for row, cell in enumerate(cells):
            if "\n" in cell:
                sheet.reject(row, f"the id {quote(cell)} holds a line break")
        joined = "\n".join(cell.replace("\n", " ") for cell in cells)
    if rounded := find_rounded(cells, joined):
        raise UsageError(f"{sheet.place(cells.index(rounded))}: {why_rounded(rounded)}.")
    if ".0" in joined:  # pandas writes a column of integers with gaps as floats.
        joined = _AS_A_FLOAT.sub(r"\1", joined)
    if fold:
        joined = f"\n{joined.lower()}".replace("\n@", "\n")[1:]
    ids = joined.encode().split(b"\n")[: len(cells)]
    if max(map(len, ids), default=0) > MAX_ID_BYTES:
        for row, each in enumerate(ids):
            if len(each) > MAX_ID_BYTES:
                sheet.reject(row, f"an id {ID_TOO_LONG}")
    return ids
