"""Scores text on several cores, once there is enough of it."""

from concurrent.futures import Future

from swaywatch.consumers.base.threads import CORES
from swaywatch.consumers.text.sentiment import Shares, TextScorer, score_afresh
from swaywatch.daemon.engine.workers import Worker, WorkerDiedError

# Beyond this many, the one process that parses cannot keep them busy.
_MOST_HELPERS = 3
_WORTH_STARTING = 5000
_WORTH_SENDING = 200


class SharedScorer(TextScorer):
    """A `TextScorer` that splits large batches between this process and a few workers.

    The workers start only after thousands of texts. A dead one's share is scored here.
    """

    def __init__(self) -> None:
        super().__init__()
        self._texts_in_bulk = 0
        self._starts: dict[Worker, Future[list[Shares]]] = {}

    def _afresh(self, texts: list[str]) -> list[Shares]:
        if len(texts) < _WORTH_SENDING:
            return score_afresh(texts)
        self._texts_in_bulk += len(texts)
        if self._texts_in_bulk >= _WORTH_STARTING and not self._starts:
            for _ in range(min(CORES - 1, _MOST_HELPERS)):
                self._start(Worker())
        ready = [
            helper
            for helper, start in self._starts.items()
            if start.done() and not start.exception()
        ]
        step = len(ready) + 1
        shares: list[Shares] = [None] * len(texts)
        answers = [each.begin(score_afresh, texts[at::step]) for at, each in enumerate(ready, 1)]
        shares[::step] = score_afresh(texts[::step])
        for at, (helper, answer) in enumerate(zip(ready, answers, strict=True), 1):
            try:
                shares[at::step] = answer()
            except WorkerDiedError:
                self._start(helper)
                shares[at::step] = score_afresh(texts[at::step])
        return shares

    def _start(self, helper: Worker) -> None:
        self._starts[helper] = helper.submit(score_afresh, ["good"])
