"""A delimited table, from its header to batches."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from typing import Any

import numpy as np

from swaywatch.consumers.base.arrays import Ints
from swaywatch.consumers.base.times import NO_TIME, now
from swaywatch.consumers.events.batch import Batch, Events, Origin
from swaywatch.consumers.events.event import MAX_MENTIONS, Kind, check_event
from swaywatch.consumers.events.tabulation import Tabulator
from swaywatch.consumers.formats.dates import Order
from swaywatch.consumers.formats.lines import Block
from swaywatch.consumers.formats.tables.accounts import Ids
from swaywatch.consumers.formats.tables.fields import PlainColumns, sentiment_of
from swaywatch.consumers.formats.tables.header import Header
from swaywatch.consumers.formats.tables.sheets import Sheet
from swaywatch.consumers.formats.tables.splitting import sheets_of
from swaywatch.consumers.formats.tables.time_column import TimeColumn
from swaywatch.consumers.formats.tables.twarc import TwarcColumns, is_twarc

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TableOptions:
    """What the user says about tables: `--columns`, `--dates`, `--timezone` and `--ids`."""

    columns: Mapping[str, str] = field(default_factory=dict)
    order: Order | None = None
    zone: tzinfo = UTC
    ids: Ids | None = None


def read_table(
    blocks: Iterable[Block],
    origin: Origin,
    header: Header,
    kind: Kind,
    options: TableOptions,
    tabulator: Tabulator,
) -> Iterator[Batch]:
    """Yield the rows below the header as batches, in file order.

    `kind` is for rows that have a target, where nothing in the table tells their kind.
    """
    sheets: Iterable[Sheet] = sheets_of(blocks, origin, header)
    columns: PlainColumns | TwarcColumns | None = None
    if is_twarc(header) and "actor" not in options.columns:
        sheets = list(sheets)
        columns = TwarcColumns(sheets)
    else:
        log.info("Reading %s as --columns %s.", origin, header)
    format_ = "csv" if columns is None else "twarc-csv"
    yield Batch(
        Events.empty(), skipped=+Counter(title=header.line - 1), formats=frozenset([format_])
    )

    for sheet, times in TimeColumn(options.order, options.zone).parse_all(sheets):
        if not len(sheet):
            yield Batch(Events.empty(), sheet.rejections(), sheet.skipped)
            continue
        columns = columns or PlainColumns(sheet, kind, options.ids)
        fields = {"time": times, **columns.fields(sheet)}
        if "sentiment" in header.places:
            fields["sentiment"] = sheet.converted(
                header.places["sentiment"], "sentiment", sentiment_of
            )
        yield _batch(sheet, fields, tabulator)


def _batch(sheet: Sheet, fields: dict[str, Any], tabulator: Tabulator) -> Batch:
    for row in _doubtful_rows(fields):
        event: Any = {name: column[row] for name, column in fields.items()}
        if event["time"] == NO_TIME:
            event["time"] = None
        if cause := check_event(event):
            sheet.reject(row, cause)
    rows = np.flatnonzero(sheet.sound())
    if len(rows) < len(sheet):
        kept = rows.tolist()
        fields = {name: [column[row] for row in kept] for name, column in fields.items()}
    events, causes = tabulator.events(fields, np.full(len(rows), now()))
    for row, cause in causes.items():
        sheet.reject(rows[row], cause)
    return Batch(events, sheet.rejections(), sheet.skipped)


def _doubtful_rows(fields: dict[str, Any]) -> list[int]:
    """Find, a column at a time, the few rows that need checking one by one."""
    times: Ints = fields["time"]
    doubtful: list[int] = np.flatnonzero(times == NO_TIME).tolist()
    if b"" in fields["actor"] or Kind.DELETE.value in fields["kind"]:
        for row, (actor, kind) in enumerate(zip(fields["actor"], fields["kind"], strict=True)):
            if not actor or kind == Kind.DELETE:
                doubtful.append(row)
    for row, users in enumerate(fields.get("mentions", ())):
        if users and len(users) > MAX_MENTIONS:
            doubtful.append(row)
    return doubtful
