"""Publishes to the log so that each window arrives once, across restarts and outages."""

import logging
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence

from swaywatch.consumers.base.errors import FencedError, LogError, OutageError, counted
from swaywatch.consumers.events.batch import Rejection
from swaywatch.consumers.log.protocol import Entry, Headers, Log, Writer
from swaywatch.daemon.delivery.published import Published
from swaywatch.daemon.delivery.topics import Topics, rejection_entry
from swaywatch.daemon.engine.checkpointer import result_of
from swaywatch.daemon.results.messages import SeedSet, Shift
from swaywatch.state.store.store import Result

logger = logging.getLogger(__name__)


class Publisher:
    """The daemon's sink. Each campaign has a writer, and is fenced by itself."""

    def __init__(
        self,
        log: Log,
        topics: Topics,
        published: Published,
        *,
        headers: Headers,
        input_ids: Mapping[str, str],
        rejects_as: str | None,
        on_published: Callable[[Iterable[Result]], None],
        stop: threading.Event,
    ) -> None:
        """Rejections go out through the writer of the campaign `rejects_as`, or not at all."""
        self._log = log
        self._topics = topics
        self._published = published
        self._headers = headers
        self._input_ids = input_ids
        self._rejects_as = rejects_as
        self._on_published = on_published
        self._stop = stop
        self._writers: dict[str, Writer] = {}

    def take_over(self, campaigns: Iterable[str]) -> None:
        """Fence earlier daemons, which settles their last transaction, then see what is out."""
        for campaign in campaigns:
            self._writers[campaign] = self._log.writer(self._topics.of(campaign))
        self._published.catch_up(wait=True)

    def close(self) -> None:
        """Close the writers."""
        while self._writers:
            _, writer = self._writers.popitem()
            writer.close()

    def publish(self, sets: Sequence[SeedSet], shifts: Sequence[Shift]) -> None:
        """Send one selector's sets for one window with their shifts, but for those that are out."""
        first = sets[0]
        set_results = [result_of(each) for each in sets]
        results = [*set_results, *map(result_of, shifts)]

        def unsent() -> list[Entry]:
            keys = {each.key for each in set_results if self._published.lacks_set(each)}
            return [self._entry(each) for each in results if each.key in keys]

        if self._commit(first.campaign, unsent):
            for each in set_results:
                self._published.note_set(each.key, each.end, first.partial, each.message.encode())
            _announce(first, shifts)
        self._on_published(results)

    def reject(self, rejections: Sequence[Rejection]) -> None:
        """Send the records to the rejected topic, but for those that an earlier run has sent."""
        topic = self._topics.of("rejected")

        def unsent() -> list[Entry]:
            return [
                rejection_entry(topic, each, self._input_ids)
                for each in rejections
                if self._published.lacks_rejection(each, self._input_ids[each.origin.name])
            ]

        if self._rejects_as is not None:
            self._commit(self._rejects_as, unsent)

    def forget(self, users: set[str]) -> None:
        """Do nothing: no output is held back here."""

    def _entry(self, result: Result) -> Entry:
        topic = self._topics.of(result.kind)
        return Entry(topic, result.message.encode(), result.key.encode(), self._headers, result.end)

    def _commit(self, campaign: str, unsent: Callable[[], list[Entry]]) -> bool:
        """Send what is still unsent in one transaction, and say if any was. Outlasts an outage.

        A commit that timed out may have gone through, so each retry reads the topics back.
        """
        while True:
            try:
                if campaign not in self._writers:
                    self.take_over([campaign])
                entries = unsent()
                if entries:
                    self._writers[campaign].commit(entries)
                return bool(entries)
            except FencedError as error:
                raise FencedError(
                    f"Another daemon has taken over the campaign {campaign} under --prefix "
                    f"{self._topics.prefix}, so this one stops."
                ) from error
            except OutageError as error:
                if campaign in self._writers:
                    self._writers.pop(campaign).close()
                logger.warning("Publishing failed and will be tried again. %s", error)
                if self._stop.wait(1.0):
                    raise LogError(
                        f"Stopped while {self._log.outage}; the next start publishes the rest."
                    ) from error


def _announce(first: SeedSet, shifts: Sequence[Shift]) -> None:
    """What is logged outlives a `forget`, so it names nobody."""
    logger.info(
        "Published %s/%s for the window ending %s: %s, %s.",
        first.campaign,
        first.selector,
        first.window.end,
        counted(first.graph.events, "event"),
        counted(first.graph.links, "link"),
    )
    if shifts:
        logger.info("Shifts: %s.", ", ".join(f"{each.type} ({each.scenario})" for each in shifts))
