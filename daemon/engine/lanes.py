"""One selector's way through the windows: its model, the window in hand, and the next."""

import logging
import time
from concurrent.futures import Executor, Future, wait
from dataclasses import dataclass, field
from typing import NamedTuple

from swaywatch.consumers.base.errors import SwaywatchError, UsageError
from swaywatch.consumers.base.times import format_time
from swaywatch.daemon.engine.status import Status
from swaywatch.selection.choices import SelectorName
from swaywatch.selection.inputs.rehearsal import rehearse
from swaywatch.selection.inputs.selector_input import Model, Outcome, SelectorInput
from swaywatch.selection.options import SelectionOptions
from swaywatch.selection.selectors import SELECTORS
from swaywatch.state.snapshot import Snapshot

logger = logging.getLogger(__name__)


@dataclass
class Job:
    """One window for a slow selector."""

    snapshot: Snapshot
    selector_input: SelectorInput
    forgotten_since: set[str] = field(default_factory=set)
    retried: bool = False


class Done(NamedTuple):
    """A window, and what a selector made of it."""

    snapshot: Snapshot
    outcome: Outcome


def timed_selection(
    name: SelectorName, selector_input: SelectorInput, options: SelectionOptions, model: Model
) -> tuple[Outcome, float]:
    """Run a selector, and also return the seconds that it took."""
    began_s = time.perf_counter()
    return SELECTORS[name].select(selector_input, options, model), time.perf_counter() - began_s


class Lane:
    """Runs a slow selector in a worker. The model stays here, so the worker's death loses none."""

    def __init__(
        self,
        name: SelectorName,
        options: SelectionOptions,
        worker: Executor,
        status: Status,
        may_skip: bool,
    ) -> None:
        self._name = name
        self._options = options
        self._worker = worker
        self._status = status
        self._may_skip = may_skip
        self.model: Model = {}
        self._running: tuple[Job, Future[tuple[Outcome, float]]] | None = None
        self._waiting: Job | None = None
        worker.submit(rehearse, name, options)

    def close(self) -> None:
        """End the worker."""
        self._worker.shutdown(cancel_futures=True)

    def offer(self, job: Job) -> None:
        """Start on the window, or keep it for next in place of an older one."""
        if self._waiting:
            self._status.note_skip(self._name, "it is slower than the windows come")
        self._waiting = job
        self._start_next()

    def forget(self, users: set[str]) -> None:
        """Note these accounts on the jobs whose windows still hold them."""
        if self._running:
            self._running[0].forgotten_since |= users
        if self._waiting:
            self._waiting.forgotten_since |= users

    @property
    def busy(self) -> bool:
        """Whether a window is in hand."""
        return self._running is not None

    def collect(self, wait_s: float) -> Done | None:
        """Return the window in hand if it is done in time, and move on to the next."""
        while self._running and wait([self._running[1]], wait_s).done:
            (job, future), self._running = self._running, None
            try:
                outcome, seconds = future.result()
            except Exception as error:
                self._recover(job, error)
                self._start_next()
                continue
            self.model = outcome.model
            self._status.durations.labels(self._name).observe(seconds)
            self._start_next()
            if not _names_any(job, outcome):
                return Done(job.snapshot, outcome)
            self._status.note_skip(self._name, "a seed has since asked to be forgotten")
        return None

    def _start_next(self) -> None:
        if self._waiting and not self._running:
            job, self._waiting = self._waiting, None
            arguments = self._name, job.selector_input, self._options, self.model
            self._running = job, self._worker.submit(timed_selection, *arguments)

    def _recover(self, job: Job, error: Exception) -> None:
        """Try the window once more, unless a newer one waits."""
        refused = isinstance(error, UsageError)
        cause = str(error).rstrip(".") if isinstance(error, SwaywatchError) else repr(error)
        failure = f"failed on the window ending {format_time(job.snapshot.end)}: {cause}"
        if not (refused or job.retried or self._waiting):
            logger.warning("%s %s. Trying again.", self._name, failure)
            job.retried, self._waiting = True, job
        elif self._may_skip:
            logger.warning("%s %s.", self._name, failure)
            self._status.note_skip(self._name, None)
        else:
            raise error if refused else SwaywatchError(f"{self._name} {failure}.")


def _names_any(job: Job, outcome: Outcome) -> bool:
    return any(
        job.forgotten_since.intersection(job.snapshot.ids.take(ranking.users).decode())
        for ranking in outcome.rankings.values()
    )
