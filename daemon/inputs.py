"""Loads the files that a command names."""

from collections.abc import Callable, Sequence
from pathlib import Path

from swaywatch.consumers.batch import Batch, Events
from swaywatch.consumers.errors import UsageError
from swaywatch.consumers.event import Kind
from swaywatch.consumers.files import FileReader
from swaywatch.consumers.lines import STANDARD_INPUT
from swaywatch.consumers.readers.canonical import Scorer
from swaywatch.consumers.times import NO_TIME
from swaywatch.daemon.settings import Settings
from swaywatch.daemon.terminal import progress


def total_size(paths: Sequence[str]) -> int | None:
    """Return the files' bytes, if known. A missing one is reported before any work starts."""
    try:
        sizes = [0 if path == STANDARD_INPUT else Path(path).stat().st_size for path in paths]
    except OSError as error:
        raise UsageError(f"Cannot read {error.filename}: {error.strerror}.") from None
    return sum(sizes) if all(sizes) else None


def reader_for(
    settings: Settings, scorer: Scorer | None, on_progress: Callable[[int], None] = lambda _: None
) -> FileReader:
    return FileReader(settings.format, Kind[settings.kind.upper()], scorer, on_progress)


def load(
    paths: Sequence[str], settings: Settings, scorer: Scorer | None, report: Callable[[Batch], None]
) -> Events:
    """Return the files' events in time order."""
    with progress("Reading", total_size(paths)) as advance:
        events = reader_for(settings, scorer, advance).in_time_order(paths, report)
    if not (events.time != NO_TIME).any():
        raise nothing_usable(paths)
    return events


def nothing_usable(paths: Sequence[str]) -> UsageError:
    names = ", ".join("standard input" if path == STANDARD_INPUT else path for path in paths)
    return UsageError(f"There is no usable event in {names}.")
