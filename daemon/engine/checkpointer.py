"""Decides when the daemon's state is saved, and saves it in one transaction."""

from collections.abc import Callable, Iterable, Mapping
from typing import Protocol

from prometheus_client import Summary

from swaywatch.consumers.base.clock import Clock
from swaywatch.daemon.results.messages import Message, text_without
from swaywatch.state.store.codec import Tree
from swaywatch.state.store.store import Result, Store

# The topics can make up for anything unsaved, so saving gets only this share of the time.
_SHARE_OF_TIME = 0.04
_WAIT_AFTER_RESULTS_S = 1.0
_WAIT_AFTER_EVENTS_S = 30.0


class Surroundings(Protocol):
    """Whoever runs the engine, and has state of their own that must match the engine's."""

    def saved(self) -> Mapping[str, Tree]:
        """Return the parts to save along with the engine's."""

    def before_save(self) -> None:
        """Do what must be safe before the state is."""

    def after_save(self) -> None:
        """Do what is safe only once the state is. This counts as time spent on saving."""


def result_of(message: Message) -> Result:
    """Serialise a message, once for both the log and the history."""
    return Result(message.kind, message.key, message.end, message.tag, message.model_dump_json())


class Checkpointer:
    """Collects results between saves. The store keeps `history` windows of them."""

    def __init__(
        self, store: Store, history: int, surroundings: Surroundings, timer: Summary, clock: Clock
    ) -> None:
        self._store = store
        self._history = history
        self._surroundings = surroundings
        self._timer = timer
        self._clock = clock
        self._results: list[Result] = []
        self._forgotten: set[str] = set()
        self._has_read = False
        self._saved_at_s = clock.monotonic_s()
        self._rest_s = 0.0

    def note_events(self) -> None:
        """Note that the input has moved on."""
        self._has_read = True

    def note_results(self, results: Iterable[Result]) -> None:
        """Keep published messages for the next save."""
        self._results += results

    def forget(self, users: set[str]) -> None:
        """Take these accounts out of the history at the next save."""
        self._forgotten |= users

    def is_due(self, must_forget: bool) -> bool:
        """Say whether it is time to save: soon after results or a forget, later after events."""
        waited_s = self._clock.monotonic_s() - self._saved_at_s
        if self._results or self._forgotten or must_forget:
            return waited_s >= max(self._rest_s, _WAIT_AFTER_RESULTS_S)
        return self._has_read and waited_s >= max(self._rest_s, _WAIT_AFTER_EVENTS_S)

    def save(self, parts: Callable[[], Mapping[str, Tree]]) -> None:
        """Save the engine's parts, the surroundings' and the new results."""
        began_s = self._clock.monotonic_s()
        self._surroundings.before_save()
        self._write({**parts(), **self._surroundings.saved()})
        self._surroundings.after_save()
        self._has_read = False
        self._saved_at_s = self._clock.monotonic_s()
        self._rest_s = (self._saved_at_s - began_s) / _SHARE_OF_TIME
        self._timer.observe(self._saved_at_s - began_s)

    def save_results(self) -> None:
        """Save only the new results."""
        self._write({})

    def _write(self, parts: Mapping[str, Tree]) -> None:
        forgotten = self._forgotten
        with self._store.transaction(writing=True):
            for name, tree in parts.items():
                self._store.save(name, tree)
            self._store.add_results(self._results, self._history)
            if forgotten:
                self._store.rewrite_results(forgotten, lambda text: text_without(text, forgotten))
        self._results = []
        self._forgotten = set()
        self._store.sweep()
