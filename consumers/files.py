"""Files as a source: their format, their batches, and their events in time order."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice

import numpy as np

from swaywatch.consumers.batch import Batch, Events, Origin, Rejection
from swaywatch.consumers.errors import UsageError
from swaywatch.consumers.event import MAX_RECORD_BYTES, Kind, quote
from swaywatch.consumers.lines import Block, DamagedFileError, name_of, read_blocks
from swaywatch.consumers.readers.canonical import Scorer, read_canonical
from swaywatch.consumers.readers.edge_list import read_higgs, read_snap
from swaywatch.consumers.readers.rows import COMMENT_MARKS
from swaywatch.consumers.times import NO_TIME, now

_LOOKS_LIKE = {
    "events": re.compile(rb"\{"),
    "higgs": re.compile(rb"\S+\s+\S+\s+[0-9]\S*\s+(?i:RT|MT|RE)$"),
    "snap": re.compile(rb"[^\s,;\0]+\s+[^\s,;]+\s+[0-9][0-9T:.+Z-]*$"),
}
_SAMPLE_LINES = 100


@dataclass(frozen=True)
class FileReader:
    format: str | None = None
    """None takes each file's format from its first lines."""
    kinds: Mapping[str, Kind] = field(default_factory=dict)
    """By path, the kind of each row of a SNAP list."""
    scorer: Scorer | None = None
    passing_limit: int = MAX_RECORD_BYTES
    """Without a scorer, the largest record that can be passed on."""
    on_progress: Callable[[int], None] = lambda _: None

    def batches(self, path: str) -> Iterator[Batch]:
        """Yield a file's batches in file order."""
        origin = Origin(name_of(path))
        damage: list[Rejection] = []

        def whole_blocks() -> Iterator[Block]:
            try:
                yield from read_blocks(path, self.on_progress)
            except DamagedFileError as error:
                damage.append(Rejection.of(origin, error.line, str(error), b""))

        detected, blocks = self.format, whole_blocks()
        if detected is None:
            detected, blocks = _detect(blocks, origin)
        if detected == "higgs":
            yield from read_higgs(blocks, origin)
        elif detected == "snap":
            yield from read_snap(blocks, origin, self.kinds.get(path, Kind.MENTION))
        else:
            yield from (self._read_json_lines(block, origin) for block in blocks)
        yield Batch(Events.empty(), damage)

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

    def _read_json_lines(self, block: Block, origin: Origin) -> Batch:
        lines = block.data.split(b"\n")[:-1]
        numbers = range(block.first_line, block.first_line + len(lines))
        written = np.full(len(lines), now())
        return read_canonical(lines, origin, numbers, written, self.scorer, self.passing_limit)


def _date_by_predecessor(events: Events) -> Events:
    """Give each delete that has no time that of the record before it."""
    dated = np.where(events.time == NO_TIME, 0, np.arange(len(events)))
    times = events.time[np.maximum.accumulate(dated)]
    return replace(events, time=times, deadline=np.zeros_like(times))


def _detect(blocks: Iterator[Block], origin: Origin) -> tuple[str, Iterator[Block]]:
    """Return the format that most of the first lines fit, and the blocks again."""
    seen: list[Block] = []
    sample: list[bytes] = []
    votes: Counter[str] = Counter()
    for block in blocks:
        seen.append(block)
        sample += _first_records(block.data.split(b"\n"))
        votes.update(
            name for line in sample for name, fit in _LOOKS_LIKE.items() if fit.match(line)
        )
        if votes or len(sample) >= _SAMPLE_LINES:
            break
    if sample and b"\r" in sample[0]:
        raise UsageError(f"The lines of {origin} end in CR alone: save it with LF or CRLF.")
    if sample and re.fullmatch(rb"\[\s*(\{.*)?", sample[0]):
        raise UsageError(f"{origin} is one JSON array: put one event on each line (`jq -c '.[]'`).")
    if sample and not votes:
        raise UsageError(
            f"Cannot tell the format of {origin} from its first line, {quote(sample[0])}: "
            "expected UTF-8 text with a JSON event or `actor target time` on each line."
        )
    return votes.most_common(1)[0][0] if votes else "snap", chain(seen, blocks)


def _first_records(lines: Iterable[bytes]) -> list[bytes]:
    filled = filter(None, map(bytes.strip, lines))
    return list(islice((line for line in filled if line[0] not in COMMENT_MARKS), _SAMPLE_LINES))
