"""Scores text on several cores, once there is enough of it."""

import sys
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager

from swaywatch.consumers.sentiment import Shares, TextScorer, score_afresh
from swaywatch.consumers.threads import CORES
from swaywatch.daemon.workers import Worker, WorkerDiedError

# Beyond this many, the one process that parses cannot keep them busy.
_MOST_HELPERS = 3
_WORTH_STARTING = 5000
_WORTH_SENDING = 200


class SharedScorer(TextScorer):
    def __init__(self) -> None:
        super().__init__()
        self._texts_in_bulk = 0
        self._helpers: list[tuple[Worker, Future[list[Shares]]]] = []

    def _afresh(self, texts: list[str]) -> list[Shares]:
        if len(texts) < _WORTH_SENDING:
            return score_afresh(texts)
        self._texts_in_bulk += len(texts)
        if self._texts_in_bulk >= _WORTH_STARTING and not self._helpers:
            workers = [Worker() for _ in range(min(CORES - 1, _MOST_HELPERS))]
            self._helpers = [(each, each.submit(score_afresh, ["good"])) for each in workers]
        ready = [worker for worker, started in self._helpers if started.done()]
        step, shares = len(ready) + 1, list[Shares]([None] * len(texts))
        answers = [each.submit(score_afresh, texts[at::step]) for at, each in enumerate(ready, 1)]
        with _quick_switches():
            shares[::step] = score_afresh(texts[::step])
        for at, answer in enumerate(answers, 1):
            try:
                shares[at::step] = answer.result()
            except WorkerDiedError:
                shares[at::step] = score_afresh(texts[at::step])
        return shares


@contextmanager
def _quick_switches() -> Iterator[None]:
    """The thread that hands a helper its texts would wait 5 ms for the GIL at each step."""
    usual_s = sys.getswitchinterval()
    sys.setswitchinterval(1e-4)
    try:
        yield
    finally:
        sys.setswitchinterval(usual_s)
