"""A table, from its rows to batches. All its rules are settled on the whole of it first."""

import logging
from collections.abc import Callable, Iterator
from html import unescape
from typing import Any

import numpy as np
import pyarrow as pa

from swaywatch.consumers.base.arrays import Ints
from swaywatch.consumers.base.errors import counted, quote
from swaywatch.consumers.base.strings import Strings
from swaywatch.consumers.base.times import NO_TIME, now
from swaywatch.consumers.events.batch import Batch, Events
from swaywatch.consumers.events.event import MAX_MENTIONS, Kind, check_event, qualify
from swaywatch.consumers.events.tabulation import Tabulator, as_lists
from swaywatch.consumers.formats.tables import cells, words
from swaywatch.consumers.formats.tables.accounts import Accounts, Listed
from swaywatch.consumers.formats.tables.cells import Cells
from swaywatch.consumers.formats.tables.columns.choice import layout_of
from swaywatch.consumers.formats.tables.columns.layout import Layout
from swaywatch.consumers.formats.tables.columns.unused import unused_columns
from swaywatch.consumers.formats.tables.links import Links
from swaywatch.consumers.formats.tables.options import TableOptions
from swaywatch.consumers.formats.tables.sheets import Sheet
from swaywatch.consumers.formats.tables.time_column import times_of

logger = logging.getLogger(__name__)

_ROWS_PER_BATCH = 50_000


def read_table(
    sheet: Sheet, format_name: str, kind: Kind, options: TableOptions, tabulator: Tabulator
) -> Iterator[Batch]:
    """Yield the rows as batches, in file order. The last has the skips and the rejections.

    `kind` is for rows that have a target, where nothing in the table tells their kind.
    """
    tool = sheet.header.tool.name
    formats = frozenset([format_name if tool == "csv" else tool])
    if not len(sheet):
        yield Batch(Events.empty(), sheet.rejections(), sheet.skipped, formats)
        return
    layout = layout_of(sheet, options.ids)
    names = sheet.header.names
    used = (
        f"{name}={'+'.join(names[place] for place in places)}"
        for name, places in layout.used().items()
    )
    logger.info("Reading %s with the columns %s.", sheet.origin, ", ".join(used))

    rows, columns = _columns(sheet, layout, kind, options)
    kept = np.flatnonzero(sheet.sound[rows])
    for start in range(0, len(kept), _ROWS_PER_BATCH):
        own = kept[start : start + _ROWS_PER_BATCH]
        events, causes = tabulator.events(_fields(columns, own), np.full(len(own), now()))
        if causes:
            by_row = {int(rows[own[index]]): cause for index, cause in causes.items()}
            sheet.reject(np.isin(np.arange(len(sheet)), list(by_row)), by_row.__getitem__)
        yield Batch(events)
    hints = unused_columns(sheet, layout)
    yield Batch(Events.empty(), sheet.rejections(), sheet.skipped, formats, hints=hints)


def _columns(
    sheet: Sheet, layout: Layout, kind: Kind, options: TableOptions
) -> tuple[Ints, dict[str, Any]]:
    """Return each event's row, and the events' fields. A row has an event for each target."""
    times = times_of(sheet, layout.time, options.order, options.zone)
    accounts = Accounts(sheet, layout, options.ids)
    links = Links(sheet, layout, accounts, kind)
    mentions = links.mentions()
    _check_rows(sheet, links, times, mentions)
    columns: dict[str, Any] = {
        "time": times,
        "kind": links.kind,
        **_plain_columns(sheet, layout, links),
    }
    for name in ("actor", "target", "id", "ref"):
        columns[name] = cells.strings_of(getattr(links, name))
    if len(mentions.rows):
        columns["mentions"] = cells.packed(*mentions, len(sheet))
    if accounts.form == "id" and accounts.knows_handles:
        named = Listed.merged(Listed.of(links.actor), Listed.of(links.target), mentions)
        columns["names"] = _names(named, accounts.handles_of(named.accounts), len(sheet))

    rows, further = np.arange(len(sheet)), links.further_targets()
    if len(further.rows):
        rows, targets = Listed.merged(Listed(rows, links.target), further)
        columns = {name: column.take(rows) for name, column in columns.items()}
        columns["target"] = cells.strings_of(targets)
    columns["id"] = _distinct_ids(columns)
    return rows, columns


