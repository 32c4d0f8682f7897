"""From the fields of events to a batch: the last step of every reader that meets text."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, compress
from typing import Any, Protocol

import numpy as np

from swaywatch.consumers.base.arrays import Hashes, Int32s, Ints
from swaywatch.consumers.base.strings import SEPARATOR, Strings, pack
from swaywatch.consumers.base.times import NO_TIME
from swaywatch.consumers.events.batch import (
    UNSCORED,
    WHOLE_SHARE,
    Events,
    implausible,
    why_implausible,
)
from swaywatch.consumers.events.campaigns import Matcher
from swaywatch.consumers.events.canonical_json import dump_events
from swaywatch.consumers.events.hashtags import topics_of
from swaywatch.consumers.events.validation import ID_TOO_LONG, MAX_ID_BYTES, MAX_RECORD_BYTES

Fields = Mapping[str, Any]
"""Under each key of `Event` that occurs, a sequence with a value for every event.

Ids, and the packed lists of mentions and names, may also be `Strings` already.
"""

# Readers build some ids from a platform's, and a `platform` is put before the others.
_LONGEST_BUILT_ID = 2 * MAX_ID_BYTES + 1


class Scorer(Protocol):
    """Finds the opinion in texts."""

    def score_all(
        self, texts: Sequence[str], langs: Sequence[str | None]
    ) -> list[tuple[float, float] | None]:
        """Return the positive and negative share of each text, or None if it cannot be read."""


class NoScores:
    """A scorer that reads nothing, for when opinions are not needed."""

    def score_all(self, texts: Sequence[str], langs: object) -> list[tuple[float, float] | None]:
        """Return None, which means no evidence, for each text."""
        return [None] * len(texts)


@dataclass(frozen=True)
class Tabulator:
    """Turns events' fields into columns. It scores their text, and matches it to campaigns."""

    scorer: Scorer | None = None
    """None is for events that are only passing through. They keep their canonical JSON."""
    campaigns: Matcher = field(default_factory=Matcher)
    passing_limit: int = MAX_RECORD_BYTES
    """The largest record that can be passed on."""
    verbatim: bool = True
    """Whether a record that is canonical already is passed on as it was written."""

    def events(
        self, fields: Fields, written: Ints, originals: Sequence[bytes | None] = ()
    ) -> tuple[Events, dict[int, str]]:
        """Return the events that are within the limits, and the cause for each other row.

        `written` is when each event's record was written. `originals` are canonical already.
        """
        events = self._columns(fields, originals)
        events = replace(events, deadline=np.where(events.time == NO_TIME, written, 0))
        causes: dict[int, str] = {}
        longest = np.maximum(events.actor.lengths(), events.target.lengths())
        for row in np.flatnonzero(longest > _LONGEST_BUILT_ID).tolist():
            causes[row] = f"an id {ID_TOO_LONG}"
        for row in np.flatnonzero(events.record.lengths() > self.passing_limit).tolist():
            causes[row] = (
                f"the record is larger than the {self.passing_limit:,} bytes that the topic takes"
            )
        for row in np.flatnonzero(implausible(events.time, written)).tolist():
            causes[row] = why_implausible(int(events.time[row]), int(written[row]))
        if causes:
            events = events.take(np.delete(np.arange(len(events)), list(causes)))
        return events, causes

    def _columns(self, fields: Fields, originals: Sequence[bytes | None]) -> Events:
        count = len(fields["kind"])

        def strings(name: str, packing: Callable[[Any], bytes] | None = None) -> Strings:
            if name not in fields:
                return Strings.blank(count)
            column = fields[name]
            if isinstance(column, Strings):
                return column
            return Strings.of(list(map(packing, column)) if packing else column)

        columns: dict[str, Any] = {}
        for name, packing in (("mentions", pack), ("names", _pack_names)):
            if name in fields:
                columns[name] = strings(name, packing)
        if self.scorer is None:
            columns["record"] = Strings.of(_records(fields, originals if self.verbatim else ()))
        elif "text" in fields or "sentiment" in fields:
            columns["positive"], columns["negative"] = _opinions(fields, self.scorer)
        if "text" in fields:
            columns["topics"] = _bits_of(fields["text"], topics_of, needs="#")
            if self.campaigns:
                columns["campaigns"] = _bits_of(fields["text"], self.campaigns)
        return Events.of(
            np.asarray(fields["time"], np.int64),
            np.asarray(fields["kind"], np.uint8),
            strings("actor"),
            target=strings("target"),
            id=strings("id").hashes(),
            ref=strings("ref").hashes(),
            **columns,
        )


def as_lists(fields: Fields) -> dict[str, Any]:
    """Return the same fields with a Python value for each event, in place of any `Strings`."""
    lists = dict(fields)
    for name, column in fields.items():
        if not isinstance(column, Strings):
            continue
        lists[name] = column.cells()
        if name in ("mentions", "names"):
            lists[name] = [cell.split(SEPARATOR)[:-1] for cell in lists[name]]
        if name == "names":
            lists[name] = [dict(zip(each[::2], each[1::2], strict=True)) for each in lists[name]]
    return lists


def _records(fields: Fields, originals: Sequence[bytes | None]) -> Sequence[bytes]:
    kept = list(filter(None, originals))
    if originals and len(kept) == len(originals):
        return kept
    dumped = dump_events(as_lists(fields))
    return [raw or own for raw, own in zip(originals or dumped, dumped, strict=True)]


def _bits_of(texts: Sequence[str | None], bits: Callable[[str], int], needs: str = "") -> Hashes:
    return np.array([bits(text) if text and needs in text else 0 for text in texts], np.uint64)


def _pack_names(names: Mapping[bytes, bytes | None] | None) -> bytes:
    if not names:
        return b""
    return pack([part for user, name in names.items() if user and name for part in (user, name)])


def _opinions(fields: Fields, scorer: Scorer) -> Int32s:
    shares = np.full((2, len(fields["kind"])), np.nan)
    if "sentiment" in fields:
        given = np.array(fields["sentiment"], np.float64)
        shares = np.maximum([given, -given], 0)
    if texts := fields.get("text"):
        langs = fields.get("lang") or [None] * len(texts)
        is_wanted = np.isnan(shares[0]) & np.fromiter(map(bool, texts), np.bool_, len(texts))
        marks = is_wanted.tolist()
        scores = scorer.score_all(list(compress(texts, marks)), list(compress(langs, marks)))
        has_score = np.fromiter(map(bool, scores), np.bool_, len(scores))
        flat = list(chain.from_iterable(filter(None, scores)))
        shares[:, np.flatnonzero(is_wanted)[has_score]] = np.reshape(flat, (-1, 2)).T
    whole: Int32s = np.nan_to_num(np.rint(shares * WHOLE_SHARE), nan=UNSCORED).astype(np.int32)
    return whole
