"""What the output topics hold already. They are the record of what went out."""

import json
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping
from contextlib import closing
from typing import Any

from pydantic import BaseModel

from swaywatch.consumers.base.errors import UsageError
from swaywatch.consumers.base.times import NO_TIME, format_duration, parse_time
from swaywatch.consumers.events.batch import Rejection
from swaywatch.consumers.log.kafka.broker import Broker, Offsets, partitions_of
from swaywatch.daemon.config.settings import Settings
from swaywatch.daemon.config.windows import windowing_for
from swaywatch.daemon.delivery.topics import OUTPUTS, TRANSACTION_TIMEOUT_S
from swaywatch.daemon.results.messages import Message, SeedSet, Span, message_from
from swaywatch.daemon.shifts.recent_results import RECENT

_FINGERPRINT = "fingerprint"


class _Heading(BaseModel):
    window: Span
    partial: bool = False


class Published:
    def __init__(self, broker: Broker, settings: Settings, topic_ids: Mapping[str, str]) -> None:
        self._broker = broker
        self._suffixes = {settings.topic(suffix): suffix for suffix in OUTPUTS}
        self._campaigns = {each.name for each in settings.campaign}
        self._topic_ids = topic_ids
        windowing = windowing_for(settings)
        self._hop = windowing.hop
        self._fingerprint = {
            "--window": format_duration(windowing.window),
            "--hop": format_duration(windowing.hop),
            "input": ", ".join(f"{name} (id {id_})" for name, id_ in sorted(topic_ids.items())),
        }
        self.headers = [(_FINGERPRINT, json.dumps(self._fingerprint).encode())]
        self._positions: Offsets = {}
        self._last_whole: dict[str, int] = {}
        self._last_partial: dict[str, bytes] = {}
        self._last_rejected: dict[tuple[str, int | None], int] = {}
        self._messages: dict[tuple[str, str], deque[tuple[int, bytes]]] | None = defaultdict(
            lambda: deque(maxlen=max(settings.history, RECENT))
        )

    @property
    def has_sets(self) -> bool:
        return bool(self._last_whole)

    def catch_up(self, wait: bool) -> None:
        """Read what is new. An open transaction hides all after its start, unless we `wait`."""
        with closing(self._broker.admin()) as admin, self._broker.failures("describe the outputs"):
            partitions = partitions_of(admin.topics(self._suffixes))
            firsts = admin.first_offsets(partitions)
            ends = admin.end_offsets(partitions, committed=not wait)
        starts = {p: max(first, self._positions.get(p, 0)) for p, first in firsts.items()}
        if any(starts[p] < end for p, end in ends.items()):
            # Another campaign's daemon may have died in a transaction, which must time out.
            for records in self._broker.read(starts, ends, patience_s=2 * TRANSACTION_TIMEOUT_S):
                for record in records:
                    self._take(record)
        self._positions = ends

    def recall(self, stored_until: Mapping[tuple[str, str], int]) -> Iterator[Message]:
        """Hand over, once, each key's recent messages and those that the store has missed."""
        messages, self._messages = self._messages or {}, None
        for (kind, key), held in messages.items():
            for index, (end, value) in enumerate(held):
                if len(held) - index <= RECENT or end >= stored_until.get((kind, key), end):
                    yield message_from(value)

    def lacks_set(self, seed_set: SeedSet, value: bytes) -> bool:
        last = self._last_whole.get(seed_set.key)
        is_later = last is None or seed_set.end > last
        return is_later and self._last_partial.get(seed_set.key) != value

    def lacks_rejection(self, rejection: Rejection) -> bool:
        source = self._topic_ids[rejection.origin.name], rejection.origin.partition
        return rejection.number > self._last_rejected.get(source, -1)

    def note_set(self, key: str, end: int, partial: bool, value: bytes) -> None:
        if partial:
            self._last_partial[key] = value
            # Compaction may leave only this one, but it went out after every whole one before it.
            self._last_whole[key] = max(self._last_whole.get(key, NO_TIME), end - self._hop)
        else:
            self._last_whole[key] = end

    def _take(self, record: Any) -> None:
        kind, headers = self._suffixes[record.topic], dict(record.headers)
        key = (record.key or b"").decode(errors="replace")
        if kind == "rejected":
            if "topic_id" in headers:
                source = headers["topic_id"].decode(), int(headers["partition"])
                offset = max(int(headers["offset"]), self._last_rejected.get(source, -1))
                self._last_rejected[source] = offset
        elif _FINGERPRINT in headers and key.partition("/")[0] in self._campaigns:
            self._check_fingerprint(record.topic, json.loads(headers[_FINGERPRINT]))
            heading = _Heading.model_validate_json(record.value)
            end = parse_time(heading.window.end)
            if kind == SeedSet.kind:
                self.note_set(key, end, heading.partial, record.value)
            if self._messages is not None:
                self._messages[kind, key].append((end, record.value))

    def _check_fingerprint(self, topic: str, found: Mapping[str, str]) -> None:
        for name, value in self._fingerprint.items():
            if found.get(name) != value:
                raise UsageError(
                    f"{topic} holds windows made with {name} {found.get(name)}, "
                    f"not {value}: go back to that, or publish apart with another --prefix "
                    "(and name the input with --topics)."
                )