def _check_rows(sheet: Sheet, links: Links, times: Ints, mentions: Listed) -> None:
    sheet.skip(links.is_by_nobody, "deleted author")
    counts = np.bincount(mentions.rows, minlength=len(sheet))
    lacks_facts = (times == NO_TIME) | ~cells.filled(links.actor) | (counts > MAX_MENTIONS)
    is_faulty = np.where(links.kind == Kind.DELETE, ~cells.filled(links.ref), lacks_facts)

    def cause(row: int) -> str:
        time = None if times[row] == NO_TIME else times[row]
        event: Any = {"kind": links.kind[row], "time": time, "mentions": range(counts[row])}
        return str(check_event(event))

    sheet.reject(is_faulty, cause)


def _plain_columns(sheet: Sheet, layout: Layout, links: Links) -> dict[str, Any]:
    columns: dict[str, Any] = {}
    if "text" in layout.others:
        texts = links.text
        if sheet.header.tool.escapes_text:
            is_escaped = cells.matching(texts, r"&|\\n")
            texts = cells.rewritten(
                texts, is_escaped, lambda text: unescape(text.replace("\\n", "\n"))
            )
        columns["text"] = texts
        if cells.holds_any(texts, "\ufffd"):
            logger.warning(
                "%s has damaged characters in %s. If it is not UTF-8, name its --encoding.",
                sheet.origin,
                counted(int(cells.matching(texts, "\ufffd").sum()), "text"),
            )
    converters: dict[str, Callable[[str], object]] = {
        "lang": words.language_of,
        "sentiment": words.sentiment_of,
        "platform": str.encode,
    }
    for name, convert in converters.items():
        if name in layout.others:
            values, numbers = cells.each_distinct(sheet.values(layout.others[name]), convert)
            columns[name] = np.array(values, "O")[numbers]
    if "sentiment" in columns:
        written = sheet.values(layout.others["sentiment"])
        odd = np.flatnonzero(cells.filled(written) & np.isnan(columns["sentiment"].astype(float)))
        if len(odd):
            logger.warning(
                "%s: the sentiment %s is neither from -1 to 1, nor positive, neutral or negative. "
                "In %s like it, the text is scored instead.",
                sheet.place(odd[0]),
                quote(written[odd[0]].as_py()),
                counted(len(odd), "row"),
            )
    return columns


def _names(named: Listed, handles: Cells, count: int) -> Strings:
    known = cells.filled(handles)
    pairs = Listed.merged(
        Listed(np.flatnonzero(known), named.where(known).accounts),
        Listed(np.flatnonzero(known), handles.filter(pa.array(known))),
    )
    return cells.packed(named.rows[pairs.rows], pairs.accounts, count)


def _distinct_ids(columns: dict[str, Any]) -> Strings:
    """Rows that share an id are duplicates only if they share their link too.

    A table with a row for each link repeats the post's id. Where `id` is really the author's, the
    time tells posts apart.
    """
    ids: Strings = columns["id"]
    if not len(ids.data):
        return ids
    keys = ids.hashes()
    _, firsts, numbers = np.unique(keys, return_index=True, return_inverse=True)
    if len(firsts) == len(keys):
        return ids
    actors = columns["actor"].hashes()
    contents = actors * np.uint64(3) + columns["target"].hashes()
    if len(firsts) == len(np.unique(actors)):
        contents += columns["time"].view(np.uint64)
    rows = np.flatnonzero((keys != 0) & (contents != contents[firsts[numbers]]))
    pairs = zip(ids.take(rows).decode(), contents[rows].tolist(), strict=True)
    return ids.replace(
        rows, Strings.encoded(f"{each[:120]}#{content:016x}" for each, content in pairs)
    )


def _rows_of(column: Any, rows: Ints) -> Any:
    """Rows ascend. Where none between them is left out, nothing is copied."""
    start, end = int(rows[0]), int(rows[-1]) + 1
    if end - start > len(rows):
        return column.take(rows)
    if not isinstance(column, Strings):
        return column[start:end]
    offsets = column.offsets[start : end + 1]
    return Strings(column.data[offsets[0] : offsets[-1]], offsets - offsets[0])


def _fields(columns: dict[str, Any], rows: Ints) -> dict[str, Any]:
    fields = {name: _rows_of(column, rows) for name, column in columns.items()}
    if "text" in fields:
        fields["text"] = fields["text"].to_pylist()
    for name in fields.keys() & {"lang", "sentiment", "platform"}:
        fields[name] = fields[name].tolist()
    if "platform" in fields:
        fields = as_lists(fields)
        qualify(fields, fields.pop("platform"))
    return fields
