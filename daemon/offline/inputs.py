"""Loads the files that a command names."""

import logging
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC
from itertools import cycle
from pathlib import Path

from swaywatch.consumers.base.errors import UsageError
from swaywatch.consumers.base.times import NO_TIME
from swaywatch.consumers.events.batch import Batch, Events
from swaywatch.consumers.events.event import Kind
from swaywatch.consumers.events.tabulation import Scorer, Tabulator
from swaywatch.consumers.formats.lines import STANDARD_INPUT, name_of
from swaywatch.consumers.formats.tables.options import TableOptions
from swaywatch.consumers.graphs.follows import read_follows
from swaywatch.consumers.sources.files import FileReader
from swaywatch.daemon.config.options import ReplayOptions
from swaywatch.daemon.config.period import Period
from swaywatch.daemon.offline.cutting import within
from swaywatch.daemon.offline.unmatched_terms import TermTracker, warn_of_unmatched
from swaywatch.daemon.render.terminal import progress
from swaywatch.state.window.follows import Follows

logger = logging.getLogger(__name__)


def total_size(paths: Sequence[str]) -> int | None:
    """Return the files' bytes, if known. A missing one is reported before any work starts."""
    most_reads = 0 if sys.stdin is None else 1
    if paths.count(STANDARD_INPUT) > most_reads:
        raise UsageError("Standard input (-) must be open, and can be read only once.")
    try:
        sizes = [0 if path == STANDARD_INPUT else Path(path).stat().st_size for path in paths]
    except OSError as error:
        raise UsageError(f"Cannot read {error.filename}: {error.strerror}.") from None
    return sum(sizes) if all(sizes) else None


def reader_for(options: ReplayOptions, paths: Sequence[str], scorer: Scorer | None) -> FileReader:
    """Return the reader of these files. With no scorer, events keep their JSON."""
    kinds = [Kind[name.upper()] for name in options.kind]
    if len(kinds) not in (1, len(paths)):
        raise UsageError(f"--kind names {len(kinds)} kinds: give one, or one for each file.")
    tables = TableOptions(
        dict(options.columns.items()), options.dates, options.timezone or UTC, options.ids
    )
    tabulator = Tabulator(scorer, TermTracker(options.campaign))
    kind_by_path = dict(zip(paths, cycle(kinds)))
    return FileReader(options.format, kind_by_path, tabulator, tables, encoding=options.encoding)


def standing_follows(path: Path | None) -> Follows | None:
    """Read the file that --follows names, if it names one."""
    if path is None:
        return None
    with progress("Reading follows", total_size([str(path)])) as advance:
        return Follows(*read_follows(str(path), advance))


def load(
    paths: Sequence[str],
    reader: FileReader,
    report: Callable[[Batch], None],
    period: Period | None = None,
) -> Events:
    """Return the files' events in time order, and warn of each term that matches no text."""

    def report_with_hints(batch: Batch) -> None:
        for hint in batch.hints:
            logger.info("%s", hint)
        report(batch)

    with progress("Reading", total_size(paths)) as advance:
        events = replace(reader, on_progress=advance).in_time_order(paths, report_with_hints)
    if not (events.time != NO_TIME).any():
        raise nothing_usable(paths)
    warn_of_unmatched(reader.tabulator.campaigns, events)
    return within(period, events, report) if period else events


def nothing_usable(paths: Sequence[str]) -> UsageError:
    """Return the error for files that gave no event."""
    names = ", ".join(map(name_of, paths))
    return UsageError(f"There is no usable event in {names}.")
