"""SNAP's `actor target time` lists, the Higgs list with its `RT|MT|RE` column, and KONECT's."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from swaywatch.consumers.base.arrays import Bools, Ints, starts_run
from swaywatch.consumers.base.errors import UsageError, quote
from swaywatch.consumers.base.strings import Strings
from swaywatch.consumers.base.times import (
    EARLIEST,
    LARGEST_IN_SECONDS,
    NO_TIME,
    SECOND,
    now,
    parse_time,
)
from swaywatch.consumers.events.batch import (
    Batch,
    Events,
    Origin,
    Rejection,
    implausible,
    why_implausible,
)
from swaywatch.consumers.events.event import Kind
from swaywatch.consumers.events.validation import MAX_RECORD_BYTES, TOO_LARGE
from swaywatch.consumers.formats.lines import Block
from swaywatch.consumers.formats.readers.rows import SplitLines, faulty_ids

HIGGS_KINDS = {b"RT": Kind.REPOST, b"RE": Kind.REPLY, b"MT": Kind.MENTION}


def _read_snap(blocks: Iterable[Block], origin: Origin, kind: Kind) -> Iterator[Batch]:
    """Read each row as one event of `kind`. Identical rows are separate events."""
    return _read(blocks, origin, "actor target time", lambda rows: np.full(len(rows.valid), kind))


def _read_konect(blocks: Iterable[Block], origin: Origin, kind: Kind) -> Iterator[Batch]:
    blocks = iter(blocks)
    first = next(blocks, Block(1, b"\n"))
    traits = first.data.partition(b"\n")[0].lstrip(b"%").lower().split()
    fields = SplitLines(first)
    if b"bip" in traits:
        raise UsageError(f"{origin} is bipartite: its two columns are not the same users.")
    if 0 < fields.counts.max(initial=0) < 4:
        raise UsageError(f"{origin} has no times in a fourth column; `select` reads such graphs.")

    def kinds(rows: _Rows) -> Ints:
        negative = rows.negative_weights()
        if b"dynamic" in traits:
            return np.where(negative, Kind.UNFOLLOW, Kind.FOLLOW)
        if b"signed" in traits or b"multisigned" in traits:
            rows.skip(negative, "negative")
        return np.full(len(negative), kind)

    for batch in _read(chain([first], blocks), origin, "actor target weight time", kinds):
        yield batch
        if b"sym" in traits:
            events = batch.events
            yield Batch(replace(events, actor=events.target, target=events.actor))


def _read_higgs(blocks: Iterable[Block], origin: Origin, _: Kind) -> Iterator[Batch]:
    """Read adjacent rows with the same users and second as one event: RT, else RE, else MT."""
    held = Events.empty()
    for batch in _read(blocks, origin, "actor target time RT|MT|RE", _Rows.higgs_kinds):
        rows = Events.concat([held, batch.events])
        starts = np.flatnonzero(starts_run(rows.time, rows.actor.hashes(), rows.target.hashes()))
        # Kinds are numbered in this same order of preference.
        merged = replace(rows.take(starts), kind=np.minimum.reduceat(rows.kind, starts))
        # The last event may go on in the next block.
        last = np.arange(len(merged)) == len(merged) - 1
        held = merged.where(last)
        skipped = batch.skipped + Counter(merged=len(rows) - len(merged))
        yield Batch(merged.where(~last), batch.rejections, skipped)
    yield Batch(held)


EDGE_LISTS = {"snap": _read_snap, "higgs": _read_higgs, "konect": _read_konect}


def _read(
    blocks: Iterable[Block], origin: Origin, layout: str, kinds_of: Callable[["_Rows"], Ints]
) -> Iterator[Batch]:
    earliest = None
    for block in blocks:
        rows = _Rows(block, layout)
        times = rows.times(layout.split().index("time"))
        if earliest is None:
            dated = times[times != NO_TIME]
            if len(dated):
                counts_from_zero = np.median(dated) < EARLIEST
                earliest = 0 if counts_from_zero else EARLIEST
        written = now()
        for row in np.flatnonzero(implausible(times, written, earliest or 0)):
            rows.reject(row, why_implausible(int(times[row]), written))
        actors, targets = rows.ids(0), rows.ids(1)
        events = Events.of(times, kinds_of(rows).astype(np.uint8), actors, target=targets)
        yield Batch(events.where(rows.valid), rows.rejections(origin), +rows.skipped)


class _Rows:
    """The lines of a block that have the expected fields, and what is wrong with the others."""

    def __init__(self, block: Block, layout: str) -> None:
        self._fields = fields = SplitLines(block)
        self.skipped = fields.skipped
        too_large = fields.line_lengths > MAX_RECORD_BYTES
        fits = (fields.counts == len(layout.split())) & ~too_large
        self._causes: dict[int, str] = {}
        for row in np.flatnonzero(~fits).tolist():
            if too_large[row]:
                self._causes[row] = TOO_LARGE
            else:
                self._causes[row] = f"expected `{layout}`, found {fields.counts[row]} field(s)"
        self._fitting = np.flatnonzero(fits)
        self.valid: Bools = np.ones(len(self._fitting), np.bool_)

    def reject(self, row: int | np.integer, cause: str) -> None:
        self.valid[row] = False
        self._causes.setdefault(int(self._fitting[row]), cause)

    def rejections(self, origin: Origin) -> list[Rejection]:
        fields = self._fields
        return [
            Rejection.of(origin, int(fields.line_numbers[row]), cause, fields.line(row))
            for row, cause in sorted(self._causes.items())
        ]

    def ids(self, field: int) -> Strings:
        ids = self._column(field)
        for row, cause in faulty_ids(ids).items():
            self.reject(row, cause)
        return ids

    def skip(self, rows: Bools, reason: str) -> None:
        """Call this after the checks that reject."""
        self.skipped[reason] += int(np.count_nonzero(rows & self.valid))
        self.valid &= ~rows

    def negative_weights(self) -> Bools:
        weights = self._column(2)
        negative: Bools = weights.data[weights.offsets[:-1]] == ord("-")
        return negative

    def times(self, field: int) -> Ints:
        cells = self._column(field)
        seconds = cells.whole_numbers()
        times = seconds * SECOND
        others = np.flatnonzero((seconds < 0) | (seconds >= LARGEST_IN_SECONDS))
        for row, cell in zip(others, cells.take(others).cells(), strict=True):
            try:
                times[row] = parse_time(cell.decode(errors="replace"))
            except ValueError as error:
                times[row] = NO_TIME
                self.reject(row, f"time {quote(cell)} {error}")
        return times

    def higgs_kinds(self) -> Ints:
        cells = self._column(3)
        kinds = np.full(len(cells), -1)
        hashes = cells.hashes()
        codes = Strings.of(list(HIGGS_KINDS)).hashes()
        for code, kind in zip(codes, HIGGS_KINDS.values(), strict=True):
            kinds[hashes == code] = kind
        others = np.flatnonzero(kinds < 0)
        for row, cell in zip(others, cells.take(others).cells(), strict=True):
            if cell.upper() in HIGGS_KINDS:
                kinds[row] = HIGGS_KINDS[cell.upper()]
            else:
                self.reject(row, f"kind {quote(cell)} is not RT, MT or RE")
        return kinds

    def _column(self, field: int) -> Strings:
        return self._fields.column(field, self._fitting)
