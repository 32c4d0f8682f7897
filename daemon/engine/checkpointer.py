"""Decides when the daemon's state is saved, and saves it in one transaction."""

import time
from collections.abc import Callable, Iterable, Mapping

from swaywatch.consumers.base.times import format_duration
from swaywatch.daemon.config.settings import Settings
from swaywatch.daemon.config.windows import windowing_for
from swaywatch.daemon.engine.status import Status
from swaywatch.daemon.results.messages import Message, message_from
from swaywatch.state.resolve.accounts import keys_of
from swaywatch.state.store.codec import Tree
from swaywatch.state.store.store import Result, Store

# The topics can make up for anything unsaved, so saving gets only this share of the time.
_SHARE_OF_TIME = 0.04
_WAIT_AFTER_RESULTS_S = 1.0
_WAIT_AFTER_EVENTS_S = 30.0


class Checkpointer:
    def __init__(
        self, store: Store, history: int, status: Status, beside: Callable[[], Mapping[str, Tree]]
    ) -> None:
        """`beside` gives the parts that are saved along with the engine's."""
        self._store = store
        self._history = history
        self._status = status
        self._beside = beside
        self._results: list[Message] = []
        self._forgotten: set[str] = set()
        self._has_read = False
        self._saved_at_s = time.monotonic()
        self._rest_s = 0.0

    def note_events(self) -> None:
        self._has_read = True

    def note_results(self, messages: Iterable[Message]) -> None:
        self._results += messages

    def forget(self, users: set[str]) -> None:
        self._forgotten |= users

    def is_due(self, must_forget: bool) -> bool:
        waited_s = time.monotonic() - self._saved_at_s
        if self._results or self._forgotten or must_forget:
            return waited_s >= max(self._rest_s, _WAIT_AFTER_RESULTS_S)
        return self._has_read and waited_s >= max(self._rest_s, _WAIT_AFTER_EVENTS_S)

    def save(self, parts: Callable[[], Mapping[str, Tree]]) -> None:
        began_s = time.monotonic()
        self._write({**parts(), **self._beside()})
        self._has_read, self._saved_at_s = False, time.monotonic()
        self._rest_s = (self._saved_at_s - began_s) / _SHARE_OF_TIME
        self._status.saves.observe(self._saved_at_s - began_s)

    def save_results(self) -> None:
        self._write({})

    def _write(self, parts: Mapping[str, Tree]) -> None:
        forgotten = self._forgotten

        def without_forgotten(text: str) -> str | None:
            message = message_from(text).without(forgotten)
            return message.model_dump_json() if message else None

        with self._store.transaction(writing=True):
            for name, tree in parts.items():
                self._store.save(name, tree)
            rows = [
                Result(each.kind, each.key, each.end, each.tag, each.model_dump_json())
                for each in self._results
            ]
            self._store.add_results(rows, self._history)
            if forgotten:
                self._store.rewrite_results(forgotten, without_forgotten)
        self._results, self._forgotten = [], set()
        self._store.sweep()


def saved_settings(settings: Settings) -> Tree:
    """Return what `explain` and `export` need in order to read the windows as the daemon does.

    Terms and listed accounts may name someone who is to be forgotten, so they go by their hashes.
    """
    windowing, durations = windowing_for(settings), ("window", "hop", "grace", "post_memory")
    options = {
        **{name: format_duration(getattr(windowing, name)) for name in durations},
        **settings.model_dump(include={"measure", "opinion", "selectors", "scenarios"}),
        "follows": settings.follows and str(settings.follows.resolve()),
        "campaign": [
            {"name": each.name, "terms": [each.signature()] if each.terms else []}
            for each in settings.campaign
        ],
    }
    excluded = {each.name: keys_of(each.exclude_accounts) for each in settings.campaign}
    return {"options": options, "excluded": excluded}
