"""Files as a source: their format, their batches, and their events in time order."""

import logging
import sys
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

import numpy as np

from swaywatch.consumers.base.times import NO_TIME, now
from swaywatch.consumers.events.batch import Batch, Events, Origin, Rejection
from swaywatch.consumers.events.event import Kind
from swaywatch.consumers.events.tabulation import Tabulator
from swaywatch.consumers.formats.detection import (
    JSON,
    PARQUET,
    SAMPLE_LINES,
    WORKBOOKS,
    format_of,
    may_be_live,
    table_header,
    unknown_format,
)
from swaywatch.consumers.formats.encoding import SAMPLE_BYTES, as_utf8, encoding_of
from swaywatch.consumers.formats.json_text import one_value_a_line, spans_lines
from swaywatch.consumers.formats.lines import (
    STANDARD_INPUT,
    Block,
    DamagedFileError,
    ReadError,
    name_of,
    read_blocks,
)
from swaywatch.consumers.formats.readers.edge_list import EDGE_LISTS
from swaywatch.consumers.formats.readers.json_records import JsonReader
from swaywatch.consumers.formats.tables.header import Header
from swaywatch.consumers.formats.tables.options import TableOptions

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class FileReader:
    """Reads files of any format that holds events."""

    format: str | None = None
    """None takes each file's format from its first lines."""
    kinds: Mapping[str, Kind] = field(default_factory=dict)
    """By path, the kind of each row of a SNAP list."""
    tabulator: Tabulator = field(default_factory=Tabulator)
    tables: TableOptions = field(default_factory=TableOptions)
    on_progress: Callable[[int], None] = lambda _: None
    encoding: str | None = None
    """None tells each file's encoding from its first mebibyte."""

    def batches(self, path: str) -> Iterator[Batch]:
        """Yield a file's batches in file order."""
        name = name_of(path)
        origin = Origin(name)
        is_pipe = not (sys.stdin.seekable() if path == STANDARD_INPUT else Path(path).is_file())
        damage: list[Rejection] = []
        packed: list[bytes] = []

        def as_lines(chunks: Iterator[bytes]) -> Iterator[bytes]:
            nonlocal origin
            start, chunks = _start_of(chunks, is_pipe)
            if start.startswith((PARQUET, *WORKBOOKS)):
                packed.append(b"".join(chunks))
                return iter(())
            chunks = as_utf8(chunks, self.encoding or encoding_of(start))
            start = next(chunks, b"")
            if not spans_lines(start):
                return chain([start], chunks)
            origin = replace(origin, unit="record")
            return one_value_a_line(chain([start.removeprefix(BOM_UTF8)], chunks))

        def whole_blocks() -> Iterator[Block]:
            try:
                yield from read_blocks(path, self.on_progress, as_lines)
            except DamagedFileError as error:
                damage.append(Rejection.of(origin, error.line, str(error), b""))

        found, blocks = self._detect(whole_blocks(), name)
        kind = self.kinds.get(path, Kind.MENTION)
        if packed or isinstance(found, Header):
            # Importing Arrow takes a tenth of a second, which other formats are spared.
            from swaywatch.consumers.formats.tables import binary, reader, splitting

            if not isinstance(found, Header) or packed:
                sheet, format_name = binary.read(packed[0], name, self.tables.columns)
            else:
                if is_pipe:
                    logger.info("This is a table, so it is read once the pipe has ended.")
                sheet, format_name = splitting.split(blocks, origin, found), "csv"
            yield from reader.read_table(sheet, format_name, kind, self.tables, self.tabulator)
        elif found in EDGE_LISTS:
            yield Batch(Events.empty(), formats=frozenset([found]))
            yield from EDGE_LISTS[found](blocks, origin, kind)
        else:
            if self.tables.columns:
                logger.warning("%s is JSON, to which --columns does not apply.", origin)
            records = JsonReader(self.tabulator, None if found == JSON else found)
            for block in blocks:
                lines = block.data.split(b"\n")[:-1]
                numbers = range(block.first_line, block.first_line + len(lines))
                yield records.read(lines, origin, numbers, np.full(len(lines), now()))
        yield Batch(Events.empty(), damage)

    def _detect(self, blocks: Iterator[Block], name: str) -> tuple[str | Header, Iterator[Block]]:
        """Return the format or a table's header, and the blocks again."""
        seen: list[Block] = []
        lines: list[bytes] = []
        columns = self.tables.columns
        for block in blocks:
            seen.append(block)
            lines += block.data.split(b"\n", SAMPLE_LINES)[:-1]
            if self.format == "csv":
                found: str | Header | None = table_header(lines, columns)
            else:
                found = self.format or format_of(lines, columns, name)
            if found:
                return found, chain(seen, blocks)
            if len(lines) >= SAMPLE_LINES:
                break
        if error := unknown_format(lines, columns, name):
            raise error
        return "snap", chain(seen, blocks)

    def in_time_order(self, paths: Sequence[str], report: Callable[[Batch], None]) -> Events:
        """Merge the files' events. `report` gets the rejections and skips as they are found."""
        files = []
        for path in paths:
            parts = []
            for batch in self.batches(path):
                parts.append(batch.events)
                report(replace(batch, events=Events.empty()))
            files.append(_date_by_predecessor(Events.concat(parts)))
        events = Events.concat(files)
        del files, parts
        # What is still undated had nothing before it in its file, so it applies to all the rest.
        latest = events.time.max(initial=NO_TIME)
        events = replace(events, time=np.where(events.time == NO_TIME, latest, events.time))
        if (np.diff(events.time) >= 0).all():
            return events
        return events.take(np.argsort(events.time, kind="stable"))


def _start_of(chunks: Iterator[bytes], is_pipe: bool) -> tuple[bytes, Iterator[bytes]]:
    """Return a file's first bytes, the same however a pipe cuts it, and all its chunks."""
    start = b""
    try:
        for chunk in chunks:
            start += chunk
            if is_pipe and may_be_live(start):
                return start.partition(b"\n")[0], chain([start], chunks)
            if len(start) >= SAMPLE_BYTES:
                break
    except ReadError as error:
        chunks = _raising(error)  # What came before the damage is still read.
    return start[:SAMPLE_BYTES], chain([start], chunks)


def _raising(error: Exception) -> Iterator[bytes]:
    yield from ()
    raise error


def _date_by_predecessor(events: Events) -> Events:
    """Give each delete that has no time that of the record before it."""
    dated = np.where(events.time == NO_TIME, 0, np.arange(len(events)))
    times = events.time[np.maximum.accumulate(dated)]
    return replace(events, time=times, deadline=np.zeros_like(times))
