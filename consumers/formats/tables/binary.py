"""Tables that are not text: Parquet, and Excel's workbooks."""

import logging
from collections.abc import Mapping
from io import BytesIO

import numpy as np
import pyarrow as pa
from pyarrow.parquet import ParquetFile

from swaywatch.consumers.base.errors import UsageError
from swaywatch.consumers.events.batch import Origin
from swaywatch.consumers.formats.detection import PARQUET
from swaywatch.consumers.formats.tables.cells import TEXT
from swaywatch.consumers.formats.tables.header import (
    HEADER_WITHIN_LINES,
    Row,
    find_header,
    no_header,
)
from swaywatch.consumers.formats.tables.sheets import Sheet, number_as_text

logger = logging.getLogger(__name__)


def read(content: bytes, name: str, columns: Mapping[str, str]) -> tuple[Sheet, str]:
    """Return a file's rows, and the name of its format."""
    if content.startswith(PARQUET):
        return _read_parquet(content, name, columns), "parquet"
    return _read_workbook(content, name, columns), "xlsx"


def _read_parquet(content: bytes, name: str, columns: Mapping[str, str]) -> Sheet:
    """Return a Parquet file's rows. A nested field is a column too, such as `author.id`."""
    try:
        table = ParquetFile(pa.BufferReader(content)).read()
    except (pa.ArrowException, OSError) as error:
        raise UsageError(
            f"{name} is a Parquet file that is damaged or cut off ({error})."
        ) from None
    while any(pa.types.is_struct(each) for each in table.schema.types):
        table = table.flatten()
    rows = [(1, ",", table.column_names)]
    header = find_header(rows, columns)
    if header is None:
        raise no_header(rows, columns, name)
    return Sheet(Origin(name, unit="row"), header, table, np.arange(1, len(table) + 1))


def _read_workbook(content: bytes, name: str, columns: Mapping[str, str]) -> Sheet:
    """Return the rows of the first worksheet that has a header. Any other that has one is named."""
    from python_calamine import CalamineError, CalamineWorkbook

    found, seen = [], []
    try:
        workbook = CalamineWorkbook.from_filelike(BytesIO(content))
        for title in workbook.sheet_names:
            worksheet = workbook.get_sheet_by_name(title, load_merged_cells=False)
            top = worksheet.to_python(skip_empty_area=False, nrows=HEADER_WITHIN_LINES)
            rows: list[Row] = [(n, ",", list(map(_text, row))) for n, row in enumerate(top, 1)]
            seen += rows
            if header := find_header(rows, columns):
                found.append((worksheet, header))
    except CalamineError as error:
        raise UsageError(
            f"{name} is a zip archive, or a workbook that cannot be read ({error}): unpack it, or "
            "save it as CSV."
        ) from None
    if not found:
        raise no_header(seen, columns, name)
    (worksheet, header), *others = found
    for other, _ in others:
        logger.warning("%s: the sheet %r is read, but not %r.", name, worksheet.name, other.name)
    body = worksheet.to_python(skip_empty_area=False)[header.line :]
    texts = [[_text(row[place]) for row in body] for place in range(len(header.names))]
    table = pa.table({str(place): pa.array(each, TEXT) for place, each in enumerate(texts)})
    return Sheet(Origin(name, unit="row"), header, table, np.arange(len(body)) + header.line + 1)


def _text(cell: object) -> str:
    return number_as_text(cell) if isinstance(cell, float) else str(cell).strip()
