"""JSON records, canonical or a platform's own, from a file's lines or from Kafka."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np
from pydantic_core import from_json

from swaywatch.consumers.base.arrays import Ints
from swaywatch.consumers.base.errors import quote
from swaywatch.consumers.base.times import NO_TIME
from swaywatch.consumers.events.batch import Batch, Origin, Rejection
from swaywatch.consumers.events.event import check_event, parse_unqualified, qualify
from swaywatch.consumers.events.tabulation import Fields, Tabulator
from swaywatch.consumers.events.validation import (
    MAX_RECORD_BYTES,
    TOO_LARGE,
    as_utf8,
    without_half_characters,
)
from swaywatch.consumers.formats.platforms.common import Finding, Outcome
from swaywatch.consumers.formats.readers.documents import records_in
from swaywatch.consumers.formats.readers.shapes import CANONICAL, Shape, shapes_of

_ABSENT = {"time": NO_TIME, "actor": b"", "target": b"", "id": b"", "ref": b""}
_REPLACEMENT = "\N{REPLACEMENT CHARACTER}".encode()


class _InnerError(ValueError):
    """What is wrong with one of the records in a document."""

    def __init__(self, cause: ValueError, record: bytes) -> None:
        super().__init__(str(cause))
        self.record = record


class JsonReader:
    """Turns JSON records into batches.

    Each record is told by its own keys, so one file or topic may mix formats. The shape of
    the record before is tried first, but only by a shortcut that gives the same result.
    """

    def __init__(self, tabulator: Tabulator, format_: str | None = None) -> None:
        self._tabulator = tabulator
        self._shapes = shapes_of(format_)
        self._likely = self._shapes[0]

    def read(
        self, records: Sequence[bytes], origin: Origin, numbers: Sequence[int], written: Ints
    ) -> Batch:
        """Return the records' events, rejections and skips. A bad record costs only itself.

        `numbers` and `written` give each record's line or offset, and when it was written.
        """
        rows: list[Any] = []
        indices: list[int] = []
        faults: list[tuple[int, ValueError]] = []
        skips: list[tuple[int, str]] = []
        native: set[int] = set()
        formats: set[str] = set()
        outcome: Any
        for index, record in enumerate(records):
            shape = self._likely
            try:
                if shape is CANONICAL:
                    rows.append(parse_unqualified(record))
                    indices.append(index)
                    continue
                findings = shape.shortcut(record)
                formats.add(shape.format)
                native.add(index)
            except ValueError:
                findings, is_canonical = self._read_by_keys(record, formats)
                if not is_canonical:
                    native.add(index)
            if len(findings) != 1 or type(findings[0]) is bytes:
                findings = list(self._outcomes_of(findings, formats))
            for outcome in findings:
                if isinstance(outcome, str):
                    skips.append((numbers[index], outcome))
                elif isinstance(outcome, ValueError):
                    faults.append((index, outcome))
                elif cause := check_event(outcome):
                    faults.append((index, ValueError(cause)))
                else:
                    rows.append(outcome)
                    indices.append(index)

        originals: list[bytes | None] = []
        if self._tabulator.scorer is None:  # The events are only passing through.
            originals = [None if i in native else records[i] for i in indices]
        rows_at = np.array(indices, np.int64)
        events, causes = self._tabulator.events(_fields_of(rows), written[rows_at], originals)
        faults += [(indices[row], ValueError(cause)) for row, cause in causes.items()]
        rejections = _rejections_of(faults, records, origin, numbers)
        if not native.issuperset(indices):
            formats.add(CANONICAL.format)
        skipped = Counter(reason for _, reason in skips)
        places = np.delete(np.asarray(numbers, np.int64)[rows_at], list(causes))
        return Batch(events, rejections, skipped, frozenset(formats), places, skips)

    def _outcomes_of(self, findings: Sequence[Finding], formats: set[str]) -> Iterator[Outcome]:
        """Yield the outcomes, reading each record that was found inside another."""
        for finding in findings:
            if not isinstance(finding, bytes):
                yield finding
                continue
            try:
                inner = self._likely.shortcut(finding)
                formats.add(self._likely.format)
            except ValueError:
                inner, _ = self._read_by_keys(finding, formats)
            for outcome in self._outcomes_of(inner, formats):
                yield _InnerError(outcome, finding) if type(outcome) is ValueError else outcome

    def _read_by_keys(self, record: bytes, formats: set[str]) -> tuple[Sequence[Finding], bool]:
        """Return what a record holds, and whether it is a canonical event just as it stands."""
        if len(record) > MAX_RECORD_BYTES:
            return (ValueError(TOO_LARGE),), False
        if not record.strip():
            return ("blank",), False
        if (mended := as_utf8(record)) != record:
            findings, _ = self._read_by_keys(mended, formats)
            return list(map(_with_sound_ids, self._outcomes_of(findings, formats))), False
        fields = _object_of(record)
        shape = next((each for each in self._shapes if each.fits(fields)), None)
        if (shape is None or shape.yields_to_documents) and (inner := records_in(fields)):
            return inner, False
        shape = shape or self._shapes[0]
        if fields and shape is CANONICAL and not fields.keys() & {"kind", "actor", "time"}:
            found = ", ".join(map(quote, sorted(fields)[:8]))
            return (ValueError(f"it is in no known format; its keys are {found}"),), False
        return self._read_as(shape, record, formats), shape is CANONICAL

    def _read_as(self, shape: Shape, record: bytes, formats: set[str]) -> Sequence[Finding]:
        try:
            findings = shape.read(record)
        except ValueError as error:
            return (ValueError(str(error)),)  # Without its traceback, which holds the record.
        formats.add(shape.format)
        if shape.has_shortcut:
            self._likely = shape
        return findings


def _rejections_of(
    faults: list[tuple[int, ValueError]],
    records: Sequence[bytes],
    origin: Origin,
    numbers: Sequence[int],
) -> list[Rejection]:
    """Return the rejections in order. Those of one page share a single copy of its start."""
    rejections = []
    for index, own in groupby(sorted(faults, key=itemgetter(0)), key=itemgetter(0)):
        whole = Rejection.of(origin, numbers[index], "", records[index])
        for _, error in own:
            if isinstance(error, _InnerError):
                rejections.append(Rejection.of(origin, numbers[index], str(error), error.record))
            else:
                rejections.append(replace(whole, cause=str(error)))
    return rejections


def _object_of(record: bytes) -> dict[str, Any]:
    try:
        value = from_json(without_half_characters(record))
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}


def _with_sound_ids(outcome: Outcome) -> Outcome:
    """Keep ids with replaced bytes out, since two accounts could have become one."""
    if not isinstance(outcome, dict):
        return outcome
    ids: dict[str, Any] = dict(outcome)
    for name in ("actor", "target", "id", "ref", "platform"):
        if _REPLACEMENT in (ids.get(name) or b""):
            return ValueError(f"{name} is not UTF-8")
    if mentions := outcome.get("mentions"):
        outcome["mentions"] = [user for user in mentions if _REPLACEMENT not in user]
    return outcome


def _fields_of(rows: list[Any]) -> Fields:
    """Turn events into columns, with each one's platform before its ids."""
    fields: dict[str, Any] = {}
    for name in sorted({"kind", "time"}.union(*rows)):
        if absent := _ABSENT.get(name):
            fields[name] = [absent if (value := row.get(name)) is None else value for row in rows]
        elif name in _ABSENT:
            fields[name] = [row.get(name) or b"" for row in rows]
        else:
            fields[name] = [row.get(name) for row in rows]
    qualify(fields, fields.get("platform", ()))
    return fields
