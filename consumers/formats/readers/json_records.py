"""JSON records, canonical or a platform's own, from a file's lines or from Kafka."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from pydantic_core import from_json

from swaywatch.consumers.base.arrays import Ints
from swaywatch.consumers.base.errors import quote
from swaywatch.consumers.base.times import NO_TIME
from swaywatch.consumers.events.batch import Batch, Origin, Rejection
from swaywatch.consumers.events.event import check_event, parse_unqualified, qualify
from swaywatch.consumers.events.tabulation import Fields, Tabulator
from swaywatch.consumers.events.validation import MAX_RECORD_BYTES, without_half_characters
from swaywatch.consumers.formats.platforms import bluesky, mastodon, reddit, twitter_v1, twitter_v2
from swaywatch.consumers.formats.platforms.common import Outcome

_ABSENT = {"time": NO_TIME, "actor": b"", "target": b"", "id": b"", "ref": b""}


class _Shape(NamedTuple):
    format: str
    keys: frozenset[str]
    """A record with all of these has this shape."""
    read: Callable[[bytes], Sequence[Outcome]]


def _shape(format_: str, keys: str, read: Callable[[bytes], Sequence[Outcome]]) -> _Shape:
    return _Shape(format_, frozenset(keys.split()), read)


_CANONICAL = _shape("events", "kind actor", lambda record: (parse_unqualified(record),))
# Of each format, the first shape words the errors of a record that has none.
_SHAPES = (
    _CANONICAL,
    _shape("bluesky", "did time_us", bluesky.read_jetstream),
    _shape("bluesky", "$type payload", bluesky.read_envelope),
    _shape("reddit", "created_utc", reddit.read_reddit),
    _shape("mastodon", "account created_at", mastodon.read_status),
    _shape("mastodon", "event payload", mastodon.read_stream),
    _shape("twitter", "data", twitter_v2.read_page),
    _shape("twitter", "id_str", twitter_v1.read_tweet),
    _shape("twitter", "id action", twitter_v2.read_compliance),
    _shape("twitter", "author_id", twitter_v2.read_flat),
    *(_shape("twitter", key, twitter_v2.read_empty_page) for key in ("errors", "meta")),
    *(_shape("twitter", key, twitter_v1.read_notice) for key in twitter_v1.NOTICES),
)


class JsonReader:
    """Turns JSON records into batches.

    Each record is told by its own keys, so one file or topic may mix formats.
    """

    def __init__(self, tabulator: Tabulator, format_: str | None = None) -> None:
        self._tabulator = tabulator
        self._shapes = [shape for shape in _SHAPES if format_ in (None, shape.format)]
        self._likely = self._shapes[0]

    def read(
        self, records: Sequence[bytes], origin: Origin, numbers: Sequence[int], written: Ints
    ) -> Batch:
        """Return the records' events, rejections and skips. A bad record costs only itself.

        `numbers` and `written` give each record's line or offset, and when it was written.
        """
        rows: list[Any] = []
        indices: list[int] = []
        faults: list[tuple[int, str]] = []
        skips: list[tuple[int, str]] = []
        native: set[int] = set()
        formats: set[str] = set()
        shape = self._likely
        for index, record in enumerate(records):
            try:
                if shape is _CANONICAL:
                    rows.append(parse_unqualified(record))
                    indices.append(index)
                    continue
                outcomes = shape.read(record)
            except ValueError as error:
                outcomes, shape = self._read_anew(record, shape, error)
            for outcome in outcomes:
                if isinstance(outcome, str):
                    skips.append((numbers[index], outcome))
                elif isinstance(outcome, ValueError):
                    faults.append((index, str(outcome)))
                elif cause := check_event(outcome):
                    faults.append((index, cause))
                else:
                    rows.append(outcome)
                    indices.append(index)
            if shape is not _CANONICAL:
                native.add(index)
                formats.add(shape.format)
        self._likely = shape

        originals: list[bytes | None] = []
        if self._tabulator.scorer is None:  # The events are only passing through.
            originals = [None if i in native else records[i] for i in indices]
        rows_at = np.array(indices, np.int64)
        events, causes = self._tabulator.events(_fields_of(rows), written[rows_at], originals)
        faults += [(indices[row], cause) for row, cause in causes.items()]
        rejections = [
            Rejection.of(origin, numbers[i], cause, records[i]) for i, cause in sorted(faults)
        ]
        if not native.issuperset(indices):
            formats.add(_CANONICAL.format)
        skipped = Counter(reason for _, reason in skips)
        places = np.delete(np.asarray(numbers, np.int64)[rows_at], list(causes))
        return Batch(events, rejections, skipped, frozenset(formats), places, skips)

    def _read_anew(
        self, record: bytes, tried: _Shape, error: ValueError
    ) -> tuple[Sequence[Outcome], _Shape]:
        """The shape of the record before did not fit, so look at this one's keys."""
        if not record.strip():
            return ("blank",), tried
        keys = _keys_of(record)
        shape = next((each for each in self._shapes if each.keys <= keys), self._shapes[0])
        if keys and shape is _CANONICAL and not keys & {"kind", "actor", "time"}:
            found = ", ".join(map(quote, sorted(keys)[:8]))
            return (ValueError(f"it is in no known format; its keys are {found}"),), tried
        if shape is tried or not keys:
            return (error,), tried
        try:
            return shape.read(record), shape
        except ValueError as other:
            return (other,), tried


def _keys_of(record: bytes) -> set[str]:
    if len(record) > MAX_RECORD_BYTES:
        return set()
    try:
        value = from_json(without_half_characters(record))
    except ValueError:
        return set()
    return set(value) if isinstance(value, dict) else set()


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
