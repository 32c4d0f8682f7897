"""What the output topics hold already. They are the record of what went out."""

import json
from collections import defaultdict, deque
from collections.abc import Collection, Iterator, Mapping

from pydantic import BaseModel

from swaywatch.consumers.base.errors import UsageError
from swaywatch.consumers.base.times import NO_TIME, parse_time
from swaywatch.consumers.events.batch import Rejection
from swaywatch.consumers.log.protocol import TRANSACTION_TIMEOUT_S, Log, Offsets, Record
from swaywatch.consumers.log.reading import partitions_of, read
from swaywatch.daemon.delivery.fingerprint import HEADER, Fingerprint, difference
from swaywatch.daemon.delivery.topics import OUTPUT_KINDS, Topics, kind_of
from swaywatch.daemon.results.messages import Message, SeedSet, Span, message_from
from swaywatch.daemon.shifts.recent_results import RECENT
from swaywatch.state.store.store import Result


class _Heading(BaseModel):
    window: Span
    partial: bool = False


class Published:
    """Follows the outputs of some campaigns, so that nothing is sent twice."""

    def __init__(
        self,
        log: Log,
        topics: Topics,
        campaigns: Collection[str],
        fingerprint: Fingerprint,
        hop: int,
        history: int,
    ) -> None:
        self._log = log
        self._outputs = [topics.of(kind) for kind in OUTPUT_KINDS]
        self._campaigns = campaigns
        self._fingerprint = fingerprint
        self._hop = hop
        self._positions: Offsets = {}
        self._last_whole: dict[str, int] = {}
        self._last_partial: dict[str, bytes] = {}
        self._last_rejected: dict[tuple[str, int | None], int] = {}
        self._messages: dict[tuple[str, str], deque[tuple[int, bytes]]] | None = defaultdict(
            lambda: deque(maxlen=max(history, RECENT))
        )

    @property
    def has_sets(self) -> bool:
        """Whether any set of these campaigns is out."""
        return bool(self._last_whole)

    def catch_up(self, wait: bool) -> None:
        """Read what is new. An open transaction hides all after its start, unless we `wait`."""
        partitions = partitions_of(self._log.topics(self._outputs))
        firsts = self._log.first_offsets(partitions)
        ends = self._log.end_offsets(partitions, committed=not wait)
        starts = {each: max(firsts[each], self._positions.get(each, 0)) for each in partitions}
        if any(starts[each] < ends[each] for each in partitions):
            # Another campaign's daemon may have died in a transaction, which must time out.
            for polled in read(self._log, starts, ends, patience_s=2 * TRANSACTION_TIMEOUT_S):
                for partition, record in polled:
                    self._take(partition.topic, record)
        self._positions = ends

    def recall(self, stored_until: Mapping[tuple[str, str], int]) -> Iterator[Message]:
        """Hand over, once, each key's recent messages and those that the store has missed."""
        messages = self._messages or {}
        self._messages = None
        for (kind, key), held in messages.items():
            for index, (end, value) in enumerate(held):
                if len(held) - index <= RECENT or end >= stored_until.get((kind, key), end):
                    yield message_from(value)

    def lacks_set(self, result: Result) -> bool:
        """Say whether this seed set is yet to go out."""
        last = self._last_whole.get(result.key)
        is_later = last is None or result.end > last
        return is_later and self._last_partial.get(result.key) != result.message.encode()

    def lacks_rejection(self, rejection: Rejection, topic_id: str) -> bool:
        """Say whether this record of the input topic with that id is yet to go out."""
        source = topic_id, rejection.origin.partition
        return rejection.number > self._last_rejected.get(source, -1)

    def note_set(self, key: str, end: int, partial: bool, value: bytes) -> None:
        """Note that a seed set is out."""
        if partial:
            self._last_partial[key] = value
            # Compaction may leave only this one, but it went out after every whole one before it.
            self._last_whole[key] = max(self._last_whole.get(key, NO_TIME), end - self._hop)
        else:
            self._last_whole[key] = end

    def _take(self, topic: str, record: Record) -> None:
        kind, headers = kind_of(topic), dict(record.headers)
        key = (record.key or b"").decode(errors="replace")
        if kind == "rejected":
            if "topic_id" in headers:
                source = headers["topic_id"].decode(), int(headers["partition"])
                offset = max(int(headers["offset"]), self._last_rejected.get(source, -1))
                self._last_rejected[source] = offset
        elif HEADER in headers and key.partition("/")[0] in self._campaigns:
            self._check_fingerprint(topic, json.loads(headers[HEADER]))
            heading = _Heading.model_validate_json(record.value)
            end = parse_time(heading.window.end)
            if kind == SeedSet.kind:
                self.note_set(key, end, heading.partial, record.value)
            if self._messages is not None:
                self._messages[kind, key].append((end, record.value))

    def _check_fingerprint(self, topic: str, found: Mapping[str, str]) -> None:
        if differs := difference(self._fingerprint.of_messages, found):
            raise UsageError(
                f"{topic} holds windows made with {differs}: go back to that, or publish apart "
                "with another --prefix (and name the input with --topics)."
            )
