"""A table's rows, a stretch at a time, turned into columns."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from io import StringIO
from itertools import accumulate, chain, islice

from swaywatch.consumers.batch import Origin, Rejection
from swaywatch.consumers.errors import UsageError
from swaywatch.consumers.event import MAX_RECORD_BYTES, TOO_LARGE
from swaywatch.consumers.lines import Block
from swaywatch.consumers.tables.header import Header

_END = "\0"  # Follows the file as a row of its own, unless a quotation mark is still open.
_LIKE_A_TIME = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|\d{10}")


@dataclass
class Sheet:
    """Rows that were set aside, as skips or rejections, are not in the columns."""

    origin: Origin
    header: Header
    first_line: int
    rows: list[list[str]]
    kept: Sequence[int] = ()
    skipped: Counter[str] = field(default_factory=Counter)
    _causes: dict[int, str] = field(default_factory=dict)

    def column(self, place: int | None) -> list[str]:
        if place is None:
            return [""] * len(self.kept)
        rows = (
            self.rows if len(self.kept) == len(self.rows) else map(self.rows.__getitem__, self.kept)
        )
        return [row[place].strip() for row in rows]

    def reject(self, row: int, cause: str) -> None:
        self._causes.setdefault(self.kept[row], cause)

    def sound_rows(self) -> list[int] | None:
        """Return the rows that are not rejected, or None if that is all of them."""
        if not self._causes:
            return None
        return [row for row, index in enumerate(self.kept) if index not in self._causes]

    def place(self, row: int) -> str:
        return self.origin.place(self._lines[self.kept[row]])

    def rejections(self) -> list[Rejection]:
        join = self.header.delimiter.join
        return [
            Rejection.of(self.origin, self._lines[index], cause, join(self.rows[index]).encode())
            for index, cause in sorted(self._causes.items())
        ]

    def sort_out(self, spans_lines: bool, cut_short: bool) -> None:
        """Keep the rows that fit the header. Some programs trim empty cells off their ends."""
        names, actor = self.header.names, self.header.places["actor"]
        self.kept = range(len(self.rows))
        if not spans_lines and set(map(len, self.rows)) == {len(names)}:
            actors = self.column(actor)
            if "" not in actors and names[actor] not in actors:
                return
        kept = []
        for index, row in enumerate(self.rows):
            if (
                len(row) == len(names)
                and not spans_lines
                and row[actor].strip() not in ("", names[actor])
            ):
                kept.append(index)
            elif not "".join(row).strip():
                self.skipped["blank"] += 1
            elif self.header.line and [cell.strip() for cell in row] == names:
                self.skipped["header"] += 1
            elif cause := self._fault_in(row, cut_short and index == len(self.rows) - 1):
                self._causes[index] = cause
            else:
                row += [""] * (len(names) - len(row))
                kept.append(index)
        self.kept = kept

    def _fault_in(self, row: list[str], cut_short: bool) -> str | None:
        width, whole = len(self.header.names), "".join(row)
        swallowed = [
            line
            for line in whole.split("\n")[1:]
            if line.count(self.header.delimiter) >= width - 1 and _LIKE_A_TIME.search(line)
        ]
        if swallowed or whole.endswith(f"\n{_END}"):
            lines = whole.count("\n") + (not whole.endswith(_END))
            return (
                f"a quotation mark is not closed where it should be, which loses {lines:,} line(s)"
            )
        if "".join(row[width:]).strip() or (cut_short and len(row) < width):
            return f"it has {len(row)} fields, but the header has {width}"
        return None

    @cached_property
    def _lines(self) -> list[int]:
        heights = (1 + "".join(row).count("\n") for row in self.rows)
        return list(accumulate(heights, initial=self.first_line))


def sheets_of(blocks: Iterable[Block], origin: Origin, header: Header) -> Iterator[Sheet]:
    """Yield about a block's rows at a time, so that a live pipe is not kept waiting."""
    lines_in, cut_short = 0, False

    def texts() -> Iterator[Iterable[str]]:
        nonlocal lines_in, cut_short
        for block in blocks:
            lines_in, cut_short = lines_in + block.data.count(b"\n"), block.unfinished
            yield StringIO(_decode(block, origin), newline="\n")
        yield [_END]

    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))
    lines = islice(chain.from_iterable(texts()), header.line, None)
    reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True)
    while True:
        before = header.line + reader.line_num
        rows: list[list[str]] = []
        fault = None
        try:
            rows.extend(islice(reader, 1))
            rows.extend(islice(reader, max(lines_in - header.line - reader.line_num, 0)))
        except csv.Error as error:
            fault = TOO_LARGE if "limit" in str(error) else "a CR stands outside quotation marks"
        spans_lines = header.line + reader.line_num - before > len(rows)
        if not (rows or fault):
            return
        sheet = Sheet(origin, header, before + 1, rows[:-1] if rows[-1:] == [[_END]] else rows)
        sheet.sort_out(spans_lines, cut_short)
        if fault:
            sheet.rows.append([])
            sheet._causes[len(sheet.rows) - 1] = fault
        yield sheet


def _decode(block: Block, origin: Origin) -> str:
    try:
        return block.data.decode()
    except UnicodeDecodeError as error:
        if block.unfinished and error.start > len(block.data) - 5:
            return block.data[: error.start].decode() + "\n"
        line = block.first_line + block.data.count(b"\n", 0, error.start)
        raise UsageError(
            f"{origin.place(line)} is not UTF-8: save the file as CSV UTF-8."
        ) from None
